#include <cuda_runtime_api.h>
#include <nvcomp/deflate.h>
#include <nvcomp/gzip.h>
#include <nvcomp/lz4.h>
#include <nvcomp/snappy.h>
#include <nvcomp/zstd.h>

#include <algorithm>

#include "cases.hpp"

namespace billow::bench {
namespace {

void require(int status) {
  if (status != 0) {
    throw std::runtime_error("CUDA or nvCOMP failed with status " + std::to_string(status));
  }
}

template <class T>
std::shared_ptr<T> allocate(u64 count) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, std::max<u64>(count, 1) * sizeof(T)));
  return {static_cast<T*>(memory), cudaFree};
}

template <class T>
std::shared_ptr<T> upload(const std::vector<T>& host) {
  std::shared_ptr<T> memory = allocate<T>(host.size());
  require(cudaMemcpy(static_cast<void*>(memory.get()), static_cast<const void*>(host.data()),
                     host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

template <class TempSize, class Decompress, class Options>
void measure_with(Bench& bench, Row row, const Batch& batch, TempSize temp_size,
                  Decompress decompress, Options options) {
  // nvCOMP wants its chunks aligned.
  Data aligned;
  aligned.reserve(batch.input.size() + (16 * batch.chunks.size()));
  std::vector<u64> offsets;
  for (const Chunk& chunk : batch.chunks) {
    offsets.push_back(aligned.size());
    stock::append(aligned, View(batch.input).subspan(chunk.input.offset, chunk.input.size));
    aligned.resize((aligned.size() + 15) / 16 * 16);
  }
  const auto input = upload(aligned);
  const auto output = allocate<std::byte>(batch.original.size());
  std::vector<void*> from;
  std::vector<void*> to;
  std::vector<std::size_t> input_sizes;
  std::vector<std::size_t> slot_sizes;
  for (const Chunk& chunk : batch.chunks) {
    from.push_back(input.get() + offsets[from.size()]);
    to.push_back(output.get() + chunk.slot.offset);
    input_sizes.push_back(chunk.input.size);
    slot_sizes.push_back(chunk.slot.size);
  }
  const std::size_t count = batch.chunks.size();
  std::size_t temp_bytes = 0;
  require(
      temp_size(count, std::ranges::max(slot_sizes), options, &temp_bytes, batch.original.size()));
  const auto temp = allocate<std::byte>(temp_bytes);
  const auto sizes = allocate<std::size_t>(count);
  const auto statuses = allocate<nvcompStatus_t>(count);
  const std::tuple tables{upload(from), upload(input_sizes), upload(slot_sizes), upload(to)};

  row.engine = "nvcomp";
  row.figures["scratch_mib"] = static_cast<double>(temp_bytes >> 20);
  bench.measure(
      row,
      {.output_bytes = batch.original.size(),
       .prepare =
           [&] {
             require(cudaMemset(output.get(), std::to_integer<int>(poison), batch.original.size()));
             require(cudaDeviceSynchronize());
           },
       .run =
           [&] {
             require(decompress(get<0>(tables).get(), get<1>(tables).get(), get<2>(tables).get(),
                                sizes.get(), count, temp.get(), temp_bytes, get<3>(tables).get(),
                                options, statuses.get(), nullptr));
             require(cudaDeviceSynchronize());
           },
       .is_right =
           [&] {
             static Data host;  // It is kept, since fresh memory is slow to come by.
             host.resize(batch.original.size());
             require(cudaMemcpy(host.data(), output.get(), host.size(), cudaMemcpyDeviceToHost));
             return are_equal(host, batch.original);
           }});
}

template <class T>
std::vector<T> download(const std::shared_ptr<T>& memory, u64 count) {
  std::vector<T> host(count);
  require(cudaMemcpy(host.data(), memory.get(), count * sizeof(T), cudaMemcpyDeviceToHost));
  return host;
}

/// It leaves each result in a slot of its own, where Billow also packs them.
template <class TempSize, class Bound, class Compress, class Options>
void measure_encoder(Bench& bench, Row row, const Uncompressed& batch, TempSize temp_size,
                     Bound bound, Compress compress, Options options) {
  const std::size_t count = batch.chunks.size();
  const std::size_t largest = batch.chunks[0].size;
  std::size_t slot_bytes = 0;
  std::size_t temp_bytes = 0;
  require(bound(largest, options, &slot_bytes));
  require(temp_size(count, largest, options, &temp_bytes, batch.original.size()));
  slot_bytes = (slot_bytes + 15) / 16 * 16;
  const auto input = allocate<std::byte>(batch.original.size());
  require(cudaMemcpy(input.get(), batch.original.data(), batch.original.size(),
                     cudaMemcpyHostToDevice));
  const auto output = allocate<std::byte>(count * slot_bytes);
  std::vector<void*> from;
  std::vector<void*> to;
  std::vector<std::size_t> input_sizes;
  for (const Extent& chunk : batch.chunks) {
    from.push_back(input.get() + chunk.offset);
    to.push_back(output.get() + (to.size() * slot_bytes));
    input_sizes.push_back(chunk.size);
  }
  const auto temp = allocate<std::byte>(temp_bytes);
  const auto sizes = allocate<std::size_t>(count);
  const auto statuses = allocate<nvcompStatus_t>(count);
  const std::tuple tables{upload(from), upload(input_sizes), upload(to)};
  const auto run = [&] {
    require(compress(get<0>(tables).get(), get<1>(tables).get(), largest, count, temp.get(),
                     temp_bytes, get<2>(tables).get(), sizes.get(), options, statuses.get(),
                     nullptr));
    require(cudaDeviceSynchronize());
  };
  const auto results = [&] {
    std::vector<Extent> extents;
    for (const std::size_t size : download(sizes, count)) {
      extents.push_back({extents.size() * slot_bytes, size});
    }
    return extents;
  };

  run();
  row.engine = "nvcomp";
  row.figures["ratio"] = batch.ratio(results());
  row.figures["scratch_mib"] = static_cast<double>(temp_bytes >> 20);
  bench.measure(row, {.output_bytes = batch.original.size(), .run = run, .is_right = [&] {
                        return batch.is_what_decodes(download(output, count * slot_bytes),
                                                     results());
                      }});
}

bool has_device() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

}  // namespace

void measure_nvcomp_encoder(Bench& bench, const Row& row, const Uncompressed& batch,
                            int algorithm) {
  if (!has_device()) {
    return;
  }
  switch (batch.format) {
    case Format::zstd:
      measure_encoder(bench, row, batch, nvcompBatchedZstdCompressGetTempSizeAsync,
                      nvcompBatchedZstdCompressGetMaxOutputChunkSize,
                      nvcompBatchedZstdCompressAsync, nvcompBatchedZstdCompressDefaultOpts);
      break;
    case Format::deflate: {
      Row with_level = row;
      with_level.figures["level"] = algorithm;
      measure_encoder(bench, with_level, batch, nvcompBatchedDeflateCompressGetTempSizeAsync,
                      nvcompBatchedDeflateCompressGetMaxOutputChunkSize,
                      nvcompBatchedDeflateCompressAsync,
                      nvcompBatchedDeflateCompressOpts_t{.algorithm = algorithm});
      break;
    }
    case Format::snappy:
      measure_encoder(bench, row, batch, nvcompBatchedSnappyCompressGetTempSizeAsync,
                      nvcompBatchedSnappyCompressGetMaxOutputChunkSize,
                      nvcompBatchedSnappyCompressAsync, nvcompBatchedSnappyCompressDefaultOpts);
      break;
    default:
      measure_encoder(bench, row, batch, nvcompBatchedLZ4CompressGetTempSizeAsync,
                      nvcompBatchedLZ4CompressGetMaxOutputChunkSize, nvcompBatchedLZ4CompressAsync,
                      nvcompBatchedLZ4CompressDefaultOpts);
  }
}

void measure_nvcomp(Bench& bench, const Row& row, const Batch& batch) {
  if (!has_device()) {
    return;
  }
  switch (batch.format) {
    case Format::zstd:
      measure_with(bench, row, batch, nvcompBatchedZstdDecompressGetTempSizeAsync,
                   nvcompBatchedZstdDecompressAsync, nvcompBatchedZstdDecompressDefaultOpts);
      break;
    case Format::deflate:
      measure_with(bench, row, batch, nvcompBatchedDeflateDecompressGetTempSizeAsync,
                   nvcompBatchedDeflateDecompressAsync, nvcompBatchedDeflateDecompressDefaultOpts);
      break;
    case Format::snappy:
      measure_with(bench, row, batch, nvcompBatchedSnappyDecompressGetTempSizeAsync,
                   nvcompBatchedSnappyDecompressAsync, nvcompBatchedSnappyDecompressDefaultOpts);
      break;
    case Format::gzip:
      measure_with(bench, row, batch, nvcompBatchedGzipDecompressGetTempSizeAsync,
                   nvcompBatchedGzipDecompressAsync, nvcompBatchedGzipDecompressDefaultOpts);
      break;
    default:
      measure_with(bench, row, batch, nvcompBatchedLZ4DecompressGetTempSizeAsync,
                   nvcompBatchedLZ4DecompressAsync, nvcompBatchedLZ4DecompressDefaultOpts);
  }
}

}  // namespace billow::bench
