#include "ir/program.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace billow::ir {

std::vector<std::string> Program::trap_tags() const {
  std::vector<std::string> tags;
  for (const TrapSite& site : traps) {
    if (std::ranges::find(tags, site.tag) == tags.end()) {
      tags.push_back(site.tag);
    }
  }
  return tags;
}

std::vector<u32> Program::bindings() const {
  std::vector<u32> found;
  for (u32 memory = 0; memory < memories.size(); ++memory) {
    if (is_binding(memories[memory].space)) {
      found.push_back(memory);
    }
  }
  return found;
}

std::vector<Id> Program::region_ends() const {
  std::vector<Id> ends(code.size());
  std::vector<Id> open;
  for (Id id = 0; id < code.size(); ++id) {
    const Op op = code[id].op;
    if (op == Op::else_ || op == Op::end) {
      ends[open.back()] = id;
      open.pop_back();
    }
    if (op == Op::else_ || opens_region(op)) {
      open.push_back(id);
    }
  }
  return ends;
}

bool Program::regions_match() const {
  std::size_t depth = 0;
  for (const Instruction& instruction : code) {
    if ((instruction.op == Op::else_ || instruction.op == Op::end) && depth-- == 0) {
      return false;
    }
    depth += instruction.op == Op::else_ || opens_region(instruction.op) ? 1 : 0;
  }
  return depth == 0;
}

u32 byte_size(const Element& element) {
  return offset_of(element, static_cast<u32>(element.fields.size()));
}

u32 offset_of(const Element& element, u32 field) {
  u32 offset = 0;
  for (const Field& before : std::span(element.fields).first(field)) {
    offset += byte_size(before.type) + before.padding;
  }
  return offset;
}

u32 alignment_of(const Element& element) {
  u32 widest = 1;
  for (const Field& field : element.fields) {
    widest = std::max(widest, byte_size(field.type));
  }
  return element.vector ? byte_size(element) : widest;
}

bool has_narrow_field(const Element& element) {
  return std::ranges::any_of(element.fields, is_narrow, &Field::type);
}

std::string_view name_of(Type type) {
  constexpr std::array names{"nothing", "bool", "u32", "i32", "f32", "u64",  "element", "u8",
                             "i8",      "u16",  "i16", "i64", "f16", "bf16", "f64"};
  return names.at(static_cast<std::size_t>(type));
}

std::string_view name_of(Space space) {
  constexpr std::array names{"in", "out", "in_out", "uniform", "workgroup", "private"};
  return names.at(static_cast<std::size_t>(space));
}

std::string name_of(const Element& element) {
  const std::string_view scalar =
      name_of(element.fields.empty() ? Type::none : element.fields[0].type);
  if (element.vector) {
    return fmt::format("vec{}<{}>", element.fields.size(), scalar);
  }
  return element.name.empty() ? std::string(scalar) : element.name;
}

}  // namespace billow::ir
