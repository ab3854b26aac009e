#pragma once

/// Turning sequences into bytes with one subgroup a job, straight into the output.
///
/// Each of the 32 lanes holds one sequence. The subgroup then writes a row of 32 bytes at a time, a
/// byte a lane: each lane finds the sequence that its byte is in, and loads a literal or a byte of
/// earlier output. A source inside the row itself comes from another lane. A long run of literals
/// or a long match leaves that loop, and is copied by whole words.
///
/// That needs no workgroup memory and no pass over bytes that are merely copied, which makes it the
/// quicker way for small jobs and for long runs. But one subgroup is slow, so it takes thousands of
/// jobs to fill a GPU.

#include "codec/lz/sequence.hpp"

namespace billow::codec {

inline constexpr u32 row_lanes = 32;
/// The jobs that share a workgroup.
inline constexpr u32 row_jobs = 4;
inline constexpr KernelOptions row_kernel_options{.workgroup_size = row_jobs * row_lanes,
                                                  .resident_groups = 16};

/// Whether a device can write by rows. On any other, the kernels that do so are empty and unused.
inline bool can_write_rows(const Limits& limits) {
  return limits.subgroup_barrier && limits.min_subgroup_size == row_lanes;
}

/// Rows are quicker than tiles for any job of at most this size.
inline constexpr u32 small_row_job_bytes = 16 << 10;
/// One subgroup takes a few hundredths of a second for a job of this size.
inline constexpr u32 max_row_bytes = 1 << 20;

/// The number of the job that this lane's subgroup has.
inline Val<u32> row_job() {
  // The shuffle shows a compiler that the lanes agree, on this and so on all that follows from it.
  return group_index() * row_jobs + subgroup_shuffle(subgroup_index(), 0);
}

/// One bit for each lane of the subgroup in which `condition` holds.
inline Val<u32> lanes_where(const Val<bool>& condition) {
  return subgroup_ballot(condition).x;
}

class RowWriter {
 public:
  RowWriter(const In<u32>& literals, const InOut<u32>& output)
      : literals_(literals), output_(output) {}

  /// Writes the bytes from `begin` to `end`, which the lanes' sequences cover in order. Lanes that
  /// have none come last, with one that starts and ends at `end`. Every offset must be valid.
  void write(const Sequence& own, const Val<u32>& begin, const Val<u32>& end) const;
  /// Writes `count` bytes from `begin` on, which are the literals from `source` on.
  void copy_literals(const Val<u32>& begin, const Val<u32>& source, const Val<u32>& count) const;
  /// Writes the bytes from `begin` to `end` as zeros.
  void clear(const Val<u32>& begin, const Val<u32>& end) const;

 private:
  using Load = std::function<Val<u32>(const Val<u32>& position)>;

  void write_words(const Val<u32>& begin, const Val<u32>& end, const Load& byte_for,
                   const Load& word_for) const;
  Val<u32> write_long_run(const Sequence& sequence, const Val<u32>& position) const;
  void write_row(const Sequence& own, const Val<u32>& holder, const Val<u32>& position,
                 const Val<u32>& end) const;

  Bytes<In<u32>> literals_;
  Bytes<InOut<u32>> output_;
};

}  // namespace billow::codec
