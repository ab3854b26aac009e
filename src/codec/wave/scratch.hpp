#pragma once

#include "codec/lz/records.hpp"
#include "codec/lz/sequence.hpp"

namespace billow::codec {

/// The elements of each buffer of scratch, which is the memory that a wave's stages share.
struct ScratchSizes {
  u64 jobs = 0;
  u64 spans = 0;
  u64 sequences = 0;
  u64 literal_bytes = 0;
  u64 frames = 0;
  u64 cells = 0;

  /// Counts the sequences, literals and frames of one more job.
  void add_job(const OutputSizes& room);
  void grow_to(const ScratchSizes& other);
  u64 early_faults() const { return 2 * jobs; }
  u64 bytes() const;
  /// The bytes of the largest list of spans, sequences, literals or frames.
  u64 largest_list() const;
};

/// Memory that waves use in turn.
struct Scratch {
  Scratch(const Device& device, const ScratchSizes& sizes);

  Buffer<Setup> setup;
  Buffer<Job> jobs;
  Buffer<OutputSizes> claimed;  ///< What jobs have taken of an arena.
  Buffer<u32> guesses;          ///< How many workgroups guess.
  Buffer<u32> work;             ///< The work list, with room to have it in two orders.
  Buffer<u32> unordered_work;   ///< The same, for a format that sorts it.
  Buffer<SpanStart> starts;
  Buffer<SpanEnd> ends;
  Buffer<u32> early_faults;  ///< Two words a job, for zstd/early_fault.hpp.
  Buffer<PackedSequence> sequences;
  Buffer<u32> literals;
  Buffer<FrameEnd> frames;
  Buffer<u32> cells;  ///< The parse may borrow them.
  Buffer<Outcome> outcomes;
  Buffer<Verdict> verdicts;
};

}  // namespace billow::codec
