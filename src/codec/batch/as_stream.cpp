#include "codec/batch/as_stream.hpp"

#include <algorithm>

#include "codec/stream/faults.hpp"
#include "codec/stream/into_buffer.hpp"

namespace billow::codec {
namespace {

ChunkStatus status_of(Stop stop, bool is_past_slot) {
  if (stop == Stop::too_big) {
    return is_past_slot ? ChunkStatus::too_big : ChunkStatus::over_limit;
  }
  const auto found = std::ranges::find(statuses, stop, &std::pair<Stop, ChunkStatus>::first);
  return found != statuses.end() ? found->second : ChunkStatus::corrupt;
}

}  // namespace

ChunkResult decode_as_stream(const Device& device, DecompressOptions options,
                             const Buffer<std::byte>& input,
                             const std::optional<Buffer<std::byte>>& slot) {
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
    result.status = stream.finish().stray_bytes ? ChunkStatus::stray_bytes : ChunkStatus::ok;
  } catch (const Fault& fault) {
    result.status = status_of(fault.stop, has_tight_slot);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::limit_exceeded && error.code() != ErrorCode::invalid_data) {
      throw;
    }
    result.status =
        error.code() == ErrorCode::invalid_data ? ChunkStatus::corrupt : ChunkStatus::over_limit;
  }
  device.commands().submit().wait();
  result.size = static_cast<u32>(size);
  return result;
}

}  // namespace billow::codec
