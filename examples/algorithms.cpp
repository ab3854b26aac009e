// Reduce, scan, compaction, histogram, sort and search.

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

bool with_keys(const Device& device) {
  // [keys]
  const Operator<f32> sum{0, std::plus{}};
  const Buffer<u32> shops = device.upload(std::vector<u32>{7, 2, 7, 5, 2});
  const Buffer<f32> sales = device.upload(std::vector<f32>{1, 2, 4, 8, 16});
  const Buffer<u32> each_shop = device.allocate<u32>(shops.size());
  const Buffer<f32> totals = device.allocate<f32>(shops.size());
  const Buffer<u32> count = device.allocate<u32>(1);

  Commands commands = device.commands();
  sort_by_key(commands, shops, sales);                                   // 2 2 5 7 7: 2 16 8 1 4
  reduce_by_key(commands, shops, sales, each_shop, totals, sum, count);  // 2 5 7: 18 8 5
  inclusive_scan_by_key(commands, shops, sales, sales, sum);             // 2 18 8 1 5
  commands.submit();
  // [end]
  const u32 found = device.read(count)[0];
  return device.read(each_shop.slice(0, found)) == std::vector<u32>{2, 5, 7} &&
         device.read(totals.slice(0, found)) == std::vector<f32>{18, 8, 5} &&
         device.read(sales) == std::vector<f32>{2, 18, 8, 1, 5};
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
  return with_numbers(device) && with_keys(device) && with_text(device);
}
