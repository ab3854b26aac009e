#include "codec/lz/resolve.hpp"

#include "codec/bits/byte_writer.hpp"
#include "codec/lz/tile.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

constexpr u32 narrow_lanes = 256;
constexpr u32 lanes = 512;
constexpr u32 chasing_lanes = 256;
constexpr u32 short_window = 64 << 10;
constexpr u32 often_copied_tiles = 4;

/// The word of four known cells.
Val<u32> pack(const std::function<Val<u32>(u32 byte)>& cell) {
  return (cell(0) & 0xFF) | (cell(1) & 0xFF) << 8 | (cell(2) & 0xFF) << 16 | cell(3) << 24;
}

/// Jobs may share the words at their ends. Each word is written by the job that has its last byte;
/// a job's partial last word waits in its verdict for `merge_tails`. One atomic here would make
/// every access to the output atomic in WGSL.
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
                const Val<u32>& position, u32 bytes,
                const std::function<Val<u32>(const Val<u32>&)>& cell_at) {
  for (u32 row = 0; row < bytes; row += 4 * workgroup_size()) {
    const Val<u32> place = row + 4 * local_index();
    store_word(job, output, verdicts, position + place,
               pack([&](u32 byte) { return cell_at(place + byte); }));
  }
}

/// Where a job has nothing for the tiles to do.
Val<bool> is_done(const JobOutput& job) {
  return job.begin == job.end || job.outcome.resolved != Resolved::not_yet;
}

/// Resolves the tiles from `begin` up to `end` in order, and calls `after_each` with its position.
void resolve_tiles(const JobOutput& job, const Parameters<TileSources>& sources,
                   const InOut<u32>& output, const Val<u32>& begin, const Val<u32>& end,
                   const EarlierBytes& earlier,
                   const std::function<void(const Val<u32>&)>& after_each) {
  Tile tile(sources, job, begin);
  for_(begin, end, tile.bytes(), [&](const Val<u32>& position) {
    tile.resolve(position, earlier);
    barrier();
    store_tile(job, output, sources.verdicts, position, tile.bytes(),
               std::bind_front(&Tile::cell, &tile));
    storage_barrier();
    after_each(position);
  });
}

void resolve(const Parameters<ResolveArguments>& p) {
  const JobOutput job(p.parsed, p.first_job + group_index());
  if_(is_done(job), [] { return_(); });
  const EarlierBytes from_output{
      [&](const Val<u32>& position) -> Val<u32> { return p.output.unchecked(position >> 2); }};
  resolve_tiles(job, p.sources, p.output, job.begin & ~3U, job.end, from_output,
                [](const Val<u32>&) {});
}

/// A match that leaves the island gives wrong bytes, and its whole job is then resolved again.
void resolve_island(const Parameters<IslandArguments>& p) {
  const JobOutput job(p.parsed, group_index() / p.islands_per_job);
  const Val<u32> begin = job.begin + island_bytes * (group_index() % p.islands_per_job);
  if_(is_done(job) || begin >= job.end, [] { return_(); });
  const Ref<Verdict> verdict = p.sources.verdicts[job.number];
  Var<u32> lowest_source = begin;
  const auto from_island = [&](const Val<u32>& position) {
    lowest_source = min(lowest_source, position);
    Var<u32> word;
    if_(position >= begin, [&] { word = p.output.unchecked(position >> 2); });
    return Val<u32>(word);
  };
  const auto note_any_bridge = [&](const Val<u32>& position) {
    if_(lowest_source < begin, [&] { atomic_store(verdict.has_bridge, 1); });
    // Data that has bridges nearly always shows one this soon, and all its islands then give up.
    if_(position == begin + tile_bytes,
        [&] { break_if(workgroup_any(atomic_load(verdict.has_bridge) != 0)); });
  };
  resolve_tiles(job, p.sources, p.output, begin, min(begin + island_bytes, job.end), {from_island},
                note_any_bridge);
}

void accept_islands(const Parameters<AcceptArguments>& p) {
  Ref<Resolved> resolved = p.outcomes[global_index()].resolved;
  if_(resolved == Resolved::not_yet && p.verdicts[global_index()].has_bridge == 0,
      [&] { resolved = Resolved::by_islands; });
}

/// Where a portion of a job's output begins and ends, and what to add to a position in it for the
/// index of its cell.
struct PortionExtent {
  Val<u32> begin;
  Val<u32> end;
  Val<u32> cell_bias;
};

PortionExtent extent_of(const JobOutput& job, const Parameters<Portion>& portion) {
  const auto [begin, end] =
      part_of(job.begin & ~3U, job.end, portion.number, portion.count, tile_bytes);
  return {begin, end, job.job.first_cell - begin};
}

void expand(const Parameters<ExpandArguments>& p) {
  const JobOutput job(p.parsed, group_index() / p.parts_per_job);
  const PortionExtent portion = extent_of(job, p.portion);
  const auto [begin, end] = part_of(portion.begin, portion.end, group_index() % p.parts_per_job,
                                    p.parts_per_job, tile_bytes);
  if_(is_done(job) || begin == end, [] { return_(); });
  const auto earlier_cell = [&](const Val<u32>& position) {
    Var<u32> cell = far + position;
    if_(position >= begin, [&] { cell = p.cells.unchecked(position + portion.cell_bias); });
    if_(position < portion.begin,
        [&] { cell = cell_from_word(p.output.unchecked(position >> 2), position); });
    return Val<u32>(cell);
  };
  Tile tile(p.sources, job, begin);
  for_(begin, end, tile_bytes, [&](const Val<u32>& position) {
    const Cells found = tile.resolve(position, {earlier_cell, true});
    const std::vector<Val<u32>> places = Tile::places(tile_bytes);
    for (std::size_t which = 0; which < places.size(); ++which) {
      p.cells.unchecked(position + places[which] + portion.cell_bias) = found[which];
    }
    storage_barrier();
  });
}

/// Follows the pointers of this lane's cells in the tile that starts at cell `first`, and writes
/// each step back for other lanes. A pointer plus `bias` is the index of a cell.
Cells chase(const InOut<u32>& cells, const Val<u32>& first, const Val<u32>& bias) {
  const std::vector<Val<u32>> places = Tile::places(tile_bytes);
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

/// Where the window is short, most pointers lead to the last few tiles of an earlier part. So those
/// tiles go first, and the pointers of the others then take one step. A turn that is not needed
/// gets a tile past the end.
Val<u32> tile_in_turn(const Val<u32>& turn, const Val<u32>& parts, const Val<u32>& part_tiles,
                      const Val<u32>& window) {
  const Val<u32> late = min(part_tiles, value_if(window <= short_window, often_copied_tiles));
  const Val<u32> early = part_tiles - late;
  const Val<u32> after = turn - parts * late;
  return select(turn >= parts * part_tiles, turn,
                select(turn < parts * late, turn / late * part_tiles + early + turn % late,
                       after / early * part_tiles + after % early));
}

void finish(const Parameters<CellArguments>& p) {
  const JobOutput job(p.parsed, group_index() / p.tiles_per_job);
  const PortionExtent portion = extent_of(job, p.portion);
  const Val<u32> part_tiles =
      part_size(portion.begin, portion.end, p.parts_per_job, tile_bytes) / tile_bytes;
  const Val<u32> position =
      portion.begin + tile_bytes * tile_in_turn(group_index() % p.tiles_per_job, p.parts_per_job,
                                                part_tiles, job.outcome.cursor.frame.window);
  if_(is_done(job) || position >= portion.end, [] { return_(); });
  const SharedArray<u32> words("words", tile_bytes / 4);
  // A lane's cells lie a workgroup apart. It packs them four to a word for the others to pick from.
  const Cells found = chase(p.cells, position + portion.cell_bias, portion.cell_bias - far);
  for (u32 row = 0; row < found.size(); row += 4) {
    words[row / 4 * workgroup_size() + local_index()] =
        pack([&](u32 byte) { return found[row + byte]; });
  }
  barrier();
  store_tile(job, p.output, p.verdicts, position, tile_bytes, [&](const Val<u32>& place) {
    const Val<u32> row = place / workgroup_size();
    return words.unchecked(row / 4 * workgroup_size() + place % workgroup_size()) >> (8 * row);
  });
}

void clear_head(const Parameters<HeadArguments>& p) {
  if_(global_index() >= p.parsed.jobs.size(), [] { return_(); });
  const JobOutput job(p.parsed, global_index());
  if_((job.begin & 3) != 0 && job.end > (job.begin | 3),
      [&] { Bytes(p.output).merge(job.begin >> 2, 0, ~low_bytes(job.begin & 3)); });
}

void merge_tail(const Parameters<TailArguments>& p) {
  if_(global_index() >= p.parsed.jobs.size(), [] { return_(); });
  const JobOutput job(p.parsed, global_index());
  const Val<u32> word = job.end >> 2;
  const Val<u32> mask = low_bytes(job.end & 3) & ~low_bytes(sub_sat(job.begin, 4 * word));
  if_(mask != 0 && job.outcome.resolved != Resolved::by_rows,
      [&] { Bytes(p.output).merge(word, p.verdicts[job.number].tail, mask); });
}

}  // namespace

const ResolveKernels& resolve_kernels() {
  const KernelOptions narrow{.workgroup_size = narrow_lanes,
                             .resident_groups = 2048 / narrow_lanes};
  static const ResolveKernels kernels{
      {{{"resolve_job_narrow", narrow, resolve},
        {"resolve_job", {.workgroup_size = lanes, .resident_groups = 4}, resolve},
        {"resolve_job_wide", {.workgroup_size = wide_resolve_lanes}, resolve}}},
      {"resolve_island", narrow, resolve_island},
      {"accept_islands", accept_islands},
      {"expand_segments", {.workgroup_size = lanes, .resident_groups = 4}, expand},
      {"resolve_cells", {.workgroup_size = chasing_lanes}, finish},
      {"clear_heads", clear_head},
      {"merge_tails", merge_tail}};
  return kernels;
}

}  // namespace billow::codec
