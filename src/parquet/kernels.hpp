#pragma once

/// The kernels of a batch, in the order in which they run. records.hpp has the idea.

#include "parquet/strip.hpp"

namespace billow::parquet {

BILLOW_ARGUMENTS(LocateArguments, (In<u32>, data), (InOut<Part>, parts));
/// A lane a page finds where its parts lie, as far as that needs no parse.
const TypedKernel<LocateArguments>& locate_parts();

BILLOW_ARGUMENTS(IndexArguments, (In<u32>, chosen), (In<u32>, data), (InOut<Part>, parts),
                 (InOut<Mark>, marks), (InOut<Count64>, sums), (InOut<Text>, texts));
/// Each of these gives a workgroup to each `chosen` part. Prefixes must be done before the lengths
/// that follow them.
const TypedKernel<IndexArguments>& index_runs();
const TypedKernel<IndexArguments>& index_texts();
const TypedKernel<IndexArguments>& index_deltas();

BILLOW_ARGUMENTS(UnpackArguments, (StripArguments, strips), (CodedArguments, coded),
                 (InOut<Count64>, sums));
/// Leaves each delta in `sums`. After a scan, a value is its sum less the one before its part's.
const TypedKernel<UnpackArguments>& unpack_deltas();

BILLOW_ARGUMENTS(SuffixArguments, (StripArguments, strips), (In<Part>, parts), (In<Count64>, sums),
                 (In<Count64>, sums_of_sums), (InOut<Text>, texts));
/// Makes a `Text` of each decoded length.
const TypedKernel<SuffixArguments>& list_suffixes();

BILLOW_ARGUMENTS(LinkArguments, (StripArguments, strips), (In<Part>, parts), (InOut<Text>, texts));
/// Sets each `Text::least_prefix`.
const TypedKernel<LinkArguments>& link_prefixes();

BILLOW_ARGUMENTS(TestArguments, (StripArguments, strips), (CodedArguments, coded),
                 (Val<u32>, first_rank), (In<LevelTest>, tests), (InOut<u32>, bits));
/// A lane a word of entries writes each test's bits, and in place of their rank, their count.
const TypedKernel<TestArguments>& test_levels();

BILLOW_ARGUMENTS(MeasureArguments, (StripArguments, strips), (RankArguments, ranks),
                 (CodedArguments, coded), (In<Text>, texts), (InOut<Count64>, ends),
                 (InOut<u32>, origins));
/// Leaves the size of each entry's text in `ends`, for a scan, and its number in `origins`.
const TypedKernel<MeasureArguments>& measure_texts();

BILLOW_ARGUMENTS(GatherArguments, (In<u32>, from), (In<u32>, chosen), (Out<u32>, to));
/// Collects the ranks and ends that the host needs.
const TypedKernel<GatherArguments>& gather_words();

/// One of Arrow's buffers, from a little before the segment's `first` element on. It has an element
/// of `width` bytes, or else a bit, for each entry that passes `slot_test`.
BILLOW_ARGUMENTS(TargetArguments, (StripArguments, strips), (RankArguments, ranks),
                 (Val<u32>, slot_test), (Val<u32>, first), (Val<u32>, width), (InOut<u32>, to));

BILLOW_ARGUMENTS(NullArguments, (TargetArguments, target), (Val<u32>, valid_test));
/// A lane a word of entries clears the bits of its nulls.
const TypedKernel<NullArguments>& mark_nulls();

/// `child_test` is `nothing` for text, whose segment starts at `first_end`. Earlier segments have
/// brought the offsets to `base`. `list_size` is `nothing` unless all lists must have it; nothing
/// is then written, and `first` counts from the column's start, modulo 2^32.
BILLOW_ARGUMENTS(OffsetArguments, (TargetArguments, target), (Val<u32>, child_test),
                 (Val<u32>, list_size), (Val<u32>, first_end), (Val<u32>, base_low),
                 (Val<u32>, base_high), (In<Count64>, ends));
const TypedKernel<OffsetArguments>& write_offsets();

/// `first_index` is `nothing`, or for a column that stays a dictionary, the size of that so far.
BILLOW_ARGUMENTS(NumberArguments, (TargetArguments, target), (CodedArguments, coded),
                 (Val<u32>, stored_bytes), (Val<u32>, first_index), (In<Count64>, sums));
/// Writes values that are stored as booleans or numbers, and indices.
const TypedKernel<NumberArguments>& write_numbers();

BILLOW_ARGUMENTS(BinaryArguments, (TargetArguments, target), (CodedArguments, coded),
                 (Val<u32>, is_decimal), (In<Text>, texts));
/// Writes values of a fixed width that are stored as byte arrays.
const TypedKernel<BinaryArguments>& write_binaries();

BILLOW_ARGUMENTS(ViewArguments, (TargetArguments, target), (Val<u32>, first_end),
                 (Val<u32>, base_low), (Val<u32>, base_high), (In<u32>, data), (In<Text>, texts),
                 (In<Count64>, ends), (In<u32>, origins));
const TypedKernel<ViewArguments>& write_views();

/// Bytes `begin` to `end` of `to` get the batch's text, as `ends` counts it, from `start` on.
BILLOW_ARGUMENTS(CopyArguments, (Val<u32>, begin), (Val<u32>, end), (Val<u32>, start_low),
                 (Val<u32>, start_high), (In<u32>, data), (In<Text>, texts), (In<Count64>, ends),
                 (In<u32>, origins), (InOut<Vec4<u32>>, to));
/// A lane writes one element of `to`, whatever the sizes of the texts.
const TypedKernel<CopyArguments>& copy_texts();

}  // namespace billow::parquet
