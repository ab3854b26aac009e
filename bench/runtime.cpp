#include <algorithm>
#include <billow/billow.hpp>

#include "by_hand.hpp"
#include "cases.hpp"

namespace billow::bench {
namespace {

const Kernel copy{"copy", {"input", "output"}, [](In<Vec4<u32>> input, Out<Vec4<u32>> output) {
                    output[global_index()] = input[global_index()] + constant(Vec4<u32>{.w = 1});
                  }};

std::function<u32()> copy_with_billow(const Device& device, u32 vectors, u32 times) {
  const auto input = device.allocate<Vec4<u32>>(vectors);
  const auto output = device.allocate<Vec4<u32>>(vectors);
  return [=, last = output.as<u32>().slice((4 * vectors) - 1, 1)] {
    std::array<u32, 1> word{};
    Commands commands = device.commands();
    commands.run(copy, threads(vectors).times(times), input, output);
    commands.read(word, last);
    commands.submit().wait();
    return word[0];
  };
}

u64 objects_made(const Device& device) {
  const Statistics now = device.statistics();
  return now.pool.misses + now.pipelines.misses + now.layouts.misses + now.bind_groups.misses;
}

/// Each timing covers `calls` submissions of `times` dispatches. Bytes count as read plus written.
void measure_copies(Bench& bench, const char* name, u32 vectors, u32 times, u32 calls) {
  const auto measure = [&](const std::string& engine, const std::function<u32()>& call) {
    u32 sum = 0;
    const Trial trial{.prepare = [&] { sum = 0; },
                      .run =
                          [&] {
                            for (u32 number = 0; number < calls; ++number) {
                              sum += call();
                            }
                          },
                      .is_right = [&] { return sum == calls; }};
    bench.warm_up(trial);
    const u64 made = objects_made(bench.device);
    const double each = bench.seconds(trial) / calls / times;
    bench.add({.name = name,
               .engine = engine,
               .mode = "runtime",
               .gbps = 32.0 * vectors / each / 1e9,
               .figures = {{"microseconds", 1e6 * each},
                           {"objects_made", objects_made(bench.device) - made}}});
  };
  measure(bench.engine(), copy_with_billow(bench.device, vectors, times));
  if (bench.has_peers && bench.device.info().backend == "wgpu") {
    measure("wgpu-by-hand", copy_by_hand(bench.device.info().name, vectors, times));
  }
}

void measure_transfers(Bench& bench) {
  const Device& device = bench.device;
  const Data original = repeat_to(bench.corpus, (u64{256} << 20) / bench.shrink);
  const Buffer<std::byte> buffer = device.allocate<std::byte>(original.size());
  Data host(original.size());
  const auto is_right = [&] { return are_equal(host, original); };
  bench.measure_billow({.name = "upload", .mode = "runtime"},
                       {.output_bytes = host.size(),
                        .prepare = [&] { device.write(buffer, host); },
                        .run = [&] { device.write(buffer, original); },
                        .is_right = [&] { return are_equal(device.read(buffer), original); }});
  bench.measure_billow(
      {.name = "download", .mode = "runtime"},
      {host.size(), [&] { fill_with_poison(host); }, [&] { device.read(host, buffer); }, is_right});
}

}  // namespace

void run_runtime(Bench& bench) {
  if (bench.wants("runtime", "")) {
    const auto shrunk = [&](u64 count) {
      return static_cast<u32>(std::max<u64>(count / bench.shrink, 1));
    };
    bench.on_each_device([&] {
      measure_copies(bench, "dispatch", 1, 1, shrunk(1000));
      measure_copies(bench, "copy", shrunk(8 << 20), 50, 1);
      measure_transfers(bench);
    });
  }
}

}  // namespace billow::bench
