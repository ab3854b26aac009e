#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <span>
#include <vector>

namespace billow::codec {

/// Copies all of `from` to the start of `to`. One core copies more slowly than a GPU decodes, so a
/// large copy takes a few.
inline void copy_quickly(std::span<std::byte> to, std::span<const std::byte> from) {
  constexpr std::size_t part_bytes = 2 << 20;
  constexpr std::size_t max_helpers = 3;
  std::vector<std::future<void>> helpers;
  while (from.size() >= 2 * part_bytes && helpers.size() < max_helpers) {
    helpers.push_back(std::async(std::launch::async,
                                 [=] { std::ranges::copy(from.first(part_bytes), to.begin()); }));
    from = from.subspan(part_bytes);
    to = to.subspan(part_bytes);
  }
  std::ranges::copy(from, to.begin());
}

}  // namespace billow::codec
