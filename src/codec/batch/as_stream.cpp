#include "codec/batch/as_stream.hpp"

#include <algorithm>

#include "codec/stream/faults.hpp"
#include "codec/stream/into_buffer.hpp"

namespace billow::codec {

ChunkResult decode_as_stream(const Device& device, DecompressOptions options,
                             const Buffer<std::byte>& input,
                             const std::optional<Buffer<std::byte>>& slot, u32& consumed) {
  constexpr u64 largest_size = ~u32{0};
  const bool has_tight_slot = slot && slot->size() <= largest_size;
  options.max_output = has_tight_slot ? slot->size() : largest_size;
  options.verify = options.verify && slot;
  ChunkResult result;
  u64 size = 0;
  try {
    const Stream::DeviceSink measure = [&](const Buffer<std::byte>& slab) { size += slab.size(); };
    Stream stream(device, options, slot ? into_buffer(device, *slot, size) : measure);
    stream.write(input);
    const StreamSummary summary = stream.finish();
    result.status = summary.stray_bytes ? ChunkStatus::stray_bytes : ChunkStatus::ok;
    consumed = static_cast<u32>(summary.input_bytes);
  } catch (const DataError& error) {
    result.status = error.status();
  } catch (const OutputLimitError&) {
    result.status = has_tight_slot ? ChunkStatus::too_big : ChunkStatus::over_limit;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::limit_exceeded) {
      throw;
    }
    result.status = ChunkStatus::over_limit;
  }
  device.commands().submit().wait();
  result.size = static_cast<u32>(size);
  return result;
}

}  // namespace billow::codec
