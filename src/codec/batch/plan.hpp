#pragma once

/// Cuts a batch into waves that fit the memory budget and the device's limits. It needs no device.

#include <span>
#include <vector>

#include "codec/wave/plan.hpp"

namespace billow::codec {

/// How a wave's scratch is sized.
enum class Sizing : std::uint8_t {
  none,        ///< The wave only measures.
  worst_case,  ///< For all that its jobs could produce.
  /// For what they are likely to produce, which is several times less. The jobs claim their parts
  /// of an arena on the device, and any that find it used up are deferred.
  likely,
};

struct BatchRequest {
  Setup setup;
  u64 memory = 0;
  Sizing sizing = Sizing::worst_case;
  std::span<const Chunk> chunks;
  std::span<const u32> numbers;  ///< Of the chunks to plan, in the order of their input.
  /// Where the input and the output start in their allocations. A kernel's view of each is aligned.
  u64 input_offset = 0;
  u64 output_offset = 0;
  RowChoice rows;
  std::pmr::memory_resource* host_memory = std::pmr::get_default_resource();
};

/// A wave, and the parts of the input and the output that it binds.
struct PlannedWave {
  WavePlan plan;
  Extent input;
  Extent output;
};

std::vector<PlannedWave> plan_batch(const Parser& parser, const DeviceInfo& device,
                                    const BatchRequest& request);

/// Throws if a chunk's input is more than `most`.
void require_chunk_fits(u32 number, const Chunk& chunk, u64 most);

}  // namespace billow::codec
