#pragma once

#include "codec/lz/records.hpp"
#include "parallel/search.hpp"

namespace billow::codec {

/// The jobs of a wave, and how the parse of each ended.
BILLOW_ARGUMENTS(ParsedJobs, (In<Job>, jobs), (In<Outcome>, outcomes));

/// The size of each part, if the positions from `begin` to `end` are cut into `parts` at multiples
/// of `unit` from the first.
inline Val<u32> part_size(const Val<u32>& begin, const Val<u32>& end, const Val<u32>& parts,
                          u32 unit) {
  return ((end - begin + (unit - 1)) / unit + parts - 1) / parts * unit;
}

/// The begin and the end of part number `index` of those. It may be empty.
inline std::pair<Val<u32>, Val<u32>> part_of(const Val<u32>& begin, const Val<u32>& end,
                                             const Val<u32>& index, const Val<u32>& parts,
                                             u32 unit) {
  const Val<u32> size = part_size(begin, end, parts, unit);
  const Val<u32> from = min(begin + index * size, end);
  return {from, min(from + size, end)};
}

/// Where a job's output lies, once its spans are linked.
struct JobOutput {
  JobOutput(const Parameters<ParsedJobs>& parsed, const Val<u32>& number)
      : number(number),
        job(parsed.jobs[number]),
        outcome(parsed.outcomes[number]),
        begin(job.first.bytes),
        end(begin + outcome.size.bytes) {}

  /// The frame that holds the byte at `position`, counted from the job's first.
  template <class Frames>
  Val<u32> frame_at(const Frames& frames, const Val<u32>& position) const {
    return parallel::partition_point(0, outcome.size.frames, [&](const Val<u32>& frame) {
      return frames[job.first.frames + frame].end <= position;
    });
  }

  /// Where that frame's bytes begin in this job.
  template <class Frames>
  Val<u32> frame_begin(const Frames& frames, const Val<u32>& frame) const {
    Var<u32> position = begin;
    if_(frame != 0, [&] { position = frames[job.first.frames + frame - 1].end; });
    return position;
  }

  Val<u32> number;
  Val<Job> job;
  Val<Outcome> outcome;
  Val<u32> begin;
  Val<u32> end;
};

}  // namespace billow::codec
