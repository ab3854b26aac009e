#pragma once

#include "codec/lz/direct.hpp"
#include "codec/lz/span.hpp"

namespace billow::codec::deflate {

/// What surrounds the blocks. It is the `Setup::variant`.
enum class Wrapping : u32 { gzip, zlib, raw };

/// `codes` says where the header of the open block is; its `detail` is a bit in that byte.
BILLOW_STRUCT(State, (TableSource, codes), (u32, is_last_block));

inline constexpr u32 lanes = 128;
/// A multiple of most short lengths, so that a code whose lengths are all alike stays in step.
inline constexpr u32 segment_bits = 360;
/// A section is just under twice what the lanes cover at once. Most blocks are found, so guesses
/// are only for those that go on for several sections.
inline constexpr Sections sections{.bytes = 2 * (lanes - 1) * segment_bits / 8, .least_gap = 4};

BILLOW_ARGUMENTS(FindArguments, (Val<u32>, sections_per_job), (SplitArguments, split));

/// Starts a span at the first place in each section where a block or a gzip member may begin.
const TypedKernel<FindArguments>& find_spans();
/// Turns a span into sequences and literals.
const SpanKernels& decode_spans();
/// Copies a raw chunk whose blocks are all stored.
const DirectKernel& copy_stored_chunks();

}  // namespace billow::codec::deflate
