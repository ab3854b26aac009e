#pragma once

/// What a wrapper tells the pipeline. A wrapper is a format whose chunk holds inner chunks of other
/// formats, and a filter to undo once they are decoded. Its kernel lists the inner chunks in a
/// table on the device, and the batch driver does the rest.

#include "codec/filter/shuffle.hpp"
#include "codec/format.hpp"
#include "codec/lz/walk.hpp"

namespace billow::codec {

/// What a chunk's header says. Unless the status is `ok`, the rest means nothing.
BILLOW_STRUCT(WrapperHeader, (ChunkStatus, status), (u32, input_bytes), (u32, output_bytes),
              (u32, inner_chunks), (Shuffle, shuffle));

/// An inner chunk's `codec` is one of these, or `first_inner_codec` plus its index in
/// `Wrapper::inner_formats`.
inline constexpr u32 no_inner_chunk = 0;
inline constexpr u32 stored_inner_chunk = 1;
inline constexpr u32 first_inner_codec = 2;

/// The chunk that an inner chunk is part of, and how it is coded.
BILLOW_STRUCT(InnerRole, (u32, owner), (u32, codec));

/// What the wrapper's chunks have taken of the table of inner chunks, and of the buffer that those
/// are decoded to.
BILLOW_STRUCT(InnerCounts, (u32, chunks), (u32, bytes));

/// `output_per_inner_chunk`, unless it is zero, bounds each chunk's share of the table by its slot.
BILLOW_ARGUMENTS(UnwrapArguments, (In<DeviceChunk>, chunks), (In<u32>, input),
                 (Val<u32>, input_begin), (Val<u32>, output_begin), (Val<u32>, only_measures),
                 (Val<u32>, output_per_inner_chunk), (InOut<ChunkResult>, results),
                 (InOut<u32>, consumed), (InOut<InnerCounts>, claimed), (InOut<DeviceChunk>, inner),
                 (InOut<InnerRole>, roles), (Out<FilterJob>, filters));
using UnwrapKernel = TypedKernel<UnwrapArguments>;

/// A chunk may always have this many inner chunks, however small its slot.
inline constexpr u32 inner_chunks_of_any_slot = 20;

/// One chunk of a wrapper, as its format's code sees it. Offsets count from the chunk's own start
/// in the input and in the output.
struct OuterChunk {
  /// The word at an offset, of which those bytes that lie past `size` must be ignored.
  std::function<Val<u32>(const Val<u32>& offset)> word_at;
  Val<u32> size;
};

/// Lists inner chunk number `index`, which must produce exactly its slot's size.
using AddInner = std::function<void(const Val<u32>& index, const Val<u32>& codec,
                                    const Val<DeviceChunk>& place)>;

/// A kernel with one workgroup a chunk. One lane calls `read_header`. Then all call `list`, and
/// share out the inner chunks; any that returns false makes the chunk corrupt.
UnwrapKernel unwrap_kernel(std::string name,
                           Val<WrapperHeader> (*read_header)(const OuterChunk& chunk),
                           Val<bool> (*list)(const OuterChunk& chunk,
                                             const Val<WrapperHeader>& header,
                                             const AddInner& add));

struct WrappedSizes {
  u64 input_bytes = 0;
  u64 output_bytes = 0;
};

struct Wrapper {
  std::span<const FormatRow* const> inner_formats;
  const UnwrapKernel& (*kernel)() = nullptr;
  /// For a stream, which takes a whole chunk at a time: what the header in these first bytes
  /// states. It is nothing if they are no header, and an error if they are one that Billow does not
  /// read.
  u32 header_bytes = 0;
  std::optional<WrappedSizes> (*stated_sizes)(Head header) = nullptr;
};

}  // namespace billow::codec
