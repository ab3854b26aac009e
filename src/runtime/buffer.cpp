#include "billow/buffer.hpp"

#include <fmt/format.h>

#include "billow/error.hpp"
#include "runtime/context.hpp"

namespace billow {

detail::Region detail::Region::slice(u64 first, u64 count, u64 element_bytes) const {
  const u64 size = bytes / element_bytes;
  if (first > size || count > size - first) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a slice of {} elements from {} passes the end of a buffer of {}",
                            count, first, size),
                "keep the slice inside the buffer");
  }
  return {storage, offset + (first * element_bytes), count * element_bytes};
}

detail::Region detail::Region::whole() const {
  return {storage, 0, storage ? storage->bytes() : 0};
}

detail::Region detail::Region::in_elements_of(u64 element_bytes) const {
  const u64 rounded = (bytes + element_bytes - 1) / element_bytes * element_bytes;
  // Every allocation is padded with zeros to the widest vector.
  if (storage && offset + rounded > (storage->bytes() + 15) / 16 * 16) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} bytes cannot be viewed as elements of {}", bytes, element_bytes),
                "slice the buffer to a whole number of them first");
  }
  return {storage, offset, rounded};
}

u64 detail::byte_count(u64 count, u64 element_bytes) {
  if (count > ~u64{0} / element_bytes) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("the size of {} elements of {} bytes overflows", count, element_bytes),
                "check how the count was computed");
  }
  return count * element_bytes;
}

std::span<std::byte> Staging::bytes() const {
  if (!region_.storage) {
    return {};
  }
  if (region_.storage->in_flight) {
    throw Error(ErrorCode::invalid_argument, "staging memory is still with the device",
                "wait for the submission that copies it");
  }
  return {region_.storage->context().host(*region_.storage) + region_.offset, region_.bytes};
}

}  // namespace billow
