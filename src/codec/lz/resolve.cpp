#include "codec/bits/byte_writer.hpp"
#include "codec/lz/tile.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

constexpr u32 lanes = 512;
constexpr u32 chasing_lanes = 256;

/// The word of four known cells.
Val<u32> pack(const std::function<Val<u32>(u32 byte)>& cell) {
  return (cell(0) & 0xFF) | (cell(1) & 0xFF) << 8 | (cell(2) & 0xFF) << 16 | cell(3) << 24;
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

/// Writes out the tile at `position`, whose cells are all known.
void store_tile(const JobOutput& job, const InOut<u32>& output, const InOut<Verdict>& verdicts,
                const Val<u32>& position, const std::function<Val<u32>(const Val<u32>&)>& cell_at) {
  for (u32 row = 0; row < tile_bytes; row += 4 * workgroup_size()) {
    const Val<u32> place = row + 4 * local_index();
    store_word(job, output, verdicts, position + place,
               pack([&](u32 byte) { return cell_at(place + byte); }));
  }
}

void resolve(Val<u32> first_job, In<Job> jobs, In<Outcome> outcomes, In<Setup> setup,
             In<PackedSequence> sequences, In<u32> literals, In<FrameEnd> frames, In<u32> window,
             In<u32> context, InOut<Verdict> verdicts, InOut<u32> output) {
  const JobOutput job(jobs, outcomes, first_job + group_index());
  if_(job.begin == job.end, [] { return_(); });
  const EarlierBytes from_output{
      [&](const Val<u32>& position) -> Val<u32> { return output.unchecked(position >> 2); }};
  Tile tile({setup, sequences, literals, frames, window, context, verdicts}, job, job.begin & ~3U);
  for_(job.begin & ~3U, job.end, tile_bytes, [&](const Val<u32>& position) {
    tile.resolve(position, from_output);
    barrier();
    store_tile(job, output, verdicts, position, std::bind_front(&Tile::cell, &tile));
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
  const auto earlier_cell = [&](const Val<u32>& position) {
    Var<u32> cell = far + position;
    if_(position >= begin, [&] { cell = cells.unchecked(position + cell_bias(job)); });
    return Val<u32>(cell);
  };
  Tile tile({setup, sequences, literals, frames, window, context, verdicts}, job, begin);
  for_(begin, end, tile_bytes, [&](const Val<u32>& position) {
    const Cells found = tile.resolve(position, {earlier_cell, true});
    const std::vector<Val<u32>> places = Tile::places();
    for (std::size_t which = 0; which < places.size(); ++which) {
      cells.unchecked(position + places[which] + cell_bias(job)) = found[which];
    }
    storage_barrier();
  });
}

/// Follows the pointers of this lane's cells in the tile that starts at cell `first`, and writes
/// each step back for other lanes. A pointer plus `bias` is the index of a cell.
Cells chase(const InOut<u32>& cells, const Val<u32>& first, const Val<u32>& bias) {
  const std::vector<Val<u32>> places = Tile::places();
  std::vector<Var<u32>> found;
  found.reserve(places.size());
  for (const Val<u32>& place : places) {
    found.emplace_back(atomic_load(cells.unchecked(first + place)));
  }
  loop([&] {
    const Cells before(found.begin(), found.end());
    Var<u32> all;
    for (const Val<u32>& cell : before) {
      all |= cell;
    }
    break_if(all < far);
    for (std::size_t which = 0; which < found.size(); ++which) {
      if_(before[which] >= far,
          [&] { found[which] = atomic_load(cells.unchecked(before[which] + bias)); });
    }
    for (std::size_t which = 0; which < found.size(); ++which) {
      if_(before[which] >= far,
          [&] { atomic_store(cells.unchecked(first + places[which]), found[which]); });
    }
  });
  return {found.begin(), found.end()};
}

void finish(Val<u32> tiles, In<Job> jobs, In<Outcome> outcomes, InOut<u32> cells,
            InOut<Verdict> verdicts, InOut<u32> output) {
  const JobOutput job(jobs, outcomes, group_index() / tiles);
  const Val<u32> position = (job.begin & ~3U) + group_index() % tiles * tile_bytes;
  if_(job.begin == job.end || position >= job.end, [] { return_(); });
  const SharedArray<u32> words("words", tile_bytes / 4);
  // A lane's cells lie a workgroup apart. It packs them four to a word for the others to pick from.
  const Cells found = chase(cells, position + cell_bias(job), cell_bias(job) - far);
  for (u32 row = 0; row < found.size(); row += 4) {
    words[row / 4 * workgroup_size() + local_index()] =
        pack([&](u32 byte) { return found[row + byte]; });
  }
  barrier();
  store_tile(job, output, verdicts, position, [&](const Val<u32>& place) {
    const Val<u32> row = place / workgroup_size();
    return words.unchecked(row / 4 * workgroup_size() + place % workgroup_size()) >> (8 * row);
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
                           {.workgroup_size = chasing_lanes},
                           finish};

}  // namespace billow::codec
