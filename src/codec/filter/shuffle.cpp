#include "codec/filter/shuffle.hpp"

#include "codec/bits/byte_writer.hpp"

namespace billow::codec {
namespace {

constexpr u32 lanes = 256;

/// Where the byte that belongs at some position of a shuffled job is. Its plane, or its eight
/// planes of bits, take one byte for each of the block's `elements`.
BILLOW_STRUCT(Place, (u32, planes), (u32, elements), (u32, element), (u32, byte_in_element));

Val<Place> place_of(const Val<FilterJob>& job, const Val<u32>& position) {
  const Val<Shuffle>& shuffle = job.shuffle;
  const Val<u32> in_block = position % shuffle.block_bytes;
  const Val<u32> block = position - in_block;
  const Val<u32> elements = min(shuffle.block_bytes, job.bytes - block) / shuffle.element_bytes;
  const Val<u32> element = in_block / shuffle.element_bytes;
  const Val<u32> byte = in_block - element * shuffle.element_bytes;
  return {{job.from + block + byte * elements, elements, element, byte}};
}

Val<u32> unshuffled_byte(const Bytes<In<u32>>& from, const Val<FilterJob>& job,
                         const Val<u32>& position) {
  const Val<Shuffle>& shuffle = job.shuffle;
  const Val<Place> place = place_of(job, position);
  const Val<u32> planes = place.planes;
  const Val<u32> elements = place.elements;
  const Val<u32> element = place.element;
  const Val<bool> is_in_bits =
      shuffle.kind == ShuffleKind::bits && elements % 8 == 0 && element < elements;
  Var<u32> byte;
  if_(is_in_bits, [&] {
    for (u32 bit = 0; bit < 8; ++bit) {
      const Val<u32> eight_elements = from.load8(planes + bit * (elements / 8) + element / 8);
      byte |= ((eight_elements >> (element % 8)) & 1) << bit;
    }
  }).else_([&] {
    const Val<bool> is_in_bytes = shuffle.kind == ShuffleKind::bytes && element < elements;
    byte = from.load8(select(is_in_bytes, planes + element, job.from + position));
  });
  return byte;
}

/// Most words of a byte shuffle lie in one element, and then take one byte from each of four
/// planes.
Val<u32> unshuffled_word(const Bytes<In<u32>>& from, const Val<FilterJob>& job,
                         const Val<u32>& position) {
  const Val<Place> place = place_of(job, min(position, job.bytes - 1));
  Var<u32> word;
  if_(job.shuffle.kind == ShuffleKind::bytes && place.element < place.elements &&
          place.byte_in_element + 4 <= job.shuffle.element_bytes,
      [&] {
        for (u32 byte = 0; byte < 4; ++byte) {
          word |= from.load8(place.planes + byte * place.elements + place.element) << (8 * byte);
        }
      })
      .else_([&] {
        for (u32 byte = 0; byte < 4; ++byte) {
          word |= unshuffled_byte(from, job, min(position + byte, job.bytes - 1)) << (8 * byte);
        }
      });
  return word;
}

/// Each lane gathers whole words of the output.
void gather(const Parameters<UnshuffleArguments>& p) {
  const Val<FilterJob> job = p.jobs[group_index() / p.parts_per_job];
  if_(job.bytes == 0, [] { return_(); });
  const Bytes from(p.from);
  const auto word_at = [&](const Val<u32>& offset) {
    Var<u32> word;
    if_(job.shuffle.kind == ShuffleKind::none, [&] {
      word = from.load32(job.from + offset);
    }).else_([&] { word = unshuffled_word(from, job, offset); });
    return Val<u32>(word);
  };
  const Val<u32> end = job.to + job.bytes;
  const Val<u32> lane_in_job = group_index() % p.parts_per_job * lanes + local_index();
  for_((job.to >> 2) + lane_in_job, (end + 3) >> 2, p.parts_per_job * lanes,
       [&](const Val<u32>& index) { write_word(p.to, index, job.to, end, word_at); });
}

}  // namespace

const TypedKernel<UnshuffleArguments>& unshuffle() {
  static const TypedKernel<UnshuffleArguments> kernel("unshuffle", {.workgroup_size = lanes},
                                                      gather);
  return kernel;
}

}  // namespace billow::codec
