#include "parallel/sizes.hpp"

#include <fmt/format.h>

#include "billow/control.hpp"

namespace billow::parallel {

bool start_together(const Buffer<std::byte>& one, const Buffer<std::byte>& other) {
  return one.region().storage == other.region().storage && one.offset() == other.offset();
}

void require_room(u64 elements, u64 room) {
  if (elements > room) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} elements do not fit a destination of {}", elements, room),
                "make the destination longer");
  }
}

void require_value_for_each_key(u64 keys, u64 values) {
  if (keys != values) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("there are {} keys and {} values", keys, values),
                "slice the two buffers to one length");
  }
}

void require_one_binding(const Device& device, const Buffer<std::byte>& array,
                         std::string_view algorithm) {
  if (const u64 limit = device.info().limits.binding_bytes; array.size() > limit) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("{} got an array of {} bytes, and this device binds at most {}",
                            algorithm, array.size(), limit),
                "work on one slice at a time, and join the results");
  }
}

u32 read_count(Commands& commands, const Buffer<u32>& counted) {
  u32 count = 0;
  commands.read(std::span(&count, 1), counted);
  commands.submit().wait();
  return count;
}

void leave_count(Commands& commands, const Buffer<u32>& counted, const Buffer<u32>& count,
                 const CountBounds& bounds) {
  static const Kernel check_room{
      "check_room", {"room", "count"}, {.workgroup_size = 1}, [](Val<u32> room, In<u32> elements) {
        check(elements[0] <= room, "the results fit the destination", elements[0]);
      }};
  commands.copy(count, counted);
  // A kernel that can trap costs a transfer to the host, so it runs only if it may have to.
  if (bounds.room < bounds.most) {
    commands.run(check_room, groups(1), static_cast<u32>(bounds.room), count.slice(0, 1));
  }
}

}  // namespace billow::parallel
