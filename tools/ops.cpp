/// Prints the op table for the docs, or with an argument the table of formats: one entry a line,
/// with tabs between its columns.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "billow/decompress.hpp"
#include "ir/op_table.hpp"

int main(int count, char** /*words*/) try {
  if (count > 1) {
    for (const billow::FormatInfo& format : billow::formats()) {
      fmt::print("{}\t{}\n", format.name, fmt::join(format.suffixes, "\t"));
    }
    return 0;
  }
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
