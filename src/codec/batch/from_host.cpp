#include "codec/batch/from_host.hpp"

#include <future>

#include "codec/batch/extents.hpp"

namespace billow::codec {
namespace {

/// Chunks that are decoded together.
struct Group {
  std::span<const u32> numbers;  ///< In the order of their slots.
  Extent input;
  Extent output;
};

Group group_of(std::span<const Chunk> chunks, std::span<const u32> numbers) {
  Cover input;
  Cover output;
  for (const u32 number : numbers) {
    input.add(chunks[number].input);
    output.add(chunks[number].slot);
  }
  // Kernels are faster on slots that start at a word, so each keeps its alignment on the device.
  constexpr u64 alignment = 16;
  output.add({output.extent().offset / alignment * alignment, 0});
  return {numbers, input.extent(), output.extent()};
}

/// If the inputs lie in another order than the slots, groups would upload the same bytes many
/// times. The whole batch is then one group.
std::vector<Group> cut_into_groups(const HostBatch& batch, std::span<const u32> order,
                                   u64 group_bytes) {
  std::vector<Group> groups;
  u64 uploaded_bytes = 0;
  for (std::span<const u32> rest = order; !rest.empty();) {
    const u64 end = batch.chunks[rest.front()].slot.offset + group_bytes;
    const auto after = std::ranges::partition_point(
        rest, [&](u32 number) { return batch.chunks[number].slot.offset < end; });
    groups.push_back(group_of(batch.chunks, {rest.begin(), after}));
    uploaded_bytes += groups.back().input.size;
    rest = {after, rest.end()};
  }
  return uploaded_bytes <= 2 * batch.input.size() ? groups
                                                  : std::vector{group_of(batch.chunks, order)};
}

/// Returns the group's output, and puts its results at their chunks' places.
Buffer<std::byte> decode(const Device& device, const BatchEngine& engine, const HostBatch& batch,
                         const Group& group, const Buffer<std::byte>& input,
                         std::span<ChunkResult> results) {
  std::vector<Chunk> chunks;
  chunks.reserve(group.numbers.size());
  for (const u32 number : group.numbers) {
    Chunk& chunk = chunks.emplace_back(batch.chunks[number]);
    chunk.input.offset -= group.input.offset;
    chunk.slot.offset -= group.output.offset;
  }
  const auto output = device.allocate<std::byte>(group.output.size, Contents::undefined);
  std::vector<u32> consumed(batch.consumed.empty() ? 0 : chunks.size());
  const std::vector<ChunkResult> found = engine.run({input, output}, chunks, consumed);
  for (std::size_t which = 0; which < chunks.size(); ++which) {
    results[group.numbers[which]] = found[which];
    if (!consumed.empty()) {
      batch.consumed[group.numbers[which]] = consumed[which];
    }
  }
  return output;
}

/// Copies to the host only the bytes that were written, with one read for those that adjoin.
void read_back(const Device& device, const HostBatch& batch, const Group& group,
               const Buffer<std::byte>& output, std::span<const ChunkResult> results) {
  constexpr u64 small_run = 1 << 20;
  Commands small_reads = device.commands();
  Extent written{group.output.offset, 0};
  const auto read_written = [&] {
    const std::span<std::byte> to = batch.output.subspan(written.offset, written.size);
    const Buffer<std::byte> from = output.slice(written.offset - group.output.offset, written.size);
    if (written.size >= small_run) {
      device.read(to, from);
    } else if (written.size > 0) {
      small_reads.read(to, from);
    }
  };
  for (const u32 number : group.numbers) {
    if (batch.chunks[number].slot.offset != end_of(written)) {
      read_written();
      written = {batch.chunks[number].slot.offset, 0};
    }
    written.size += results[number].size;
  }
  read_written();
  small_reads.submit().wait();
}

}  // namespace

std::vector<ChunkResult> run_from_host(const Device& device, const BatchEngine& engine,
                                       const HostBatch& batch, u64 group_bytes) {
  const std::vector<u32> order = in_order_of(batch.chunks, &Chunk::slot);
  const std::vector<Group> groups = cut_into_groups(batch, order, group_bytes);
  std::vector<ChunkResult> results(batch.chunks.size());
  if (groups.empty()) {
    return results;
  }
  const auto upload = [&](const Group& group) {
    return device.upload(batch.input.subspan(group.input.offset, group.input.size));
  };
  Buffer<std::byte> input = upload(groups.front());
  Buffer<std::byte> output;
  for (std::size_t number = 0; number < groups.size(); ++number) {
    std::future<Buffer<std::byte>> decoded = std::async(
        groups.size() > 1 ? std::launch::async : std::launch::deferred,
        [&, input] { return decode(device, engine, batch, groups[number], input, results); });
    if (number > 0) {
      read_back(device, batch, groups[number - 1], output, results);
    }
    if (number + 1 < groups.size()) {
      input = upload(groups[number + 1]);
    }
    output = decoded.get();
  }
  read_back(device, batch, groups.back(), output, results);
  return results;
}

}  // namespace billow::codec
