#pragma once

/// Cuts a batch into waves that fit the memory budget and the device's bindings.

#include <span>
#include <vector>

#include "codec/wave/wave.hpp"

namespace billow::codec {

/// How a wave's scratch is sized.
enum class Sizing : std::uint8_t {
  none,        ///< The wave only measures.
  worst_case,  ///< For all that its jobs could produce.
  /// For what zstd mostly produces, which is several times less. The jobs share an arena, and some
  /// may be deferred.
  likely,
};

struct PlannedWave {
  Wave wave;
  BoundBytes input;
  BoundBytes output;
};

/// Plans the chunks that have these `numbers`, which are in the order of their input.
std::vector<PlannedWave> plan_waves(const Codec& codec, u64 memory, Sizing sizing,
                                    std::span<const Chunk> chunks, std::span<const u32> numbers,
                                    const Buffer<std::byte>& input,
                                    const Buffer<std::byte>& output);

}  // namespace billow::codec
