#include "runtime/sidecar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "ir/fail.hpp"

namespace billow::runtime {
namespace {

constexpr std::size_t max_lines = 1 << 20;

}  // namespace

void PrintLog::add(const ir::Program& program, std::span<const u32> sidecar) {
  const u32 count = program.prints.empty() ? 0 : sidecar[ir::print_count_word];
  if (count == 0) {
    return;
  }
  std::vector<ir::PrintRecord> records(std::min(count, ir::max_print_records));
  std::memcpy(records.data(), &sidecar[ir::first_print_word], std::span(records).size_bytes());
  std::ranges::stable_sort(records, {}, &ir::PrintRecord::invocation);

  const std::scoped_lock lock(mutex_);
  std::vector<u32> words;
  for (std::size_t at = 0; at < records.size(); ++at) {
    const auto [number, invocation, word] = records[at];
    if (at > 0 && invocation != records[at - 1].invocation) {
      words.clear();  // The rest of that line was dropped.
    }
    words.push_back(word);
    if (const ir::PrintSite& site = program.prints.at(number); words.size() == record_count(site)) {
      add({program.name, invocation, format_line(site, std::exchange(words, {}))});
    }
  }
  if (count > ir::max_print_records) {
    add({program.name, 0,
         fmt::format("(lines were dropped: a run prints at most {} words)",
                     ir::max_print_records)});
  }
}

void PrintLog::add(PrintedLine line) {
  if (lines_.size() == max_lines) {
    line.text = fmt::format("(lines were dropped: a device keeps at most {})", max_lines);
  }
  if (lines_.size() <= max_lines) {
    lines_.push_back(std::move(line));
  }
}

std::vector<PrintedLine> PrintLog::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(lines_, {});
}

void report_trap(const ir::Program& program, std::span<const u32> sidecar) {
  const auto word = [&](ir::TrapWord which) { return sidecar[static_cast<std::size_t>(which)]; };
  if (word(ir::TrapWord::taken) != 0) {
    const ir::TrapSite& site = program.traps.at(word(ir::TrapWord::site));
    const std::vector<std::string> tags = program.trap_tags();
    throw Error(
        ErrorCode::trap,
        fmt::format("kernel `{}`, {}: check `{}` failed with value {} in invocation {} (code {})",
                    program.name, short_location(site.where), site.tag, word(ir::TrapWord::value),
                    word(ir::TrapWord::invocation),
                    1 + (std::ranges::find(tags, site.tag) - tags.begin())),
        "correct the kernel or its input; the run's outputs are not to be trusted");
  }
}

}  // namespace billow::runtime
