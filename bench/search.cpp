#include <fmt/format.h>

#include <algorithm>
#include <billow/search.hpp>
#include <random>
#include <set>

#include "cases.hpp"
#include "stock/process.hpp"

namespace billow::bench {
namespace {

using stock::text_of;
using Words = std::vector<std::string>;

/// Strings of 8 to 23 bytes from anywhere in the text, so that each occurs, and some very often. A
/// text with few such strings gives fewer, and one with none gives one that it does not hold.
Words draw_patterns(View text, u64 count) {
  std::mt19937 random(1);
  std::set<std::string> patterns;
  for (u64 draws = 0; patterns.size() < count && draws < 1000 * count; ++draws) {
    const std::string_view drawn =
        text_of(text).substr(random() % text.size(), 8 + (random() % 16));
    if (drawn.size() >= 8 && drawn.find_first_of({"\n\r\0", 3}) == std::string_view::npos) {
      patterns.emplace(drawn);
    }
  }
  return patterns.empty() ? Words{"no such string"} : Words(patterns.begin(), patterns.end());
}

u64 count_on_host(View text, std::string_view pattern) {
  u64 count = 0;
  for (u64 at = text_of(text).find(pattern); at < text.size();
       at = text_of(text).find(pattern, at + 1)) {
    ++count;
  }
  return count;
}

void measure_resident(Bench& bench) {
  const Data text = repeat_to(bench.corpus, (u64{1} << 30) / bench.shrink);
  for (const u64 count : {32, 10'000}) {
    const Words patterns = draw_patterns(text, std::max<u64>(count / bench.shrink, 1));
    std::vector<u64> expected(std::min<u64>(patterns.size(), 16));
    on_all_cores(expected.size(),
                 [&](u64 number) { expected[number] = count_on_host(text, patterns[number]); });
    bench.on_each_device([&] {
      const Buffer<std::byte> resident = bench.device.upload(text);
      const Patterns ready(bench.device, patterns);
      SearchSummary summary;
      bench.measure_billow({.name = fmt::format("search-{}", count), .mode = "resident"},
                           {.output_bytes = text.size(),
                            .run =
                                [&] {
                                  Search search(ready);
                                  search.write(resident);
                                  summary = search.finish();
                                },
                            .is_right =
                                [&] {
                                  return std::ranges::equal(
                                      expected, std::span(summary.matches).first(expected.size()));
                                }});
    });
  }
}

/// All must print the same count.
void measure_commands(Bench& bench) {
  const auto log = std::ranges::find_if(
      bench.files, [](const auto& file) { return file.first.ends_with(".log"); });
  const Data unit = repeat_to(log != bench.files.end() ? log->second : bench.corpus,
                              (u64{256} << 20) / bench.shrink);
  constexpr u64 copies = 32;
  const stock::TemporaryFolder folder;
  const std::string file = folder / "logs.gz";
  const std::string pattern = draw_patterns(unit, 1).front();
  stock::write_file(file, gzip_member(unit, copies));
  Data first_count;
  const auto measure = [&](const std::string& engine, const Words& command, u32 repeats) {
    int status = 0;
    const u32 usual = std::exchange(bench.repeats, std::min(repeats, bench.repeats));
    const double seconds = bench.seconds(
        {.run = [&] { status = stock::Process(command, {.out = folder / "count"}).wait(); }});
    bench.repeats = usual;
    if (status == stock::Process::not_found) {
      return;
    }
    const Data count = stock::read_file(folder / "count");
    first_count = first_count.empty() ? count : first_count;
    if (status != 0 || count != first_count) {
      throw std::runtime_error(engine + " failed, or counted other lines");
    }
    bench.add({.name = "grep",
               .format = "deflate",
               .engine = engine,
               .mode = "grep",
               .verify = true,
               .gbps = static_cast<double>(copies * unit.size()) / seconds / 1e9,
               .figures = {{"seconds", seconds}}});
  };
  bench.on_each_device([&] {
    measure(
        bench.engine(),
        {bench.command, "grep", "--device", bench.device.info().backend, "-c", "-e", pattern, file},
        3);
  });
  if (bench.has_peers) {
    Words piped{
        "bash", "-o", "pipefail", "-c", R"(hash "$1" rg || exit 127; "$@" | rg -a -F -c -e "$0")",
        pattern};
    std::ranges::copy(rapidgzip_command(file), std::back_inserter(piped));
    measure("rapidgzip", piped, 3);
    measure("ripgrep", {"rg", "-z", "-a", "-F", "-c", "-e", pattern, file}, 1);
  }
}

}  // namespace

void run_searches(Bench& bench) {
  if (bench.wants("search", "")) {
    measure_resident(bench);
  }
  if (bench.wants("grep", "")) {
    measure_commands(bench);
  }
}

}  // namespace billow::bench
