#include "codec/batch/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "codec/driver/formats.hpp"

namespace billow::codec {
namespace {

/// No sum of sizes saturates below this.
constexpr u32 endless = ~u32{0} - 1;
/// Of 32 parts of an arena, sequences take 25, literals 6 and frames 1. A byte of zstd is likely to
/// hold at most a quarter of a sequence.
constexpr OutputSizes arena_parts{.bytes = 32, .literals = 6, .sequences = 25, .frames = 1};
constexpr u64 input_per_sequence = 4;
/// Input that is slow to parse may need no scratch. This bounds a wave of it by the budget all the
/// same, so that a smaller budget gives a slow GPU shorter dispatches.
constexpr u64 memory_per_input = 4;

/// The smallest range that holds some others.
struct Cover {
  u64 begin = ~u64{0};
  u64 end = 0;

  void add(u64 offset, u64 bytes) {
    begin = std::min(begin, offset);
    end = std::max(end, offset + bytes);
  }
  u64 size() const { return end - begin; }
};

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
  Planner(const Codec& codec, u64 memory, Sizing sizing, u64 input_bytes)
      : format_(codec.setup.format),
        memory_(memory / 9 * 8),  // The pool rounds a buffer up by as much as an eighth.
        most_input_(std::min(memory / memory_per_input, quick_input_bytes(codec.device.info()))),
        sizing_(sizing),
        binding_(codec.device.info().limits.binding_bytes - BoundBytes::alignment) {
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
    return is_enough && others.largest_buffer() <= binding_ ? arena : OutputSizes{};
  }

 private:
  u64 max_input() const { return std::min(binding_, max_wave_input); }
  u64 max_output() const { return std::min(binding_, max_wave_output); }

  OutputSizes arena_of(u64 bytes) const {
    const auto elements = [&](u32 parts, u64 element_bytes) {
      return static_cast<u32>(std::min(parts * (bytes / arena_parts.bytes), max_output()) /
                              element_bytes);
    };
    return {.literals = 4 * elements(arena_parts.literals, 4),
            .sequences = elements(arena_parts.sequences, sizeof(PackedSequence)),
            .frames = elements(arena_parts.frames, sizeof(FrameEnd))};
  }

  /// Its input is known by size alone, until its wave's binding is.
  Job job_for(u32 number, const Chunk& chunk) const {
    if (chunk.input.size > max_input()) {
      throw Error(ErrorCode::limit_exceeded,
                  fmt::format("chunk {} has {} bytes, and a batch on this device takes at most {}",
                              number, chunk.input.size, max_input()),
                  "decompress it with a `Stream`");
    }
    Job job{.chunk = number,
            .input_end = static_cast<u32>(chunk.input.size),
            .room = {endless, endless, endless, endless},
            .if_full = ChunkStatus::over_limit};
    if (sizing_ != Sizing::none) {
      const OutputSizes wanted = most_output(
          format_, chunk.input.size, static_cast<u32>(std::min<u64>(chunk.slot.size, endless)));
      const auto at_most = [](u32 count, u64 limit) {
        return static_cast<u32>(std::min<u64>(count, limit));
      };
      const u64 most = std::min<u64>(max_output(), max_job_output);
      job.room = {at_most(wanted.bytes, most), at_most(wanted.literals, most),
                  at_most(wanted.sequences, binding_ / sizeof(PackedSequence)),
                  at_most(wanted.frames, binding_ / sizeof(FrameEnd))};
      job.if_full = job.room == wanted ? ChunkStatus::too_big : ChunkStatus::over_limit;
    }
    return job;
  }

  void count(Totals& totals, const Job& job, const Chunk& chunk) const {
    const OutputSizes room = sizing_ == Sizing::none ? OutputSizes{} : job.room;
    totals.input.add(chunk.input.offset, chunk.input.size);
    totals.output.add(chunk.slot.offset, room.bytes);
    totals.scratch.add_job(room);
    totals.scratch.spans += 2 + (chunk.input.size / 4096) + (room.bytes / 32768);
    totals.input_bytes += chunk.input.size;
    totals.output_bytes += room.bytes;
    for (const auto member : {&OutputSizes::bytes, &OutputSizes::literals, &OutputSizes::sequences,
                              &OutputSizes::frames}) {
      totals.largest.*member = std::max(totals.largest.*member, room.*member);
    }
  }

  bool fits(const Totals& totals) const {
    return totals.input_bytes <= most_input_ && totals.input.size() <= max_input() &&
           totals.output.size() <= max_output() &&
           (worst_case_fits(totals) || arena_for(totals) != OutputSizes{});
  }

  static u64 most_cell_bytes(const Totals& totals) {
    return std::min(totals.output_bytes, spread_share * totals.largest.bytes) * sizeof(u32);
  }

  bool worst_case_fits(const Totals& totals) const {
    return totals.scratch.largest_buffer() <= binding_ &&
           totals.scratch.bytes() + most_cell_bytes(totals) <= memory_;
  }

  Format format_;
  u64 memory_;
  u64 most_input_;
  Sizing sizing_;
  u64 binding_;
  u64 even_input_;
};

}  // namespace

std::vector<PlannedWave> plan_waves(const Codec& codec, u64 memory, Sizing sizing,
                                    std::span<const Chunk> chunks, std::span<const u32> numbers,
                                    const Buffer<std::byte>& input,
                                    const Buffer<std::byte>& output) {
  const Planner planner(codec, memory, sizing,
                        std::transform_reduce(chunks.begin(), chunks.end(), u64{0}, std::plus{},
                                              [](const Chunk& chunk) { return chunk.input.size; }));
  std::vector<PlannedWave> waves;
  while (!numbers.empty()) {
    Jobs jobs(codec.host_memory.get());
    jobs.reserve(waves.empty() ? numbers.size() : waves.back().wave.sizes().jobs * 9 / 8);
    Totals totals;
    for (const std::size_t stride : {256, 16, 1}) {
      while (numbers.size() >= stride && !planner.is_even(totals) &&
             planner.add(jobs, totals, chunks, numbers.first(stride))) {
        numbers = numbers.subspan(stride);
      }
    }

    const BoundBytes from(input.slice(totals.input.begin, totals.input.size()));
    const BoundBytes to(output.slice(totals.output.begin, totals.output.size()));
    for (Job& job : jobs) {
      job.input_begin =
          static_cast<u32>(from.begin + (chunks[job.chunk].input.offset - totals.input.begin));
      job.input_end += job.input_begin;
      job.first.bytes =
          static_cast<u32>(to.begin + (chunks[job.chunk].slot.offset - totals.output.begin));
    }
    Setup setup = codec.setup;
    setup.arena = planner.arena_for(totals);
    const bool is_alone = waves.empty() && numbers.empty();
    waves.push_back({Wave(codec, setup, std::move(jobs), sizing == Sizing::none,
                          is_alone ? planner.spare_bytes(totals) : 0),
                     from, to});
  }
  return waves;
}

}  // namespace billow::codec
