#include <algorithm>
#include <billow/algorithms.hpp>
#include <numeric>
#include <random>

#include "cases.hpp"
#include "cub.hpp"

namespace billow::bench {
namespace {

using Words = Sorter::Words;

bool wants_cub(const Bench& bench) {
  return bench.has_peers && bench.device.info().backend == "cuda";
}

void measure_sums(Bench& bench, u64 count) {
  // Each takes a millisecond, so a timing covers several.
  const u32 calls = bench.shrink == 1 ? 20 : 1;
  const auto measure = [&](const char* name, const std::string& engine,
                           const std::function<u32()>& call) {
    u32 right = 0;
    const Trial trial{.prepare = [&] { right = 0; },
                      .run =
                          [&] {
                            for (u32 number = 0; number < calls; ++number) {
                              right += call() == count ? 1 : 0;
                            }
                          },
                      .is_right = [&] { return right == calls; }};
    bench.warm_up(trial);
    bench.add(
        {.name = name,
         .engine = engine,
         .mode = "runtime",
         .gbps = static_cast<double>(calls * count * sizeof(u32)) / bench.seconds(trial) / 1e9});
  };
  const Operator<u32> sum{0, std::plus{}};
  bench.on_each_device([&] {
    const Device& device = bench.device;
    const Buffer<u32> ones = device.upload(std::vector<u32>(count, 1));
    const Buffer<u32> sums = device.allocate<u32>(count);
    measure("reduce", bench.engine(), [&] { return reduce(device, ones, sum); });
    measure("scan", bench.engine(), [&] {
      inclusive_scan(device, ones, sums, sum);
      return device.read(sums.slice(count - 1, 1))[0];
    });
    if (const CubCalls cub = wants_cub(bench) ? cub_calls(count) : CubCalls{}; cub.reduce) {
      measure("reduce", "cub", cub.reduce);
      measure("scan", "cub", cub.scan);
    }
  });
}

Sorter billow_sorter(const Device& device, const Words& host_keys, const Words& host_values) {
  const Buffer<u32> first_keys = device.upload(host_keys);
  const Buffer<u32> first_values = device.upload(host_values);
  const Buffer<u32> keys = device.allocate<u32>(host_keys.size());
  const Buffer<u32> values = device.allocate<u32>(host_values.size());
  return {.restore =
              [=] {
                Commands commands = device.commands();
                commands.copy(keys, first_keys);
                commands.copy(values, first_values);
                commands.submit().wait();
              },
          .sort =
              [=] {
                Commands commands = device.commands();
                values.size() > 0 ? sort_by_key(commands, keys, values) : sort(commands, keys);
                commands.submit().wait();
              },
          .keys = [=] { return device.read(keys); },
          .values = [=] { return device.read(values); }};
}

/// It does not depend on the words' order.
u64 fingerprint(const Words& words) {
  return std::transform_reduce(words.begin(), words.end(), u64{0}, std::plus{},
                               [](u64 word) { return word * word; });
}

/// Each value, if there are any, is its key's complement.
void measure_sort(Bench& bench, const char* name, const Words& keys, const Words& values) {
  const u64 expected = fingerprint(keys);
  const auto measure = [&](const std::string& engine, const Sorter& sorter) {
    const auto is_right = [&] {
      const Words sorted = sorter.keys();
      return std::ranges::is_sorted(sorted) && fingerprint(sorted) == expected &&
             (values.empty() || std::ranges::equal(sorter.values(), sorted, {}, std::bit_not{}));
    };
    const Trial trial{.prepare = sorter.restore,
                      .run = sorter.sort,
                      .is_right = is_right,
                      .prepares_each_run = true};
    bench.warm_up(trial);
    bench.add(
        {.name = name,
         .engine = engine,
         .mode = "runtime",
         .gbps = static_cast<double>(keys.size() * sizeof(u32)) / bench.seconds(trial) / 1e9});
  };
  bench.on_each_device([&] {
    measure(bench.engine(), billow_sorter(bench.device, keys, values));
    if (const Sorter cub = wants_cub(bench) ? cub_sorter(keys, values) : Sorter{}; cub.sort) {
      measure("cub", cub);
    }
  });
}

}  // namespace

void run_algorithms(Bench& bench) {
  if (!bench.wants("algorithms", "")) {
    return;
  }
  Words keys((u64{256} << 20) / bench.shrink);
  measure_sums(bench, keys.size());
  std::ranges::generate(keys, std::mt19937(1));
  measure_sort(bench, "sort", keys, {});
  Words values(keys.size());
  std::ranges::transform(keys, values.begin(), std::bit_not{});
  measure_sort(bench, "sort-by-key", keys, values);
}

}  // namespace billow::bench
