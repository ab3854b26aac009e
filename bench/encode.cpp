/// The cases that compress. Speeds are of input, and each output is decoded by its stock library.

#include <algorithm>
#include <atomic>
#include <billow/compress.hpp>
#include <chrono>

#include "cases.hpp"

namespace billow::bench {
namespace {

constexpr u64 case_bytes = 512 << 20;

struct EncodedFormat {
  const char* name;
  Format in_batch;
  Format as_stream;
  std::vector<int> stock_levels;  ///< The first is that of the target for size.
  std::vector<int> nvcomp_algorithms;
};

std::vector<Extent> cut(u64 bytes, u64 chunk_bytes) {
  std::vector<Extent> chunks;
  for (u64 at = 0; at < bytes; at += chunk_bytes) {
    chunks.push_back({at, std::min(chunk_bytes, bytes - at)});
  }
  return chunks;
}

void measure_batch(Bench& bench, Row row, const Uncompressed& batch, u32 level) {
  const Device& device = bench.device;
  const BatchEncoder encoder(
      device, {.format = batch.format, .level = level, .checksum = false, .memory = bench.memory});
  const Buffer<std::byte> input = device.upload(batch.original);
  const Buffer<std::byte> output = device.allocate<std::byte>(encoder.bound(batch.chunks));
  std::vector<Extent> results;
  const auto run = [&] { results = encoder.run(input, batch.chunks, output); };
  run();
  const Buffer<std::byte> packed = output.slice(0, results.back().offset + results.back().size);
  row.figures = {{"level", level}, {"ratio", batch.ratio(results)}};
  bench.measure_billow(
      row, {.output_bytes = batch.original.size(),
            .prepare =
                [&] {
                  Commands commands = device.commands();
                  commands.clear(output);
                  commands.submit().wait();
                },
            .run = run,
            .is_right = [&] { return batch.is_what_decodes(device.read(packed), results); }});
}

void measure_stock(Bench& bench, Row row, const Uncompressed& batch, int level) {
  std::vector<Extent> results(batch.chunks.size());
  const auto run = [&] {
    on_all_cores(results.size(), [&](u64 number) {
      const Extent& chunk = batch.chunks[number];
      results[number].size =
          stock::encode(batch.format, batch.original.subspan(chunk.offset, chunk.size),
                        {.level = level, .libdeflate = true, .checksum = false})
              .size();
    });
  };
  const auto start = std::chrono::steady_clock::now();
  run();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  row.engine = "cpu";
  row.mode = "host";
  row.gbps = static_cast<double>(batch.original.size()) / time.count() / 1e9;
  row.figures = {{"level", level}, {"ratio", batch.ratio(results)}};
  bench.add(row);
}

/// From host memory to host memory, with checksums.
void measure_stream(Bench& bench, Row row, View original, Format format) {
  const CompressOptions options{.format = format, .memory = bench.memory};
  Data output(compress_bound(original.size(), options));
  Extent result;
  const auto run = [&] { result.size = compress(bench.device, original, output, options); };
  run();
  const Uncompressed whole{format, original, {{0, original.size()}}};
  row.figures = {{"level", options.level}, {"ratio", whole.ratio({&result, 1})}};
  bench.measure_billow(row,
                       {.output_bytes = original.size(),
                        .prepare = [&] { fill_with_poison(std::span(output).first(result.size)); },
                        .run = run,
                        .is_right = [&] { return whole.is_what_decodes(output, {&result, 1}); }});
}

}  // namespace

double Uncompressed::ratio(std::span<const Extent> results) const {
  u64 bytes = 0;
  for (const Extent& result : results) {
    bytes += result.size;
  }
  return static_cast<double>(original.size()) / static_cast<double>(bytes);
}

bool Uncompressed::is_what_decodes(View output, std::span<const Extent> results) const {
  std::atomic<bool> is_right = true;
  on_all_cores(chunks.size(), [&](u64 number) {
    Data decoded(chunks[number].size);
    const View compressed = output.subspan(results[number].offset, results[number].size);
    if (stock::decode(format, compressed, decoded) != decoded.size() ||
        stock::text_of(decoded) !=
            stock::text_of(original.subspan(chunks[number].offset, decoded.size()))) {
      is_right = false;
    }
  });
  return is_right;
}

void run_encoders(Bench& bench) {
  const std::vector<EncodedFormat> formats{
      {"lz4", Format::lz4_block, Format::lz4, {0, 9}, {0}},
      {"deflate", Format::deflate, Format::gzip, {6, 1}, {2, 1, 4}},
      {"zstd", Format::zstd, Format::zstd, {1, 3, 9}, {0}},
      {"snappy", Format::snappy, Format::snappy_framed, {0}, {0}}};
  Data original;
  const std::vector<std::pair<std::string, u64>> cases{{"encode-small", 64 << 10},
                                                       {"encode-large", 1 << 20},
                                                       {"encode-tiny", 4 << 10},
                                                       {"encode-levels", 64 << 10},
                                                       {"encode-stream", case_bytes}};
  for (const auto& [name, chunk_bytes] : cases) {
    for (const EncodedFormat& format : formats) {
      if (!bench.wants(name, format.name)) {
        continue;
      }
      if (original.empty()) {
        original = repeat_to(bench.corpus, case_bytes / bench.shrink);
      }
      if (name == "encode-stream") {
        const Row row{.name = name, .format = format.name, .mode = "host", .verify = true};
        bench.on_each_device([&] { measure_stream(bench, row, original, format.as_stream); });
        continue;
      }
      const Row row{.name = name, .format = format.name, .mode = "resident"};
      const Uncompressed batch{format.in_batch, original, cut(original.size(), chunk_bytes)};
      // The first setting of each engine is the usual one, and the case of levels has the rest.
      const auto chosen = [&]<class T>(const std::vector<T>& all) {
        return name == "encode-levels" ? std::span(all).subspan(1) : std::span(all).first(1);
      };
      const std::vector<u32> levels{CompressOptions::default_level, 1, 2, 5, 7, 9};
      for (const u32 level : chosen(levels)) {
        bench.on_each_device([&] { measure_batch(bench, row, batch, level); });
      }
      if (bench.has_peers) {
        for (const int algorithm : chosen(format.nvcomp_algorithms)) {
          measure_nvcomp_encoder(bench, row, batch, algorithm);
        }
        for (const int level : chosen(format.stock_levels)) {
          measure_stock(bench, row, batch, level);
        }
      }
    }
  }
}

}  // namespace billow::bench
