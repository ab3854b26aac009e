#include "codec/batch/inner_chunks.hpp"

#include "codec/bits/buffers.hpp"
#include "codec/bits/byte_writer.hpp"

namespace billow::codec {
namespace {

/// What one workgroup of the filter takes of the largest slot.
constexpr u64 filtered_part_bytes = 32 << 10;
/// Slots of very unequal sizes would otherwise give mostly idle workgroups.
constexpr u64 max_filter_groups = 1 << 18;

BILLOW_ARGUMENTS(DeferArguments, (Val<u32>, codec), (In<InnerRole>, roles),
                 (InOut<ChunkResult>, results));

void defer_codec(const Parameters<DeferArguments>& p) {
  if_(p.roles[global_index()].codec == p.codec,
      [&] { p.results[global_index()].status = deferred; });
}

BILLOW_ARGUMENTS(JudgeArguments, (In<DeviceChunk>, table), (In<InnerRole>, roles),
                 (In<ChunkResult>, inner_results), (InOut<ChunkResult>, outer_results));

/// An inner chunk that has not given exactly its size passes a fault to its owner.
void judge(const Parameters<JudgeArguments>& p) {
  const Val<InnerRole> role = p.roles[global_index()];
  if_(role.codec < first_inner_codec, [] { return_(); });
  const Val<ChunkResult> result = p.inner_results[global_index()];
  if_(result.status > ChunkStatus::stray_bytes || result.size != p.table[global_index()].slot_size,
      [&] {
        const Val<bool> passes_as_it_is =
            result.status == ChunkStatus::bad_checksum || result.status == ChunkStatus::over_limit;
        atomic_max(p.outer_results[role.owner].status,
                   select(passes_as_it_is, result.status, ChunkStatus::corrupt));
      });
}

BILLOW_ARGUMENTS(DiscardArguments, (InOut<ChunkResult>, results), (InOut<u32>, consumed),
                 (InOut<FilterJob>, filters));

/// A chunk that has failed gives no output.
void discard(const Parameters<DiscardArguments>& p) {
  const Val<u32> number = global_index();
  if_(p.results[number].status > ChunkStatus::stray_bytes, [&] {
    p.results[number].size = 0;
    p.consumed[number] = 0;
    p.filters[number].bytes = 0;
  });
}

BILLOW_ARGUMENTS(StoredArguments, (In<DeviceChunk>, table), (In<InnerRole>, roles),
                 (In<u32>, input), (Val<u32>, input_begin), (InOut<u32>, decoded));

void copy_stored(const Parameters<StoredArguments>& p) {
  if_(p.roles[group_index()].codec == stored_inner_chunk, [&] {
    const Val<DeviceChunk> chunk = p.table[group_index()];
    write_together(p.decoded, chunk.slot_offset, chunk.slot_size, [&](const Val<u32>& offset) {
      return Input(p.input).load32(p.input_begin + chunk.input_offset + offset);
    });
  });
}

struct Kernels {
  TypedKernel<DeferArguments> defer_inner{"defer_inner", defer_codec};
  TypedKernel<JudgeArguments> judge_inner{"judge_inner", judge};
  TypedKernel<DiscardArguments> discard_failed{"discard_failed", discard};
  TypedKernel<StoredArguments> copy_inner{"copy_inner", copy_stored};
};

const Kernels& kernels() {
  static const Kernels all;
  return all;
}

}  // namespace

InnerChunks::InnerChunks(Commands& commands, const Device& device, const Wrapper& wrapper,
                         OuterChunks outer, u64 capacity, u32 output_per_inner_chunk)
    : counts(temporary<InnerCounts>(device, 1)),
      table(device.allocate<DeviceChunk>(capacity)),
      roles(temporary<InnerRole>(device, capacity)),
      results{temporary<ChunkResult>(device, capacity), temporary<u32>(device, capacity)},
      buffers{outer.buffers.input},
      outer_(std::move(outer)),
      filters_(temporary<FilterJob>(device, outer_.table.size())) {
  const std::optional<Buffer<std::byte>>& output = outer_.buffers.output;
  if (output) {
    // Each chunk's part starts at a whole word.
    buffers.output = device.allocate<std::byte>(outer_.slot_bytes + (4 * outer_.table.size()),
                                                Contents::undefined);
  }
  const BoundBytes input(buffers.input);
  commands.clear(counts);
  commands.clear(roles);
  commands.clear(results.results);
  commands.run(wrapper.kernel(), groups(outer_.table.size()),
               {.chunks = outer_.table,
                .input = input.words,
                .input_begin = input.begin,
                .output_begin = output ? BoundBytes(*output).begin : 0,
                .only_measures = output ? 0 : 1,
                .output_per_inner_chunk = output_per_inner_chunk,
                .results = outer_.results.results,
                .consumed = outer_.results.consumed,
                .claimed = counts,
                .inner = table,
                .roles = roles,
                .filters = filters_});
}

void InnerChunks::defer(Commands& commands, u32 codec) const {
  commands.run(kernels().defer_inner, threads(table.size()),
               {.codec = codec, .roles = roles, .results = results.results});
}

void InnerChunks::finish(Commands& commands) const {
  const u64 count = outer_.table.size();
  commands.run(kernels().judge_inner, threads(table.size()),
               {.table = table,
                .roles = roles,
                .inner_results = results.results,
                .outer_results = outer_.results.results});
  commands.run(kernels().discard_failed, threads(count),
               {.results = outer_.results.results,
                .consumed = outer_.results.consumed,
                .filters = filters_});
  if (!buffers.output || !outer_.buffers.output) {
    return;
  }
  const BoundBytes input(buffers.input);
  const Buffer<u32> decoded = buffers.output->as<u32>();
  commands.run(kernels().copy_inner, groups(table.size()),
               {.table = table,
                .roles = roles,
                .input = input.words,
                .input_begin = input.begin,
                .decoded = decoded});
  const u64 parts = std::clamp<u64>(outer_.largest_slot / filtered_part_bytes, 1,
                                    (max_filter_groups / count) + 1);
  commands.run(unshuffle(), groups(count * parts),
               {.parts_per_job = parts,
                .jobs = filters_,
                .from = decoded,
                .to = BoundBytes(*outer_.buffers.output).words});
}

std::vector<Kernel> inner_chunk_kernels() {
  return {kernels().defer_inner, kernels().judge_inner, kernels().discard_failed,
          kernels().copy_inner, unshuffle()};
}

}  // namespace billow::codec
