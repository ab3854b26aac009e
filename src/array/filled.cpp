#include "array/filled.hpp"

#include "codec/bits/buffers.hpp"
#include "codec/bits/field.hpp"

namespace billow::array {
namespace {

constexpr u32 lanes = 256;
constexpr u32 pattern_words = 4;
constexpr u64 part_bytes = 256 << 10;

/// `pattern` is the fill value, repeated. Each of `starts` is the first word of a chunk.
BILLOW_ARGUMENTS(FilledArguments, (Val<u32>, parts_per_chunk), (Val<u32>, chunk_bytes),
                 (In<u32>, pattern), (In<u32>, starts), (In<u32>, words), (InOut<u32>, differs));

/// A lane stops at its first difference, so most chunks cost one load a lane.
void find_filled(const Parameters<FilledArguments>& p) {
  const Val<u32> number = group_index() / p.parts_per_chunk;
  const Val<u32> first = group_index() % p.parts_per_chunk * lanes + local_index();
  const Val<u32> start = p.starts[number];
  const Val<u32> expected = p.pattern[first % pattern_words];
  const Val<u32> whole_words = p.chunk_bytes / 4;
  Var<u32> difference;
  for_(first, (p.chunk_bytes + 3) / 4, p.parts_per_chunk * lanes, [&](const Val<u32>& word) {
    const Val<u32> bits = p.words[start + word] ^ expected;
    difference = select(word < whole_words, bits, codec::low_bits(bits, p.chunk_bytes % 4 * 8));
    break_if(difference != 0);
  });
  const Val<bool> has_other = workgroup_any(difference != 0);
  if_(has_other && local_index() == 0, [&] { atomic_or(p.differs[number], 1); });
}

const TypedKernel<FilledArguments>& kernel() {
  static const TypedKernel<FilledArguments> made("find_filled", {.workgroup_size = lanes},
                                                 find_filled);
  return made;
}

}  // namespace

void drop_filled(const Device& device, ChunkGroup& group, std::span<const std::byte> element) {
  std::vector<u32> pattern(pattern_words);
  const std::span<std::byte> repeated = std::as_writable_bytes(std::span(pattern));
  for (std::size_t at = 0; at < repeated.size(); ++at) {
    repeated[at] = element[at % element.size()];
  }
  const codec::BoundBytes bound(group.bytes);
  std::vector<u32> starts;
  starts.reserve(group.extents.size());
  for (const Extent& extent : group.extents) {
    starts.push_back(static_cast<u32>((bound.begin + extent.offset) / 4));
  }
  const u64 chunk_bytes = group.extents.front().size;
  const u64 parts = (chunk_bytes + part_bytes - 1) / part_bytes;
  std::vector<u32> differs(starts.size());
  Commands commands = device.commands();
  commands.run(kernel(), groups(starts.size() * parts),
               {.parts_per_chunk = parts,
                .chunk_bytes = chunk_bytes,
                .pattern = pattern,
                .starts = starts,
                .words = bound.words,
                .differs = differs});
  commands.submit().wait();

  ChunkGroup kept{.bytes = group.bytes};
  for (std::size_t index = 0; index < differs.size(); ++index) {
    if (differs[index] != 0) {
      kept.extents.push_back(group.extents[index]);
      kept.numbers.push_back(group.numbers[index]);
    }
  }
  group = std::move(kept);
}

Kernel find_filled_kernel() {
  return kernel();
}

}  // namespace billow::array
