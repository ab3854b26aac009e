#pragma once

/// A wave is the jobs that pass through the stages together. Its plan says how the work is shared
/// among workgroups and where each job's scratch lies. It is made from sizes and limits alone.

#include <vector>

#include "codec/format.hpp"
#include "codec/lz/rows.hpp"
#include "codec/wave/scratch.hpp"

namespace billow::codec {

/// A position in the input is counted in bits, and must fit a `u32`.
inline constexpr u64 max_wave_input = u64{255} << 20;
/// A cell keeps one bit of a position in the output for itself.
inline constexpr u64 max_wave_output = u64{2047} << 20;
/// A job is spread only if it is over 1/32 of its wave, so a wave has fewer than 32 such jobs.
inline constexpr u64 spread_share = 32;

/// So many jobs fill a large GPU even if each gets few lanes, as with rows or narrow tiles. Tests
/// lower it, to reach those paths with little data.
struct Crowd {
  u64 jobs = 2048;
};

/// The most input and output that one wave can have on a device.
struct WaveLimits {
  explicit WaveLimits(const DeviceInfo& device);

  u64 binding;  ///< What a kernel can bind of a buffer, from any byte on.
  u64 input;
  u64 output;
  /// The most input to give the device at once, so that each submission ends long before a wait for
  /// it times out. It is less than `input` only for a software device.
  u64 quick_input;
};

/// The smaller of the two, which fits a word because the first does.
inline u32 at_most(u32 word, u64 other) {
  return static_cast<u32>(std::min<u64>(word, other));
}

/// The most that valid input of this size can produce within `capacity` bytes of output.
inline OutputSizes most_output(const Expansion& expansion, u64 input_bytes, u32 capacity) {
  const u32 bytes = at_most(capacity, expansion.bytes_per_input_byte * input_bytes);
  OutputSizes most{.bytes = bytes,
                   .literals = at_most(bytes, expansion.literals_per_input_byte * input_bytes),
                   .sequences = bytes / expansion.least_sequence_output,
                   .frames = 1};
  if (expansion.least_sequence_input_bits != 0) {
    most.sequences =
        at_most(most.sequences, (8 * input_bytes / expansion.least_sequence_input_bits) + 1);
  }
  if (expansion.least_frame_input != 0) {
    most.frames += static_cast<u32>(input_bytes / expansion.least_frame_input);
  }
  return most;
}

/// What the jobs of a wave come to.
struct JobTotals {
  u64 jobs = 0;
  u32 input_bytes = 0;
  u32 output_bytes = 0;
  u64 largest_input = 0;
  u64 largest_output = 0;
};

/// The most that such a wave takes to share its jobs out: all of its scratch but the sequences,
/// literals and frames. It leaves out the use of `WaveRequest::spare_bytes`.
ScratchSizes most_shared_scratch(const Parser& parser, const Limits& limits,
                                 const JobTotals& totals);

struct WavePlan {
  Setup setup;
  std::vector<Job> jobs;  ///< Empty if a kernel makes them.
  bool only_measures = false;
  ScratchSizes sizes;
  /// The first so many jobs are too large a part of the wave for one workgroup to parse.
  u32 large_jobs = 0;
  /// The first so many of those are spread over many workgroups to be resolved, too.
  u32 spread_jobs = 0;
  /// Each of those is resolved in so many equal portions, which take turns in its cells.
  u32 portions = 1;
  u32 most_spread_tiles = 0;  ///< In a portion. These three are the most that any one job has.
  u32 most_spans = 1;
  u32 most_frames = 1;
  bool starts_at_words = false;  ///< Whether each job's output is known to start at a word.
  bool is_crowd = false;         ///< Whether it has as many jobs as a `Crowd`.
  Width parse_width = Width::usual;
  Width resolve_width = Width::usual;
  /// The most that a job has, if jobs are first tried as islands. Otherwise it is zero.
  u32 most_islands = 0;
  /// With very many jobs, those of up to this size may be resolved by rows. Otherwise it is zero.
  u32 most_row_bytes = 0;
};

struct WaveRequest {
  Setup setup;
  /// Each has its chunk, its input, its room and the first byte of its output.
  std::vector<Job> jobs;
  bool only_measures = false;
  u64 spare_bytes = 0;  ///< Memory that the wave may take for cells, beyond what it needs.
  u64 most_cells = ~u64{0};
  Crowd crowd;
};

WavePlan plan_wave(const Parser& parser, const Limits& limits, WaveRequest request);

}  // namespace billow::codec
