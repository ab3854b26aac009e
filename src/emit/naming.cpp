#include "emit/naming.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace billow::emit {

std::string identifier(std::string_view name, std::string_view fallback) {
  std::string kept;
  for (const char c : name) {
    const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (letter || (!kept.empty() && c >= '0' && c <= '9')) {
      kept += c;
    } else if (!kept.empty() && kept.back() != '_') {
      kept += '_';
    }
  }
  if (kept.ends_with('_')) {
    kept.pop_back();
  }
  return kept.empty() ? std::string(fallback) : kept;
}

std::string comment_text(std::string_view text) {
  std::string kept(text);
  std::ranges::replace_if(kept, [](char c) { return c < ' ' || c > '~' || c == '\\'; }, '?');
  return kept;
}

std::string memory_name(const ir::Program& program, u32 memory) {
  return fmt::format("{}_{}", identifier(program.memories[memory].name, "x"), memory);
}

std::string member_name(const ir::Element& element, u32 field) {
  if (element.vector) {
    return {'.', "xyzw"[field]};
  }
  return element.fields.size() == 1
             ? ""
             : fmt::format(".{}_{}", identifier(element.fields[field].name, "field"), field);
}

std::string parameter_name(const ir::Program& program, u64 number) {
  return fmt::format("{}_{}p", identifier(program.parameters[number].name, "parameter"), number);
}

}  // namespace billow::emit
