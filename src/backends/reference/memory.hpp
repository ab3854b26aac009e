#pragma once

/// A dispatch's memory, and the checks on each access to it.

#include "backends/reference/plan.hpp"
#include "backends/reference/races.hpp"

namespace billow::reference {

/// Words, each with one bit for each of its bytes that nothing has written.
struct Words {
  static constexpr std::uint8_t all_undefined = 0xF;

  std::span<u32> values;
  std::span<std::uint8_t> undefined;
};

struct Invocation {
  u32 index = 0;  ///< In its workgroup.
  ir::Id at = 0;
  std::vector<u64> registers;
  std::vector<u32> variables;
};

class Memory {
 public:
  /// The last binding is the sidecar, if there is one.
  Memory(const Plan& plan, std::vector<Words> bindings);

  void begin_group(u32 group);
  /// A barrier orders workgroup memory, and may order buffers too.
  void pass_barrier(bool covers_buffers);

  u64 size(u32 memory) const;
  /// Sets a variable to zero.
  void declare(Invocation& self, u32 memory) const;
  /// Runs the access that the invocation is at. Throws if it breaks a rule.
  void access(Invocation& self);
  /// Records a failed check, unless one has been.
  void trap(const Invocation& self, u64 value) const;
  /// "invocation 3 of workgroup 1"
  std::string name_of(const Invocation& self) const;

 private:
  struct Shared {
    std::vector<u32> values;
    std::vector<std::uint8_t> undefined;
  };

  Words words_of(Invocation& self, u32 memory);
  std::optional<u64> locate(const Invocation& self, u64 words) const;
  std::string place_of(const Invocation& self, u32 field) const;
  void check(const Invocation& self, u32 field, u64 word, std::uint8_t undefined, bool reads);

  const Plan& plan_;
  const ir::Program& program_;
  std::vector<Words> bindings_;
  std::vector<Shared> shared_;
  std::vector<RaceFinder> races_;
  u32 group_ = 0;
  u32 barriers_ = 0;
  u32 storage_barriers_ = 0;
};

}  // namespace billow::reference
