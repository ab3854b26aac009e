#include "codec/batch/as_stream.hpp"

#include "codec/batch/extents.hpp"
#include "codec/stream/decoder.hpp"
#include "codec/stream/faults.hpp"
#include "codec/stream/into_buffer.hpp"

namespace billow::codec {

StreamedChunk decode_as_stream(const Device& device, const FormatRow& format,
                               DecompressOptions options, const BatchBuffers& buffers,
                               const Chunk& chunk) {
  constexpr u64 largest_size = ~u32{0};
  if (chunk.input.size > largest_size) {
    return {{ChunkStatus::over_limit}};
  }
  const bool is_bound_by_slot = buffers.output && chunk.slot.size <= largest_size;
  options.max_output = is_bound_by_slot ? chunk.slot.size : largest_size;
  options.verify = options.verify && buffers.output;
  StreamedChunk streamed;
  ChunkStatus& status = streamed.result.status;
  u64 size = 0;
  try {
    const Stream::DeviceSink measure = [&](const Buffer<std::byte>& slab) { size += slab.size(); };
    StreamDecoder decoder(
        device, &format, options,
        {.device_sink = buffers.output
                            ? into_buffer(device, slice_of(*buffers.output, chunk.slot), size)
                            : measure});
    decoder.write(slice_of(buffers.input, chunk.input));
    const StreamSummary summary = decoder.finish();
    status = summary.stray_bytes ? ChunkStatus::stray_bytes : ChunkStatus::ok;
    streamed.consumed = static_cast<u32>(summary.input_bytes);
  } catch (const DataError& error) {
    status = error.status();
  } catch (const OutputLimitError&) {
    status = is_bound_by_slot ? ChunkStatus::too_big : ChunkStatus::over_limit;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::limit_exceeded) {
      throw;
    }
    status = ChunkStatus::over_limit;
  }
  device.commands().submit().wait();
  streamed.result.size = static_cast<u32>(size);
  return streamed;
}

}  // namespace billow::codec
