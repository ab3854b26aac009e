#include "codec/lz/direct.hpp"

#include "codec/lz/rows.hpp"

namespace billow::codec {
namespace {

using byte_tokens::Token;

/// A token takes at least two bytes, so one step finds at most half as many as there are lanes.
constexpr u32 most_tokens_per_step = row_lanes / 2;
constexpr u32 queue_length = 2 * row_lanes;
/// Longer literals or matches are cut to this, which no slot holds, so that no sum overflows.
constexpr u32 longest_run = 1 << 24;

class DirectDecoder {
 public:
  DirectDecoder(const Parameters<DirectArguments>& p, const Val<DeviceChunk>& chunk)
      : input_(p.input),
        writer_(p.input, p.output),
        chunk_(chunk),
        input_end_(chunk.input_offset + chunk.input_size),
        queue_("queue", row_jobs * queue_length),
        position_(chunk.slot_offset) {}

  /// Returns whether the block is valid and has all been written.
  Val<bool> decode(const DirectKernel::Opening& opening, byte_tokens::ReadTokens read) {
    if_(subgroup_lane() == 0,
        [&] { queued(0) = Val<Vec4<u32>>{{opening.literals, opening.tokens}}; });
    found_ = min(opening.literals, 1);
    at_ = opening.tokens;
    stop_ = select(opening.tokens < input_end_, Stop::running, Stop::needs_input);
    loop([&] {
      while_([&] { return stop_ == Stop::running && found_ - taken_ < row_lanes; },
             [&] { find_tokens(read); });
      break_if(found_ == taken_ || (stop_ != Stop::running && stop_ != Stop::finished));
      subgroup_barrier();
      write_tokens();
    });
    return stop_ == Stop::finished && (!opening.has_size || written() == opening.size);
  }

  Val<u32> written() const { return position_ - chunk_.slot_offset; }

 private:
  Ref<Vec4<u32>> queued(const Val<u32>& number) const {
    return queue_.unchecked(subgroup_index() * queue_length + number % queue_length);
  }

  /// Queues the tokens that start in the next 32 bytes.
  void find_tokens(byte_tokens::ReadTokens read) {
    const Val<u32> lane = subgroup_lane();
    Var<Vec4<u32>> token;
    const Val<ParsedSegment> parsed =
        read(input_, at_ + lane, std::nullopt, {input_end_, input_end_},
             [&](const Val<OutputSizes>&, const Token& found) {
               token = Val<Vec4<u32>>{
                   {found.literals, found.literals_end, found.match_length, found.offset}};
             });
    // A lane links to the one whose token follows its own, or else to itself.
    const Val<u32> follower = parsed.exit - at_;
    Var<u32> link = select(parsed.stop == Stop::running && follower < row_lanes, follower, lane);
    Var<u32> reached = 1 << lane;
    for (u32 steps = 1; steps < most_tokens_per_step; steps *= 2) {
      reached |= subgroup_shuffle(reached, link);
      link = subgroup_shuffle(link, link);
    }
    const Val<u32> true_lanes = subgroup_shuffle(reached, 0);
    const Val<u32> last = log2_floor(true_lanes);
    // Only the last can lack a token.
    const Val<u32> with_tokens = true_lanes & lanes_where(parsed.size.sequences != 0);
    if_(has(with_tokens >> lane, 1),
        [&] { queued(found_ + popcount(low_bits(with_tokens, lane))) = token; });
    found_ += popcount(with_tokens);
    // Unlike a shuffle, this shows a compiler that the lanes agree.
    const auto of_last = [&](const Val<u32>& value) {
      return subgroup_or(select(lane == last, value, 0));
    };
    at_ = of_last(parsed.exit);
    stop_ = convert<Stop>(of_last(convert<u32>(parsed.stop)));
  }

  /// Checks and writes up to 32 tokens from the queue.
  void write_tokens() {
    const Val<u32> count = min(found_ - taken_, row_lanes);
    Var<Vec4<u32>> token;
    if_(subgroup_lane() < count, [&] { token = queued(taken_ + subgroup_lane()); });
    const Val<u32> match_length = min(token.z, longest_run);
    const Val<u32> through = subgroup_scan(min(token.x, longest_run) + match_length);
    const Val<u32> total = subgroup_shuffle(through, row_lanes - 1);
    const Sequence own =
        Sequence::at(position_ + through - match_length, token.y, match_length, token.w);
    const Val<bool> has_bad_offset =
        match_length != 0 && own.offset - 1 >= own.match_begin - chunk_.slot_offset;
    if_(subgroup_any(has_bad_offset) || total > min(chunk_.slot_size - written(), longest_run - 1),
        [&] { stop_ = Stop::bad_symbols; })
        .else_([&] {
          writer_.write(own, position_, position_ + total);
          position_ += total;
          taken_ += count;
        });
  }

  Input input_;
  RowWriter writer_;
  Val<DeviceChunk> chunk_;
  Val<u32> input_end_;
  /// A ring for each subgroup. An entry is the four fields of a `Token`.
  SharedArray<Vec4<u32>> queue_;
  Var<u32> found_;  ///< The tokens that have joined the queue,
  Var<u32> taken_;  ///< and those that have left it.
  Var<u32> at_;     ///< Where the next token starts.
  Var<Stop> stop_;
  Var<u32> position_;  ///< In the output.
};

/// Returns whether it has finished the chunk, and the bytes that it has written.
using DecodeChunk = std::function<std::pair<Val<bool>, Val<u32>>(const Parameters<DirectArguments>&,
                                                                 const Val<DeviceChunk>&)>;

TypedKernel<DirectArguments> subgroup_a_chunk(const std::string& name, const DecodeChunk& decode) {
  const auto body = [=](const Parameters<DirectArguments>& p) {
    if (!can_write_rows(target())) {
      return;
    }
    const Val<u32> number = row_job();
    if_(number >= p.chunks.size(), [] { return_(); });
    const auto [is_done, written] = decode(p, p.chunks[number]);
    if_(subgroup_lane() == 0, [&] {
      p.results[number] =
          Val<ChunkResult>{{select(is_done, Val<ChunkStatus>(ChunkStatus::ok), deferred), written}};
    });
  };
  return {name, row_kernel_options, body};
}

DecodeChunk by_tokens(DirectKernel::Open open, byte_tokens::ReadTokens read) {
  return [=](const Parameters<DirectArguments>& p, const Val<DeviceChunk>& chunk) {
    DirectDecoder decoder(p, chunk);
    const Val<bool> is_done =
        decoder.decode(open(p.variant, Input(p.input), chunk.input_offset), read);
    return std::pair(is_done, decoder.written());
  };
}

/// It walks a chunk twice, so as to copy nothing of one that it cannot finish.
DecodeChunk by_stored_runs(DirectKernel::WalkStored walk) {
  return [=](const Parameters<DirectArguments>& p, const Val<DeviceChunk>& chunk) {
    const Input input(p.input);
    Var<u32> bytes;
    const Val<bool> is_stored =
        walk(input, chunk, [&](const Val<u32>&, const Val<u32>& count) { bytes += count; });
    const Val<bool> is_taken = is_stored && bytes <= chunk.slot_size;
    Var<u32> written;
    if_(is_taken, [&] {
      const RowWriter writer(p.input, p.output);
      walk(input, chunk, [&](const Val<u32>& begin, const Val<u32>& count) {
        writer.copy_literals(chunk.slot_offset + written, begin, count);
        written += count;
      });
    });
    return std::pair(is_taken, Val<u32>(written));
  };
}

}  // namespace

DirectKernel::DirectKernel(const std::string& format, Open open, byte_tokens::ReadTokens read)
    : TypedKernel(subgroup_a_chunk(format + "_direct", by_tokens(open, read))) {}

DirectKernel::DirectKernel(const std::string& format, WalkStored walk)
    : TypedKernel(subgroup_a_chunk(format + "_stored", by_stored_runs(walk))),
      takes_only_stored(true) {}

}  // namespace billow::codec
