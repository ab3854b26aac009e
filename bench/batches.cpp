#include <libdeflate.h>

#include <algorithm>

#include "cases.hpp"

namespace billow::bench {
namespace {

struct Shape {
  std::string name;
  std::function<Data(u64 bytes)> make;
  u64 chunks;
  u64 chunk_bytes;

  /// One file of the corpus alone, which is measured on devices only.
  bool is_file() const { return name.starts_with("file:"); }
};

void measure_billow(Bench& bench, Row row, const Batch& batch, Data& host, bool also_from_host) {
  const Device& device = bench.device;
  const BatchDecoder decoder(device, {.format = batch.format, .memory = bench.memory});
  std::vector<ChunkResult> results;
  const auto is_right = [&] {
    return std::ranges::all_of(
               results,
               [](const ChunkResult& result) { return result.status == ChunkStatus::ok; }) &&
           are_equal(host, batch.original);
  };
  row.figures = sizes_of(batch.input, batch.original);
  const Buffer<std::byte> input = device.upload(batch.input);
  const Buffer<std::byte> output = device.allocate<std::byte>(host.size());
  bench.measure_billow(row, {.output_bytes = host.size(),
                             .prepare =
                                 [&] {
                                   fill_with_poison(host);
                                   device.write(output, host);
                                 },
                             .run = [&] { results = decoder.run(input, batch.chunks, output); },
                             .is_right =
                                 [&] {
                                   device.read(host, output);
                                   return is_right();
                                 }});
  if (also_from_host) {
    row.mode = "host";
    bench.measure_billow(
        row, {host.size(), [&] { fill_with_poison(host); },
              [&] { results = decoder.run(batch.input, batch.chunks, host); }, is_right});
  }
}

void measure_cpu(Bench& bench, Row row, const Batch& batch, Data& host) {
  const auto decode = [&](u64 number) {
    const View from =
        View(batch.input)
            .subspan(batch.chunks[number].input.offset, batch.chunks[number].input.size);
    const std::span to =
        std::span(host).subspan(batch.chunks[number].slot.offset, batch.chunks[number].slot.size);
    if (batch.format == Format::deflate) {
      thread_local const std::unique_ptr<libdeflate_decompressor,
                                         decltype(&libdeflate_free_decompressor)>
          inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
      libdeflate_deflate_decompress(inflater.get(), from.data(), from.size(), to.data(), to.size(),
                                    nullptr);
    } else {
      stock::decode(batch.format, from, to);
    }
  };
  row.engine = "cpu";
  row.mode = "host";
  bench.measure(row, {host.size(), [&] { fill_with_poison(host); },
                      [&] { on_all_cores(batch.chunks.size(), decode); },
                      [&] { return are_equal(host, batch.original); }});
}

}  // namespace

void run_batches(Bench& bench) {
  const auto repeating = [](View sample) { return std::bind_front(repeat_to, sample); };
  std::vector<Shape> shapes{{"small-chunks", repeating(bench.corpus), 16384, 64 << 10},
                            {"tiny-chunks", repeating(bench.corpus), 262144, 4 << 10},
                            {"large-chunks", repeating(bench.corpus), 1024, 1 << 20},
                            {"few-chunks", repeating(bench.corpus), 64, 1 << 20},
                            {"shuffled", shuffled_floats, 16384, made_chunk_bytes},
                            {"runs", byte_runs, 16384, made_chunk_bytes},
                            {"noise", random_bytes, 16384, made_chunk_bytes}};
  for (const auto& [name, contents] : bench.files) {
    shapes.push_back({"file:" + name, repeating(contents), 4096, 64 << 10});
  }
  for (const Shape& shape : shapes) {
    Data original;
    Data host;
    for (const auto& [name, format] : {std::pair{"lz4", Format::lz4_block},
                                       {"deflate", Format::deflate},
                                       {"zstd", Format::zstd},
                                       {"snappy", Format::snappy}}) {
      if (!bench.wants(shape.is_file() ? "files" : shape.name, name)) {
        continue;
      }
      if (original.empty()) {
        original = shape.make(shape.chunks * shape.chunk_bytes / bench.shrink);
        host.resize(original.size());
      }
      const Batch batch =
          make_batch(format, original, shape.chunk_bytes, {.libdeflate = true, .checksum = false});
      const Row row{.name = shape.name, .format = name, .mode = "resident"};
      const bool uses_host = bench.has_peers && !shape.is_file();
      bench.on_each_device(
          [&] { measure_billow(bench, row, batch, host, uses_host && &shape == shapes.data()); });
      if (bench.has_peers) {
        measure_nvcomp(bench, row, batch);
      }
      if (uses_host) {
        measure_cpu(bench, row, batch, host);
      }
    }
  }
}

}  // namespace billow::bench
