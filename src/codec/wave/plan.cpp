#include "codec/wave/plan.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

#include "codec/bits/buffers.hpp"
#include "codec/lz/notes.hpp"
#include "codec/lz/resolve.hpp"

namespace billow::codec {
namespace {

/// For a job that weighs less, the kernels that share it out cost more than they save.
constexpr u64 min_large_weight = 64 << 10;
/// Finding where spans start pays only for a job that is more than this part of its wave.
constexpr u64 large_share = 256;
/// Or this part, if its format `splits_cheaply`.
constexpr u64 large_share_if_cheap = 512;
/// Once one job of a wave is split, the kernels for that run anyway, so smaller jobs are split too.
constexpr u64 least_large_share = 2048;
/// With memory to spare, all the jobs of so small a wave are spread.
constexpr u64 very_few_jobs = 128;
/// With few jobs, a large GPU has lanes to spare. They shorten a job that has many tiles.
constexpr u64 few_jobs = 256;
constexpr u32 many_tiles = 16;
/// They also shorten the parse of jobs with this much input on average.
constexpr u64 wide_input = 32 << 10;
/// A multiprocessor with less workgroup memory has no room for more lanes to parse a span.
constexpr u32 roomy_multiprocessor = 96 << 10;
/// A job with no more input than this keeps only one subgroup's worth of lanes busy.
constexpr u64 narrow_input = 4 << 10;
/// Ordinary data compresses less well than this.
constexpr u64 long_match_ratio = 48;
/// One core of a software device takes about a second for this much of the slowest input.
constexpr u64 quick_input_per_core = 384 << 10;

u32 input_bytes(const Job& job) {
  return job.input_end - job.input_begin;
}

u64 input_of(std::span<const Job> jobs) {
  return std::transform_reduce(jobs.begin(), jobs.end(), u64{0}, std::plus{}, input_bytes);
}

/// It stands for the time that a job takes.
u64 weight_of(u64 input_bytes, u64 output_bytes) {
  return input_bytes + (output_bytes / 8);
}

u32 tiles_of(const Job& job) {
  return static_cast<u32>((u64{job.room.bytes} + (job.first.bytes % 4) + tile_bytes - 1) /
                          tile_bytes);
}

bool has_few_long_jobs(const WavePlan& plan) {
  return plan.jobs.size() <= few_jobs && input_of(plan.jobs) >= plan.jobs.size() * wide_input;
}

/// Moves the large jobs to the front, and of those, first the ones that are spread.
void choose_large_jobs(WavePlan& plan, const Parser& parser, const Limits& limits, u64 spare_bytes,
                       u64 most_cells) {
  const auto weight = [&](const Job& job) {
    return weight_of(input_bytes(job), plan.only_measures ? 0 : job.room.bytes);
  };
  u64 total = 0;
  u64 heaviest = 0;
  u64 all_cells = 0;
  for (const Job& job : plan.jobs) {
    total += weight(job);
    heaviest = std::max(heaviest, weight(job));
    all_cells += u64{tiles_of(job)} * tile_bytes;
  }
  const bool spreads_all =
      plan.jobs.size() <= very_few_jobs && all_cells * sizeof(u32) <= spare_bytes;
  const auto is_over = [&](u64 share, u64 own) {
    return own >= min_large_weight && (spreads_all || own > total / share);
  };
  if (!is_over(parser.splits_cheaply ? large_share_if_cheap : large_share, heaviest)) {
    return;
  }
  const auto others = std::ranges::partition(
      plan.jobs, [&](const Job& job) { return is_over(least_large_share, weight(job)); });
  plan.large_jobs = static_cast<u32>(plan.jobs.size() - others.size());

  plan.portions = static_cast<u32>(1 + (all_cells / most_cells));
  const u64 max_cells = limits.binding_bytes / sizeof(u32);
  for (Job& job : std::span(plan.jobs).first(plan.large_jobs)) {
    const u32 tiles = plan.only_measures ? 0 : (tiles_of(job) + plan.portions - 1) / plan.portions;
    if (is_over(spread_share, weight(job)) &&
        plan.sizes.cells + (u64{tiles} * tile_bytes) <= max_cells) {
      job.first_cell = static_cast<u32>(plan.sizes.cells);
      plan.sizes.cells += u64{tiles} * tile_bytes;
      plan.most_spread_tiles = std::max(plan.most_spread_tiles, tiles);
      std::swap(job, plan.jobs[plan.spread_jobs++]);
    }
  }
}

/// The cells that the parse borrows as memory of its own, if jobs with this much input are split.
u64 cells_for_parse(const Parser& parser, const Limits& limits, const ScratchSizes& wave,
                    u64 split_bytes) {
  const bool keeps_notes = parser.segment_bytes != 0 && split_bytes != 0;
  const u64 for_notes =
      keeps_notes ? SpanNotes::arena_words(wave.spans, split_bytes / parser.segment_bytes) : 0;
  const u64 for_format = parser.borrowed_cells(limits, wave);
  return std::max(for_notes, for_format);
}

void place_in_scratch(WavePlan& plan, const Parser& parser) {
  ScratchSizes& sizes = plan.sizes;
  for (Job& job : plan.jobs) {
    job.first_span = static_cast<u32>(sizes.spans);
    job.spans = parser.spans_for(input_bytes(job), plan.only_measures ? 0 : job.room.bytes,
                                 sizes.jobs < plan.large_jobs);
    sizes.spans += job.spans;
    plan.most_spans = std::max(plan.most_spans, job.spans);
    if (plan.only_measures) {
      sizes.jobs += 1;
      continue;
    }
    job.first = {job.first.bytes, static_cast<u32>(sizes.literal_bytes),
                 static_cast<u32>(sizes.sequences), static_cast<u32>(sizes.frames)};
    sizes.add_job(job.room);
    plan.most_frames = std::max(plan.most_frames, job.room.frames);
  }
  if (const OutputSizes& arena = plan.setup.arena; arena != OutputSizes{}) {
    sizes.sequences = arena.sequences;
    sizes.literal_bytes = arena.literals;
    sizes.frames = arena.frames;
  }
}

Width width_for_resolve(const WavePlan& plan, const Limits& limits) {
  const u64 jobs = plan.jobs.size() - plan.spread_jobs;
  if (jobs <= few_jobs && tiles_of(plan.jobs.back()) > many_tiles &&
      limits.workgroup_size >= wide_resolve_lanes) {
    return Width::wide;
  }
  return plan.is_crowd ? Width::narrow : Width::usual;
}

/// Every job gets as many workgroups as the longest has islands, so jobs must be somewhat alike.
/// A few islands are done sooner by spreading their jobs, and a crowd of jobs has no need of them.
u32 islands_to_try(const WavePlan& plan, const Crowd& crowd) {
  u64 all = 0;
  u32 most = 0;
  for (const Job& job : plan.jobs) {
    const u32 islands = (job.room.bytes + island_bytes - 1) / island_bytes;
    all += islands;
    most = std::max(most, islands);
  }
  const bool pays = most > 1 && all >= crowd.jobs / 8 && plan.jobs.size() * most <= 16 * all;
  return pays && !plan.is_crowd ? most : 0;
}

/// Chooses the kernels for a wave of very many jobs.
void suit_many_jobs(WavePlan& plan, const Limits& limits, const Crowd& crowd) {
  u64 input = 0;
  u64 output = 0;
  for (const Job& job : plan.jobs) {
    input += input_bytes(job);
    output += job.room.bytes;
  }
  if (plan.large_jobs == 0 && input <= plan.jobs.size() * narrow_input) {
    plan.parse_width = Width::narrow;
  }
  // Rows and tiles run one after the other, so rows pay only if they are likely to take most of a
  // wave: if its jobs are small, or if its ratio shows long matches or long runs of literals.
  const bool suits_rows = output <= plan.jobs.size() * small_row_job_bytes ||
                          output >= long_match_ratio * input || output <= input + (input / 32);
  const Dictionary& dictionary = plan.setup.dictionary;
  if (suits_rows && can_write_rows(limits) && dictionary.begin == dictionary.end) {
    plan.most_row_bytes = static_cast<u32>(std::min<u64>(output / crowd.jobs, max_row_bytes));
  }
}

}  // namespace

WaveLimits::WaveLimits(const DeviceInfo& device)
    : binding(device.limits.binding_bytes - BoundBytes::alignment),
      input(std::min(binding, max_wave_input)),
      output(std::min(binding, max_wave_output)),
      quick_input(input) {
  if (device.kind == DeviceKind::software) {
    static const u64 cores = std::clamp(std::thread::hardware_concurrency(), 2U, 8U);
    quick_input = std::min(input, cores * quick_input_per_core);
  }
}

ScratchSizes most_shared_scratch(const Parser& parser, const Limits& limits,
                                 const JobTotals& totals) {
  // A job has at most two spans more than its share of all.
  const u64 spans = parser.spans_for(totals.input_bytes, totals.output_bytes, true);
  ScratchSizes sizes{.jobs = totals.jobs, .spans = spans + (2 * totals.jobs)};
  const u64 heaviest = weight_of(totals.largest_input, totals.largest_output);
  // Each job's weight is rounded down.
  const u64 total = weight_of(totals.input_bytes, totals.output_bytes);
  if (heaviest >= min_large_weight &&
      heaviest > (total - std::min(total, totals.jobs)) / spread_share) {
    const u64 spread_jobs = std::min(totals.jobs, spread_share);
    sizes.cells = std::min<u64>(totals.output_bytes, spread_jobs * totals.largest_output) +
                  (totals.output_bytes != 0 ? spread_jobs * (tile_bytes + 3) : 0);
  }
  const u64 split_bytes = heaviest >= min_large_weight ? totals.input_bytes : 0;
  sizes.cells = std::max(sizes.cells, cells_for_parse(parser, limits, sizes, split_bytes));
  return sizes;
}

WavePlan plan_wave(const Parser& parser, const Limits& limits, WaveRequest request) {
  WavePlan plan{request.setup, std::move(request.jobs), request.only_measures};
  plan.is_crowd = plan.jobs.size() >= request.crowd.jobs;
  if (has_few_long_jobs(plan) && limits.multiprocessor_bytes >= roomy_multiprocessor) {
    plan.parse_width = Width::wide;
  }
  choose_large_jobs(plan, parser, limits, request.spare_bytes, request.most_cells);
  place_in_scratch(plan, parser);
  const u64 split_bytes =
      plan.only_measures ? 0 : input_of(std::span(plan.jobs).first(plan.large_jobs));
  plan.sizes.cells =
      std::max(plan.sizes.cells, cells_for_parse(parser, limits, plan.sizes, split_bytes));
  plan.starts_at_words =
      std::ranges::all_of(plan.jobs, [](const Job& job) { return job.first.bytes % 4 == 0; });
  plan.resolve_width = width_for_resolve(plan, limits);
  if (parser.has_islands && plan.starts_at_words && plan.setup.resumable == 0) {
    plan.most_islands = islands_to_try(plan, request.crowd);
  }
  if (plan.is_crowd && plan.setup.resumable == 0) {
    suit_many_jobs(plan, limits, request.crowd);
  }
  return plan;
}

}  // namespace billow::codec
