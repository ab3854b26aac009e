#pragma once

#include "billow/decompress.hpp"
#include "codec/bits/buffers.hpp"

namespace billow::codec {

/// A sink that copies each slab to `output` at `size`, and then adds to that. There must be room.
inline Stream::DeviceSink into_buffer(const Device& device, const Buffer<std::byte>& output,
                                      u64& size) {
  return [device, output, &size](const Buffer<std::byte>& slab) {
    Commands commands = device.commands();
    record_copy(commands, output.slice(size, slab.size()), slab);
    commands.submit();
    size += slab.size();
  };
}

}  // namespace billow::codec
