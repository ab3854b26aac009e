#pragma once

/// Host memory, and the integers in it.

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "billow/error.hpp"
#include "billow/host.hpp"
#include "codec/bits/host_bytes.hpp"

namespace billow::host {

using codec::append_little_endian;
using codec::bits_of;
using codec::Data;
using codec::little_endian;
using codec::View;

/// Memory that is not filled with zeros first, so that its pages cost nothing until they are used.
class Space {
 public:
  /// At least this much of it. If it has to grow, only its first `kept` bytes stay.
  std::span<std::byte> reserve(u64 bytes, u64 kept = 0) {
    if (bytes > size_ || !bytes_) {
      auto larger =
          detail::with_host_memory([&] { return std::make_unique_for_overwrite<Array>(bytes); });
      prefer_huge_pages({larger.get(), bytes});
      std::copy_n(bytes_.get(), kept, larger.get());
      bytes_ = std::move(larger);
      size_ = bytes;
    }
    return all().first(bytes);
  }
  std::span<std::byte> all() const { return {bytes_.get(), size_}; }

 private:
  using Array = std::byte[];  // NOLINT(modernize-avoid-c-arrays): a vector would fill it.

  std::unique_ptr<Array> bytes_;
  u64 size_ = 0;
};

/// For a library that tells by its result whether it could allocate.
inline void require_memory(bool has_it) {
  if (!has_it) {
    detail::with_host_memory([] { throw std::bad_alloc(); });
  }
}

inline View at_most(View bytes, u64 count) {
  return bytes.first(std::min<u64>(count, bytes.size()));
}

inline u64 big_endian(View bytes) {
  u64 value = 0;
  for (const std::byte byte : bytes) {
    value = value << 8 | std::to_integer<u64>(byte);
  }
  return value;
}

inline void append(Data& to, View more) {
  detail::with_host_memory([&] { to.insert(to.end(), more.begin(), more.end()); });
}

/// For the libraries, each of which has its own type for a byte.
template <class Byte = char>
const Byte* pointer_to(View bytes) {
  return reinterpret_cast<const Byte*>(bytes.data());
}
template <class Byte = char>
Byte* writable_pointer_to(std::span<std::byte> bytes) {
  return reinterpret_cast<Byte*>(bytes.data());
}

}  // namespace billow::host
