#include <algorithm>
#include <chrono>

#include "cases.hpp"
#include "stock/slow.hpp"

namespace billow::bench {
namespace {

/// Some take seconds, so it is one run, with the device's clock on.
void measure_once(Bench& bench, Row row, Format format, View input, View original) {
  const DecompressOptions options{.format = format, .memory = bench.memory};
  Data output(original.size(), poison);
  bench.device.trim();
  const auto start = std::chrono::steady_clock::now();
  const std::vector<KernelTime> times =
      bench.device.profile([&] { decompress(bench.device, input, output, options); });
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (!std::ranges::equal(output, original)) {
    throw std::runtime_error(row.name + " gave the wrong output");
  }
  row.engine = bench.engine();
  row.gbps = static_cast<double>(original.size()) / took.count() / 1e9;
  row.figures["seconds"] = took.count();
  row.figures["input_mb"] = static_cast<double>(input.size()) / 1e6;
  row.figures["device_mib"] =
      static_cast<double>(bench.device.statistics().peak_device_bytes >> 20);
  row.figures["longest_dispatch"] =
      times.empty() ? 0 : std::ranges::max(times, {}, &KernelTime::seconds).seconds;
  bench.add(row);
}

}  // namespace

void run_slow_inputs(Bench& bench) {
  if (!bench.wants("slow", "")) {
    return;
  }
  for (const stock::SlowInput& kind : stock::slow_inputs()) {
    for (const u64 scale : {1, 10}) {
      const Data input = kind.make(scale * kind.units / bench.shrink);
      Data original((3 * input.size()) + 100);
      const std::optional<u64> size = stock::decode(kind.format, input, original);
      if (!size) {
        throw std::runtime_error(std::string(kind.name) + " is not valid");
      }
      original.resize(*size);
      bench.on_each_device([&] {
        if (scale == 1) {
          decompress(bench.device, input, {.format = kind.format});  // Compiles.
        }
        measure_once(bench,
                     {.name = kind.name,
                      .format = std::string(name_of(kind.format)),
                      .mode = "slow",
                      .figures = {{"scale", scale}}},
                     kind.format, input, original);
      });
    }
  }
}

}  // namespace billow::bench
