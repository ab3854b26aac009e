#include "codec/formats/lz4/frames.hpp"

#include "codec/bits/field.hpp"
#include "codec/checksum/xxhash.hpp"
#include "codec/formats/skippable_frames.hpp"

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
         .window = window,
         .max_block = 256 << (2 * descriptor::block_size.of(bits))}};
    walk.cursor.at = at + size + 1;
    walk.cursor.phase = Phase::block;
  });
}

void begin_legacy_frame(Walk& walk) {
  walk.cursor.frame = constant(FrameInfo{.flags = flag::legacy | flag::independent_blocks,
                                         .window = window,
                                         .max_block = legacy_block_bytes});
  walk.cursor.at += 4;
  walk.cursor.phase = Phase::block;
}

void begin_raw_block(Walk& walk) {
  walk.cursor.frame = constant(FrameInfo{.window = window, .max_block = ~0U});
  walk.cursor.block.span = no_span;
  walk.cursor.phase = Phase::symbols;
}

void read_block_header(Walk& walk, const Visitor& visitor) {
  const Val<u32> header = walk.input.load32(walk.cursor.at);
  const Val<u32> size = header & ~is_stored;
  const Val<u32> begin = walk.cursor.at + 4;
  const Val<bool> is_legacy = has(walk.cursor.frame.flags, flag::legacy);
  const Val<bool> ends_input = is_legacy && walk.left() == 0 && walk.setup.last != 0;
  walk.need(flag_if(!ends_input, 4));
  if_(select(is_legacy, ends_input || header > max_legacy_input, header == 0), [&] {
    // Legacy frames state nothing, so several in a row may as well be one.
    const Val<bool> goes_on = is_legacy && !ends_input && header == lz4_legacy_magic;
    walk.then([&] {
      walk.cursor.at += flag_if(goes_on || !is_legacy, 4);
      walk.cursor.phase = select(goes_on, Phase::block, Phase::trailer);
    });
  }).else_([&] {
    walk.stop_if(header == 0 || (!is_legacy && size > walk.cursor.frame.max_block),
                 Stop::bad_block_header);
    if_(has(walk.cursor.frame.flags, flag::block_checksums), [&] {
      walk.need(4 + size + 4);
      walk.then([&] { visitor.checked_block(begin, begin + size); });
    });
    walk.then([&] {
      walk.cursor.at = begin;
      walk.cursor.block = Val<OpenBlock>{{.left = size, .span = no_span}};
      walk.cursor.phase = select(has(header, is_stored), Phase::stored, Phase::symbols);
    });
  });
}

void go_on_in_block(Walk& walk, const Visitor& visitor) {
  const Val<bool> is_raw = walk.setup.format == Format::lz4_block;
  const Val<u32> checksum_bytes = flag_if(has(walk.cursor.frame.flags, flag::block_checksums), 4);
  const Val<u32> end = select(is_raw, select(walk.setup.last != 0, walk.job.input_end, ~0U),
                              walk.cursor.at + walk.cursor.block.left);
  if_(checksum_bytes != 0, [&] { walk.need(walk.cursor.block.left + checksum_bytes); });
  walk.then([&] {
    const Val<bool> has_ended = visitor.block(end);
    walk.cursor.block.left = end - walk.cursor.at;
    if_(has_ended, [&] {
      walk.cursor.at = end + checksum_bytes;
      walk.cursor.phase = select(is_raw, Phase::trailer, Phase::block);
    });
  });
}

void read_trailer(Walk& walk, const Visitor& visitor) {
  const Val<u32> bytes = flag_if(has(walk.cursor.frame.flags, flag::has_checksum), 4);
  walk.need(bytes);
  walk.need_room({{.frames = 1}});
  walk.then([&] {
    visitor.frame_end(walk.input.load32(walk.cursor.at));
    walk.cursor.at += bytes;
    walk.cursor.phase = Phase::next_frame;
  });
}

}  // namespace

void step(Walk& walk, const Visitor& visitor) {
  const Val<Phase> phase = walk.cursor.phase;
  const Val<bool> starts_raw =
      walk.setup.format == Format::lz4_block && phase == Phase::first_frame;
  const Walk::Case frames = between_frames(
      walk, [](const Val<u32>& magic) { return magic == lz4_magic || magic == lz4_legacy_magic; },
      [&](const Val<u32>& magic) {
        if_(magic == lz4_magic, [&] { read_header(walk); }).else_([&] {
          begin_legacy_frame(walk);
        });
      });
  Walk::choose(
      {{starts_raw, [&] { begin_raw_block(walk); }},
       {frames.applies && !starts_raw, frames.step},
       {phase == Phase::block, [&] { read_block_header(walk, visitor); }},
       {phase == Phase::symbols || phase == Phase::stored, [&] { go_on_in_block(walk, visitor); }},
       {phase == Phase::trailer, [&] { read_trailer(walk, visitor); }}});
}

}  // namespace billow::codec::lz4
