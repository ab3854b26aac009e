#pragma once

/// What the byte-oriented formats share. Their blocks state their sizes, and hold tokens of whole
/// bytes: some literals, and then a match. The literals stay where they are in the input.

#include "codec/lz/segments.hpp"

namespace billow::codec::byte_tokens {

inline constexpr u32 lanes = 128;
inline constexpr u32 segment_bytes = 116;
/// Just under what the lanes of a workgroup cover at once. One run of literals may pass many.
inline constexpr Sections sections{.bytes = (lanes - 2) * segment_bytes, .most_passed = 576};
/// No job has room for more, so no lane need read a length to its end.
inline constexpr u32 max_length = max_job_output;

/// The literals, or the match, may be missing.
struct Token {
  Val<u32> literals;
  Val<u32> literals_end;
  Val<u32> match_length;
  Val<u32> offset;
};

/// A block ends at `end`, and its input is there up to `available`, which is no further.
struct BlockEnd {
  Val<u32> end;
  Val<u32> available;
};

/// Gets a token, and what has been produced before it.
using OnToken = std::function<void(const Val<OutputSizes>& before, const Token& token)>;

/// Tokens are read if they start before this. With none, just one is read.
using Limit = std::optional<Val<u32>>;

/// A format's reader of the tokens that start from `entry` up to `limit`. It stops with
/// `needs_input` before a token that is not all there, and must end whatever the bytes are.
using ReadTokens = Val<ParsedSegment> (*)(const Input& input, const Val<u32>& entry,
                                          const Limit& limit, const BlockEnd& block,
                                          const OnToken& on_token);

/// For a reader: the loop over its tokens, which `read_token` may leave by `break_`.
void read_up_to(const Limit& limit, const Var<ParsedSegment>& so_far,
                const std::function<void()>& read_token);

/// For a reader: if `has_more`, adds the bytes at `at` to a short length, up to and including one
/// that is not 255, and moves past them. It gives up once it has passed `end` or `max_length`.
Val<u32> add_length_bytes(const Input& input, const Val<bool>& has_more, const Val<u32>& length,
                          Var<u32>& at, const Val<u32>& end);

/// For a reader: passes a token on, and counts it. The next one starts at `next`.
void take_token(Var<ParsedSegment>& so_far, const Token& token, const Val<u32>& next,
                const OnToken& on_token);

/// Turns a token into a sequence, given what the job has produced before it.
using ToSequence = std::function<Sequence(const Val<OutputSizes>& before, const Token& token)>;
/// The `ToSequence` of a format that has no checks of its own on a token.
Sequence sequence_of(const Span& span, const Val<OutputSizes>& before, const Token& token);

/// Moves the cursor on through a block of tokens or a stored one, as its phase says. Returns
/// whether it has reached the end, which may lie past the input.
Val<bool> decode_block(Span& span, ReadTokens read, const Val<u32>& end,
                       const ToSequence& to_sequence);

/// What a format's step does on meeting a block, so that one step serves to decode and to split.
struct Visitor {
  /// As `decode_block`.
  std::function<Val<bool>(const Val<u32>& end)> block;
  std::function<void(const Val<u32>& checksum)> frame_end;
};

/// A visitor that decodes with no further checks.
Visitor decoding_visitor(Span& span, ReadTokens read);
/// A visitor that passes over blocks.
Visitor skipping_visitor(Walk& walk);

/// A step in a block that has `left` bytes to go, after which the phase is `trailer`. If the block
/// has no stated size, `left` is all ones, and it ends with the input.
void go_on_in_block(Walk& walk, Ref<u32> left, const Visitor& visitor);
inline constexpr u32 rest_of_input = ~u32{0};

/// The step of the phase `trailer`, for a frame that has none in the input.
void end_frame(Walk& walk, const Val<u32>& checksum, const Visitor& visitor);

/// A format's step, which passes one header or part of a block.
using Step = void (*)(Walk& walk, const Visitor& visitor);

/// The two kernels of a format.
struct Kernels {
  Kernels(const std::string& format, Step step, ReadTokens read);
  /// For a format that needs more than those do.
  Kernels(const std::string& format, const std::function<void(Walk&)>& pass_over,
          const std::function<void(Span&)>& decode_span);

  std::vector<Kernel> list() const { return {split, decode}; }

  /// One lane takes a job's steps, and starts a span at the last header or block that begins in
  /// each section. Guesses inside a long block then start from there, and so with the right state.
  SplitKernel split;
  SpanKernel decode;
};

/// Runs a span whose every start has the right state.
void run_span(Span& span, const std::function<void()>& step);

}  // namespace billow::codec::byte_tokens
