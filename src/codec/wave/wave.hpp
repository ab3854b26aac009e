#pragma once

/// A wave is the jobs that pass through the stages together.

#include <vector>

#include "codec/driver/codec.hpp"
#include "codec/wave/scratch.hpp"

namespace billow::codec {

/// Deflate counts a wave's input in bits, and a cell keeps a bit for itself.
inline constexpr u64 max_wave_input = u64{255} << 20;
inline constexpr u64 max_wave_output = u64{2047} << 20;

/// The most input that a device is given at once, so that each submission ends long before a wait
/// for it times out. Only a software device needs a bound: its worst input takes 3 s a MiB and
/// core.
u64 quick_input_bytes(const DeviceInfo& device);

using Jobs = std::pmr::vector<Job>;

class Wave {
 public:
  /// Each job has its chunk, its input, its room and the first byte of its output. A wave that only
  /// measures has no output. It may take `spare_bytes` for cells, if that is more than it needs.
  Wave(const Codec& codec, const Setup& setup, Jobs jobs, bool only_measures, u64 spare_bytes = 0);

  const ScratchSizes& sizes() const { return sizes_; }
  bool only_measures() const { return only_measures_; }

  /// Empties the jobs whose result is not `deferred`, and returns whether any are left.
  bool keep_deferred(std::span<const ChunkResult> results);

  /// Records the stages up to each job's outcome.
  void parse(Commands& commands, const Scratch& scratch, const Buffer<u32>& input) const;
  /// Records the rest, up to each job's verdict. `window` is the history of a stream.
  void resolve(Commands& commands, const Scratch& scratch, const Buffer<u32>& input,
               const Buffer<u32>& window, const Buffer<u32>& output) const;
  void report(Commands& commands, const Scratch& scratch, const Buffer<ChunkResult>& results,
              const Buffer<u32>& consumed) const;

 private:
  bool has_arena() const { return setup_.arena != OutputSizes{}; }
  bool has_lanes_to_spare() const;
  void choose_large_jobs(u64 spare_bytes);
  u32 spans_for(const Job& job, bool is_split) const;
  void verify(Commands& commands, const Scratch& scratch, const Buffer<u32>& output) const;
  Buffer<Job> jobs_in(const Scratch& scratch) const { return scratch.jobs.slice(0, jobs_.size()); }

  const Codec* codec_;
  Setup setup_;
  Jobs jobs_;
  bool only_measures_;
  u32 split_jobs_ = 0;  ///< The first so many are too large a part of the wave to be one span each.
  u32 spread_jobs_ = 0;  ///< The first so many of those are resolved by many workgroups too.
  u32 most_spread_tiles_ = 0;
  ScratchSizes sizes_;
};

/// A wide job is more than this part of its wave, so a wave has fewer of them.
inline constexpr u64 spread_share = 32;

}  // namespace billow::codec
