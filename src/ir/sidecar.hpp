#pragma once

/// The sidecar is the buffer through which a kernel speaks to the host. It has the first `check`
/// that failed and then, if the kernel prints, a count and that many records.

#include "ir/program.hpp"

namespace billow::ir {

enum class TrapWord : std::uint8_t { taken, site, value, invocation, count };

/// One word of one line. An invocation's records are in order, with those of others between them.
struct PrintRecord {
  u32 site;
  u32 invocation;
  u32 word;
};

inline constexpr u32 print_count_word = static_cast<u32>(TrapWord::count);
inline constexpr u32 first_print_word = print_count_word + 1;
inline constexpr u32 print_record_words = sizeof(PrintRecord) / sizeof(u32);
/// The count passes this if records were dropped.
inline constexpr u32 max_print_records = 16384;

MemoryInfo sidecar_of(const Program& program);

/// The records that one line takes.
u32 record_count(const PrintSite& site);
/// The line for the words of those records. Throws `fmt::format_error` for a bad format.
std::string format_line(const PrintSite& site, std::span<const u32> words);

}  // namespace billow::ir
