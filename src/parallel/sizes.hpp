#pragma once

/// The algorithms' checks of their arrays, and the counts that they give back.

#include <string_view>

#include "billow/device.hpp"

namespace billow::parallel {

/// The parts of this size that `count` things need.
constexpr u64 parts_of(u64 count, u64 part) {
  return (count + part - 1) / part;
}

bool start_together(const Buffer<std::byte>& one, const Buffer<std::byte>& other);

void require_room(u64 elements, u64 room);
void require_value_for_each_key(u64 keys, u64 values);
void require_one_binding(const Device& device, const Buffer<std::byte>& array,
                         std::string_view algorithm);

/// Submits the list, and waits for the word `counted`.
u32 read_count(Commands& commands, const Buffer<u32>& counted);

struct CountBounds {
  u64 most;  ///< That the count can be.
  u64 room;  ///< In the destination of what is counted.
};

/// Copies the word `counted` to `count`. If that is more than the room, the wait throws.
void leave_count(Commands& commands, const Buffer<u32>& counted, const Buffer<u32>& count,
                 const CountBounds& bounds);

}  // namespace billow::parallel
