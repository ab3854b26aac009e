#include "emit/wgsl_memory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/op_table.hpp"

namespace billow::emit {

std::string_view wgsl_type(ir::Type type) {
  return ir::name_of(ir::is_half(type) ? ir::Type::u32 : ir::widened(type));
}

std::string wgsl_vector(const ir::Element& element) {
  return fmt::format("vec{}<{}>", element.fields.size(), wgsl_type(element.fields[0].type));
}

WgslMemory::WgslMemory(const ir::Program& program)
    : program_(program), types_(program.memories.size()) {
  std::set<u32> declared;
  std::set<u32> loaded_uniformly;
  for (const ir::Instruction& instruction : program.code) {
    if (ir::info(instruction.op).is_atomic()) {
      atomic_.insert({instruction.memory, instruction.field});
    } else if (instruction.op == ir::Op::declare) {
      declared.insert(instruction.memory);
    } else if (instruction.op == ir::Op::uniform_load) {
      loaded_uniformly.insert(instruction.memory);
    }
  }
  std::string variables;
  u32 slot = 0;
  for (const u32 memory : declared) {
    const ir::MemoryInfo& info = program.memories[memory];
    const std::string element = element_type(memory, true);
    types_[memory] = info.count > 0 ? fmt::format("array<{}, {}>", element, info.count) : element;
    if (info.space == ir::Space::uniform) {
      variables += fmt::format("@group(0) @binding({}) var<uniform> {}: {};\n", slot++,
                               name(memory), element);
    } else if (ir::is_binding(info.space)) {
      variables +=
          fmt::format("@group(0) @binding({}) var<storage, {}> {}: array<{}>;\n", slot++,
                      info.space == ir::Space::in ? "read" : "read_write", name(memory), element);
    } else if (info.space == ir::Space::workgroup) {
      variables += fmt::format("var<workgroup> {}: {};\n", name(memory), types_[memory]);
    }
    if (loaded_uniformly.contains(memory) && has_atomics(memory)) {
      variables +=
          fmt::format("var<workgroup> {}: {};\n", plain_copy(memory), element_type(memory, false));
    }
  }
  for (const auto& [members, type] : structs_) {
    declarations_ += fmt::format("struct {} {{\n{}}}\n\n", type, members);
  }
  declarations_ += declare_arguments() + variables;
}

std::string WgslMemory::declare_arguments() const {
  std::string members = "  grid: vec4<u32>,\n";
  for (std::size_t number = 0; number < program_.parameters.size(); ++number) {
    members += fmt::format("  {}: {},\n", parameter_name(program_, number),
                           ir::name_of(program_.parameters[number].type));
  }
  for (const u32 memory : program_.bindings()) {
    members += fmt::format("  {}: u32,\n", size(memory));
  }
  return fmt::format(
      "struct Arguments {{\n{}}}\n\n@group(1) @binding(0) var<uniform> arguments: Arguments;\n",
      members);
}

std::string WgslMemory::element_type(u32 memory, bool with_atomics) {
  const ir::Element& element = program_.memories[memory].element;
  const auto field_type = [&](u32 field) {
    const std::string scalar(wgsl_type(element.fields[field].type));
    return with_atomics && is_atomic(memory, field) ? "atomic<" + scalar + ">" : scalar;
  };
  if (element.vector) {
    return wgsl_vector(element);
  }
  if (element.fields.size() == 1) {
    return field_type(0);
  }
  std::string members;
  for (u32 field = 0; field < element.fields.size(); ++field) {
    members += fmt::format("  {}: {},\n", member(memory, field).substr(1), field_type(field));
  }
  const auto known =
      std::ranges::find(structs_, members, [](const auto& entry) { return entry.first; });
  if (known != structs_.end()) {
    return known->second;
  }
  return structs_
      .emplace_back(members,
                    fmt::format("{}_{}t", identifier(element.name, "Struct"), structs_.size()))
      .second;
}

std::string WgslMemory::size(u32 memory) const {
  return name(memory) + "_size";
}

bool WgslMemory::has_atomics(u32 memory) const {
  const auto first = atomic_.lower_bound({memory, 0});
  return first != atomic_.end() && first->first == memory;
}

}  // namespace billow::emit
