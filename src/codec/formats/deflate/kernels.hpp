#pragma once

#include "billow/kernel.hpp"

namespace billow::codec::deflate {

inline constexpr u32 lanes = 128;
/// A multiple of most short lengths, so that a code whose lengths are all alike stays in step.
inline constexpr u32 segment_bits = 360;
/// A job that is split has a slot for one span in each section of its input: just under two
/// windows.
inline constexpr u32 section_bytes = 2 * (lanes - 1) * segment_bits / 8;

/// Starts a span at the first place in each section where a block or a gzip member may begin.
extern const Kernel find_spans;
/// Turns a span of gzip, zlib or raw deflate data into sequences and literals.
extern const Kernel decode_spans;
/// The same with more lanes, which is quicker for each span and slower for very many.
extern const Kernel decode_spans_wide;

}  // namespace billow::codec::deflate
