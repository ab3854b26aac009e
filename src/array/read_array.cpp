/// Reads an array that is stored in one piece. It is treated as cut into bands: chunks whose
/// elements are consecutive in storage, such as runs of whole rows.

#include <algorithm>
#include <bit>
#include <ranges>

#include "array/checksums.hpp"
#include "array/place.hpp"
#include "codec/bits/buffers.hpp"

namespace billow {
namespace {

using namespace array;

/// What is read for the sake of one element.
constexpr u64 small_band_bytes = 256 << 10;
/// Input is uploaded in pieces of this size, or less under a small budget.
constexpr u64 most_piece_bytes = 64 << 20;

u64 piece_bytes_for(u64 memory) {
  return std::clamp<u64>(std::bit_floor(memory / 16), 4096, most_piece_bytes);
}

std::vector<u64> band_shape(const ArrayLayout& layout, u64 most_bytes) {
  std::vector<u64> shape(layout.shape.size());
  u64 room = most_bytes / std::max(layout.element_bytes, 1U);
  const std::vector<u32> order = axis_order_of(layout);
  for (const u32 axis : std::views::reverse(order)) {
    shape[axis] = std::max<u64>(std::min(layout.shape[axis], room), 1);
    room /= shape[axis];
  }
  return shape;
}

struct Band {
  u64 number;
  Extent stored;  ///< Among the array's bytes.
};

/// The bands that a selection touches, in the order of storage.
struct Bands {
  Bands(const Device& device, const ArrayLayout& layout, const ArrayTarget& target, u64 most_bytes)
      : shape(band_shape(layout, most_bytes)),
        grid(layout, shape, target),
        placer(device, layout, grid, target.output) {
    const std::vector<u64> strides =
        strides_of(layout.shape, axis_order_of(layout), layout.element_bytes);
    for (u64 number = 0; number < grid.size(); ++number) {
      const std::vector<AxisPart> parts = grid.parts_of(number);
      Extent stored{0, layout.element_bytes};
      for (std::size_t axis = 0; axis < parts.size(); ++axis) {
        const u64 first = parts[axis].chunk * shape[axis];
        stored.offset += first * strides[axis];
        stored.size *= std::min(shape[axis], layout.shape[axis] - first);
      }
      list.push_back({number, stored});
    }
    std::ranges::sort(list, {}, [](const Band& band) { return band.stored.offset; });
  }

  std::vector<u64> shape;
  ChunkGrid grid;
  Placer placer;
  std::vector<Band> list;
};

[[noreturn]] void fail(ChunkStatus status, const std::string& problem) {
  throw DataError(status, problem, "get an intact copy of it");
}

void read_selected_bands(const Device& device, const ArrayLayout& layout, const StoredArray& stored,
                         const ArrayTarget& target) {
  const u64 piece_bytes = piece_bytes_for(target.memory);
  const Bands bands(device, layout, target, std::min(small_band_bytes, piece_bytes));
  const u64 start = stored.extent.offset + stored.header_bytes;
  std::vector<std::vector<SourceRange>> groups;
  std::vector<std::vector<Box>> boxes;
  u64 used = 0;
  for (const Band& band : bands.list) {
    if (groups.empty() || used + band.stored.size > piece_bytes) {
      groups.emplace_back();
      boxes.emplace_back();
      used = 0;
    }
    groups.back().push_back({0, start + band.stored.offset, band.stored.size});
    boxes.back().push_back(bands.grid.box_of(band.number, used));
    used += band.stored.size;
  }
  upload_groups(device, {&stored.source, 1}, groups,
                [&](std::size_t group, const Buffer<std::byte>& bytes) {
                  bands.placer.place(bytes, std::move(boxes[group]));
                });
}

/// Takes the decoded bytes in pieces of any size, and places each band once it is whole.
class BandCollector {
 public:
  BandCollector(const Device& device, const ArrayLayout& layout, const StoredArray& stored,
                const ArrayTarget& target)
      : device_(device),
        bands_(device, layout, target, piece_bytes_for(target.memory)),
        band_(device.allocate<std::byte>(bands_.grid.chunk_bytes(), Contents::undefined)),
        header_left_(stored.header_bytes),
        stated_crc_(target.verify ? stored.crc32 : std::nullopt) {}

  void take(const Buffer<std::byte>& bytes) {
    for (u64 at = 0; at < bytes.size(); at += most_piece_bytes) {
      take_piece(bytes.slice(at, std::min(most_piece_bytes, bytes.size() - at)));
    }
  }

  void finish() const {
    if (header_left_ > 0 || next_ < bands_.list.size()) {
      fail(ChunkStatus::truncated, "the data ends before the array does");
    }
    if (stated_crc_ && *stated_crc_ != crc_) {
      fail(ChunkStatus::bad_checksum, "the data does not match its CRC-32");
    }
  }

 private:
  void take_piece(const Buffer<std::byte>& piece) {
    if (stated_crc_) {
      const Extent all{0, piece.size()};
      crc_ = checksums_of(device_, Checksum::crc32, piece, {&all, 1}, crc_).front().checksum;
    }
    u64 at = std::min(header_left_, piece.size());
    header_left_ -= at;
    while (at < piece.size()) {
      if (next_ == bands_.list.size()) {
        fail(ChunkStatus::corrupt, "the data goes on after the array");
      }
      const Band& band = bands_.list[next_];
      const u64 bytes = std::min(band.stored.size - filled_, piece.size() - at);
      Commands commands = device_.commands();
      codec::record_copy(commands, band_.slice(filled_, bytes), piece.slice(at, bytes));
      commands.submit();
      at += bytes;
      filled_ += bytes;
      if (filled_ == band.stored.size) {
        bands_.placer.place(band_, {bands_.grid.box_of(band.number, 0)});
        filled_ = 0;
        ++next_;
      }
    }
  }

  Device device_;
  Bands bands_;
  Buffer<std::byte> band_;
  u64 header_left_;
  std::optional<u32> stated_crc_;
  u32 crc_ = 0;
  std::size_t next_ = 0;
  u64 filled_ = 0;
};

void read_in_order(const Device& device, const ArrayLayout& layout, const StoredArray& stored,
                   const ArrayTarget& target) {
  BandCollector collector(device, layout, stored, target);
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    require(target.selection[axis].count == layout.shape[axis],
            "an array that is compressed or summed in one piece can only be read whole",
            "select all of it");
  }
  const auto upload = [&](const GroupSink& sink) {
    const SourceRange range{0, stored.extent.offset, stored.extent.size};
    upload_in_pieces(device, {&stored.source, 1}, {&range, 1}, piece_bytes_for(target.memory),
                     sink);
  };
  if (stored.format) {
    const u64 memory = target.memory / 4 * 3;
    Stream stream(device, {.format = *stored.format, .verify = target.verify, .memory = memory},
                  Stream::DeviceSink([&](const Buffer<std::byte>& slab) { collector.take(slab); }));
    upload([&](std::size_t /*piece*/, const Buffer<std::byte>& bytes) { stream.write(bytes); });
    stream.finish();
  } else {
    upload([&](std::size_t /*piece*/, const Buffer<std::byte>& bytes) { collector.take(bytes); });
  }
  collector.finish();
}

}  // namespace

void read_array(const Device& device, const ArrayLayout& layout, const StoredArray& stored,
                const ArrayTarget& target) {
  const std::optional<u64> size = source_sizes({&stored.source, 1}).front();
  require(size.has_value(), "the array's file does not exist", "check its path");
  const auto [offset, bytes] = stored.extent;
  const bool holds_array = stored.format || (stored.header_bytes <= bytes &&
                                             bytes_of(layout.shape, layout.element_bytes) <=
                                                 bytes - stored.header_bytes);
  if (!holds_array || offset > size.value_or(0) || bytes > size.value_or(0) - offset) {
    fail(ChunkStatus::truncated, "the data ends before the array does");
  }
  if (stored.format || stored.crc32) {
    read_in_order(device, layout, stored, target);
  } else {
    read_selected_bands(device, layout, stored, target);
  }
  device.commands().submit().wait();
}

}  // namespace billow
