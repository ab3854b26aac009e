#pragma once

/// Memory that a device can reach.

#include <cstddef>
#include <memory>
#include <span>

#include "billow/types.hpp"

namespace billow {

namespace runtime {
class Storage;
}

/// What a buffer can hold: any device type with a layout, or plain bytes.
template <class T>
concept Storable = (DeviceType<T> && !std::same_as<T, bool>) || std::same_as<T, std::byte>;

namespace detail {

/// A range of bytes that shares the ownership of its storage.
struct Region {
  std::shared_ptr<runtime::Storage> storage;
  u64 offset = 0;
  u64 bytes = 0;

  Region slice(u64 first, u64 count, u64 element_bytes) const;
  Region whole() const;
  /// The same start, with the end moved up to a whole element.
  Region in_elements_of(u64 element_bytes) const;
};

/// `count * element_bytes`, or an error if that overflows.
u64 byte_count(u64 count, u64 element_bytes);

}  // namespace detail

/// An array in a device's memory, or a range of one. Copies name the same memory, which is freed
/// with the last of them; work that was already recorded keeps it alive.
template <Storable T>
class Buffer {
 public:
  /// Names no memory yet.
  Buffer() = default;
  explicit Buffer(detail::Region region) : region_(std::move(region)) {}

  /// Lets go of the memory, as the end of this copy's life would.
  void release() { region_ = {}; }

  /// The number of elements.
  u64 size() const { return region_.bytes / sizeof(T); }

  /// `count` elements from `first` on. A kernel takes a slice from any element; to be written or
  /// copied, it must start at a multiple of 4 bytes.
  Buffer slice(u64 first, u64 count) const {
    return Buffer(region_.slice(first, count, sizeof(T)));
  }

  /// The same memory as another type. A last, partial element counts as whole.
  template <Storable U>
  Buffer<U> as() const {
    return Buffer<U>(region_.in_elements_of(sizeof(U)));
  }

  /// The allocation that this buffer is a slice of, and the byte in it at which the slice starts.
  Buffer<std::byte> whole() const { return Buffer<std::byte>(region_.whole()); }
  u64 offset() const { return region_.offset; }

  const detail::Region& region() const { return region_; }

 private:
  detail::Region region_;
};

/// The way that data moves through a `Staging`.
enum class Direction : std::uint8_t { upload, download };

/// Host memory that a device copies to or from at the full speed of the bus. Reading a file
/// straight into one saves the copy that ordinary memory needs.
class Staging {
 public:
  Staging() = default;
  explicit Staging(detail::Region region) : region_(std::move(region)) {}

  u64 size() const { return region_.bytes; }
  Staging slice(u64 first, u64 count) const { return Staging(region_.slice(first, count, 1)); }

  /// The memory, which starts undefined. Submitting a copy of any part takes all of it from the
  /// host until that submission has been waited for, and it may then have another address.
  std::span<std::byte> bytes() const;

  const detail::Region& region() const { return region_; }

 private:
  detail::Region region_;
};

}  // namespace billow
