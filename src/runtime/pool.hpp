#pragma once

#include <list>
#include <memory>

#include "runtime/backend.hpp"

namespace billow::runtime {

struct Block {
  std::unique_ptr<Allocation> allocation;
  Heap heap = Heap::device;
  u64 capacity = 0;
  bool fresh = true;        ///< Never used, so still zero.
  bool is_exposed = false;  ///< The caller has its address, so work on other streams may use it.
};

/// Keeps freed memory for reuse: allocating costs from microseconds to a tenth of a second. Work is
/// ordered, so a block of the device heap can be reused while earlier work on it is still running.
class Pool {
 public:
  Pool(Backend& backend, Statistics& statistics) : backend_(backend), statistics_(statistics) {}

  bool has_idle(Heap heap, u64 bytes) { return find_idle(heap, bytes) != idle_.end(); }
  Block take(Heap heap, u64 bytes);
  void give_back(Block block);
  /// Frees idle blocks, oldest first, down to `bytes`.
  void shrink_to(u64 bytes);

 private:
  u64 capacity_for(u64 bytes) const;
  std::list<Block>::iterator find_idle(Heap heap, u64 bytes);
  void free(std::list<Block>::iterator idle);
  u64& held(Heap heap) const;

  Backend& backend_;
  Statistics& statistics_;
  std::list<Block> idle_;  ///< Newest first.
  u64 idle_bytes_ = 0;
};

}  // namespace billow::runtime
