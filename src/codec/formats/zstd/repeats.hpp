#pragma once

/// Repeat offsets (RFC 8878, 3.1.1.5), for spans that do not know which three they start with.
///
/// An offset here is either a number, or a symbol that stands for "incoming offset number n, less
/// so much". What a run of sequences does to the three repeat offsets is then itself three such
/// offsets. Those maps compose, so a scan finds the true offsets everywhere at once.

#include "codec/formats/zstd/frames.hpp"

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

/// The offsets after one more sequence. The first is its own.
inline Val<Repeats> repeats_after(const Val<Repeats>& before, const Val<u32>& offset_value,
                                  const Val<u32>& literal_length) {
  const Val<u32> place = offset_value - min(literal_length, 1);
  const Val<u32> unlisted =
      select(offset_value > 3, min(offset_value - 3, symbolic::mark - 1), sub_sat(before.first, 1));
  const Val<u32> near = select(place == 0, before.first, before.second);
  return {{select(place <= 1, near, select(place == 2, before.third, unlisted)),
           select(place == 0, before.second, before.first),
           select(place <= 1, before.third, before.second)}};
}

}  // namespace billow::codec::zstd
