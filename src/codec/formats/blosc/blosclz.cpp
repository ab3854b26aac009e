#include "codec/formats/blosc/blosclz.hpp"

#include "codec/formats/blosc/spec.hpp"
#include "codec/lz/direct.hpp"
#include "codec/wave/parse_stage.hpp"

namespace billow::codec::blosc {
namespace {

/// The input that is left of the first run of literals, and after that `rest_of_input`.
BILLOW_STRUCT(State, (u32, left));

struct Match {
  Var<u32> length;
  Var<u32> offset;
};

/// Reads the match whose control byte is at `at`, and moves past it.
void read_match(const Input& input, Var<u32>& at, const Val<u32>& available, Match& match) {
  const Val<u32> first = input.load8(at);
  at += 1;
  const Val<u32> in_control = control::length.of(first);
  match.length = byte_tokens::add_length_bytes(input, in_control == control::long_length,
                                               in_control + control::length_bias, at, available);
  const Val<u32> rest = input.load32(at);
  const Val<u32> near = control::low.of(first) << 8 | (rest & 0xFF);
  const Val<bool> is_far = near == control::far_offset;
  match.offset = 1 + near + select(is_far, Field{8, 16}.of(swap_bytes(rest)), 0);
  at += select(is_far, 3, Val<u32>(1));
}

/// Takes a run of literals and the match after it as one token.
Val<ParsedSegment> read_tokens(const Input& input, const Val<u32>& entry,
                               const byte_tokens::Limit& limit, const byte_tokens::BlockEnd& block,
                               const byte_tokens::OnToken& on_token) {
  Var<ParsedSegment> so_far = Val<ParsedSegment>{{.exit = entry}};
  const auto read_token = [&] {
    const Val<u32> first = input.load8(so_far.exit);
    const Val<u32> literals = select(control::length.of(first) == 0, first + 1, 0);
    const Val<u32> literals_end = so_far.exit + literals + min(literals, 1);
    const Val<bool> has_match =
        literals_end < block.available && control::length.of(input.load8(literals_end)) != 0;
    Var<u32> next = literals_end;
    Match match;
    if_(has_match, [&] { read_match(input, next, block.available, match); });
    // A block ends in literals, so at least a byte follows each match.
    if_(next + convert<u32>(has_match) > block.available || next == so_far.exit ||
            match.length > byte_tokens::max_length,
        [&] {
          so_far.stop = Stop::needs_input;
          break_();
        });
    take_token(so_far, byte_tokens::Token{literals, literals_end, match.length, match.offset}, next,
               on_token);
  };
  byte_tokens::read_up_to(limit, so_far, read_token);
  if_(so_far.exit == block.end, [&] { so_far.stop = Stop::finished; });
  return so_far;
}

/// A block starts with literals, whatever the high bits of its first byte say. That one run is
/// taken as a stored block, so that no lane has to treat a token specially.
void begin_block(Walk& walk) {
  walk.stop_if(walk.cursor.phase == Phase::next_frame, Stop::finished);
  walk.need(1);
  walk.then([&] {
    walk.state<State>().left = control::low.of(walk.input.load8(walk.cursor.at)) + 1;
    walk.cursor.at += 1;
    walk.cursor.phase = Phase::stored;
    walk.cursor.frame =
        constant(FrameInfo{.flags = flag::ends_with_input, .window = blosclz_window});
  });
}

void step(Walk& walk, const byte_tokens::Visitor& visitor) {
  const Val<Phase> phase = walk.cursor.phase;
  const auto read_block = [&] {
    go_on_in_block(walk, walk.state<State>().left, visitor);
    if_(phase == Phase::stored && walk.cursor.phase == Phase::trailer, [&] {
      walk.state<State>().left = byte_tokens::rest_of_input;
      walk.cursor.phase = Phase::symbols;
    });
  };
  Walk::choose({{phase <= Phase::next_frame, [&] { begin_block(walk); }},
                {phase == Phase::stored || phase == Phase::symbols, read_block},
                {phase == Phase::trailer, [&] { end_frame(walk, 0, visitor); }}});
}

const byte_tokens::Kernels& kernels() {
  static const byte_tokens::Kernels both("blosclz", step, read_tokens);
  return both;
}

DirectKernel::Opening open_block(const Val<u32>& /*variant*/, const Input& input,
                                 const Val<u32>& at) {
  const Val<u32> literals = control::low.of(input.load8(at)) + 1;
  return {.tokens = at + 1 + literals, .literals = literals};
}

const DirectKernel& direct_kernel() {
  static const DirectKernel kernel("blosclz", open_block, read_tokens);
  return kernel;
}

/// A token takes at least two bytes, and each further byte gives up to 255 of output.
constexpr Parser parser{
    .expansion = {.bytes_per_input_byte = 255, .least_sequence_input_bits = 16},
    .spans_for = span_for_each_section<byte_tokens::sections>,
    .segment_bytes = byte_tokens::segment_bytes,
    .splits_cheaply = true,
    .record = [](const ParseStage& stage) { stage.parse_by_sections(kernels()); },
    .direct = direct_kernel,
    .kernels = [] { return kernels().list(); }};

}  // namespace

constexpr FormatRow blosclz_row{.info = {Format::blosc, "blosclz"},
                                .detect = [](Head) { return Evidence::none; },
                                .parser = &parser};

}  // namespace billow::codec::blosc
