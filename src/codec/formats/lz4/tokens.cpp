#include "codec/formats/lz4/tokens.hpp"

#include "codec/formats/lz4/spec.hpp"

namespace billow::codec::lz4 {
namespace {

using byte_tokens::max_length;

/// After a match's length come at least one more token and the block's last literals.
constexpr u32 min_after_match = 1 + last_literals;

Val<u32> read_length(const Input& input, const Val<u32>& in_token, Var<u32>& at,
                     const Val<u32>& end) {
  return byte_tokens::add_length_bytes(input, in_token == token::long_length, in_token, at, end);
}

}  // namespace

Val<ParsedSegment> read_tokens(const Input& input, const Val<u32>& entry,
                               const byte_tokens::Limit& limit, const byte_tokens::BlockEnd& block,
                               const byte_tokens::OnToken& on_token) {
  const Val<u32>& available = block.available;
  Var<ParsedSegment> so_far = Val<ParsedSegment>{{.exit = entry}};
  const auto read_token = [&] {
    const Val<u32> lengths = input.load8(so_far.exit);
    Var<u32> at = so_far.exit + 1;
    const Val<u32> literals = read_length(input, token::literals.of(lengths), at, available);
    const Val<u32> literals_end = at + literals;
    at = literals_end + 2;
    Var<u32> match_length =
        read_length(input, token::match_length.of(lengths), at, available) + min_match;
    if_(at + min_after_match > available || max(literals, match_length) > max_length, [&] {
      if_(max(literals, select(literals_end < available, match_length, 0)) > max_length, [&] {
        so_far.stop = Stop::needs_room;
        break_();
      });
      // The last token has literals alone.
      so_far.stop = select(literals_end == block.end && block.end == available, Stop::finished,
                           Stop::needs_input);
      break_if(so_far.stop == Stop::needs_input || literals == 0);
      match_length = 0;
    });
    take_token(so_far,
               byte_tokens::Token{literals, literals_end, match_length, input.load16(literals_end)},
               at, on_token);
  };
  byte_tokens::read_up_to(limit, so_far, read_token);
  return so_far;
}

}  // namespace billow::codec::lz4
