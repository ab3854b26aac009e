#include "codec/wave/wave.hpp"

#include <algorithm>
#include <bit>
#include <thread>

#include "codec/checksum/frame_sums.hpp"
#include "codec/checksum/kernels.hpp"
#include "codec/driver/formats.hpp"
#include "codec/formats/deflate/kernels.hpp"
#include "codec/formats/lz4/kernels.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/lz/kernels.hpp"
#include "codec/lz/span.hpp"

namespace billow::codec {
namespace {

/// Below this, the stages that spread a job out cost more than they save.
constexpr u64 min_split_weight = 64 << 10;
/// A split job is parsed twice, which pays only if it is more than this part of its wave.
constexpr u64 split_share = 256;
/// With memory to spare, all the jobs of so small a wave are spread out.
constexpr u64 very_few_jobs = 128;
/// With few jobs, a large GPU has lanes to spare. They shorten a job that has many tiles.
constexpr u64 few_jobs = 256;
constexpr u32 many_tiles = 16;
/// Enough workgroups to fill a large GPU.
constexpr u32 segments_in_a_wave = 256;
/// A multiprocessor with less has no room for more lanes to parse a span.
constexpr u32 roomy_multiprocessor = 96 << 10;

u32 input_bytes(const Job& job) {
  return job.input_end - job.input_begin;
}

u32 divide_up(u32 a, u32 b) {
  return (a / b) + (a % b != 0 ? 1 : 0);
}

u32 tiles_of(const Job& job) {
  return divide_up(job.room.bytes + (job.first.bytes % 4), tile_bytes);
}

}  // namespace

u64 quick_input_bytes(const DeviceInfo& device) {
  const u64 cores = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  return device.kind == DeviceKind::software ? cores * (384 << 10) : max_wave_input;
}

Wave::Wave(const Codec& codec, const Setup& setup, Jobs jobs, bool only_measures, u64 spare_bytes)
    : codec_(&codec), setup_(setup), jobs_(std::move(jobs)), only_measures_(only_measures) {
  choose_large_jobs(spare_bytes);
  for (Job& job : jobs_) {
    job.first_span = static_cast<u32>(sizes_.spans);
    job.spans = spans_for(job, sizes_.jobs < split_jobs_);
    sizes_.spans += job.spans;
    if (only_measures) {
      sizes_.jobs += 1;
      continue;
    }
    job.first = {job.first.bytes, static_cast<u32>(sizes_.literal_bytes),
                 static_cast<u32>(sizes_.sequences), static_cast<u32>(sizes_.frames)};
    sizes_.add_job(job.room);
  }
  if (has_arena()) {
    sizes_.sequences = setup.arena.sequences;
    sizes_.literal_bytes = setup.arena.literals;
    sizes_.frames = setup.arena.frames;
  }
}

void Wave::choose_large_jobs(u64 spare_bytes) {
  const auto weight = [&](const Job& job) {
    return u64{input_bytes(job)} + (only_measures_ ? 0 : job.room.bytes / 8);
  };
  u64 total = 0;
  u64 all_cells = 0;
  for (const Job& job : jobs_) {
    total += weight(job);
    all_cells += u64{tiles_of(job)} * tile_bytes;
  }
  const bool spreads_all = jobs_.size() <= very_few_jobs && all_cells * sizeof(u32) <= spare_bytes;
  const auto is_over = [&](u64 share, const Job& job) {
    return weight(job) >= min_split_weight && (spreads_all || weight(job) > total / share);
  };
  const auto others =
      std::ranges::partition(jobs_, [&](const Job& job) { return is_over(split_share, job); });
  split_jobs_ = static_cast<u32>(jobs_.size() - others.size());

  const u64 max_cells = codec_->device.info().limits.binding_bytes / sizeof(u32);
  for (Job& job : std::span(jobs_).first(split_jobs_)) {
    const u32 tiles = only_measures_ ? 0 : tiles_of(job);
    if (is_over(spread_share, job) && sizes_.cells + (u64{tiles} * tile_bytes) <= max_cells) {
      job.first_cell = static_cast<u32>(sizes_.cells);
      sizes_.cells += u64{tiles} * tile_bytes;
      most_spread_tiles_ = std::max(most_spread_tiles_, tiles);
      std::swap(job, jobs_[spread_jobs_++]);
    }
  }
}

u32 Wave::spans_for(const Job& job, bool is_split) const {
  if (setup_.format == Format::zstd) {
    return 2 + (input_bytes(job) / zstd::span_input) +
           (only_measures_ ? 0 : job.room.bytes / zstd::span_output);
  }
  const u32 sections = divide_up(
      input_bytes(job), is_deflate(setup_.format) ? deflate::section_bytes : lz4::section_bytes);
  return is_split && sections > 1 ? 1 + sections : 1;
}

bool Wave::keep_deferred(std::span<const ChunkResult> results) {
  for (Job& job : jobs_) {
    if (job.chunk != no_chunk && results[job.chunk].status != deferred) {
      job.chunk = no_chunk;
      job.input_end = job.input_begin;
    }
  }
  return std::ranges::any_of(jobs_, [](const Job& job) { return job.chunk != no_chunk; });
}

bool Wave::has_lanes_to_spare() const {
  return split_jobs_ > 0 && jobs_.size() <= few_jobs &&
         codec_->device.info().limits.multiprocessor_bytes >= roomy_multiprocessor;
}

void Wave::parse(Commands& commands, const Scratch& scratch, const Buffer<u32>& input) const {
  const Buffer<Job> jobs = jobs_in(scratch);
  const bool is_split = sizes_.spans > jobs_.size();
  const u32 sections = std::ranges::max(jobs_, {}, &Job::spans).spans - 1;
  const u64 all_sections = u64{sections} * split_jobs_;
  const u32 writes = only_measures_ ? 0 : pass::writes;
  const Grid each_job = groups(jobs_.size());
  const Grid each_span = is_split ? groups(scratch.work) : each_job;
  const auto run_spans = [&](const Kernel& kernel, u32 passes) {
    commands.run(kernel, passes == pass::guesses ? groups(all_sections) : each_span, passes,
                 sections, scratch.work, scratch.setup, jobs, scratch.starts, input,
                 codec_->context, scratch.ends, scratch.sequences, scratch.literals,
                 scratch.frames);
  };
  const Buffer<u32>& found_work =
      setup_.format == Format::zstd ? scratch.unordered_work : scratch.work;
  const auto split = [&](const Kernel& kernel, u64 count) {
    commands.run(kernel, threads(count), scratch.setup, jobs, input, scratch.starts, found_work);
  };
  const auto link = [&] {
    commands.run(link_spans, each_job, scratch.setup, jobs, scratch.ends, scratch.starts,
                 scratch.sequences, scratch.frames, scratch.outcomes, scratch.verdicts);
  };
  commands.write(scratch.setup, std::span(&setup_, 1));
  commands.write(jobs, jobs_);
  commands.clear(found_work.slice(0, 1));
  commands.clear(scratch.starts.slice(0, sizes_.spans));
  if (has_arena()) {
    commands.clear(scratch.claimed);
    commands.run(zstd::claim_room, threads(jobs_.size()), scratch.setup, input, jobs,
                 scratch.claimed);
  }
  if (setup_.format == Format::zstd) {
    split(zstd::split_spans, jobs_.size());
    commands.run(zstd::order_spans, groups(1), found_work, scratch.work);
    if (only_measures_) {
      run_spans(zstd::measure_spans, pass::measures);
      link();
      return;
    }
    run_spans(has_lanes_to_spare() ? zstd::decode_literals_wide : zstd::decode_literals,
              pass::writes);
    run_spans(zstd::walk_states, pass::writes | pass::stops_at_known_fault);
    run_spans(zstd::write_sequences, pass::measures | pass::writes | pass::stops_at_known_fault);
    commands.run(zstd::chain_repeats, each_job, jobs, scratch.starts, scratch.ends);
    link();
    commands.run(zstd::rebase_spans, each_span, scratch.work, jobs, scratch.starts, scratch.ends,
                 scratch.sequences, scratch.frames);
    return;
  }

  const Kernel& decode = is_lz4(setup_.format)  ? lz4::decode_spans
                         : has_lanes_to_spare() ? deflate::decode_spans_wide
                                                : deflate::decode_spans;
  commands.run(seed_spans, threads(jobs_.size()), scratch.setup, jobs, scratch.starts,
               scratch.work);
  if (!is_split) {
    run_spans(decode, pass::measures | writes);
    link();
    return;
  }
  if (is_deflate(setup_.format)) {
    commands.run(deflate::find_spans, groups(all_sections), sections, scratch.setup, jobs, input,
                 scratch.starts, scratch.work);
  } else {
    split(lz4::split_spans, split_jobs_);
  }
  run_spans(decode, pass::guesses);
  commands.run(adopt_guesses, threads(all_sections), sections, jobs, scratch.ends, scratch.starts,
               scratch.work);
  // A span can write only once it knows its place.
  run_spans(decode, pass::measures);
  link();
  if (!only_measures_) {
    run_spans(decode, pass::writes);
  }
}

void Wave::resolve(Commands& commands, const Scratch& scratch, const Buffer<u32>& input,
                   const Buffer<u32>& window, const Buffer<u32>& output) const {
  const Buffer<Job> jobs = jobs_in(scratch);
  const auto run_tiles = [&](const Kernel& kernel, u64 count, u32 parameter,
                             const Buffer<u32>& to) {
    commands.run(kernel, groups(count), parameter, jobs, scratch.outcomes, scratch.setup,
                 scratch.sequences, is_lz4(setup_.format) ? input : scratch.literals,
                 scratch.frames, window, codec_->context, scratch.verdicts, to);
  };
  if (spread_jobs_ > 0) {
    const u32 segments = std::clamp(most_spread_tiles_ / 4, 1U, segments_in_a_wave / spread_jobs_);
    run_tiles(expand_segments, u64{segments} * spread_jobs_, segments, scratch.cells);
    commands.run(resolve_cells, groups(u64{most_spread_tiles_} * spread_jobs_), most_spread_tiles_,
                 jobs, scratch.outcomes, scratch.cells, scratch.verdicts, output);
  }
  if (spread_jobs_ < jobs_.size()) {
    const u64 count = jobs_.size() - spread_jobs_;
    const bool has_long_jobs = tiles_of(jobs_.back()) > many_tiles;
    const bool can_widen =
        count <= few_jobs && has_long_jobs &&
        codec_->device.info().limits.workgroup_size >= resolve_job_wide.options().workgroup_size;
    run_tiles(can_widen ? resolve_job_wide : resolve_job, count, spread_jobs_, output);
  }
  commands.run(merge_tails, threads(jobs_.size()), jobs, scratch.outcomes, scratch.verdicts,
               output);
  verify(commands, scratch, output);
}

void Wave::verify(Commands& commands, const Scratch& scratch, const Buffer<u32>& output) const {
  const Format format = setup_.format;
  if ((format == Format::deflate || format == Format::lz4_block) && setup_.resumable == 0) {
    return;  // They state nothing, and no frame is left open.
  }
  const Buffer<Job> jobs = jobs_in(scratch);
  const Kernel* check = &verify_sizes;
  if (setup_.verify != 0 && (format == Format::gzip || format == Format::zlib)) {
    const auto sum_jobs = [&](u64 first, u64 count, u32 parts) {
      commands.run(format == Format::gzip ? sum_crc32 : sum_adler32, groups(count * parts),
                   static_cast<u32>(first), parts, jobs, scratch.outcomes, output, scratch.frames);
    };
    sum_jobs(0, spread_jobs_, divide_up(most_spread_tiles_, sum_lanes * run_bytes / tile_bytes));
    sum_jobs(spread_jobs_, jobs_.size() - spread_jobs_, 1);
    check = format == Format::gzip ? &verify_crc32 : &verify_adler32;
  } else if (setup_.verify != 0 && setup_.resumable == 0) {
    check = format == Format::zstd ? &verify_xxh64 : &verify_xxh32;
  }
  const u32 most_frames =
      std::ranges::max(jobs_, {}, [](const Job& job) { return job.room.frames; }).room.frames;
  const u32 lanes_per_job = std::clamp(std::bit_floor(most_frames / 256), 1U, 4096U);
  commands.run(*check, threads(jobs_.size() * lanes_per_job), lanes_per_job, scratch.setup, jobs,
               scratch.outcomes, scratch.frames, output, scratch.verdicts);
}

void Wave::report(Commands& commands, const Scratch& scratch, const Buffer<ChunkResult>& results,
                  const Buffer<u32>& consumed) const {
  const BoundBytes bound(results.as<std::byte>());
  const BoundBytes ends(consumed.as<std::byte>());
  commands.run(report_jobs, threads(jobs_.size()),
               static_cast<u32>(bound.begin / sizeof(ChunkResult)), ends.begin / 4,
               jobs_in(scratch), scratch.outcomes, scratch.verdicts, bound.words.as<ChunkResult>(),
               ends.words);
}

}  // namespace billow::codec
