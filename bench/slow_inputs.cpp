#include <algorithm>
#include <chrono>

#include "cases.hpp"
#include "stock/slow.hpp"

namespace billow::bench {
namespace {

constexpr u64 batch_bytes = 25'000'000;  ///< Of input. Ten times that fills a wave.
/// A chunk is this part of a case, which is too little work for it to be set aside.
constexpr u64 chunk_share = 512;

struct Sample {
  Data input;
  Data original;
};

Sample sample_of(const stock::SlowInput& kind, u64 units) {
  Sample sample{.input = kind.make(units)};
  sample.original.resize((3 * sample.input.size()) + 100);
  const std::optional<u64> size = stock::decode(kind.format, sample.input, sample.original);
  if (!size) {
    throw std::runtime_error(std::string(kind.name) + " is not valid");
  }
  sample.original.resize(*size);
  return sample;
}

/// Some take seconds, so it is one run, with the device's clock on.
void measure_once(Bench& bench, Row row, u64 input_bytes, const Trial& trial) {
  if (row.figures.at("scale") == 1) {
    trial.run();  // Compiles.
  }
  trial.prepare();
  bench.device.trim();
  const auto start = std::chrono::steady_clock::now();
  const std::vector<KernelTime> times = bench.device.profile(trial.run);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (!trial.is_right()) {
    throw std::runtime_error(row.name + " gave the wrong output");
  }
  row.engine = bench.engine();
  row.gbps = static_cast<double>(trial.output_bytes) / took.count() / 1e9;
  row.figures["seconds"] = took.count();
  row.figures["input_mb"] = static_cast<double>(input_bytes) / 1e6;
  row.figures["device_mib"] =
      static_cast<double>(bench.device.statistics().peak_device_bytes >> 20);
  row.figures["longest_dispatch"] =
      times.empty() ? 0 : std::ranges::max(times, {}, &KernelTime::seconds).seconds;
  for (const KernelTime& time : times) {
    row.kernel_ms[time.kernel] += 1e3 * time.seconds;
  }
  bench.add(row);
}

void measure_stream(Bench& bench, const Row& row, Format format, const Sample& sample) {
  Data output(sample.original.size());
  const DecompressOptions options{.format = format, .memory = bench.memory};
  measure_once(bench, row, sample.input.size(),
               {.output_bytes = output.size(),
                .prepare = [&] { fill_with_poison(output); },
                .run = [&] { decompress(bench.device, sample.input, output, options); },
                .is_right = [&] { return are_equal(output, sample.original); }});
}

/// A batch in which every chunk is the sample.
void measure_batch(Bench& bench, const Row& row, Format format, const Sample& sample, u64 count) {
  Data input;
  Data original;
  std::vector<Chunk> chunks;
  while (chunks.size() < count) {
    chunks.push_back({.input = {input.size(), sample.input.size()},
                      .slot = {original.size(), sample.original.size()}});
    stock::append(input, sample.input);
    stock::append(original, sample.original);
  }
  const BatchDecoder decoder(bench.device, {.format = format, .memory = bench.memory});
  Data output(original.size());
  std::vector<ChunkResult> results;
  const auto is_ok = [](const ChunkResult& result) { return result.status == ChunkStatus::ok; };
  measure_once(
      bench, row, input.size(),
      {.output_bytes = output.size(),
       .prepare = [&] { fill_with_poison(output); },
       .run = [&] { results = decoder.run(input, chunks, output); },
       .is_right =
           [&] { return are_equal(output, original) && std::ranges::all_of(results, is_ok); }});
}

}  // namespace

void run_slow_inputs(Bench& bench) {
  for (const stock::SlowInput& kind : stock::slow_inputs()) {
    for (const u64 scale : {1, 10}) {
      const auto row = [&](const std::string& mode) {
        return Row{.name = kind.name,
                   .format = std::string(name_of(kind.format)),
                   .mode = mode,
                   .figures = {{"scale", scale}}};
      };
      if (bench.wants("slow", "")) {
        const Sample sample = sample_of(kind, scale * kind.units / bench.shrink);
        bench.on_each_device([&] { measure_stream(bench, row("slow"), kind.format, sample); });
      }
      if (bench.wants("slow-batch", "")) {
        const Sample sample = sample_of(kind, kind.units / chunk_share);
        const u64 count = 1 + (scale * batch_bytes / bench.shrink / sample.input.size());
        bench.on_each_device(
            [&] { measure_batch(bench, row("slow-batch"), kind.format, sample, count); });
      }
    }
  }
}

}  // namespace billow::bench
