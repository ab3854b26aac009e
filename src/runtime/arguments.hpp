#pragma once

/// Checks a kernel's arguments against its program, before anything is recorded.

#include "runtime/context.hpp"

namespace billow::runtime {

/// One of the caller's bindings. Borrowed memory has no region until it is recorded.
struct Binding {
  const ir::MemoryInfo* memory;
  detail::Region region;
  std::optional<Argument::Borrowed> borrowed;

  bool is_written() const { return !ir::is_read_only(memory->space); }
};

struct CheckedArguments {
  std::vector<u64> parameters;  ///< By their number. Those that are not the caller's are zero.
  std::vector<Binding> bindings;
};

CheckedArguments check_arguments(const Context& context, const ir::Program& program,
                                 std::span<const Argument> given);

/// Whether memory of the `given` type, which is null for plain bytes, can be bound as `wanted`.
bool can_stand_for(const ir::Element* given, const ir::Element& wanted);

}  // namespace billow::runtime
