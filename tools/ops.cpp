/// Prints the op table for the docs: one op a line, with tabs between its columns.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/op_table.hpp"

int main() try {
  using namespace billow::ir;
  constexpr std::array effects{"", "reads", "writes", "subgroup", "barrier", "control"};
  for (const OpInfo& op : all_ops()) {
    std::vector<std::string_view> types;
    for (const Type type : scalar_types) {
      if ((op.types & set_of(type)) != 0) {
        types.push_back(name_of(type));
      }
    }
    fmt::print("{}\t{}\t{}\t{}\n", op.name, op.signature, fmt::join(types, " "),
               effects.at(static_cast<std::size_t>(op.effect)));
  }
} catch (...) {
  return 1;
}
