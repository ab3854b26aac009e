#include "ir/sidecar.hpp"

#include <fmt/args.h>

#include "ir/evaluate.hpp"

namespace billow::ir {

MemoryInfo sidecar_of(const Program& program) {
  const u32 words = program.prints.empty()
                        ? print_count_word
                        : first_print_word + (max_print_records * print_record_words);
  return {"trap", Space::in_out, {.fields = {{}}}, words};
}

u32 record_count(const PrintSite& site) {
  u32 count = 0;
  for (const Type type : site.types) {
    count += word_count(type);
  }
  return std::max(count, 1U);
}

std::string format_line(const PrintSite& site, std::span<const u32> words) {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const Type type : site.types) {
    const u64 bits = word_count(type) == 2 ? (u64{words[1]} << 32) | words[0] : words[0];
    words = words.subspan(word_count(type));
    if (type == Type::boolean) {
      values.push_back(bits != 0);
    } else {
      eval::with_value(type, bits, [&](auto value) { values.push_back(value); });
    }
  }
  return fmt::vformat(site.format, values);
}

}  // namespace billow::ir
