#include "codec/formats/zstd/literals.hpp"

namespace billow::codec::zstd {
namespace {

static_assert(HuffmanCode::spare_words <= BackwardReader::memory_words);

constexpr u32 row_words = 2;
constexpr u32 row_bytes = 4 * row_words;
/// The lanes that need more input fetch it together, once in so many literals.
constexpr u32 literals_per_fetch = 64;
constexpr u32 literals_per_turn = 1024;
constexpr u32 literals_per_effort = 64;

}  // namespace

LiteralDecoder::LiteralDecoder(LaneSpan& span, const Val<u32>& stream, const LaneArray& memory,
                               const InOut<u32>& literals)
    : span_(span),
      stream_(stream),
      literals_(literals),
      code_(memory.after(BackwardReader::memory_words), memory),
      bits_(span.input.words(), memory) {}

Val<bool> LiteralDecoder::has_work_in(const Val<Block>& block) const {
  return block.literals.coding >= Coding::huffman &&
         (stream_ == 0 || block.literals.has_four_streams != 0);
}

void LiteralDecoder::begin(const Val<Block>& block, const Val<OutputSizes>& place) {
  const Val<Literals> literals = block.literals;
  const Val<TableSource> source = block.tables.huffman;
  if_(source.at != loaded_, [&] {
    code_end_ = code_.load(span_.words_of(source), source.at & ~in_context);
    loaded_ = source.at;
    span_.spend(effort::tables);
  });
  const Val<u32> begin = select(literals.coding == Coding::huffman, code_end_, literals.begin);
  span_.stop_if(code_end_ == ~0U || begin >= literals.end, Stop::bad_table);
  span_.then([&] { start_stream(literals, begin, place.literals); });
}

/// Four streams follow a table of the sizes of the first three (RFC 8878, 3.1.1.3.1.6).
void LiteralDecoder::start_stream(const Val<Literals>& literals, const Val<u32>& begin,
                                  const Val<u32>& place) {
  const Val<bool> has_four = literals.has_four_streams != 0;
  Var<u32> from = begin + value_if(has_four, jump_table_bytes);
  for_(0, stream_,
       [&](const Val<u32>& earlier) { from += span_.input.load16(begin + 2 * earlier); });
  const Val<u32> to = select(has_four && stream_ != streams - 1,
                             from + span_.input.load16(begin + 2 * stream_), literals.end);
  span_.stop_if((has_four && literals.count < 6) || to <= from || to > literals.end,
                Stop::bad_block_header);
  span_.then([&] {
    const Val<u32> share = select(has_four, (literals.count + 3) / streams, literals.count);
    bottom_ = 8 * from;
    bits_.start(backward_start(to, span_.input.load8(to - 1)));
    span_.stop_if(bits_.top() < bottom_, Stop::bad_symbols);
    next_ = place + stream_ * share;
    end_ = place + min((stream_ + 1) * share, literals.count);
  });
}

/// Decodes a word of four literals. `high` and `low` are the next 64 bits, before and after: they
/// are loaded ahead of the symbols, so that the next word does not wait for those or their store.
Val<u32> LiteralDecoder::decode_word(Var<u32>& high, Var<u32>& low) {
  std::vector<std::pair<Val<u32>, Val<u32>>> codes;
  for (u32 byte = 0; byte < 4; ++byte) {
    const Val<u32> length = code_.length_of(high);
    codes.emplace_back(high, length);
    high = funnel_shl(low, high, length);
    low <<= length;
    bits_.skip(length);
  }
  high = bits_.word(0);
  low = bits_.word(1);
  Var<u32> literals;
  for (u32 byte = 0; byte < 4; ++byte) {
    literals |= code_.symbol_of(codes[byte].first, codes[byte].second) << (8 * byte);
  }
  return literals;
}

/// Decodes up to the place `end`. The words at a stream's ends may be shared with others, so the
/// literals outside whole rows are stored one by one.
void LiteralDecoder::decode_up_to(const Val<u32>& end) {
  while_([&] { return next_ < end && (next_ % row_bytes != 0 || end - next_ < row_bytes); },
         [&] {
           const Val<u32> bits = bits_.word(0);
           const Val<u32> length = code_.length_of(bits);
           Bytes(literals_).unchecked_store8(next_, code_.symbol_of(bits, length));
           bits_.skip(length);
           next_ += 1;
         });
  Var<u32> high = bits_.word(0);
  Var<u32> low = bits_.word(1);
  while_([&] { return end - next_ >= row_bytes; },
         [&] {
           std::vector<Val<u32>> words;
           words.reserve(row_words);
           for (u32 word = 0; word < row_words; ++word) {
             words.push_back(decode_word(high, low));
           }
           for (u32 word = 0; word < row_words; ++word) {
             literals_.unchecked(next_ / row_bytes * row_words + word) = words[word];
           }
           next_ += row_bytes;
         });
}

void LiteralDecoder::take_turn() {
  const Val<u32> begin = next_;
  while_([&] { return is_in_a_block() && next_ - begin < literals_per_turn; },
         [&] {
           bits_.reserve(literals_per_fetch * max_huffman_bits);
           decode_up_to(min((next_ | (literals_per_fetch - 1)) + 1, end_));
         });
  span_.spend((next_ - begin) / literals_per_effort);
  span_.stop_if(!is_in_a_block() && bits_.top() != bottom_, Stop::bad_symbols);
}

}  // namespace billow::codec::zstd
