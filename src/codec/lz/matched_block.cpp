#include "codec/lz/matched_block.hpp"

#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

/// The last index below `count`, a power of two, whose element is at most `value`.
Val<u32> last_at_most(const Array<u32>& rising, u32 count, const Val<u32>& value) {
  Var<u32> index;
  for (u32 half = count / 2; half > 0; half /= 2) {
    index += select(rising.unchecked(index + half) <= value, half, 0);
  }
  return index;
}

}  // namespace

MatchedBlock::MatchedBlock(const Parameters<MatchedBlocks>& matched)
    : matched_(matched),
      block_(matched.blocks[group_index()]),
      earlier_matches_("earlier_matches", sections_per_block),
      matches_(count_matches()) {}

Val<u32> MatchedBlock::count_matches() const {
  Var<u32> total;
  for (u32 section = 0; section < sections_per_block; ++section) {
    if_(local_index() == 0, [&] { earlier_matches_[section] = total; });
    if_(section * match_section_bytes < block_.size,
        [&] { total += matched_.match_counts[group_index() * sections_per_block + section]; });
  }
  barrier();
  return total;
}

Val<Vec2<u32>> MatchedBlock::match(const Val<u32>& index) const {
  const Val<u32> section = last_at_most(earlier_matches_, sections_per_block, index);
  const Val<u32> first = (block_.scratch + section * match_section_bytes) / shortest_match;
  return matched_.matches.unchecked(first + index - earlier_matches_.unchecked(section));
}

Val<BlockSequence> MatchedBlock::sequence(const Val<u32>& index) const {
  Var<u32> literals_at;
  if_(index != 0, [&] {
    const Val<u32> previous = match(index - 1).x;
    literals_at = (previous & 0xFFFF) + (previous >> 16);
  });
  Var<Vec2<u32>> own;
  if_(index < matches_, [&] { own = match(index); });
  const Val<u32> start = select(index < matches_, own.x & 0xFFFF, block_.size);
  return {{literals_at, start - literals_at, own.x >> 16, own.y}};
}

Val<u32> MatchedBlock::previous_distance(const Val<u32>& index) const {
  Var<u32> distance;
  if_(index != 0, [&] { distance = match(index - 1).y; });
  return distance;
}

Val<u32> MatchedBlock::literal(const Val<BlockSequence>& sequence, const Val<u32>& index) const {
  return Bytes(matched_.input).load8(block_.input + sequence.literals_at + index);
}

Val<u32> MatchedBlock::spell(const Val<u32>& count, const Spelling& spelling,
                             const Array<u32>& words) const {
  const u32 lanes = workgroup_size();
  const u32 units_per_word = sizeof(u32) / spelling.unit_bytes;
  const SharedArray<BlockSequence> sequences("sequences", lanes);
  const SharedArray<u32> starts("starts", lanes + 1);
  Var<u32> written;
  for_(0, count, lanes, [&](const Val<u32>& first) {
    Var<u32> size;
    if_(first + local_index() < count, [&] {
      const Val<BlockSequence> own = sequence(first + local_index());
      sequences[local_index()] = own;
      size = spelling.size(own);
    });
    const Scanned<u32> sizes = workgroup_scan(size);
    const Val<u32> begin = written;
    const Val<u32> end = begin + sizes.total;
    starts[local_index() + 1] = begin + sizes.inclusive;
    if_(local_index() == 0, [&] { starts[0] = begin; });
    barrier();

    const Val<u32> end_word = select(end == begin, 0, (end + units_per_word - 1) / units_per_word);
    parallel::share_out(begin / units_per_word, end_word, [&](const Val<u32>& word) {
      const Val<u32> first_unit = word * units_per_word;
      Ref<u32> place = words.unchecked(first_scratch_word(block_) + word);
      Var<u32> bits;
      if_(first_unit < begin, [&] { bits = place; });
      Var<u32> owner = last_at_most(starts, lanes, max(first_unit, begin));
      Var<u32> owner_begin = starts.unchecked(owner);
      Var<u32> owner_end = starts.unchecked(owner + 1);
      for (u32 unit = 0; unit < units_per_word; ++unit) {
        const Val<u32> at = first_unit + unit;
        if_(at >= begin && at < end, [&] {
          while_([&] { return at >= owner_end; },
                 [&] {
                   owner += 1;
                   owner_begin = owner_end;
                   owner_end = starts.unchecked(owner + 1);
                 });
          bits |= spelling.unit(sequences.unchecked(owner), at - owner_begin)
                  << (8 * spelling.unit_bytes * unit);
        });
      }
      place = bits;
    });
    written = end;
    storage_barrier();
  });
  return written;
}

}  // namespace billow::codec
