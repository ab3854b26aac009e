#include "codec/stream/slab_sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "codec/lz/resolve.hpp"

namespace billow::codec {
namespace {

/// The largest slab is resolved in this many.
constexpr u64 portions = 3;
constexpr u64 portions_for_host = 2;
/// For each byte of room a slab takes 1.3 bytes of cells, 2 of sequences, 1 of literals and 2 of
/// output, and 1.2 more hold input. Smaller slabs leave another eighth in the pool.
constexpr double memory_per_byte = 8.53;
/// Where output goes to the host, cells take 2, and staging takes one more.
constexpr double memory_per_byte_for_host = 10.2;
/// Three slabs of input may be held at once, and a few transfers.
constexpr double input_per_byte = 0.37;
/// Where output goes to the host, that is the limit, and a larger slab would only make it wait.
constexpr u64 max_room_for_host = 64 << 20;
/// The part of its room that a slab is meant to fill. Input that does not fit is parsed again.
constexpr double fullness = 0.95;
constexpr u64 bytes_per_sequence = 8;
constexpr u64 bytes_per_frame = 512;
constexpr u64 min_room = 256 << 10;
constexpr u64 max_room = max_job_output;
constexpr u64 min_input = 64 << 10;
/// Some formats cannot stop inside a block. Whatever the budget, a slab may grow to this for one.
constexpr u64 room_for_any_block = 16 << 20;

}  // namespace

SlabSizes::SlabSizes(u64 memory, const DeviceInfo& device, bool goes_to_host)
    : memory_(memory), limits_(device), goes_to_host_(goes_to_host) {
  leave_to_window(0);
}

u64 SlabSizes::affordable_room(u64 window_bytes) const {
  const u64 for_slabs =
      memory_ - std::min(memory_, std::max(window_bytes + (window_bytes / 7), memory_ / 16));
  const double per_byte = goes_to_host_ ? memory_per_byte_for_host : memory_per_byte;
  return std::max(static_cast<u64>(static_cast<double>(for_slabs) / per_byte), min_room);
}

bool SlabSizes::leave_to_window(u64 bytes) {
  const u64 affordable = affordable_room(bytes);
  const u64 room = std::min({affordable, goes_to_host_ ? max_room_for_host : max_room,
                             (limits_.binding / sizeof(u32)) - tile_bytes});
  // Just under a size of the pool, so that the entry which ends each list does not spill over it.
  const u64 step = std::bit_floor(room) / 8;
  const u64 before =
      std::exchange(top_room_, std::min(top_room_, (room / step * step) - tile_bytes));
  most_input_ = std::min({most_input_, top_room_ / 2,
                          static_cast<u64>(input_per_byte * static_cast<double>(affordable))});
  most_cells_ = std::min(
      most_cells_, (affordable / (goes_to_host_ ? portions_for_host : portions)) + tile_bytes);
  return top_room_ < before;
}

u64 SlabSizes::piece_bytes() const {
  return std::clamp<u64>(std::bit_floor(top_room_ / 8), min_input, 8 << 20);
}

u64 SlabSizes::input_bytes() const {
  const auto to_fill = static_cast<u64>(fullness * static_cast<double>(top_room_) / ratio_);
  return std::max({std::min(to_fill, most_input_), min_input, least_input_});
}

OutputSizes SlabSizes::room_for(const Expansion& expansion, u64 input_bytes) const {
  const auto expected =
      static_cast<u64>(static_cast<double>(input_bytes) * ratio_ * (is_first_ ? 4 : 1.25));
  u64 room = top_room_;
  while (room / 8 >= std::max(expected, min_room / 2)) {
    room /= 8;
  }
  room = std::max(room, least_room_);
  const auto bytes = static_cast<u32>(room);
  return {bytes, expansion.literals_per_input_byte != 0 ? bytes : 0,
          static_cast<u32>(room / bytes_per_sequence), static_cast<u32>(room / bytes_per_frame)};
}

void SlabSizes::learn(Stop stop, u64 given, const OutputSizes& room, u64 consumed,
                      const OutputSizes& produced) {
  is_first_ = false;
  if (consumed > 0 || produced.bytes > 0) {
    const u64 used = std::max({u64{produced.bytes}, produced.sequences * bytes_per_sequence,
                               produced.frames * bytes_per_frame});
    ratio_ =
        std::max(static_cast<double>(used) / static_cast<double>(std::max<u64>(consumed, 1)), 1.0);
    // A slab that ended early for another reason still needs no more input than it took.
    if (stop == Stop::needs_room && consumed < given / 4) {
      const u64 enough = (2 * consumed) + (given / 8);
      ratio_ =
          std::max(ratio_, fullness * static_cast<double>(top_room_) / static_cast<double>(enough));
    }
    return;
  }
  const u64 limit = std::min(std::max(top_room_, room_for_any_block), limits_.binding / 2);
  const bool needs_input = stop == Stop::needs_input;
  u64& least = needs_input ? least_input_ : least_room_;
  const u64 had = needs_input ? given : room.bytes;
  const u64 most = needs_input ? std::min(limit, limits_.input) : limit;
  if (had >= most) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("one block or header needs more than {} bytes of {}", had,
                            needs_input ? "input" : "output"),
                "allow more memory, or use the stock decoder");
  }
  least = std::min(std::bit_ceil(had + (had / 2)), most);
}

}  // namespace billow::codec
