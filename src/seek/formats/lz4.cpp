/// An LZ4 file can be entered at any frame, and at any block that is independent. A block does not
/// state its size, and need not be full, so its lengths are added up, on many threads.

#include <xxhash.h>

#include "billow/threads.hpp"
#include "codec/formats/lz4/measure.hpp"
#include "seek/formats/format.hpp"

namespace billow::seek {
namespace {

namespace spec = codec::lz4;
namespace descriptor = spec::descriptor;

/// A legacy frame has no descriptor, and is given one of a version that no frame has.
constexpr u32 legacy = descriptor::block_independence;
constexpr u64 most_batch_bytes = 32 << 20;

u32 word_if(u32 bits, u32 flag) {
  return (bits & flag) != 0 ? 4 : 0;
}

u64 max_block_of(u32 bits) {
  return bits == legacy ? spec::legacy_block_bytes
                        : 256 << (2 * bits_of(bits, descriptor::block_max_size));
}

/// A block's bytes in the file.
struct Block : Extent {
  bool is_stored = false;
  u64 next = 0;  ///< Where the next block's header is.
};

/// Nothing, where the frame's blocks end.
std::optional<Block> block_at(File& file, u64 at, u32 bits) {
  const u32 header = file.word(at);
  if (header == 0 || (bits == legacy && header > spec::max_legacy_input)) {
    return std::nullopt;
  }
  const u32 size = header & ~spec::uncompressed_block;
  return Block{
      {at + 4, size}, size != header, at + 4 + size + word_if(bits, descriptor::block_checksum)};
}

/// The size of each of these neighbours' output, up to any that is damaged.
std::vector<u64> sizes_of(File& file, std::span<const Block> blocks, u32 bits) {
  const u64 begin = blocks.front().offset;
  const u64 bytes = blocks.back().next - begin;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would fill it with zeros first.
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(bytes);
  std::vector<u64> sizes(file.read(begin, {memory.get(), bytes}) == bytes ? blocks.size() : 0);
  parallel_for(sizes.size(), [&](std::size_t number) {
    const Block& block = blocks[number];
    const View contents(memory.get() + (block.offset - begin), block.size);
    const spec::Measured measured =
        block.is_stored ? spec::Measured{.size = block.size}
                        : spec::measure(contents, (bits & legacy) != 0 ? 0 : spec::window_bytes);
    sizes[number] = measured.fault == codec::Stop::finished ? measured.size : unbounded;
  });
  sizes.erase(std::ranges::find_if(sizes, [&](u64 size) { return size > max_block_of(bits); }),
              sizes.end());
  return sizes;
}

class Survey {
 public:
  Survey(File& file, Points& points) : file_(file), points_(points), at_(points.last()) {}

  bool run(u64 target) {
    // Only whole frames of linked blocks lead to a point.
    while (at_.output <= target || (at_.is_in_frame && !is_independent())) {
      if (!(at_.is_in_frame ? pass_blocks(target) : enter_frame())) {
        return false;
      }
    }
    return true;
  }

 private:
  bool is_independent() const { return (at_.descriptor & descriptor::block_independence) != 0; }
  u64 frame_end() const {
    return at_.blocks_end + word_if(at_.descriptor, descriptor::content_checksum);
  }

  bool enter_frame() {
    u64 at = after_skippable_frames(file_, at_.input) + 4;
    const u32 magic = file_.word(at - 4);
    u32 bits = legacy;
    u64 stated = 0;
    if (magic == spec::magic_number) {
      bits = static_cast<u32>(file_.number(at, 2));
      const u32 size_bytes = 2 * word_if(bits, descriptor::content_size);
      stated = file_.number(at + 2, size_bytes);
      at += 3 + size_bytes + word_if(bits, descriptor::dictionary_id);
    }
    if (magic != spec::legacy_magic_number &&
        (bits_of(bits, descriptor::version) != 1 || (bits & descriptor::reserved) != 0)) {
      return false;
    }
    at_ = {.output = at_.output, .input = at, .is_in_frame = true, .descriptor = bits};
    std::optional<Block> last;
    u64 count = 0;
    for (; const std::optional<Block> block = block_at(file_, at, bits);
         at = block->next, ++count) {
      if (block->size > 2 * max_block_of(bits)) {
        return false;
      }
      last = block;
    }
    at_.blocks_end = at + (bits == legacy ? 0 : 4);
    if (frame_end() > file_.size()) {  // The blocks before the cut can still be reached.
      at_.blocks_end = unbounded - 4;
      return is_independent();
    }
    if (stated != 0 && last && stated <= count * max_block_of(bits)) {
      pass_sized_frame(stated, count, *last);
    }
    return !at_.is_in_frame || is_independent() || frame_end() < file_.size();
  }

  /// If the last block accounts for all that the frame lacks of being full, the others are full.
  void pass_sized_frame(u64 stated, u64 count, const Block& last) {
    const u64 end = at_.output + stated;
    if (is_independent()) {
      const u64 full = max_block_of(at_.descriptor);
      if (sizes_of(file_, {&last, 1}, at_.descriptor) !=
          std::vector{stated - ((count - 1) * full)}) {
        return;
      }
      while (const std::optional<Block> block = block_at(file_, at_.input, at_.descriptor)) {
        pass(*block, std::min(full, end - at_.output));
      }
    }
    at_ = {end, frame_end()};
    points_.add(at_);
  }

  bool pass_blocks(u64 target) {
    const u64 bytes = is_independent() ? target - at_.output : unbounded;
    std::vector<Block> blocks;
    for (u64 at = at_.input; at - at_.input <= std::min(bytes, most_batch_bytes);) {
      const std::optional<Block> block = block_at(file_, at, at_.descriptor);
      if (!block || block->next > file_.size()) {
        break;
      }
      at = blocks.emplace_back(*block).next;
    }
    if (blocks.empty()) {
      if (frame_end() > file_.size()) {
        return false;
      }
      at_ = {at_.output, frame_end()};
      points_.add(at_);
      return true;
    }
    const std::vector<u64> sizes = sizes_of(file_, blocks, at_.descriptor);
    for (std::size_t number = 0; number < sizes.size(); ++number) {
      pass(blocks[number], sizes[number]);
    }
    return sizes.size() == blocks.size();
  }

  void pass(const Block& block, u64 size) {
    at_.input = block.next;
    at_.output += size;
    if (is_independent()) {
      points_.add(at_);
    }
  }

  File& file_;
  Points& points_;
  Point at_;
};

/// The rest of a frame gets a header that states neither a size nor a checksum of the whole.
Segment segment_from(File& /*file*/, const Point& point) {
  if (!point.is_in_frame) {
    return segment_of_frames(Format::lz4, point);
  }
  const u32 bits = point.descriptor;
  Segment segment{.format = Format::lz4,
                  .begin = point.input,
                  .end = point.blocks_end,
                  .gap = word_if(bits, descriptor::content_checksum)};
  Data& header = segment.prefix;
  append_little_endian(header, bits == legacy ? spec::legacy_magic_number : spec::magic_number, 4);
  if (bits != legacy) {
    constexpr u32 dropped =
        descriptor::content_size | descriptor::content_checksum | descriptor::dictionary_id;
    append_little_endian(header, bits & ~dropped, 2);
    append_little_endian(header, XXH32(&header[4], 2, 0) >> 8, 1);
  }
  return segment;
}

}  // namespace

constexpr SeekFormat lz4_seeking{.format = Format::lz4,
                                 .segment_from = segment_from,
                                 .survey = [](File& file, Points& points, u64 target) {
                                   return Survey(file, points).run(target);
                                 }};

}  // namespace billow::seek
