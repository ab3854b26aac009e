#pragma once

/// Repeat offsets (RFC 8878, 3.1.1.5) as maps that compose. An offset is a number, or stands for
/// "the one that came in at this place, less so much". What a sequence, a block or a span does to
/// the three offsets is then three such offsets, and a scan finds them everywhere at once.

#include "codec/bits/field.hpp"
#include "codec/lz/records.hpp"

namespace billow::codec::zstd {

namespace symbolic {
inline constexpr u32 mark = 1U << 31;
inline constexpr Field place{29, 2};
inline constexpr Field margin{0, 29};  ///< All ones, less what has been subtracted.

constexpr u32 incoming(u32 number) {
  return mark | number << place.first | ((1U << margin.bits) - 1);
}
}  // namespace symbolic

/// The map that changes nothing.
inline constexpr Repeats same_repeats{symbolic::incoming(0), symbolic::incoming(1),
                                      symbolic::incoming(2)};

/// What `offset` comes to, given the offsets that came in. One that falls to zero stays there, for
/// resolve to reject.
inline Val<u32> apply(const Val<u32>& offset, const Val<Repeats>& incoming) {
  const Val<u32> chosen =
      select(offset <= symbolic::incoming(0), incoming.first,
             select(offset <= symbolic::incoming(1), incoming.second, incoming.third));
  return select(offset < symbolic::mark, offset, sub_sat(chosen, symbolic::margin.of(~offset)));
}

inline Val<Repeats> compose(const Val<Repeats>& earlier, const Val<Repeats>& later) {
  return {{apply(later.first, earlier), apply(later.second, earlier), apply(later.third, earlier)}};
}

/// The map of one sequence. The first offset after it is its own.
inline Val<Repeats> repeats_after(const Val<u32>& offset_value, const Val<u32>& literal_length) {
  const Val<bool> is_new = offset_value > 3;
  const Val<u32> place = offset_value - convert<u32>(literal_length != 0);
  const Val<u32> reused = select(place == 3, same_repeats.first - 1,
                                 same_repeats.first + symbolic::place.holding(place));
  return {{select(is_new, min(offset_value - 3, symbolic::mark - 1), reused),
           select(place == 0, same_repeats.second, Val<u32>(same_repeats.first)),
           select(place <= 1, same_repeats.third, Val<u32>(same_repeats.second))}};
}

}  // namespace billow::codec::zstd
