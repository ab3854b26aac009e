#include "codec/formats/lz4/kernels.hpp"

#include "codec/checksum/xxhash.hpp"
#include "codec/formats/lz4/frames.hpp"
#include "codec/formats/lz4/spec.hpp"
#include "codec/formats/lz4/tokens.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::lz4 {
namespace {

using byte_tokens::Token;

constexpr u32 hashed_bytes_per_effort = 512;

/// `before` is what the job has produced before the token, and `block_start` before its block.
Sequence checked_sequence(const Span& span, const Val<u32>& block_start,
                          const Val<OutputSizes>& before, const Token& token) {
  const Val<u32> in_block = before.bytes + token.literals - block_start;
  const Val<bool> leaves_block =
      token.match_length != 0 &&
      has(span.state<State>().descriptor, descriptor::block_independence) &&
      token.offset > in_block;
  const Val<bool> is_bad =
      leaves_block || in_block + token.match_length > span.cursor.frame.max_block;
  // Resolve knows nothing of blocks. So a bad token becomes what it does reject: all match, with an
  // offset of zero.
  const Val<u32> literals = select(is_bad, 0, token.literals);
  return sequence_of(
      span, before,
      Token{literals, token.literals_end, token.literals - literals + token.match_length,
            select(is_bad, 0, token.offset)});
}

Val<bool> decode_block(Span& span, const Val<u32>& end) {
  const auto before_span = [&](const Val<u32>& number) {
    return span.bindings.starts[span.job.first_span + number].before.bytes;
  };
  Ref<State> state = span.state<State>();
  if_(state.span == no_span, [&] {
    state.span = span.number - span.job.first_span;
    state.lead = before_span(state.span) - span.done.bytes;
  });
  const Val<u32> block_start = before_span(state.span) - state.lead;
  return byte_tokens::decode_block(span, read_tokens, end,
                                   std::bind_front(checked_sequence, std::cref(span), block_start));
}

void verify_block(Span& span, const Val<u32>& begin, const Val<u32>& end) {
  if_(span.measures && span.setup.verify != 0, [&] {
    const Val<u32> hash =
        parallel::on_one_lane<u32>([&] { return xxh32.hash(span.input, begin, end - begin); });
    span.stop_if(hash != span.input.load32(end), Stop::bad_checksum);
    span.spend((end - begin) / hashed_bytes_per_effort);
  });
}

void decode(Span& span) {
  const byte_tokens::Visitor visitor{std::bind_front(decode_block, std::ref(span)),
                                     std::bind_front(&Span::end_frame, &span)};
  byte_tokens::run_span(
      span, [&] { step(span, visitor, std::bind_front(verify_block, std::ref(span))); });
}

void pass_over(Walk& walk) {
  step(walk, byte_tokens::skipping_visitor(walk), [](const auto&...) {});
}

/// A block after Mozilla's magic is left to the general path.
DirectKernel::Opening open_block(const Val<u32>& framing, const Input& input, const Val<u32>& at) {
  const Val<bool> has_size = framing == Framing::sized_block;
  const Val<bool> has_magic = has_size && input.load32(at) == mozilla_magic.x;
  return {.tokens = select(has_magic, ~0U, at + value_if(has_size, 4)),
          .has_size = has_size,
          .size = input.load32(at)};
}

void restate_block(const Parameters<CloseArguments>& p) {
  const Ref<Outcome> outcome = p.outcomes[0];
  Ref<State> state = state_in<State>(outcome.cursor.state);
  if_(
      global_index() == 0 && [&] { return state.span != no_span; },
      [&] {
        state.lead += outcome.size.bytes - p.starts[state.span].before.bytes;
        state.span = 0;
      });
}

}  // namespace

const byte_tokens::Kernels& kernels() {
  static const byte_tokens::Kernels both("lz4", pass_over, decode);
  return both;
}

const DirectKernel& direct_kernel() {
  static const DirectKernel kernel("lz4", open_block, read_tokens);
  return kernel;
}

const TypedKernel<CloseArguments>& close_slab() {
  static const TypedKernel<CloseArguments> kernel("lz4_close_slab", {.workgroup_size = 32},
                                                  restate_block);
  return kernel;
}

}  // namespace billow::codec::lz4
