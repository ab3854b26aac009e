#include "codec/encode/block_plan.hpp"

#include <algorithm>

#include "codec/batch/extents.hpp"
#include "parallel/sizes.hpp"

namespace billow::codec {
namespace {

using parallel::parts_of;

/// A short block gets more than its size, since its body may be mostly headers and tables.
u32 scratch_for(u64 block_bytes) {
  return static_cast<u32>(std::min<u64>((block_bytes + 320) / 64 * 64, max_block_input));
}

/// The scratch and the blocks of some input that starts at a block's start.
struct Load {
  explicit Load(u64 bytes) : blocks(std::max<u64>(parts_of(bytes, max_block_input), 1)) {
    const u64 whole = (blocks - 1) * max_block_input;
    scratch_bytes = whole + scratch_for(bytes - whole);
  }

  u64 memory(const BlockRules& rules) const {
    return (scratch_bytes * rules.scratch_per_byte) + (blocks * rules.scratch_per_block);
  }

  u64 blocks;
  u64 scratch_bytes;
};

class WavePlanner {
 public:
  WavePlanner(std::span<const Extent> chunks, const BlockRules& rules) : rules_(rules) {
    u64 total = 0;
    u64 blocks = 0;
    for (const Extent& chunk : chunks) {
      const Load load(chunk.size);
      total += load.memory(rules);
      blocks += load.blocks;
    }
    // Waves of one size, since a small last one would leave most of the device idle.
    const u64 count = parts_of(total, std::max<u64>(rules.memory, 1));
    even_memory_ = parts_of(total, count);
    usual_blocks_ = parts_of(blocks, count);
    for (u32 number = 0; number < chunks.size(); ++number) {
      const Extent& chunk = chunks[number];
      for (u64 at = 0; at == 0 || at < chunk.size; at += independent_bytes) {
        add(chunk, number, {at, std::min<u64>(independent_bytes, chunk.size - at)});
      }
    }
    close_wave();
  }

  std::vector<BlockWave> waves;

 private:
  void add(const Extent& chunk, u32 number, const Extent& part) {
    const Load load(part.size);
    Cover wider = cover_;
    wider.add(chunk);
    const bool fits =
        memory_ < even_memory_ && memory_ + load.memory(rules_) <= rules_.memory &&
        2 * (wave_.scratch_bytes + load.scratch_bytes) <= rules_.binding_bytes &&
        (wave_.blocks.size() + load.blocks) * rules_.scratch_per_block <= rules_.binding_bytes &&
        wider.extent().size <= rules_.binding_bytes;
    if (!fits) {
      close_wave();
    }
    wave_.blocks.reserve(usual_blocks_);
    cover_.add(chunk);
    memory_ += load.memory(rules_);
    wave_.largest_chunk = std::max(wave_.largest_chunk, chunk.size);
    for (u64 block = 0; block < load.blocks; ++block) {
      add_block(chunk, number, static_cast<u32>(part.offset + (block * max_block_input)));
    }
  }

  void add_block(const Extent& chunk, u32 number, u32 at) {
    const auto rest = static_cast<u32>(chunk.size - at);
    const u32 size = std::min(rest, max_block_input);
    const bool is_first = at == 0;
    const bool is_last = size == rest;
    const bool is_frame = rules_.frames_each_block;
    const auto flag_if = [](bool condition, u32 flag) { return condition ? flag : 0; };
    wave_.blocks.push_back(
        {.input = static_cast<u32>(chunk.offset + at),  // It may wrap, until the wave is closed.
         .size = size,
         .history = rules_.looks_back && at % independent_bytes != 0 ? max_block_input : 0,
         .scratch = wave_.scratch_bytes,
         .flags = flag_if(is_first, block_flag::starts_chunk) |
                  flag_if(is_last, block_flag::ends_chunk) |
                  flag_if(is_frame || (is_first && !rules_.resumes), block_flag::opens_frame) |
                  flag_if(is_frame || (is_last && !rules_.pauses), block_flag::closes_frame) |
                  flag_if(rules_.resumes, block_flag::resumes),
         .chunk = number,
         .before = is_frame ? 0 : at,
         .after = is_frame ? 0 : rest - size});
    wave_.scratch_bytes += scratch_for(size);
    wave_.largest_block = std::max(wave_.largest_block, size);
  }

  void close_wave() {
    if (wave_.blocks.empty()) {
      return;
    }
    wave_.input = std::exchange(cover_, {}).extent();
    for (InputBlock& block : wave_.blocks) {
      block.input -= static_cast<u32>(wave_.input.offset);
    }
    waves.push_back(std::exchange(wave_, {}));
    memory_ = 0;
  }

  const BlockRules& rules_;
  u64 even_memory_ = 0;
  u64 usual_blocks_ = 0;
  BlockWave wave_;
  Cover cover_;
  u64 memory_ = 0;
};

}  // namespace

std::vector<BlockWave> plan_blocks(std::span<const Extent> chunks, const BlockRules& rules) {
  return std::move(WavePlanner(chunks, rules).waves);
}

}  // namespace billow::codec
