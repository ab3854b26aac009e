#include "codec/bits/byte_writer.hpp"
#include "codec/lz/tile.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

constexpr u32 lanes = 256;

using Cells = std::vector<Val<u32>>;

/// Four values, `stride` apart.
Cells four_from(const Val<u32>& first, u32 stride) {
  return {first, first + stride, first + 2 * stride, first + 3 * stride};
}

Val<u32> pack(const Cells& cells) {
  return (cells[0] & 0xFF) | (cells[1] & 0xFF) << 8 | (cells[2] & 0xFF) << 16 | cells[3] << 24;
}

/// Jobs may share the words at their ends. Each word is written by the job that has its last byte;
/// a job's partial last word waits in its verdict for `merge_tails`.
void store_word(const JobOutput& job, const InOut<u32>& output, const InOut<Verdict>& verdicts,
                const Val<u32>& position, const Val<u32>& word) {
  if_(position >= job.begin && position + 4 <= job.end, [&] {
    output.unchecked(position >> 2) = word;
  }).else_([&] {
    if_(position + 4 <= job.end, [&] {
      const Val<u32> others = low_bytes(job.begin & 3);
      output[position >> 2] = (output[position >> 2] & others) | (word & ~others);
    }).else_([&] { if_(position < job.end, [&] { verdicts[job.number].tail = word; }); });
  });
}

void resolve(Val<u32> first_job, In<Job> jobs, In<Outcome> outcomes, In<Setup> setup,
             In<PackedSequence> sequences, In<u32> literals, In<FrameEnd> frames, In<u32> window,
             In<u32> context, InOut<Verdict> verdicts, InOut<u32> output) {
  const JobOutput job(jobs, outcomes, first_job + group_index());
  if_(job.begin == job.end, [] { return_(); });
  const EarlierBytes from_output{
      [&](const Val<u32>& position) -> Val<u32> { return output.unchecked(position >> 2); },
      [](const Val<u32>& word, const Val<u32>& position) {
        return known | (word >> (8 * position));
      }};
  Tile tile({setup, sequences, literals, frames, window, context, verdicts}, job, job.begin & ~3U);
  for_(job.begin & ~3U, job.end, tile_bytes, [&](const Val<u32>& position) {
    tile.expand(position, from_output);
    for_(0, tile_bytes, 4 * workgroup_size(), [&](const Val<u32>& row) {
      const Val<u32> place = row + 4 * local_index();
      store_word(job, output, verdicts, position + place,
                 pack(tile.follow(position, four_from(place, 1))));
    });
    storage_barrier();
  });
}

/// The index of a position's cell is the position plus this.
Val<u32> cell_bias(const JobOutput& job) {
  return job.job.first_cell - (job.begin & ~3U);
}

void expand(Val<u32> segments, In<Job> jobs, In<Outcome> outcomes, In<Setup> setup,
            In<PackedSequence> sequences, In<u32> literals, In<FrameEnd> frames, In<u32> window,
            In<u32> context, InOut<Verdict> verdicts, Out<u32> cells) {
  const JobOutput job(jobs, outcomes, group_index() / segments);
  const auto [begin, end] =
      job.part(job.begin & ~3U, group_index() % segments, segments, tile_bytes);
  if_(job.begin == job.end || begin == end, [] { return_(); });
  const EarlierBytes from_cells{[&](const Val<u32>& position) {
                                  Var<u32> cell = position;
                                  if_(position >= begin,
                                      [&] { cell = cells.unchecked(position + cell_bias(job)); });
                                  return Val<u32>(cell);
                                },
                                [](const Val<u32>& cell, const Val<u32>&) { return cell; }};
  Tile tile({setup, sequences, literals, frames, window, context, verdicts}, job, begin);
  for_(begin, end, tile_bytes, [&](const Val<u32>& position) {
    tile.expand(position, from_cells);
    for_(0, tile_bytes, 4 * workgroup_size(), [&](const Val<u32>& row) {
      const Cells places = four_from(row + local_index(), workgroup_size());
      const Cells found = tile.follow(position, places);
      for (std::size_t which = 0; which < places.size(); ++which) {
        cells.unchecked(position + places[which] + cell_bias(job)) = found[which];
      }
    });
    storage_barrier();
  });
}

/// Follows the pointers of these cells to their bytes, and writes each step back for other lanes.
Cells chase(const InOut<u32>& cells, const Val<u32>& bias, const Cells& positions) {
  std::vector<Var<u32>> found;
  found.reserve(positions.size());
  for (const Val<u32>& position : positions) {
    found.emplace_back(atomic_load(cells.unchecked(position + bias)));
  }
  while_([&] { return !has(found[0] & found[1] & found[2] & found[3], known); },
         [&] {
           const Cells before(found.begin(), found.end());
           for (std::size_t which = 0; which < found.size(); ++which) {
             if_(!has(before[which], known),
                 [&] { found[which] = atomic_load(cells.unchecked(before[which] + bias)); });
           }
           for (std::size_t which = 0; which < found.size(); ++which) {
             if_(!has(before[which], known),
                 [&] { atomic_store(cells.unchecked(positions[which] + bias), found[which]); });
           }
         });
  return {found.begin(), found.end()};
}

void finish(Val<u32> tiles, In<Job> jobs, In<Outcome> outcomes, InOut<u32> cells,
            InOut<Verdict> verdicts, InOut<u32> output) {
  const JobOutput job(jobs, outcomes, group_index() / tiles);
  const Val<u32> position = (job.begin & ~3U) + group_index() % tiles * tile_bytes;
  if_(job.begin == job.end || position >= job.end, [] { return_(); });
  // Neighbouring lanes take neighbouring cells, which mostly point at neighbours too.
  const SharedArray<u32> words("words", tile_bytes / 4);
  for_(0, tile_bytes, 4 * workgroup_size(), [&](const Val<u32>& row) {
    words[row / 4 + local_index()] = pack(
        chase(cells, cell_bias(job), four_from(position + row + local_index(), workgroup_size())));
  });
  barrier();
  const Val<u32> first_lane = 4 * local_index() % workgroup_size();
  const Val<u32> shift = 8 * (4 * local_index() / workgroup_size());
  for_(0, tile_bytes, 4 * workgroup_size(), [&](const Val<u32>& row) {
    Cells bytes;
    for (const Val<u32>& lane : four_from(first_lane, 1)) {
      bytes.push_back(words[row / 4 + lane] >> shift);
    }
    store_word(job, output, verdicts, position + row + 4 * local_index(), pack(bytes));
  });
}

Kernel resolve_kernel(const char* name, u32 size) {
  return {name,
          {"first_job", "jobs", "outcomes", "setup", "sequences", "literals", "frames", "window",
           "context", "verdicts", "output"},
          {.workgroup_size = size},
          resolve};
}

}  // namespace

const Kernel resolve_job = resolve_kernel("resolve_job", lanes);
const Kernel resolve_job_wide = resolve_kernel("resolve_job_wide", tile_bytes / 4);
const Kernel expand_segments{"expand_segments",
                             {"segments", "jobs", "outcomes", "setup", "sequences", "literals",
                              "frames", "window", "context", "verdicts", "cells"},
                             {.workgroup_size = lanes},
                             expand};
const Kernel resolve_cells{"resolve_cells",
                           {"tiles", "jobs", "outcomes", "cells", "verdicts", "output"},
                           {.workgroup_size = lanes},
                           finish};

}  // namespace billow::codec
