#pragma once

/// A stable radix sort, in place. Given a `Device` it starts at once and does not wait. Given
/// `Commands` it is recorded there.

#include "billow/tiles.hpp"

namespace billow {

/// An integer or a float, of 32 or 64 bits.
template <class T>
concept SortKey = Storable<T> && std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

namespace detail {

enum class KeyKind : std::uint8_t { unsigned_integer, signed_integer, floating };

template <SortKey Key>
inline constexpr KeyKind kind_of = std::is_floating_point_v<Key> ? KeyKind::floating
                                   : std::is_signed_v<Key>       ? KeyKind::signed_integer
                                                                 : KeyKind::unsigned_integer;

struct Column {
  Untyped bytes;
  u64 element_bytes;
};

template <class T>
Column column(const Buffer<T>& buffer) {
  return {untyped(buffer), sizeof(T)};
}

void radix_sort(Commands& commands, KeyKind kind, const Column& keys,
                const std::optional<Column>& values);

}  // namespace detail

/// Puts the keys in ascending order. The two zeros of a float are equal, and NaNs come last.
template <SortKey Key>
void sort(Commands& commands, const Buffer<Key>& keys) {
  detail::radix_sort(commands, detail::kind_of<Key>, detail::column(keys), {});
}
template <SortKey Key>
void sort(const Device& device, const Buffer<Key>& keys) {
  detail::submit(device, [&](Commands& commands) { sort(commands, keys); });
}

/// The same, and each value moves with its key. Those with equal keys keep their order.
template <SortKey Key, Storable T>
void sort_by_key(Commands& commands, const Buffer<Key>& keys, const Buffer<T>& values) {
  detail::radix_sort(commands, detail::kind_of<Key>, detail::column(keys), detail::column(values));
}
template <SortKey Key, Storable T>
void sort_by_key(const Device& device, const Buffer<Key>& keys, const Buffer<T>& values) {
  detail::submit(device, [&](Commands& commands) { sort_by_key(commands, keys, values); });
}

}  // namespace billow
