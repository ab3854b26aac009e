#pragma once

#include "codec/batch/engine.hpp"

namespace billow::codec {

/// A batch whose input and output are both in host memory.
struct HostBatch {
  std::span<const std::byte> input;
  std::span<const Chunk> chunks;
  std::span<std::byte> output;
  std::span<u32> consumed;  ///< It may be empty.
};

/// With less output than this, a group's kernels and transfers lose more than overlapping gains.
inline constexpr u64 usual_group_bytes = 512 << 20;

/// Decodes the batch in groups of neighbouring slots. While the device decodes one group, the host
/// reads back the previous one and uploads the next.
std::vector<ChunkResult> run_from_host(const Device& device, const BatchEngine& engine,
                                       const HostBatch& batch, u64 group_bytes = usual_group_bytes);

}  // namespace billow::codec
