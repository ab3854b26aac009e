#include "codec/lz4/frames.hpp"

#include "codec/bits/field.hpp"
#include "codec/checksum/xxhash.hpp"
#include "codec/lz/framing.hpp"

namespace billow::codec::lz4 {
namespace {

constexpr u32 window = 65536;
constexpr u32 legacy_block_bytes = 8 << 20;
/// What a legacy block can grow to. A larger size is the magic number of another frame.
constexpr u32 max_legacy_input = legacy_block_bytes + (legacy_block_bytes / 255) + 16;
constexpr u32 is_stored = 1U << 31;

/// The two bytes after the magic number.
namespace descriptor {
constexpr u32 dictionary_id = 0x01;
constexpr u32 content_checksum = 0x04;
constexpr u32 content_size = 0x08;
constexpr u32 block_checksums = 0x10;
constexpr u32 independent_blocks = 0x20;
constexpr u32 reserved = 0x8F02;
constexpr Field version{6, 2};
constexpr Field block_size{12, 3};
}  // namespace descriptor

void read_header(Walk& walk) {
  const Val<u32> at = walk.cursor.at + 4;
  const Val<u32> bits = walk.input.load16(at);
  const Val<u32> size = 2 + flag_if(has(bits, descriptor::content_size), 8) +
                        flag_if(has(bits, descriptor::dictionary_id), 4);
  walk.need(6);
  walk.stop_if(has(bits, descriptor::reserved) || descriptor::version.of(bits) != 1 ||
                   descriptor::block_size.of(bits) < 4,
               Stop::bad_frame_header);
  walk.need(4 + size + 1);
  walk.stop_if(Field{8, 8}.of(xxh32(walk.input, at, size)) != walk.input.load8(at + size),
               Stop::bad_frame_header);
  walk.then([&] {
    const Val<Vec2<u32>> stated = walk.input.load64(at + 2);
    // As in the reference decoder, a size of zero means that it is unknown.
    const Val<bool> has_size = has(bits, descriptor::content_size) && (stated.x | stated.y) != 0;
    walk.cursor.frame = Val<FrameInfo>{
        {.flags = flag_if(has(bits, descriptor::content_checksum), flag::has_checksum) |
                  flag_if(has_size, flag::has_size) |
                  flag_if(has(bits, descriptor::block_checksums), flag::block_checksums) |
                  flag_if(has(bits, descriptor::independent_blocks), flag::independent_blocks),
         .size = {{stated.x, stated.y}},
         .window = select(has(bits, descriptor::independent_blocks), 0, Val<u32>(window)),
         .max_block = 256 << (2 * descriptor::block_size.of(bits))}};
    walk.cursor.at = at + size + 1;
    walk.cursor.phase = Phase::block;
  });
}

void begin_legacy_frame(Walk& walk) {
  walk.cursor.frame =
      Val<FrameInfo>{{.flags = flag::independent_blocks, .max_block = legacy_block_bytes}};
  walk.cursor.at += 4;
  walk.cursor.phase = Phase::legacy_block;
}

/// What lies at the cursor: a block, the end of a frame, or for a raw block both.
BILLOW_STRUCT(Item, (u32, has_block), (u32, ends_frame), (u32, header_bytes), (u32, block_bytes),
              (u32, is_stored), (u32, trailer_bytes));

Val<Item> frame_item(Walk& walk) {
  const Val<u32> header = walk.input.load32(walk.cursor.at);
  const Val<u32> flags = walk.cursor.frame.flags;
  walk.need(4);
  walk.stop_if((header & ~is_stored) > walk.cursor.frame.max_block, Stop::bad_block_header);
  const Val<Item> end_mark{{.ends_frame = 1,
                            .header_bytes = 4,
                            .trailer_bytes = flag_if(has(flags, flag::has_checksum), 4)}};
  const Val<Item> block{{.has_block = 1,
                         .header_bytes = 4,
                         .block_bytes = header & ~is_stored,
                         .is_stored = header >> 31,
                         .trailer_bytes = flag_if(has(flags, flag::block_checksums), 4)}};
  return select(header == 0, end_mark, block);
}

Val<Item> legacy_item(Walk& walk) {
  const Val<u32> header = walk.input.load32(walk.cursor.at);
  const Val<bool> ends_input = walk.left() == 0 && walk.setup.last != 0;
  walk.need(flag_if(!ends_input, 4));
  // Legacy frames state nothing, so several in a row may as well be one.
  const Val<Item> other = select(!ends_input && header == lz4_legacy_magic,
                                 Val<Item>{{.header_bytes = 4}}, Val<Item>{{.ends_frame = 1}});
  return select(ends_input || header > max_legacy_input, other,
                Val<Item>{{.has_block = 1, .header_bytes = 4, .block_bytes = header}});
}

Val<Item> raw_item(Walk& walk) {
  walk.stop_if(walk.setup.last == 0, Stop::starved);
  walk.cursor.frame.max_block = ~0U;
  return {{.has_block = 1, .ends_frame = 1, .block_bytes = walk.left()}};
}

void pass_item(Walk& walk, const Val<Item>& item, const Visitor& visitor) {
  const Val<u32> begin = walk.cursor.at + item.header_bytes;
  const Val<u32> end = begin + item.block_bytes;
  walk.need(item.header_bytes + item.block_bytes + item.trailer_bytes);
  walk.need_room({{.frames = item.ends_frame}});
  if_(walk.is_running() && item.has_block != 0,
      [&] { visitor.block({begin, end, item.is_stored != 0}); });
  walk.then([&] {
    walk.cursor.at = end + item.trailer_bytes;
    if_(item.ends_frame != 0, [&] {
      visitor.frame_end(walk.input.load32(end));
      walk.cursor.phase = Phase::next_frame;
    });
  });
}

}  // namespace

void step(Walk& walk, const Visitor& visitor) {
  const Val<Phase> phase = walk.cursor.phase;
  const Val<bool> is_raw = walk.setup.format == Format::lz4_block && phase == Phase::first_frame;
  const Walk::Case frames = between_frames(
      walk, [](const Val<u32>& magic) { return magic == lz4_magic || magic == lz4_legacy_magic; },
      [&](const Val<u32>& magic) {
        if_(magic == lz4_magic, [&] { read_header(walk); }).else_([&] {
          begin_legacy_frame(walk);
        });
      });
  if_(frames.applies && !is_raw, frames.step).else_([&] {
    Var<Item> item;
    Walk::choose({{phase == Phase::block, [&] { item = frame_item(walk); }},
                  {phase == Phase::legacy_block, [&] { item = legacy_item(walk); }},
                  {is_raw, [&] { item = raw_item(walk); }}});
    pass_item(walk, item, visitor);
  });
}

}  // namespace billow::codec::lz4
