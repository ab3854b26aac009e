// Reduce, scan, compaction, histogram and search.

#include "example.hpp"

using namespace billow;

namespace {

bool with_numbers(const Device& device) {
  // [numbers]
  const Operator<u32> sum{0, [](Val<u32> earlier, Val<u32> later) { return earlier + later; }};
  const Filter<u32> is_odd{[](Val<u32> x) { return x % 2 == 1; }};
  const Bins<u32> by_threes{4, [](Val<u32> x) { return x / 3; }};

  const Buffer<u32> digits = device.upload(std::vector<u32>{3, 1, 4, 1, 5, 9, 2, 6});
  const Buffer<u32> odd = device.allocate<u32>(digits.size());
  const u32 total = reduce(device, digits, sum);                         // 31
  const u64 kept = compact(device, digits, odd, is_odd);                 // 5
  const std::vector<u64> counts = histogram(device, digits, by_threes);  // 3 3 1 1
  exclusive_scan(device, digits, digits, sum);                           // 0 3 4 8 9 14 23 25
  // [end]
  return total == 31 && kept == 5 && counts == std::vector<u64>{3, 3, 1, 1} &&
         device.read(digits).back() == 25;
}

bool with_text(const Device& device) {
  const std::string_view log = "ok\nError: disk\nok\nwarning, then error\n";
  const Buffer<std::byte> text = device.upload(std::as_bytes(std::span(log)));
  std::vector<Match> all;
  // [search]
  const Patterns patterns(device, std::vector<std::string>{"error", "warning"},
                          {.ignore_case = true});
  Search search(patterns, {.matches = [&](std::span<const Match> some) {
                  all.insert(all.end(), some.begin(), some.end());
                }});
  search.write(text);  // Or each slab of a stream.
  const SearchSummary summary = search.finish();
  // [end]
  return summary.matching_lines == 2 &&
         all == std::vector<Match>{{3, 2, 0}, {18, 4, 1}, {32, 4, 0}};
}

}  // namespace

bool example(const Device& device) {
  return with_numbers(device) && with_text(device);
}
