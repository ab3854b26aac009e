#include "codec/formats/snappy/frames.hpp"

#include "codec/formats/head.hpp"
#include "codec/formats/snappy/spec.hpp"
#include "codec/formats/snappy/tokens.hpp"

namespace billow::codec::snappy {
namespace {

/// The input that is left of the open block, and the CRC that its chunk stated.
BILLOW_STRUCT(State, (u32, left), (u32, checksum));

void begin_raw_block(Walk& walk) {
  walk.stop_if(walk.cursor.phase == Phase::next_frame, Stop::finished);
  enter_block(walk, walk.cursor.at, ~0U, ~0U, flag::ends_with_input);
  walk.state<State>().left = byte_tokens::rest_of_input;
}

/// The framing format, 4.1. One starts the stream, and another may start each that is joined to it.
void read_stream_identifier(Walk& walk, const Val<Stop>& if_wrong) {
  const Head expected = std::as_bytes(std::span(stream_identifier));
  for (const u32 at : {0, 4, 6}) {
    walk.need(at + 4);
    walk.stop_if(walk.input.load32(walk.cursor.at + at) != word_at(expected, at), if_wrong);
  }
  walk.then([&] {
    walk.cursor.at += stream_identifier.size();
    walk.cursor.phase = Phase::next_frame;
  });
}

/// The framing format, 4.2 and 4.3.
void begin_data_chunk(Walk& walk, const Val<u32>& type, const Val<u32>& length) {
  const Val<u32> masked = walk.input.load32(walk.cursor.at + chunk::header_bytes);
  const Val<u32> data = walk.cursor.at + chunk::header_bytes + chunk::checksum_bytes;
  const Val<u32> data_bytes = length - chunk::checksum_bytes;
  Var<u32> left = data_bytes;
  walk.stop_if(type > chunk::uncompressed || length < chunk::checksum_bytes,
               Stop::bad_block_header);
  walk.need(chunk::header_bytes + chunk::checksum_bytes);
  if_(type == chunk::compressed, [&] {
    left = enter_block(walk, data, data_bytes, chunk::max_output, flag::has_checksum);
  }).else_([&] {
    walk.stop_if(data_bytes > chunk::max_output, Stop::bad_block_header);
    walk.then([&] {
      walk.cursor.at = data;
      walk.cursor.phase = Phase::stored;
      walk.cursor.frame = constant(FrameInfo{.flags = flag::has_checksum});
    });
  });
  walk.state<State>() = Val<State>{{left, rotl(masked - checksum_mask_delta, checksum_rotation)}};
}

void read_chunk_header(Walk& walk) {
  const Val<bool> is_first = walk.cursor.phase == Phase::first_frame;
  const Val<u32> header = walk.input.load32(walk.cursor.at);
  const Val<u32> type = chunk::type.of(header);
  const Val<bool> is_identifier = is_first || type == chunk::stream_identifier;
  walk.stop_if(!is_first && walk.left() == 0 && walk.setup.last != 0, Stop::finished);
  walk.need(chunk::header_bytes);
  const auto skip_chunk = [&] {
    walk.cursor.at += chunk::header_bytes;
    walk.cursor.frame.size.low = chunk::length.of(header);
    walk.cursor.phase = Phase::skipping;
  };
  walk.then([&] {
    Walk::choose({{is_identifier,
                   [&] {
                     read_stream_identifier(
                         walk, select(is_first, Stop::bad_magic, Stop::bad_frame_header));
                   }},
                  {!is_identifier && type >= chunk::first_skippable, skip_chunk},
                  {!is_identifier && type < chunk::first_skippable,
                   [&] { begin_data_chunk(walk, type, chunk::length.of(header)); }}});
  });
}

}  // namespace

void step(Walk& walk, const byte_tokens::Visitor& visitor) {
  const Val<Phase> phase = walk.cursor.phase;
  const Val<bool> is_raw = walk.setup.variant == Framing::raw_block;
  const Ref<State> state = walk.state<State>();
  Walk::choose({{phase <= Phase::next_frame && is_raw, [&] { begin_raw_block(walk); }},
                {phase <= Phase::next_frame && !is_raw, [&] { read_chunk_header(walk); }},
                {phase == Phase::skipping, [&] { walk.skip(); }},
                {phase == Phase::symbols || phase == Phase::stored,
                 [&] { go_on_in_block(walk, state.left, visitor); }},
                {phase == Phase::trailer, [&] { end_frame(walk, state.checksum, visitor); }}});
}

}  // namespace billow::codec::snappy
