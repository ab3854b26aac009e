#pragma once

#include <memory>

#include "codec/format.hpp"
#include "codec/wave/plan.hpp"

namespace billow::codec {

/// A batch's input and output. With no output, its chunks are only measured.
struct BatchBuffers {
  Buffer<std::byte> input;
  std::optional<Buffer<std::byte>> output;

  Buffer<std::byte> output_or_none() const { return output.value_or(Buffer<std::byte>()); }
};

/// One element of each for each chunk, as `BatchDecoder` describes them.
struct DeviceResults {
  Buffer<ChunkResult> results;
  Buffer<u32> consumed;
};

/// What stands behind a `BatchDecoder`, which has already checked the chunks on the host.
class BatchEngine {
 public:
  virtual ~BatchEngine() = default;

  virtual void record(Commands& commands, const BatchBuffers& buffers,
                      std::span<const Chunk> chunks, const DeviceResults& results) const = 0;
  /// Decodes the chunks of a table on the device whose status is `deferred`, and leaves the others.
  virtual void record_deferred(Commands& commands, const BatchBuffers& buffers,
                               const Buffer<DeviceChunk>& chunks,
                               const DeviceResults& results) const = 0;
  /// `consumed` may be empty.
  virtual std::vector<ChunkResult> run(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                                       std::span<u32> consumed) const = 0;
};

/// For a format with a parser, and for a wrapper. The format in the options is not used.
std::unique_ptr<BatchEngine> parsing_engine(const Device& device, const FormatRow& format,
                                            const DecompressOptions& options,
                                            const Crowd& crowd = {});
std::unique_ptr<BatchEngine> wrapping_engine(const Device& device, const FormatRow& format,
                                             const DecompressOptions& options);

}  // namespace billow::codec
