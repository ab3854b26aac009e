#pragma once

#include "billow/billow.hpp"

namespace billow::codec {

/// Counts of the four things that a parse produces: bytes of output, and entries in the lists of
/// literals, sequences and frames. The same struct serves for positions in those, and for room.
BILLOW_STRUCT(OutputSizes, (u32, bytes), (u32, literals), (u32, sequences), (u32, frames));

/// For amounts that cannot overflow.
inline Val<OutputSizes> plus(const Val<OutputSizes>& a, const Val<OutputSizes>& b) {
  return {
      {a.bytes + b.bytes, a.literals + b.literals, a.sequences + b.sequences, a.frames + b.frames}};
}

/// For amounts that the input states. Each stops at the largest word, which no room reaches.
inline Val<OutputSizes> saturating_plus(const Val<OutputSizes>& a, const Val<OutputSizes>& b) {
  return {{add_sat(a.bytes, b.bytes), add_sat(a.literals, b.literals),
           add_sat(a.sequences, b.sequences), add_sat(a.frames, b.frames)}};
}

inline Val<OutputSizes> difference(const Val<OutputSizes>& a, const Val<OutputSizes>& b) {
  return {
      {a.bytes - b.bytes, a.literals - b.literals, a.sequences - b.sequences, a.frames - b.frames}};
}

inline Val<bool> fits(const Val<OutputSizes>& size, const Val<OutputSizes>& room) {
  return size.bytes <= room.bytes && size.literals <= room.literals &&
         size.sequences <= room.sequences && size.frames <= room.frames;
}

}  // namespace billow::codec
