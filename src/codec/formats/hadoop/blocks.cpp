#include "codec/formats/hadoop/blocks.hpp"

#include "codec/formats/hadoop/spec.hpp"
#include "codec/formats/lz4/spec.hpp"
#include "codec/formats/lz4/tokens.hpp"
#include "codec/formats/snappy/tokens.hpp"

namespace billow::codec::hadoop {
namespace {

using byte_tokens::Visitor;

/// The input that is left of the open chunk, and the output that its block has yet to give.
BILLOW_STRUCT(State, (u32, chunk_input), (u32, block_output));

/// Enters the chunk whose `length` bytes start at `at`, and returns how many are then left.
using EnterChunk = Val<u32> (*)(Walk& walk, const Val<u32>& at, const Val<u32>& length);

/// Reads the size at the cursor, and does not move past it.
Val<u32> read_size(Walk& walk) {
  const Val<u32> size = swap_bytes(walk.input.load32(walk.cursor.at));
  walk.need(size_bytes);
  walk.stop_if(size > max_size, Stop::bad_block_header);
  return size;
}

void read_block_header(Walk& walk) {
  const Val<bool> is_first = walk.cursor.phase == Phase::first_frame;
  walk.stop_if(!is_first && walk.left() == 0 && walk.setup.last != 0, Stop::finished);
  const Val<u32> size = read_size(walk);
  walk.then([&] {
    walk.state<State>().block_output = size;
    walk.cursor.at += size_bytes;
    walk.cursor.phase = select(size != 0, Phase::block, Phase::next_frame);
  });
}

void read_chunk_header(Walk& walk, EnterChunk enter_chunk) {
  const Val<u32> length = read_size(walk);
  walk.stop_if(length == 0, Stop::bad_block_header);
  walk.then([&] {
    walk.state<State>().chunk_input = enter_chunk(walk, walk.cursor.at + size_bytes, length);
  });
}

void end_chunk(Walk& walk, const Visitor& visitor) {
  end_frame(walk, 0, visitor);
  if_(walk.is_running() && walk.state<State>().block_output != 0,
      [&] { walk.cursor.phase = Phase::block; });
}

void step(Walk& walk, const Visitor& visitor, EnterChunk enter_chunk) {
  const Val<Phase> phase = walk.cursor.phase;
  Walk::choose({{phase <= Phase::next_frame, [&] { read_block_header(walk); }},
                {phase == Phase::block, [&] { read_chunk_header(walk, enter_chunk); }},
                {phase == Phase::symbols,
                 [&] { go_on_in_block(walk, walk.state<State>().chunk_input, visitor); }},
                {phase == Phase::trailer, [&] { end_chunk(walk, visitor); }}});
}

/// A Snappy chunk states its output, and the verify stage holds it to that.
Val<u32> enter_snappy_chunk(Walk& walk, const Val<u32>& at, const Val<u32>& length) {
  Ref<u32> block_output = walk.state<State>().block_output;
  const Val<u32> left = snappy::enter_block(walk, at, length, block_output, 0);
  walk.then([&] { block_output -= walk.cursor.frame.size.low; });
  return left;
}

Val<u32> enter_lz4_chunk(Walk& walk, const Val<u32>& at, const Val<u32>& length) {
  walk.cursor.at = at;
  walk.cursor.phase = Phase::symbols;
  walk.cursor.frame = constant(FrameInfo{.window = lz4::window_bytes});
  return length;
}

/// An LZ4 chunk does not state its output, so what it gives is counted as it is parsed.
void decode_lz4(Span& span) {
  const Visitor visitor = byte_tokens::decoding_visitor(span, lz4::read_tokens);
  Ref<u32> block_output = span.state<State>().block_output;
  span.run([&] {
    span.stop_at_next_span([&](const Val<Cursor>& start) {
      return state_of<State>(start.state).block_output == block_output;
    });
    const Val<u32> before = span.done.bytes;
    span.then([&] { step(span, visitor, enter_lz4_chunk); });
    const Val<u32> produced = span.done.bytes - before;
    if_(produced > block_output, [&] { span.stop = Stop::bad_size; });
    block_output -= produced;
  });
}

/// The lane that splits a job passes over chunks, and so cannot count their output. After each, it
/// guesses whether a block or a chunk comes next: the byte after the next size is the top byte of a
/// chunk's size, which is nearly always zero, or a first token, which never is. A span counts only
/// if its `block_output` proves to be right, so a wrong guess costs time and nothing else.
void pass_over_lz4(Walk& walk) {
  if_(walk.cursor.phase == Phase::trailer, [&] {
    const Val<bool> ends_block = walk.input.load8(walk.cursor.at + size_bytes) == 0;
    walk.state<State>().block_output = value_if(!ends_block, ~u32{0});
  });
  step(walk, byte_tokens::skipping_visitor(walk), enter_lz4_chunk);
}

}  // namespace

const byte_tokens::Kernels& snappy_kernels() {
  static const byte_tokens::Kernels both(
      "hadoop_snappy",
      [](Walk& walk, const Visitor& visitor) { step(walk, visitor, enter_snappy_chunk); },
      snappy::read_tokens);
  return both;
}

const byte_tokens::Kernels& lz4_kernels() {
  static const byte_tokens::Kernels both("hadoop_lz4", pass_over_lz4, decode_lz4);
  return both;
}

}  // namespace billow::codec::hadoop
