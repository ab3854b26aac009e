#pragma once

/// What a kernel is given, and what it leaves.

#include <bit>
#include <ranges>
#include <string_view>
#include <variant>
#include <vector>

#include "billow/buffer.hpp"
#include "billow/value.hpp"

namespace billow {
namespace detail {

/// Null for plain bytes, which can stand for any type.
template <Storable T>
const ir::Element* element_or_bytes() {
  if constexpr (DeviceType<T>) {
    return &element_of<T>();
  } else {
    return nullptr;
  }
}

}  // namespace detail

/// Contiguous host memory of a type that a buffer can hold.
template <class R>
concept HostArray = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
                    Storable<std::ranges::range_value_t<R>>;

/// One argument of a kernel: a scalar, a resident `Buffer`, or borrowed host memory. Borrowed
/// inputs are read when the run is recorded; borrowed outputs are written when it is waited for.
/// Borrowed memory is padded with zeros, to a whole element or to a binding's fixed count.
class Argument {
 public:
  struct Number {
    ir::Type type;
    u64 bits;
  };
  struct Resident {
    detail::Region region;
    const ir::Element* element;
  };
  struct Borrowed {
    std::span<const std::byte> bytes;
    std::span<std::byte> writable;  ///< The same bytes, or none if they are const.
    const ir::Element* element;
  };

  template <detail::Ordered T>
  Argument(T value) : value_(Number{detail::ir_type<T>, detail::bits_of(value)}) {}

  template <Storable T>
  Argument(const Buffer<T>& buffer)
      : value_(Resident{buffer.region(), detail::element_or_bytes<T>()}) {}

  /// One struct or vector, as a `Uniform` takes.
  template <Aggregate T>
  Argument(const T& host) : value_(borrow(std::span(&host, 1), false)) {}

  template <HostArray R>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): `HostArray` excludes `Argument`.
  Argument(R&& host) : value_(borrow(std::span(host), std::ranges::borrowed_range<R>)) {}

  const std::variant<Number, Resident, Borrowed>& value() const { return value_; }

 private:
  template <class T, std::size_t extent>
  static Borrowed borrow(std::span<T, extent> host, bool outlives_call) {
    Borrowed borrowed{std::as_bytes(host), {}, detail::element_or_bytes<std::remove_const_t<T>>()};
    if constexpr (!std::is_const_v<T>) {
      if (outlives_call) {
        borrowed.writable = std::as_writable_bytes(host);
      }
    }
    return borrowed;
  }

  std::variant<Number, Resident, Borrowed> value_;
};

/// The outputs of one run of a kernel, by name.
class Outputs {
 public:
  struct State;
  explicit Outputs(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  /// The buffer that an output is left in. For a borrowed one, that is the device's copy.
  template <Storable T>
  Buffer<T> resident(std::string_view name) const {
    return Buffer<T>(find(name, detail::element_or_bytes<T>()));
  }

 private:
  detail::Region find(std::string_view name, const ir::Element* element) const;

  std::shared_ptr<const State> state_;
};

}  // namespace billow
