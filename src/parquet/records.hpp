#pragma once

/// What the host and the kernels tell each other about a batch of pages.
///
/// A data page lists entries. Each has a repetition level and a definition level, and if the latter
/// is the highest, a value. The kernels work in three steps:
///
/// 1. Index: each part of each page is made readable at any position.
/// 2. Test: each question about levels, such as "does a list start here?", becomes a bit for each
///    entry. A scan of the bits' counts then gives any entry's place in any of Arrow's buffers.
/// 3. Write: a lane for each entry reads what it needs and stores it, with no regard to the others.

#include "billow/parquet.hpp"
#include "codec/bits/count64.hpp"

namespace billow::parquet {

using codec::Count64;

inline Val<Count64> operator-(const Val<Count64>& a, const Val<Count64>& b) {
  return {{a.low - b.low, a.high - b.high - convert<u32>(a.low < b.low)}};
}

/// In place of an index: there is no such thing.
inline constexpr u32 nothing = ~u32{0};

/// A word holds one test's bits for this many entries.
inline constexpr u32 word_entries = 32;
/// A strip is the entries that one workgroup writes. A page's words are padded to whole strips.
inline constexpr u32 strip_words = 32;

inline constexpr u32 view_bytes = 16;

/// How a part of a page is coded.
enum class Coding : u32 {
  constant,       ///< Nothing is stored.
  bits,           ///< PLAIN booleans.
  reversed_bits,  ///< BIT_PACKED levels, which start at a byte's highest bit.
  runs,           ///< The hybrid of RLE and bit packing.
  sized_runs,     ///< The same after its size. Locating it makes it `runs`.
  index_runs,     ///< Likewise, after its width.
  fixed,          ///< PLAIN values of one size.
  split,          ///< BYTE_STREAM_SPLIT.
  deltas,         ///< DELTA_BINARY_PACKED.
  lengths,        ///< The same, as the lengths of the bytes that follow it.
  texts,          ///< PLAIN byte arrays, each after its length.
};

/// Every page has these parts, in this order. Only DELTA_BYTE_ARRAY stores prefixes.
enum PartNumber : u32 { repetition_part, definition_part, prefix_part, value_part, page_parts };

/// The host gives the most that `end` and `count` can be, and `nothing` as the `begin` of a part
/// that follows another. Indexing gives the true ones: a damaged part has too low a `count`.
///
/// `width` is the bits of a level or index, the bytes of a value, or the miniblocks of a block.
/// `step` is the values of a miniblock, the distance between a split value's bytes, or the
/// constant. `after` is where deltas end.
BILLOW_STRUCT(Part, (Coding, coding), (u32, begin), (u32, end), (u32, count), (u32, width),
              (u32, step), (u32, after), (u32, first_mark), (u32, first_sum), (u32, first_text));

/// For every 32nd value of a part: where its run or block starts, and that one's first value.
BILLOW_STRUCT(Mark, (u32, at), (u32, first));
inline constexpr u32 mark_values = 32;

/// A byte array. Its first `prefix` bytes are those of the text before it, and the rest lie at
/// `at`. `least_prefix` is over the last `tree_span` texts, which makes them a Fenwick tree.
BILLOW_STRUCT(Text, (u32, at), (u32, size), (u32, prefix), (u32, least_prefix));

enum class TestKind : u32 {
  slots,               ///< The entries that are elements of the arrays at one depth of lists.
  valid,               ///< Those of them that are not null in one array.
  dictionary_entries,  ///< The values of dictionary pages, and of pages that use none.
};

/// It holds for entries with at most this repetition level and at least this definition level.
BILLOW_STRUCT(LevelTest, (TestKind, kind), (u32, repetition), (u32, definition));

/// A segment is one leaf's pages in one batch. It has `words` words of bits for each of its tests,
/// one test after another from `first_bits` on. `text_test` says which entries have text to copy.
BILLOW_STRUCT(DeviceSegment, (u32, first_word), (u32, words), (u32, first_bits), (u32, first_test),
              (u32, tests), (u32, value_test), (u32, text_test), (u32, max_repetition),
              (u32, max_definition));

enum class PageRole : u32 { data, first_of_chunk, dictionary };

/// `dictionary` is a page of the same batch. If its text is to be copied, each entry has an element
/// of the batch's `ends` and `origins`, from `first_end` on.
BILLOW_STRUCT(DevicePage, (u32, first_word), (u32, entries), (PageRole, role), (u32, dictionary),
              (u32, first_end), (DeviceSegment, segment));

/// What a kernel can find wrong with a page. A batch keeps the first one, in the low bits of a word
/// with the page's number.
enum class Fault : u32 { few_levels, bad_level, few_values, bad_index, bad_length, bad_list_size };
inline constexpr u32 fault_bits = 3;

}  // namespace billow::parquet
