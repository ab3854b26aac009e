#include <billow/algorithms.hpp>

#include "cases.hpp"
#include "cub.hpp"

namespace billow::bench {

void run_algorithms(Bench& bench) {
  if (!bench.wants("algorithms", "")) {
    return;
  }
  const u64 count = (u64{256} << 20) / bench.shrink;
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
    if (!bench.has_peers || device.info().backend != "cuda") {
      return;
    }
    if (const CubCalls cub = cub_calls(count); cub.reduce) {
      measure("reduce", "cub", cub.reduce);
      measure("scan", "cub", cub.scan);
    }
  });
}

}  // namespace billow::bench
