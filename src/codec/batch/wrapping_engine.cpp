/// Runs a batch whose format is a wrapper.
///
/// `run` reads the table of inner chunks back, and plans exactly the work that it holds. `record`
/// cannot, so it leaves the table on the device and records a batch for every inner codec.

#include "codec/batch/extents.hpp"
#include "codec/batch/inner_chunks.hpp"
#include "codec/batch/plan.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/wave/decoder.hpp"

namespace billow::codec {
namespace {

/// The table has room for inner chunks of this size on average. Stock encoders write no smaller
/// ones, unless they are told to.
constexpr u32 usual_inner_bytes = 4096;
/// The buffer that inner chunks are decoded to takes one part in this many of the budget, and their
/// scratch takes half. The rest is for tables.
constexpr u64 decoded_share = 3;

/// Chunks that pass through the stages together.
struct Group {
  std::span<const u32> numbers;
  Cover input;
  Cover output;
  u64 slot_bytes = 0;
  u64 largest_slot = 0;
};

u64 usual_capacity(const OuterChunks& outer) {
  const u64 bytes = std::max(outer.slot_bytes, outer.buffers.input.size());
  return (inner_chunks_of_any_slot * outer.table.size()) + (bytes / usual_inner_bytes);
}

class WrappingEngine final : public BatchEngine {
 public:
  WrappingEngine(Device device, const FormatRow& format, const DecompressOptions& options)
      : device_(std::move(device)),
        wrapper_(*format.wrapper),
        limits_(device_.info()),
        most_slot_bytes_(limits_.output - 4),
        group_bytes_(std::min(options.memory / decoded_share, most_slot_bytes_ / 2)) {
    usable_dictionary(format, options.dictionary);
    for (const FormatRow* inner : wrapper_.inner_formats) {
      inner_engines_.push_back(parsing_engine(
          device_, *inner, {.verify = options.verify, .memory = options.memory / 2}));
    }
  }

  void record(Commands& commands, const BatchBuffers& buffers, std::span<const Chunk> chunks,
              const DeviceResults& results) const override {
    // Results are copied out a group at a time, so the chunks keep their order.
    std::vector<u32> numbers(chunks.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    for (const u32 number : numbers) {
      require_chunk_fits(number, chunks[number], limits_.input);
    }
    for (const Group& group : groups_of(chunks, numbers)) {
      const OuterChunks outer = put_on_device(commands, buffers, chunks, group);
      record_on_device(commands, outer);
      const u64 first = group.numbers.front();
      const u64 count = group.numbers.size();
      record_copy(commands, results.results.slice(first, count).as<std::byte>(),
                  outer.results.results.as<std::byte>());
      record_copy(commands, results.consumed.slice(first, count).as<std::byte>(),
                  outer.results.consumed.as<std::byte>());
    }
  }

  void record_deferred(Commands& commands, const BatchBuffers& buffers,
                       const Buffer<DeviceChunk>& chunks,
                       const DeviceResults& results) const override {
    const u64 output_bytes = buffers.output_or_none().size();
    record_on_device(commands,
                     {buffers, chunks, results, output_bytes, output_bytes / chunks.size()});
  }

  std::vector<ChunkResult> run(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                               std::span<u32> consumed) const override {
    std::vector<ChunkResult> results(chunks.size(), {ChunkStatus::over_limit});
    std::ranges::fill(consumed.first(std::min(consumed.size(), chunks.size())), 0);
    std::vector<u32> numbers = in_order_of(chunks, &Chunk::input);
    std::erase_if(numbers, [&](u32 number) { return chunks[number].input.size > limits_.output; });
    for (const Group& group : groups_of(chunks, numbers)) {
      const DeviceResults found = run_group(buffers, chunks, group);
      const std::vector<ChunkResult> group_results = device_.read(found.results);
      const std::vector<u32> group_consumed = device_.read(found.consumed);
      for (std::size_t index = 0; index < group.numbers.size(); ++index) {
        const u32 number = group.numbers[index];
        const bool slot_was_cut = chunks[number].slot.size > most_slot_bytes_;
        if (!slot_was_cut || group_results[index].status != ChunkStatus::too_big) {
          results[number] = group_results[index];
        }
        if (!consumed.empty()) {
          consumed[number] = group_consumed[index];
        }
      }
    }
    return results;
  }

 private:
  /// As much of a chunk's slot as a kernel can reach.
  Extent usable_slot(const Chunk& chunk) const {
    return {chunk.slot.offset, std::min(chunk.slot.size, most_slot_bytes_)};
  }

  /// Cuts the chunks into groups that fit the budget and the bindings. One chunk alone always does.
  std::vector<Group> groups_of(std::span<const Chunk> chunks, std::span<const u32> numbers) const {
    const auto with = [&](Group group, const u32& number) {
      const Extent slot = usable_slot(chunks[number]);
      group.numbers = {&number - group.numbers.size(), group.numbers.size() + 1};
      group.input.add(chunks[number].input);
      group.output.add(slot);
      group.slot_bytes += slot.size;
      group.largest_slot = std::max(group.largest_slot, slot.size);
      return group;
    };
    const auto fits = [&](const Group& group) {
      const u64 least_table_bytes = group.numbers.size() * usual_inner_bytes;
      return group.input.extent().size <= limits_.input &&
             group.output.extent().size <= limits_.output &&
             std::max(group.slot_bytes, least_table_bytes) <= group_bytes_;
    };
    std::vector<Group> groups;
    for (const u32& number : numbers) {
      if (groups.empty() || !fits(with(groups.back(), number))) {
        groups.emplace_back();
      }
      groups.back() = with(groups.back(), number);
    }
    return groups;
  }

  OuterChunks put_on_device(Commands& commands, const BatchBuffers& buffers,
                            std::span<const Chunk> chunks, const Group& group) const {
    const Extent input = group.input.extent();
    const Extent output = group.output.extent();
    std::vector<DeviceChunk> table;
    for (const u32 number : group.numbers) {
      const Extent slot = usable_slot(chunks[number]);
      table.push_back({static_cast<u32>(chunks[number].input.offset - input.offset),
                       static_cast<u32>(chunks[number].input.size),
                       static_cast<u32>(slot.offset - output.offset), static_cast<u32>(slot.size)});
    }
    OuterChunks outer{.buffers = {slice_of(buffers.input, input)},
                      .table = temporary<DeviceChunk>(device_, table.size()),
                      .results = {temporary<ChunkResult>(device_, table.size()),
                                  temporary<u32>(device_, table.size())},
                      .slot_bytes = group.slot_bytes,
                      .largest_slot = group.largest_slot};
    if (buffers.output) {
      outer.buffers.output = slice_of(*buffers.output, output);
    }
    commands.write(outer.table, table);
    commands.write(outer.results.results, std::vector<ChunkResult>(table.size(), {deferred}));
    return outer;
  }

  void record_on_device(Commands& commands, const OuterChunks& outer) const {
    const InnerChunks inner(commands, device_, wrapper_, outer, usual_capacity(outer),
                            usual_inner_bytes);
    for (u32 index = 0; index < inner_engines_.size(); ++index) {
      inner.defer(commands, first_inner_codec + index);
      inner_engines_[index]->record_deferred(commands, inner.buffers, inner.table, inner.results);
    }
    inner.finish(commands);
  }

  DeviceResults run_group(const BatchBuffers& buffers, std::span<const Chunk> chunks,
                          const Group& group) const {
    // The first listing counts the inner chunks. If there are unusually many, it is done again.
    for (u64 count = 0;;) {
      Commands commands = device_.commands();
      const OuterChunks outer = put_on_device(commands, buffers, chunks, group);
      const InnerChunks inner(commands, device_, wrapper_, outer,
                              std::max(count, usual_capacity(outer)), 0);
      commands.submit();
      count = device_.read(inner.counts).front().chunks;
      if (count <= inner.table.size()) {
        commands.write(inner.results.results, run_inner(inner, count));
        inner.finish(commands);
        commands.submit();
        return outer.results;
      }
    }
  }

  /// Decodes those of the first `count` inner chunks that are compressed, a codec at a time.
  std::vector<ChunkResult> run_inner(const InnerChunks& inner, u64 count) const {
    const std::vector<DeviceChunk> table = device_.read(inner.table.slice(0, count));
    const std::vector<InnerRole> roles = device_.read(inner.roles.slice(0, count));
    std::vector<ChunkResult> results(count);
    for (u32 index = 0; index < inner_engines_.size(); ++index) {
      std::vector<u32> numbers;
      std::vector<Chunk> chunks;
      for (u32 number = 0; number < count; ++number) {
        if (const DeviceChunk& place = table[number];
            roles[number].codec == first_inner_codec + index) {
          numbers.push_back(number);
          chunks.push_back(
              {{place.input_offset, place.input_size},
               inner.buffers.output ? Extent{place.slot_offset, place.slot_size} : Extent{}});
        }
      }
      if (!chunks.empty()) {
        auto number = numbers.begin();
        for (const ChunkResult& result : inner_engines_[index]->run(inner.buffers, chunks, {})) {
          results[*number++] = result;
        }
      }
    }
    return results;
  }

  Device device_;
  const Wrapper& wrapper_;
  WaveLimits limits_;
  u64 most_slot_bytes_;
  u64 group_bytes_;
  std::vector<std::unique_ptr<BatchEngine>> inner_engines_;
};

}  // namespace

std::unique_ptr<BatchEngine> wrapping_engine(const Device& device, const FormatRow& format,
                                             const DecompressOptions& options) {
  return std::make_unique<WrappingEngine>(device, format, options);
}

}  // namespace billow::codec
