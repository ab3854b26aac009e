/// Checks a batch, and cuts it into waves that fit the memory budget and the device's bindings.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "codec/driver/formats.hpp"
#include "codec/driver/wave.hpp"

namespace billow {
namespace {

using namespace codec;

/// No sum of sizes saturates below this.
constexpr u32 endless = ~u32{0} - 1;

u64 end_of(const Extent& extent) {
  return extent.offset + extent.size;
}

void require_inside(std::size_t chunk, std::string_view part, const Extent& extent, u64 size) {
  if (extent.offset > size || extent.size > size - extent.offset) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("chunk {} has {} bytes of {} at {}, past the end of {} bytes", chunk,
                            extent.size, part, extent.offset, size),
                "correct its offset or its size");
  }
}

/// The numbers of the chunks, in the order of one of their extents.
std::vector<u32> in_order_of(std::span<const Chunk> chunks, Extent Chunk::* part) {
  std::vector<u32> order(chunks.size());
  std::iota(order.begin(), order.end(), 0);
  const auto offset = [&](u32 number) { return (chunks[number].*part).offset; };
  if (!std::ranges::is_sorted(order, {}, offset)) {
    std::ranges::sort(order, {}, offset);
  }
  return order;
}

void check_chunks(std::span<const Chunk> chunks, u64 input_bytes, u64 output_bytes) {
  for (std::size_t number = 0; number < chunks.size(); ++number) {
    require_inside(number, "input", chunks[number].input, input_bytes);
    require_inside(number, "slot", chunks[number].slot, output_bytes);
  }
  std::optional<u32> previous;
  for (const u32 number : in_order_of(chunks, &Chunk::slot)) {
    if (chunks[number].slot.size == 0) {
      continue;
    }
    if (previous && chunks[number].slot.offset < end_of(chunks[*previous].slot)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("the slots of chunks {} and {} overlap", *previous, number),
                  "give each chunk bytes of its own");
    }
    previous = number;
  }
}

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

/// The chunks of one wave, as they are gathered.
struct Group {
  struct Totals {
    Cover input;
    Cover output;
    ScratchSizes scratch;
    u64 output_bytes = 0;
    u64 largest_output = 0;
  };

  std::vector<Job> jobs;
  Totals totals;
};

class Planner {
 public:
  Planner(const Codec& codec, u64 memory, bool only_measures)
      : format_(codec.setup.format),
        memory_(memory),
        only_measures_(only_measures),
        binding_(codec.device.info().limits.binding_bytes - Bound::alignment) {}

  std::vector<Group> plan(std::span<const Chunk> chunks) const {
    std::vector<Group> groups;
    for (const u32 number : in_order_of(chunks, &Chunk::input)) {
      const Job job = job_for(number, chunks[number]);
      if (groups.empty() || !fits(with(groups.back().totals, job, chunks[number]))) {
        groups.emplace_back();
      }
      groups.back().totals = with(groups.back().totals, job, chunks[number]);
      groups.back().jobs.push_back(job);
    }
    return groups;
  }

 private:
  u64 max_input() const { return std::min(binding_, max_wave_input); }
  u64 max_output() const { return std::min(binding_, max_wave_output); }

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
            .clamped = 1};
    if (!only_measures_) {
      const Tally wanted = most_output(format_, chunk.input.size,
                                       static_cast<u32>(std::min<u64>(chunk.slot.size, endless)));
      const auto at_most = [](u32 count, u64 limit) {
        return static_cast<u32>(std::min<u64>(count, limit));
      };
      job.room = {at_most(wanted.bytes, max_output()), at_most(wanted.literals, max_output()),
                  at_most(wanted.sequences, binding_ / sizeof(PackedSequence)),
                  at_most(wanted.frames, binding_ / sizeof(FrameEnd))};
      job.clamped = job.room != wanted ? 1 : 0;
    }
    return job;
  }

  Group::Totals with(Group::Totals totals, const Job& job, const Chunk& chunk) const {
    const Tally room = only_measures_ ? Tally{} : job.room;
    totals.input.add(chunk.input.offset, chunk.input.size);
    totals.output.add(chunk.slot.offset, room.bytes);
    totals.scratch.add_job(room);
    totals.scratch.spans += 2 + (chunk.input.size / 4096) + (room.bytes / 32768);
    totals.output_bytes += room.bytes;
    totals.largest_output = std::max<u64>(totals.largest_output, room.bytes);
    return totals;
  }

  bool fits(const Group::Totals& totals) const {
    const u64 most_cells = std::min(totals.output_bytes, wide_share * totals.largest_output);
    // The pool rounds a buffer up by as much as an eighth.
    return totals.input.size() <= max_input() && totals.output.size() <= max_output() &&
           totals.scratch.largest_buffer() <= binding_ &&
           totals.scratch.bytes() + (most_cells * sizeof(u32)) <= memory_ / 9 * 8;
  }

  Format format_;
  u64 memory_;
  bool only_measures_;
  u64 binding_;
};

Format named_format(const DecompressOptions& options) {
  if (options.format == Format::automatic) {
    throw Error(ErrorCode::invalid_argument, "a batch does not detect its format",
                "set `DecompressOptions::format`");
  }
  return options.format;
}

}  // namespace

struct BatchDecoder::State {
  /// With no `output`, it only measures.
  void record(Commands& commands, const Buffer<std::byte>& input, std::span<const Chunk> chunks,
              const Buffer<std::byte>* output, const Buffer<ChunkResult>& results) const {
    check_chunks(chunks, input.size(), output != nullptr ? output->size() : 0);
    if (results.size() < chunks.size()) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("{} results cannot hold those of {} chunks", results.size(), chunks.size()),
          "allocate one for each chunk");
    }
    struct Planned {
      Wave wave;
      Bound input;
      Bound output;
    };
    std::vector<Planned> waves;
    ScratchSizes sizes;
    for (Group& group : Planner(codec, memory, output == nullptr).plan(chunks)) {
      const Cover& from = group.totals.input;
      const Cover& to = group.totals.output;
      const Bound bound_input(input.slice(from.begin, from.size()));
      const Bound bound_output((output != nullptr ? *output : input).slice(to.begin, to.size()));
      for (Job& job : group.jobs) {
        job.input_begin =
            static_cast<u32>(bound_input.begin + (chunks[job.chunk].input.offset - from.begin));
        job.input_end += job.input_begin;
        job.first.bytes =
            static_cast<u32>(bound_output.begin + (chunks[job.chunk].slot.offset - to.begin));
      }
      waves.push_back({Wave(codec, codec.setup, std::move(group.jobs), output == nullptr),
                       bound_input, bound_output});
      sizes.grow_to(waves.back().wave.sizes());
    }
    const Scratch scratch(codec.device, sizes);
    for (const Planned& planned : waves) {
      planned.wave.parse(commands, scratch, planned.input.words);
      if (output != nullptr) {
        planned.wave.resolve(commands, scratch, planned.input.words, codec.context,
                             planned.output.words);
      }
      planned.wave.report(commands, scratch, results);
    }
  }

  std::vector<ChunkResult> run(const Buffer<std::byte>& input, std::span<const Chunk> chunks,
                               const Buffer<std::byte>* output) const {
    const Buffer<ChunkResult> on_device =
        codec.device.allocate<ChunkResult>(chunks.size(), Contents::undefined);
    std::vector<ChunkResult> results(chunks.size());
    Commands commands = codec.device.commands();
    record(commands, input, chunks, output, on_device);
    commands.read(results, on_device);
    commands.submit().wait();
    return results;
  }

  Codec codec;
  u64 memory;
};

BatchDecoder::BatchDecoder(const Device& device, const DecompressOptions& options)
    : state_(std::make_shared<const State>(
          Codec(device, named_format(options), options.dictionary, options.verify),
          options.memory)) {}

void BatchDecoder::record(Commands& commands, const Buffer<std::byte>& input,
                          std::span<const Chunk> chunks, const Buffer<std::byte>& output,
                          const Buffer<ChunkResult>& results) const {
  state_->record(commands, input, chunks, &output, results);
}

std::vector<ChunkResult> BatchDecoder::run(const Buffer<std::byte>& input,
                                           std::span<const Chunk> chunks,
                                           const Buffer<std::byte>& output) const {
  return state_->run(input, chunks, &output);
}

std::vector<ChunkResult> BatchDecoder::run(std::span<const std::byte> input,
                                           std::span<const Chunk> chunks,
                                           std::span<std::byte> output) const {
  const Device& device = state_->codec.device;
  const Buffer<std::byte> on_device =
      device.allocate<std::byte>(output.size(), Contents::undefined);
  std::vector<ChunkResult> results = run(device.upload(input), chunks, on_device);

  // Only what was written comes back, in runs as long as the slots allow.
  constexpr u64 small_run = 1 << 20;
  Commands small_reads = device.commands();
  Extent written;
  const auto read_back = [&] {
    const std::span<std::byte> to = output.subspan(written.offset, written.size);
    const Buffer<std::byte> from = on_device.slice(written.offset, written.size);
    if (written.size >= small_run) {
      device.read(to, from);
    } else if (written.size > 0) {
      small_reads.read(to, from);
    }
  };
  for (const u32 number : in_order_of(chunks, &Chunk::slot)) {
    if (chunks[number].slot.offset != end_of(written)) {
      read_back();
      written = {chunks[number].slot.offset, 0};
    }
    written.size += results[number].size;
  }
  read_back();
  small_reads.submit().wait();
  return results;
}

std::vector<ChunkResult> BatchDecoder::sizes(const Buffer<std::byte>& input,
                                             std::span<const Extent> chunks) const {
  std::vector<Chunk> without_slots;
  without_slots.reserve(chunks.size());
  for (const Extent& extent : chunks) {
    without_slots.push_back({.input = extent});
  }
  return state_->run(input, without_slots, nullptr);
}

std::vector<ChunkResult> BatchDecoder::sizes(std::span<const std::byte> input,
                                             std::span<const Extent> chunks) const {
  return sizes(state_->codec.device.upload(input), chunks);
}

}  // namespace billow
