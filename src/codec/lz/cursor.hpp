#pragma once

/// A cursor is all that is needed to go on parsing from one point of the input: the position, what
/// comes next, the open frame, and a state that only the format can read.

#include <cstring>

#include "billow/billow.hpp"
#include "codec/bits/count64.hpp"

namespace billow::codec {

/// What comes next in the input.
enum class Phase : u32 {
  first_frame,
  next_frame,
  skipping,  ///< Bytes that mean nothing. `FrameInfo::size` counts those that are left.
  block,     ///< A block's header.
  stored,    ///< The contents of a block that is not compressed.
  symbols,   ///< The symbols or tokens of a compressed block.
  trailer,
};

/// The bits of `FrameInfo::flags`.
namespace flag {
inline constexpr u32 has_checksum = 1;
inline constexpr u32 has_size = 2;
inline constexpr u32 size_wraps = 4;  ///< Only the low word of the size is stated.
/// Nothing marks the frame's end, so less output than it states means that the input was cut.
inline constexpr u32 ends_with_input = 8;
inline constexpr u32 no_dictionary = 16;  ///< Its matches may not reach into the dictionary.
inline constexpr u32 open = 32;           ///< The frame goes on past the job's end.
}  // namespace flag

/// A frame is output that no match reaches out of, such as a gzip member. This is what its header
/// said: its size, the furthest that a match may reach, and the most that one block may produce.
BILLOW_STRUCT(FrameInfo, (u32, flags), (Count64, size), (u32, window), (u32, max_block));

/// Room for a format's own struct of up to twelve words. It starts as zeros.
BILLOW_STRUCT(FormatState, (Vec4<u32>, a), (Vec4<u32>, b), (Vec4<u32>, c));

/// The position is bit number `bit` of the byte `at`.
BILLOW_STRUCT(Cursor, (u32, at), (u32, bit), (Phase, phase), (FrameInfo, frame),
              (FormatState, state));

template <class State>
concept FitsFormatState = Aggregate<State> && sizeof(State) <= sizeof(FormatState);

/// The same place as a format's own struct.
template <FitsFormatState State>
Ref<State> state_in(const Ref<FormatState>& place, Location where = Location::current()) {
  return {place.ir(), where};
}

template <FitsFormatState State>
Val<State> state_of(const Val<FormatState>& state) {
  const Var<FormatState> copy = state;
  return state_in<State>(copy);
}

/// On the host, the other way.
template <FitsFormatState State>
FormatState to_format_state(const State& state) {
  FormatState words;
  std::memcpy(static_cast<void*>(&words), &state, sizeof state);
  return words;
}

inline Val<u32> bit_position(const Val<Cursor>& cursor) {
  return 8 * cursor.at + cursor.bit;
}

}  // namespace billow::codec
