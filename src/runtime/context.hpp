#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <memory>
#include <mutex>

#include "runtime/pipeline_cache.hpp"
#include "runtime/pool.hpp"
#include "runtime/sidecar.hpp"

namespace billow::runtime {

class Context;

/// A block of the pool, for as long as some buffer or command list names it.
class Storage {
 public:
  Storage(std::shared_ptr<Context> context, std::shared_ptr<Block> block, u64 bytes)
      : context_(std::move(context)), block_(std::move(block)), bytes_(bytes) {}

  Context& context() const { return *context_; }
  const std::shared_ptr<Block>& block() const { return block_; }
  Heap heap() const { return block_->heap; }
  /// What was asked for; the block may be larger.
  u64 bytes() const { return bytes_; }

  /// For staging: set from a submit until its wait.
  std::atomic<bool> in_flight = false;

 private:
  std::shared_ptr<Context> context_;
  std::shared_ptr<Block> block_;
  u64 bytes_;
};

/// A region as a back end sees it, with its end moved up to a whole word.
Range range_of(const detail::Region& region);

/// Submitted work. It keeps staging memory out of the pool until the device is done with it.
struct Flight {
  std::unique_ptr<Fence> fence;
  std::vector<std::shared_ptr<Block>> staging;
  std::vector<std::string> kernels;  ///< Of each dispatch, if they are timed.
  u64 uploaded_bytes = 0;
  u64 downloaded_bytes = 0;
};

/// An open device: its back end, and the state that all users of it share under one lock. Kernels
/// are compiled outside it.
class Context : public std::enable_shared_from_this<Context> {
 public:
  Context(std::unique_ptr<Backend> backend, std::chrono::milliseconds timeout, Gate gate = {},
          std::function<void()> while_waiting = {});
  ~Context();

  const DeviceInfo& info() const { return backend_->info(); }

  detail::Region allocate(Heap heap, u64 bytes, Contents contents = Contents::undefined);
  detail::Region wrap(std::byte* address, u64 bytes, const std::shared_ptr<void>& owner);
  std::byte* host(const Storage& staging);
  std::byte* expose(const Storage& storage);
  Compiled compile(const Kernel& kernel);
  std::shared_ptr<const Pipeline> compile_wgsl(const std::string& source);
  /// `kernels` names each dispatch. Returns the number to wait for.
  u64 submit(std::span<const Command> commands, std::span<const std::string> kernels,
             Flight flight);
  void wait(u64 number);
  /// As `Backend::download_aside`.
  std::unique_ptr<Fence> download_aside(const Copy& copy);
  void wait(Fence& fence);

  std::vector<KernelTime> profile(const std::function<void()>& work);
  PrintLog& print_log() { return print_log_; }
  Statistics statistics();
  void trim();

 private:
  void retire_finished();
  /// `before_blocking` comes before each call of `while_waiting_`, which may block.
  void wait_until(const std::function<bool()>& is_done,
                  const std::function<void()>& before_blocking);

  std::recursive_mutex mutex_;  ///< Recursive, since dropping a block under it takes it again.
  std::unique_ptr<Backend> backend_;
  std::chrono::milliseconds timeout_;
  std::function<void()> while_waiting_;
  Statistics statistics_;
  Pool pool_;
  PipelineCache pipelines_;
  PrintLog print_log_;
  /// What new buffers need before their first use; it leads the next submission.
  std::vector<std::pair<std::weak_ptr<Block>, Command>> preparations_;
  std::list<Flight> flights_;
  std::atomic<u64> retired_ = 0;  ///< The submissions before those.
  std::mutex polling_;
  std::optional<std::vector<KernelTime>> profile_;
};

}  // namespace billow::runtime
