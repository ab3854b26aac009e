#include "codec/batch/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "codec/batch/extents.hpp"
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

/// What the jobs of a wave come to.
struct Totals {
  Cover input;
  Cover output;
  ScratchSizes scratch;  ///< In the worst case.
  u64 input_bytes = 0;
  u64 output_bytes = 0;
  OutputSizes largest;  ///< Of any one job.
};

class Planner {
 public:
  Planner(const Parser& parser, const DeviceInfo& device, const BatchRequest& request)
      : parser_(parser),
        limits_(device),
        memory_(request.memory / 9 * 8),  // The pool rounds a buffer up by as much as an eighth.
        most_input_(std::min(request.memory / memory_per_input, limits_.quick_input)),
        sizing_(request.sizing) {
    const u64 input_bytes =
        std::transform_reduce(request.chunks.begin(), request.chunks.end(), u64{0}, std::plus{},
                              [](const Chunk& chunk) { return chunk.input.size; });
    // Even waves have room to spare, where a full one would defer a few jobs to another.
    const u64 full = std::max<u64>(input_per_sequence * arena_of(memory_).sequences, 1);
    even_input_ = input_bytes / ((input_bytes / full) + 1);
  }

  /// Whether a wave with an arena has had its share of the batch.
  bool is_even(const Totals& totals) const {
    return totals.input_bytes > even_input_ && arena_for(totals) != OutputSizes{};
  }

  /// What a wave leaves of the budget.
  u64 spare_bytes(const Totals& totals) const {
    return memory_ - std::min(memory_, totals.scratch.bytes());
  }

  /// Adds these chunks to a wave, if they all fit. One chunk alone always does.
  bool add(Jobs& jobs, Totals& totals, std::span<const Chunk> chunks,
           std::span<const u32> numbers) const {
    Totals more = totals;
    for (const u32 number : numbers) {
      count(more, jobs.emplace_back(job_for(number, chunks[number])), chunks[number]);
    }
    if (jobs.size() > 1 && !fits(more)) {
      jobs.resize(jobs.size() - numbers.size());
      return false;
    }
    totals = more;
    return true;
  }

  /// None, unless the wave needs one and it is large enough.
  OutputSizes arena_for(const Totals& totals) const {
    if (sizing_ != Sizing::likely || worst_case_fits(totals)) {
      return {};
    }
    const ScratchSizes others{.jobs = totals.scratch.jobs, .spans = totals.scratch.spans};
    const OutputSizes arena =
        arena_of(memory_ - std::min(memory_, others.bytes() + most_cell_bytes(totals)));
    // The first job with anything to do must fit, after the two entries that each job may take.
    const bool holds_any_job = arena.literals >= totals.largest.literals + 3 &&
                               arena.sequences >= totals.largest.sequences + (2 * others.jobs) &&
                               arena.frames >= totals.largest.frames + (2 * others.jobs);
    const bool is_enough =
        holds_any_job && arena.sequences >= totals.input_bytes / input_per_sequence;
    return is_enough && others.largest_buffer() <= limits_.binding ? arena : OutputSizes{};
  }

 private:
  OutputSizes arena_of(u64 bytes) const {
    const auto elements = [&](u32 parts, u64 element_bytes) {
      return static_cast<u32>(std::min(parts * (bytes / arena_parts.bytes), limits_.output) /
                              element_bytes);
    };
    return {.literals = 4 * elements(arena_parts.literals, 4),
            .sequences = elements(arena_parts.sequences, sizeof(PackedSequence)),
            .frames = elements(arena_parts.frames, sizeof(FrameEnd))};
  }

  /// Its input is known by size alone, until its wave's binding is.
  Job job_for(u32 number, const Chunk& chunk) const {
    require_chunk_fits(number, chunk, limits_.input);
    Job job{.chunk = number,
            .input_end = static_cast<u32>(chunk.input.size),
            .room = {endless, endless, endless, endless},
            .if_full = ChunkStatus::over_limit};
    if (sizing_ != Sizing::none) {
      const OutputSizes wanted =
          most_output(parser_.expansion, chunk.input.size,
                      static_cast<u32>(std::min<u64>(chunk.slot.size, endless)));
      const auto at_most = [](u32 count, u64 limit) {
        return static_cast<u32>(std::min<u64>(count, limit));
      };
      const u64 most = std::min<u64>(limits_.output, max_job_output);
      job.room = {at_most(wanted.bytes, most), at_most(wanted.literals, most),
                  at_most(wanted.sequences, limits_.binding / sizeof(PackedSequence)),
                  at_most(wanted.frames, limits_.binding / sizeof(FrameEnd))};
      job.if_full = job.room == wanted ? ChunkStatus::too_big : ChunkStatus::over_limit;
    }
    return job;
  }

  void count(Totals& totals, const Job& job, const Chunk& chunk) const {
    const OutputSizes room = sizing_ == Sizing::none ? OutputSizes{} : job.room;
    totals.input.add(chunk.input);
    totals.output.add({chunk.slot.offset, room.bytes});
    totals.scratch.add_job(room);
    totals.scratch.spans += parser_.spans_for(job.input_end, room.bytes, true);
    totals.input_bytes += chunk.input.size;
    totals.output_bytes += room.bytes;
    for (const auto member : {&OutputSizes::bytes, &OutputSizes::literals, &OutputSizes::sequences,
                              &OutputSizes::frames}) {
      totals.largest.*member = std::max(totals.largest.*member, room.*member);
    }
  }

  bool fits(const Totals& totals) const {
    return totals.input_bytes <= most_input_ && totals.input.extent().size <= limits_.input &&
           totals.output.extent().size <= limits_.output &&
           totals.scratch.spans <= u64{1} << span_number_bits &&
           (worst_case_fits(totals) || arena_for(totals) != OutputSizes{});
  }

  static u64 most_cell_bytes(const Totals& totals) {
    return std::min(totals.output_bytes, spread_share * totals.largest.bytes) * sizeof(u32);
  }

  bool worst_case_fits(const Totals& totals) const {
    return totals.scratch.largest_buffer() <= limits_.binding &&
           totals.scratch.bytes() + most_cell_bytes(totals) <= memory_;
  }

  const Parser& parser_;
  WaveLimits limits_;
  u64 memory_;
  u64 most_input_;
  Sizing sizing_;
  u64 even_input_;
};

}  // namespace

void require_chunk_fits(u32 number, const Chunk& chunk, u64 most) {
  if (chunk.input.size > most) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("chunk {} has {} bytes, and `record` takes at most {} on this device",
                            number, chunk.input.size, most),
                "decompress it with `run`, or with a `Stream`");
  }
}

std::vector<PlannedWave> plan_batch(const Parser& parser, const DeviceInfo& device,
                                    const BatchRequest& request) {
  const Planner planner(parser, device, request);
  const std::span<const Chunk> chunks = request.chunks;
  std::span<const u32> numbers = request.numbers;
  std::vector<PlannedWave> waves;
  while (!numbers.empty()) {
    Jobs jobs(request.host_memory);
    jobs.reserve(waves.empty() ? numbers.size() : waves.back().plan.jobs.size() * 9 / 8);
    Totals totals;
    for (const std::size_t stride : {256, 16, 1}) {
      while (numbers.size() >= stride && !planner.is_even(totals) &&
             planner.add(jobs, totals, chunks, numbers.first(stride))) {
        numbers = numbers.subspan(stride);
      }
    }

    // The wave's bindings start at the aligned addresses just before its first input and output.
    const Extent input = totals.input.extent();
    const Extent output = totals.output.extent();
    const u64 input_origin =
        input.offset - ((request.input_offset + input.offset) % BoundBytes::alignment);
    const u64 output_origin =
        output.offset - ((request.output_offset + output.offset) % BoundBytes::alignment);
    for (Job& job : jobs) {
      job.input_begin = static_cast<u32>(chunks[job.chunk].input.offset - input_origin);
      job.input_end += job.input_begin;
      job.first.bytes = static_cast<u32>(chunks[job.chunk].slot.offset - output_origin);
    }
    const bool is_alone = waves.empty() && numbers.empty();
    WaveRequest wave{.setup = request.setup,
                     .jobs = std::move(jobs),
                     .only_measures = request.sizing == Sizing::none,
                     .spare_bytes = is_alone ? planner.spare_bytes(totals) : 0,
                     .rows = request.rows};
    wave.setup.arena = planner.arena_for(totals);
    waves.push_back({plan_wave(parser, device.limits, std::move(wave)), input, output});
  }
  return waves;
}

}  // namespace billow::codec
