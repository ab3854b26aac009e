#include "billow/reflect.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "ir/sidecar.hpp"
#include "lang/record.hpp"

namespace billow {
namespace {

using ir::Space;

BindingInfo describe(const ir::MemoryInfo& memory) {
  BindingInfo binding{
      .name = memory.name,
      .access = ir::is_read_only(memory.space) ? Access::read : Access::read_write,
      .memory = memory.space == Space::uniform ? MemoryKind::uniform : MemoryKind::storage,
      .hints = memory.hints,
      .element = memory.element,
      .is_output = memory.space == Space::out || memory.space == Space::in_out,
      .keeps_contents = memory.space != Space::out && memory.space != Space::workgroup};
  if (ir::fixed_count(memory) > 0) {
    binding.count = ir::fixed_count(memory);
  }
  return binding;
}

/// Users may store fingerprints, so this text must not change.
u64 fingerprint_of(std::span<const BindingInfo> slots) {
  std::string text;
  for (const BindingInfo& binding : slots) {
    text += fmt::format("{}{}{}[{}]", binding.access == Access::read ? 'r' : 'w',
                        binding.memory == MemoryKind::uniform ? 'u' : 's',
                        binding.element.vector ? "v" : "", binding.count.value_or(0));
    for (const ir::Field& field : binding.element.fields) {
      text += ir::name_of(field.type);
      text.append(field.padding, '_');
    }
    text += ';';
  }
  return XXH64(text.data(), text.size(), 0);
}

}  // namespace

Reflection reflect(const Kernel& kernel, const Limits& target) {
  const ir::Verified program = record(kernel, target);
  Reflection found;
  const auto add = [&](const ir::MemoryInfo& memory, bool is_internal) -> BindingInfo& {
    BindingInfo& binding = found.bindings.emplace_back(describe(memory));
    binding.is_internal = is_internal;
    if (memory.space == Space::workgroup) {
      binding.memory = MemoryKind::workgroup;
    } else {
      binding.group = 0;
      binding.slot = found.bindings.size() - 1;
    }
    return binding;
  };
  for (const ir::Argument& argument : program->arguments) {
    if (argument.is_binding) {
      found.arguments.push_back(add(program->memories[argument.number], false).name);
    } else {
      const ir::Parameter& parameter = program->parameters[argument.number];
      found.parameters.push_back({parameter.name, parameter.type});
      found.arguments.push_back(parameter.name);
    }
  }
  if (program->has_sidecar()) {
    BindingInfo& sidecar = add(ir::sidecar_of(*program), true);
    sidecar.is_output = sidecar.keeps_contents = false;
  }
  found.fingerprint = fingerprint_of(found.bindings);

  BindingInfo& scalars = add({"arguments", Space::uniform, {"Arguments", found.parameters}}, true);
  scalars.group = 1;
  scalars.slot = 0;
  scalars.keeps_contents = false;
  for (const ir::MemoryInfo& memory : program->memories) {
    if (memory.space == Space::workgroup) {
      add(memory, true);
    }
  }
  for (const std::string& tag : program->trap_tags()) {
    found.traps.push_back({tag, static_cast<u32>(found.traps.size() + 1)});
  }
  return found;
}

}  // namespace billow
