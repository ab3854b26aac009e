#include "codec/batch/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "codec/bits/buffers.hpp"

namespace billow::codec {
namespace {

/// No sum of sizes saturates below this.
constexpr u32 endless = ~u32{0} - 1;
/// Of 32 parts of an arena, sequences take 25, literals 6 and frames 1. A byte of input is likely
/// to hold at most a quarter of a sequence.
constexpr OutputSizes arena_parts{.bytes = 32, .literals = 6, .sequences = 25, .frames = 1};
constexpr u64 input_per_sequence = 4;
/// Input that is slow to parse may need no scratch. This bounds a wave of it by the budget all the
/// same, so that a smaller budget gives a slow GPU shorter dispatches.
constexpr u64 memory_per_input = 4;
/// The device has nothing to do until the first wave is planned. So where there are jobs for
/// several waves, the first takes fewer.
constexpr u64 most_jobs = 1 << 15;
constexpr u64 most_first_jobs = most_jobs / 4;
/// A batch is summed in about this many parts, each of which takes at most 1/16 of the budget.
constexpr u64 parts_in_a_batch = 256;
constexpr u64 least_parts_in_a_wave = 16;

/// Dense text has about a sequence for every two bytes of input. Long runs have more than that, but
/// few for their output.
u32 likely_sequences(u64 input_bytes, u64 output_bytes) {
  return static_cast<u32>((input_bytes / 2) + (output_bytes / 64));
}

}  // namespace

void require_chunk_fits(u32 number, const Chunk& chunk, u64 most) {
  if (chunk.input.size > most) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("chunk {} has {} bytes, and `record` takes at most {} on this device",
                            number, chunk.input.size, most),
                "decompress it with `run`, or with a `Stream`");
  }
}

void BatchPlan::Group::join(const Group& next) {
  numbers = {numbers.data(), numbers.size() + next.numbers.size()};
  input.add(next.input.extent());
  output.add(next.output.extent());
  input_bytes += next.input_bytes;
  output_bytes += next.output_bytes;
  largest_input = std::max(largest_input, next.largest_input);
  largest_output = std::max(largest_output, next.largest_output);
}

BatchPlan::BatchPlan(const Parser& parser, const DeviceInfo& device, const BatchRequest& request)
    : parser_(parser),
      device_limits_(device.limits),
      limits_(device),
      request_(request),
      memory_(request.memory / 9 * 8),  // The pool rounds a buffer up by as much as an eighth.
      sizing_(request.sizing == Sizing::none ? Sizing::none : Sizing::worst_case) {
  const std::span<const u32> numbers = request.numbers;
  const u64 in_a_part = (numbers.size() + parts_in_a_batch - 1) / parts_in_a_batch;
  std::vector<Group> sums;
  for (u64 first = 0; first < numbers.size(); first += in_a_part) {
    sums.push_back({numbers.subspan(first, std::min(in_a_part, numbers.size() - first))});
  }
  const u64 threads = 1 + (numbers.size() / chunks_for_a_thread);
  parallel_for(threads, [&](std::size_t thread) {
    for (std::size_t which = thread; which < sums.size(); which += threads) {
      sums[which] = sum_of(sums[which].numbers);
    }
  });
  for (const Group& sum : sums) {
    add_parts(sum);
  }
  cut_into_waves();
  if (sizing_ == Sizing::likely && parser.claims_scratch) {
    arena_ = arena_beside(most_scratch());
  }
}

u32 BatchPlan::room_in_slot(const Chunk& chunk) const {
  return static_cast<u32>(
      std::min({chunk.slot.size, parser_.expansion.bytes_per_input_byte * chunk.input.size,
                limits_.output, u64{max_job_output}}));
}

/// It leaves out what the jobs claim from an arena.
ScratchSizes BatchPlan::scratch_for(const Group& group, Sizing sizing) const {
  const u64 jobs = group.numbers.size();
  const auto output_bytes = static_cast<u32>(std::min(group.output_bytes, limits_.output));
  ScratchSizes sizes = most_shared_scratch(parser_, device_limits_,
                                           {.jobs = jobs,
                                            .input_bytes = at_most(endless, group.input_bytes),
                                            .output_bytes = output_bytes,
                                            .largest_input = group.largest_input,
                                            .largest_output = group.largest_output});
  if (sizing == Sizing::none || (sizing == Sizing::likely && parser_.claims_scratch)) {
    return sizes;
  }
  const OutputSizes room = most_output(parser_.expansion, group.input_bytes, output_bytes);
  const u64 sequences =
      sizing == Sizing::likely
          ? std::min(room.sequences, likely_sequences(group.input_bytes, output_bytes))
          : room.sequences;
  // Each job rounds its own room up, and takes the entry that ends each list.
  sizes.sequences = sequences + (2 * jobs);
  sizes.literal_bytes = room.literals + (room.literals != 0 ? 4 * jobs : 0);
  sizes.frames = room.frames + (2 * jobs);
  return sizes;
}

OutputSizes BatchPlan::arena_beside(const ScratchSizes& scratch) const {
  const u64 part_bytes = (memory_ - std::min(memory_, scratch.bytes())) / arena_parts.bytes;
  const auto elements = [&](u32 parts, u64 element_bytes) {
    return static_cast<u32>(std::min(parts * part_bytes, limits_.output) / element_bytes);
  };
  // Even with no room, each job has the entry that ends each list.
  const auto jobs = static_cast<u32>(scratch.jobs);
  return {.literals = 4 * elements(arena_parts.literals, 4),
          .sequences = std::max(elements(arena_parts.sequences, sizeof(PackedSequence)), jobs),
          .frames = std::max(elements(arena_parts.frames, sizeof(FrameEnd)), jobs)};
}

bool BatchPlan::fits(const Group& group, Sizing sizing) const {
  const ScratchSizes scratch = scratch_for(group, sizing);
  if (sizing == Sizing::likely && parser_.claims_scratch) {
    const OutputSizes arena = arena_beside(scratch);
    if (arena.sequences < (group.input_bytes / input_per_sequence) + (2 * scratch.jobs) ||
        arena.frames < 3 * scratch.jobs) {
      return false;
    }
  }
  return group.input_bytes <= std::min(request_.memory / memory_per_input, limits_.quick_input) &&
         group.input.extent().size <= limits_.input &&
         group.output.extent().size <= limits_.output && scratch.jobs <= most_jobs &&
         scratch.spans <= u64{1} << span_number_bits && scratch.largest_list() <= limits_.binding &&
         scratch.bytes() <= memory_;
}

BatchPlan::Group BatchPlan::sum_of(std::span<const u32> numbers) const {
  Group part{numbers};
  for (const u32 number : numbers) {
    const Chunk& chunk = request_.chunks[number];
    const u64 room = room_in_slot(chunk);
    part.input.add(chunk.input);
    part.output.add({chunk.slot.offset, room});
    part.input_bytes += chunk.input.size;
    part.output_bytes += room;
    part.largest_input = std::max(part.largest_input, chunk.input.size);
    part.largest_output = std::max(part.largest_output, room);
  }
  return part;
}

void BatchPlan::add_parts(const Group& part) {
  const std::span<const u32> numbers = part.numbers;
  if (numbers.size() == 1) {
    require_chunk_fits(numbers[0], request_.chunks[numbers[0]], limits_.input);
  } else if (!fits(part, sizing_) ||
             scratch_for(part, sizing_).bytes() > memory_ / least_parts_in_a_wave) {
    add_parts(sum_of(numbers.first(numbers.size() / 2)));
    add_parts(sum_of(numbers.subspan(numbers.size() / 2)));
    return;
  }
  parts_.push_back(part);
}

/// A wave takes no further part once it has `most_input`. One part alone is always a wave.
std::vector<BatchPlan::Group> BatchPlan::join_parts(Sizing sizing, u64 most_input) const {
  std::vector<Group> waves;
  for (const Group& part : parts_) {
    if (!waves.empty() && waves.back().input_bytes < most_input) {
      Group longer = waves.back();
      longer.join(part);
      const bool would_start_late = waves.size() == 1 && request_.numbers.size() > 2 * most_jobs &&
                                    longer.numbers.size() > most_first_jobs;
      if (!would_start_late && fits(longer, sizing)) {
        waves.back() = longer;
        continue;
      }
    }
    waves.push_back(part);
  }
  return waves;
}

void BatchPlan::cut_into_waves() {
  waves_ = join_parts(sizing_, endless);
  if (waves_.size() <= 1) {
    return;
  }
  // Likely scratch risks decoding some chunks twice, so it must save over an eighth of the waves.
  if (request_.sizing == Sizing::likely) {
    if (auto fewer = join_parts(Sizing::likely, endless); 8 * fewer.size() < 7 * waves_.size()) {
      waves_ = std::move(fewer);
      sizing_ = Sizing::likely;
    }
  }
  // Even waves have room to spare, and the last is not too small to fill the device.
  u64 input_bytes = 0;
  for (const Group& wave : waves_) {
    input_bytes += wave.input_bytes;
  }
  if (auto even = join_parts(sizing_, 1 + (input_bytes / waves_.size()));
      even.size() == waves_.size()) {
    waves_ = std::move(even);
  }
}

ScratchSizes BatchPlan::most_scratch() const {
  ScratchSizes sizes{
      .sequences = arena_.sequences, .literal_bytes = arena_.literals, .frames = arena_.frames};
  for (const Group& wave : waves_) {
    sizes.grow_to(scratch_for(wave, sizing_));
  }
  // A chunk that is a wave by itself gets no more room than a kernel can bind.
  sizes.sequences = std::min(sizes.sequences, (limits_.binding / sizeof(PackedSequence)) + 1);
  sizes.frames = std::min(sizes.frames, (limits_.binding / sizeof(FrameEnd)) + 1);
  sizes.cells = std::min(sizes.cells, device_limits_.binding_bytes / sizeof(u32));
  return sizes;
}

/// Sets what the job may produce, and its status if that is not enough.
void BatchPlan::give_room(Job& job, const Chunk& chunk) const {
  if (sizing_ == Sizing::none) {
    job.room = {endless, endless, endless, endless};
    job.if_full = ChunkStatus::over_limit;
    return;
  }
  const OutputSizes wanted =
      most_output(parser_.expansion, chunk.input.size, at_most(endless, chunk.slot.size));
  const u32 bytes = room_in_slot(chunk);
  OutputSizes room =
      bytes == wanted.bytes ? wanted : most_output(parser_.expansion, chunk.input.size, bytes);
  room.sequences = at_most(room.sequences, limits_.binding / sizeof(PackedSequence));
  room.frames = at_most(room.frames, limits_.binding / sizeof(FrameEnd));
  job.if_full = room == wanted ? ChunkStatus::too_big : ChunkStatus::over_limit;
  if (const u32 likely = likely_sequences(chunk.input.size, bytes);
      sizing_ == Sizing::likely && !parser_.claims_scratch && likely < room.sequences) {
    room.sequences = likely;
    job.if_full = deferred;
  }
  job.room = room;
}

PlannedWave BatchPlan::wave(std::size_t number) const {
  const Group& group = waves_.at(number);
  // The wave's bindings start at the aligned addresses just before its first input and output.
  const Extent input = group.input.extent();
  const Extent output = group.output.extent();
  const u64 input_origin =
      input.offset - ((request_.input_offset + input.offset) % BoundBytes::alignment);
  const u64 output_origin =
      output.offset - ((request_.output_offset + output.offset) % BoundBytes::alignment);

  WaveRequest wave{
      .setup = request_.setup, .only_measures = sizing_ == Sizing::none, .crowd = request_.crowd};
  wave.setup.arena = arena_;
  wave.jobs.reserve(group.numbers.size());
  const auto input_bytes = [&](u32 which) {
    return request_.chunks[group.numbers[which]].input.size;
  };
  for (const u32 which : longest_first(group.numbers.size(), group.largest_input, input_bytes)) {
    const Chunk& chunk = request_.chunks[group.numbers[which]];
    Job& job = wave.jobs.emplace_back();
    job.chunk = group.numbers[which];
    job.input_begin = static_cast<u32>(chunk.input.offset - input_origin);
    job.input_end = static_cast<u32>(end_of(chunk.input) - input_origin);
    job.first.bytes = static_cast<u32>(chunk.slot.offset - output_origin);
    give_room(job, chunk);
  }
  if (waves() == 1) {
    ScratchSizes lists = most_scratch();
    lists.cells = 0;
    wave.spare_bytes = memory_ - std::min(memory_, lists.bytes());
  }
  return {plan_wave(parser_, device_limits_, std::move(wave)), input, output};
}

}  // namespace billow::codec
