#pragma once

/// A dispatch's memory, and the checks on each access to it.

#include "backends/reference/plan.hpp"
#include "backends/reference/races.hpp"

namespace billow::reference {

/// Bytes, each with a flag that is set until something writes it. Variables have no flags.
struct View {
  std::span<std::byte> values;
  std::span<u8> undefined;
};

struct Invocation {
  u32 index = 0;  ///< In its workgroup.
  ir::Id at = 0;
  std::vector<u64> registers;
  std::vector<std::byte> variables;
};

class Memory {
 public:
  /// The last binding is the sidecar, if there is one.
  Memory(const Plan& plan, std::vector<View> bindings, u32 subgroup_size);

  void begin_group(u32 group);
  /// A barrier orders workgroup memory, and may order buffers too.
  void pass_barrier(bool covers_buffers);
  void pass_subgroup_barrier(const Invocation& first_lane);

  u64 size(u32 memory) const;
  /// Sets a variable to zero.
  void declare(Invocation& self, u32 memory) const;
  /// Runs the access that the invocation is at. Throws if it breaks a rule.
  void access(Invocation& self);
  /// Records a failed check, unless one has been.
  void trap(const Invocation& self, u64 value) const;
  void print(const Invocation& self, u64 word) const;
  /// "invocation 3 of workgroup 1"
  std::string name_of(const Invocation& self) const;

 private:
  struct Shared {
    std::vector<std::byte> values;
    std::vector<u8> undefined;
  };

  View view_of(Invocation& self, u32 memory);
  u32 sidecar_word(u32 at) const;
  void write_sidecar(u32 at, std::initializer_list<u32> words) const;
  u32 global_index(const Invocation& self) const;
  std::string place_of(const Invocation& self, u64 index, u32 field) const;

  bool is_in_range(const Invocation& self, u64 index, const View& view) const;
  void check_race(const Invocation& self, u64 offset, u32 field);
  void check_defined(const Invocation& self, const View& view, u64 offset, u64 size,
                     u32 field) const;
  u64 access_field(const Invocation& self, const View& view, u64 index, u32 field, bool is_used,
                   std::span<const ir::Id> operands);
  void access_bytes(Invocation& self, const View& view);

  const Plan& plan_;
  const ir::Program& program_;
  std::vector<View> bindings_;
  std::vector<Shared> shared_;
  std::vector<RaceFinder> races_;
  u32 subgroup_size_;
  std::vector<u32> subgroup_barriers_;
  u32 group_ = 0;
  u32 barriers_ = 0;
  u32 storage_barriers_ = 0;
};

}  // namespace billow::reference
