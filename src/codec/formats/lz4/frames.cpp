#include "codec/formats/lz4/frames.hpp"

#include "codec/checksum/xxhash.hpp"
#include "codec/formats/lz4/spec.hpp"
#include "codec/formats/skippable_frames.hpp"

namespace billow::codec::lz4 {
namespace {

using byte_tokens::Visitor;

/// A legacy frame has no descriptor, and is given one of a version that no frame has.
constexpr u32 legacy_descriptor = descriptor::block_independence;

void read_header(Walk& walk) {
  const Val<u32> at = walk.cursor.at + 4;
  const Val<u32> bits = walk.input.load16(at);
  const Val<u32> size = 2 + value_if(has(bits, descriptor::content_size), 8) +
                        value_if(has(bits, descriptor::dictionary_id), 4);
  walk.need(6);
  walk.stop_if(has(bits, descriptor::reserved) || descriptor::version.of(bits) != 1 ||
                   descriptor::block_max_size.of(bits) < 4,
               Stop::bad_frame_header);
  walk.need(4 + size + 1);
  walk.stop_if(Field{8, 8}.of(xxh32.hash(walk.input, at, size)) != walk.input.load8(at + size),
               Stop::bad_frame_header);
  walk.then([&] {
    const Val<Vec2<u32>> stated = walk.input.load64(at + 2);
    // As in the reference decoder, a size of zero means that it is unknown.
    const Val<bool> has_size = has(bits, descriptor::content_size) && (stated.x | stated.y) != 0;
    walk.cursor.frame = Val<FrameInfo>{
        {.flags = value_if(has(bits, descriptor::content_checksum), flag::has_checksum) |
                  value_if(has_size, flag::has_size),
         .size = {{stated.x, stated.y}},
         .window = window_bytes,
         .max_block = 256 << (2 * descriptor::block_max_size.of(bits))}};
    walk.state<State>().descriptor = bits;
    walk.cursor.at = at + size + 1;
    walk.cursor.phase = Phase::block;
  });
}

void begin_legacy_frame(Walk& walk) {
  walk.cursor.frame = constant(FrameInfo{.window = window_bytes, .max_block = legacy_block_bytes});
  walk.state<State>().descriptor = legacy_descriptor;
  walk.cursor.at += 4;
  walk.cursor.phase = Phase::block;
}

void begin_raw_block(Walk& walk) {
  const Val<bool> has_size = walk.setup.variant == Framing::sized_block;
  const Val<Vec2<u32>> start = walk.input.load64(walk.cursor.at);
  const Val<u32> size_at = value_if(has_size && start.x == mozilla_magic.x, sizeof mozilla_magic);
  const Val<u32> header_bytes = size_at + value_if(has_size, 4);
  walk.need(header_bytes);
  walk.stop_if(size_at != 0 && start.y != mozilla_magic.y, Stop::bad_frame_header);
  walk.then([&] {
    walk.cursor.frame =
        Val<FrameInfo>{{.flags = flag::ends_with_input | value_if(has_size, flag::has_size),
                        .size = {{walk.input.load32(walk.cursor.at + size_at)}},
                        .window = window_bytes,
                        .max_block = ~0U}};
    walk.state<State>() = constant(State{.left = byte_tokens::rest_of_input, .span = no_span});
    walk.cursor.at += header_bytes;
    walk.cursor.phase = Phase::symbols;
  });
}

void read_block_header(Walk& walk, const CheckBlock& check_block) {
  Ref<State> state = walk.state<State>();
  const Val<u32> header = walk.input.load32(walk.cursor.at);
  const Val<u32> size = header & ~uncompressed_block;
  const Val<u32> begin = walk.cursor.at + 4;
  const Val<bool> is_legacy = state.descriptor == legacy_descriptor;
  const Val<bool> ends_input = is_legacy && walk.left() == 0 && walk.setup.last != 0;
  walk.need(value_if(!ends_input, 4));
  if_(select(is_legacy, ends_input || header > max_legacy_input, header == 0), [&] {
    // Legacy frames state nothing, so several in a row may as well be one.
    const Val<bool> goes_on = is_legacy && !ends_input && header == legacy_magic_number;
    walk.then([&] {
      walk.cursor.at += value_if(goes_on || !is_legacy, 4);
      walk.cursor.phase = select(goes_on, Phase::block, Phase::trailer);
    });
  }).else_([&] {
    walk.stop_if(header == 0 || (!is_legacy && size > walk.cursor.frame.max_block),
                 Stop::bad_block_header);
    if_(has(state.descriptor, descriptor::block_checksum), [&] {
      walk.need(4 + size + 4);
      walk.then([&] { check_block(begin, begin + size); });
    });
    walk.then([&] {
      walk.cursor.at = begin;
      state.left = size;
      state.span = no_span;
      walk.cursor.phase = select(has(header, uncompressed_block), Phase::stored, Phase::symbols);
    });
  });
}

void read_block(Walk& walk, const Visitor& visitor) {
  const Ref<State> state = walk.state<State>();
  const Val<u32> checksum_bytes = value_if(has(state.descriptor, descriptor::block_checksum), 4);
  if_(checksum_bytes != 0, [&] { walk.need(state.left + checksum_bytes); });
  walk.then([&] {
    go_on_in_block(walk, state.left, visitor);
    if_(walk.cursor.phase == Phase::trailer && walk.setup.variant == Framing::frames, [&] {
      walk.cursor.at += checksum_bytes;
      walk.cursor.phase = Phase::block;
    });
  });
}

void read_trailer(Walk& walk, const Visitor& visitor) {
  const Val<u32> bytes = value_if(has(walk.cursor.frame.flags, flag::has_checksum), 4);
  walk.need(bytes);
  walk.need_room({{.frames = 1}});
  walk.then([&] {
    visitor.frame_end(walk.input.load32(walk.cursor.at));
    walk.cursor.at += bytes;
    walk.cursor.phase = Phase::next_frame;
  });
}

}  // namespace

void step(Walk& walk, const Visitor& visitor, const CheckBlock& check_block) {
  const Val<Phase> phase = walk.cursor.phase;
  const Val<bool> starts_raw = walk.setup.variant != Framing::frames && phase == Phase::first_frame;
  const Walk::Case frames = between_frames(
      walk,
      [](const Val<u32>& magic) { return magic == magic_number || magic == legacy_magic_number; },
      [&](const Val<u32>& magic) {
        if_(magic == magic_number, [&] { read_header(walk); }).else_([&] {
          begin_legacy_frame(walk);
        });
      });
  Walk::choose(
      {{starts_raw, [&] { begin_raw_block(walk); }},
       {frames.applies && !starts_raw, frames.step},
       {phase == Phase::block, [&] { read_block_header(walk, check_block); }},
       {phase == Phase::symbols || phase == Phase::stored, [&] { read_block(walk, visitor); }},
       {phase == Phase::trailer, [&] { read_trailer(walk, visitor); }}});
}

}  // namespace billow::codec::lz4
