/// Makes each part of a page readable at any position.
///
/// Runs, PLAIN byte arrays and blocks of deltas are all chains of tokens, in which each says where
/// the next starts. A workgroup follows one chain by lane speculation. It then shares the values
/// out evenly, however they are spread over the tokens, and each lane marks where its own lie.

#include <array>

#include "parallel/search.hpp"
#include "parallel/speculate.hpp"
#include "parquet/kernels.hpp"

namespace billow::parquet {
namespace {

using IndexParameters = Parameters<IndexArguments>;

constexpr u32 lanes = 128;
/// A wrong start seldom gives this many likely tokens in a row.
constexpr u32 tokens_to_confirm = 6;
/// No lane searches further than this for its first token.
constexpr u32 max_search_bytes = 1 << 14;
/// In data that is full of false starts, following the chain from the last lane is quicker.
constexpr u32 usual_guesses = 48;
constexpr u32 max_miniblocks = 256;
constexpr u32 max_block_values = 1 << 24;

/// Only the values that lie whole inside the part count. With none, the chain ends.
struct Token {
  Val<u32> next;
  Val<u32> values;
};

struct Chain {
  PageBytes data;
  Val<u32> begin;
  Val<u32> end;
  Val<u32> most_values;
  Val<u32> least_segment;  ///< The bytes that make it worth using another lane.
  Val<u32> search_bytes;   ///< A token is likely to start within any stretch of this many.
  u32 most_guesses;
  std::function<Token(const Val<u32>& at)> read;
  /// A quick test of a token's first four bytes. It only guides the guesses.
  std::function<Val<bool>(const Val<u32>& word)> is_likely;
};

BILLOW_STRUCT(Stretch, (u32, exit), (bool, stop), (u32, values));

/// A bit for each of the 16 places from `at` on at which a token is likely.
Val<u32> likely_places(const Chain& chain, const Val<u32>& at) {
  const Val<Vec4<u32>> first = chain.data.load128(at);
  const std::array words{first.x, first.y, first.z, first.w, chain.data.load32(at + 16)};
  Var<u32> places;
  for (u32 place = 0; place < 16; ++place) {
    const Val<u32> word = funnel_shr(words.at(place / 4), words.at((place / 4) + 1), 8 * place);
    places |= select(chain.is_likely(word), 1U << place, 0);
  }
  return places;
}

Val<bool> starts_likely_tokens(const Chain& chain, const Val<u32>& start) {
  Var<u32> at = start;
  Var<u32> tokens;
  while_([&] { return tokens < tokens_to_confirm && at < chain.end; },
         [&] {
           const Token token = chain.read(at);
           break_if(token.values == 0 || !chain.is_likely(chain.data.load32(at)));
           at = token.next;
           tokens += 1;
         });
  return tokens == tokens_to_confirm;
}

/// The search and the confirming take turns, so that lanes which run in step do each together.
Val<u32> likely_start(const Chain& chain, const Val<u32>& start, const Val<u32>& limit) {
  const Val<u32> end = select(local_index() == 0, start,
                              min(limit, start + min(chain.search_bytes, max_search_bytes)));
  Var<u32> guess = start;
  Var<u32> searched = start;
  Var<u32> places;
  for_(0, chain.most_guesses, [&](const Val<u32>& /*guesses*/) {
    while_([&] { return places == 0 && searched < end; },
           [&] {
             places = likely_places(chain, searched);
             searched += 16;
           });
    const Val<u32> candidate = searched - 16 + ctz(places);
    break_if(places == 0 || candidate >= end);
    places &= places - 1;
    if_(starts_likely_tokens(chain, candidate), [&] {
      guess = candidate;
      break_();
    });
  });
  return guess;
}

Val<Stretch> follow(const Chain& chain, const Val<u32>& entry, const Val<u32>& limit) {
  Var<Stretch> stretch = Val<Stretch>{{.exit = entry}};
  while_([&] { return stretch.exit < limit && !stretch.stop; },
         [&] {
           const Token token = chain.read(stretch.exit);
           stretch =
               Val<Stretch>{{token.next, token.values == 0, add_sat(stretch.values, token.values)}};
         });
  return stretch;
}

/// Calls `visit(n, mark)` for value n times `stride`, for each n. Returns the number of values.
Val<u32> mark_chain(const Chain& chain, u32 stride,
                    const std::function<void(const Val<u32>&, const Val<Mark>&)>& visit) {
  const Val<u32> lane = local_index();
  // Whole words keep the lanes in step through a row of empty texts.
  const Val<u32> segment = (max((chain.end - chain.begin) / lanes, chain.least_segment) + 4) & ~3U;
  const auto found = parallel::speculate_from<Stretch>(chain.begin, chain.end, segment,
                                                       std::bind_front(follow, chain),
                                                       std::bind_front(likely_start, chain));
  const auto [before, all] = workgroup_exclusive_scan(
      select(found.is_confirmed(), found.stretch.values, 0), Val<u32>(0),
      [](const Val<u32>& earlier, const Val<u32>& later) { return add_sat(earlier, later); });
  const SharedArray<Mark> starts("starts", lanes);
  starts[lane] = Val<Mark>{{found.entry, before}};
  barrier();

  const Val<u32> count = min(all, chain.most_values);
  const Val<u32> marks = (count + (stride - 1)) / stride;
  const Val<u32> share = (marks + (lanes - 1)) / lanes;
  const Val<u32> first = lane * share;
  if_(first < marks, [&] {
    const auto starts_by_then = [&](const Val<u32>& other) {
      return starts[other].first <= first * stride;
    };
    Var<Mark> mark = starts[parallel::partition_point(0, lanes, starts_by_then) - 1];
    Var<u32> next = mark.at;
    Var<u32> values;
    for_(first, min(first + share, marks), [&](const Val<u32>& number) {
      while_([&] { return number * stride - mark.first >= values; },
             [&] {
               mark = Val<Mark>{{next, mark.first + values}};
               const Token token = chain.read(next);
               next = token.next;
               values = token.values;
             });
      visit(number, mark);
    });
  });
  return count;
}

Val<u32> store_marks(const IndexParameters& p, const Val<Part>& part, const Chain& chain) {
  return mark_chain(chain, mark_values, [&](const Val<u32>& number, const Val<Mark>& mark) {
    p.marks[part.first_mark + number] = mark;
  });
}

/// Runs `update` on one lane, once all have read what it changes.
void finally(const std::function<void()>& update) {
  storage_barrier();
  if_(local_index() == 0, update);
}

void mark_runs(const IndexParameters& p) {
  const PageBytes data(p.data);
  const Val<u32> number = p.chosen[group_index()];
  const Val<Part> part = p.parts[number];
  const auto read = [&](const Val<u32>& at) -> Token {
    constexpr u32 most_before_wrapping = 1 << 26;
    const Val<Run> run = read_run(data, at, part.width);
    Var<u32> values = run.values;
    // Some writers do not pad the last run.
    if_(run.next > part.end || (run.is_packed && run.values > most_before_wrapping), [&] {
      values = select(run.is_packed && run.at <= part.end,
                      min(run.values, values_in(part.end - run.at, part.width)), 0);
    });
    return {select(values < run.values, part.end, run.next), values};
  };
  // Among short runs, a wrong start soon falls into step. Among long ones it never does, but most
  // of those have one header: that of the most groups that the writer packs together.
  constexpr u32 usual_header = 0x7F;
  const Val<u32> first_header = data.load8(part.begin);
  const Val<u32> header =
      select(first_header % 2 == 1 && first_header > 0x40, first_header, usual_header);
  const Val<u32> run_bytes = 64 * part.width + 2;
  const Val<u32> count =
      store_marks(p, part,
                  {data, part.begin, part.end, part.count, 4 * run_bytes, run_bytes, usual_guesses,
                   read, [&](const Val<u32>& word) { return (word & 0xFF) == header; }});
  finally([&] { p.parts[number].count = count; });
}

void list_texts(const IndexParameters& p) {
  constexpr u32 length_bytes = 4;
  constexpr u32 least_segment = 256;
  const PageBytes data(p.data);
  const Val<u32> number = p.chosen[group_index()];
  const Val<Part> part = p.parts[number];
  const auto read = [&](const Val<u32>& at) -> Token {
    const Val<u32> next = add_sat(at + length_bytes, data.load32(at));
    return {next, convert<u32>(next <= part.end)};
  };
  // Zeros are too common inside binary values for an empty text to be evidence.
  const auto is_likely = [](const Val<u32>& length) { return length - 1 < max_search_bytes; };
  const Val<u32> count =
      mark_chain({data, part.begin, part.end, part.count, least_segment, max_search_bytes,
                  usual_guesses, read, is_likely},
                 1, [&](const Val<u32>& text, const Val<Mark>& mark) {
                   p.texts[part.first_text + text] =
                       Val<Text>{{.at = mark.at + length_bytes, .size = data.load32(mark.at)}};
                 });
  finally([&] { p.parts[number].count = count; });
}

/// The last block may stop at any miniblock, and the widths after that mean nothing.
Token read_block(const PageBytes& data, const Val<Part>& part, const Val<u32>& at) {
  constexpr u32 max_width = 64;
  const Val<u32> widths = read_zigzag(data, at).next;
  Var<u32> next = widths + part.width;
  Var<u32> values;
  for_(0, select(next <= part.end, part.width, 0), [&](const Val<u32>& miniblock) {
    const Val<u32> width = data.load8(widths + miniblock);
    const Val<u32> bytes = miniblock_bytes(part, width);
    if_(width > max_width || bytes > part.end - next, [&] {
      values += select(width > max_width, 0, values_in(part.end - next, width));
      next = part.end;
      break_();
    });
    values += part.step;
    next += bytes;
  });
  return {next, values};
}

void mark_deltas(const IndexParameters& p) {
  const PageBytes data(p.data);
  const Val<u32> number = p.chosen[group_index()];
  Var<Part> found = p.parts[number];
  Var<u32> most = found.count;
  if_(number % u32{page_parts} == u32{value_part} && p.parts[number - 1].coding == Coding::deltas,
      [&] {
        found.begin = p.parts[number - 1].after;
        most = p.parts[number - 1].count;
      });
  const Parsed<u32> block_values = read_varint(data, found.begin);
  const Parsed<u32> miniblocks = read_varint(data, block_values.next);
  const Parsed<u32> total = read_varint(data, miniblocks.next);
  const Parsed<Count64> first = read_zigzag(data, total.next);
  const Val<bool> is_valid = first.next <= found.end && total.value <= most &&
                             block_values.value - 1 < max_block_values &&
                             miniblocks.value - 1 < max_miniblocks &&
                             block_values.value % (miniblocks.value * mark_values) == 0;
  found.begin = select(is_valid, first.next, found.end);
  found.width = select(is_valid, miniblocks.value, 0);
  found.step = block_values.value / miniblocks.value;
  const Val<Part> part = found;

  const Val<u32> deltas = sub_sat(total.value, 1);
  const auto read = std::bind_front(read_block, data, part);
  // Nothing marks a block's start, so a search reads a block at each byte. It pays only among many.
  constexpr u32 blocks_per_lane = 256;
  const Val<u32> block_bytes = min(read(part.begin).next - part.begin, max_search_bytes);
  const Val<u32> marked =
      store_marks(p, part,
                  {data, part.begin, part.end, select(is_valid, deltas, 0),
                   blocks_per_lane * block_bytes, 2 * block_bytes, max_search_bytes, read,
                   [](const Val<u32>& /*word*/) { return Val<bool>(true); }});
  finally([&] {
    found.count = select(is_valid && marked == deltas, total.value, 0);
    found.after = part.begin;
    if_(found.count > 1, [&] {
      const Val<Mark> mark = p.marks[part.first_mark + (deltas - 1) / mark_values];
      const Miniblock last = find_miniblock(data, part, mark.at, deltas - 1 - mark.first);
      found.after = min(last.at + miniblock_bytes(part, last.width), part.end);
    });
    p.parts[number] = Val<Part>(found);
    p.sums[part.first_sum] = first.value;
  });
}

/// A part that does not fit is left with no bytes, and so with no values.
void locate(const PageBytes& data, Var<Part>& part) {
  constexpr u32 size_bytes = 4;
  constexpr u32 max_index_bits = 32;
  const Val<u32> room = part.end - part.begin;
  switch_(Val<Coding>(part.coding))
      .case_(Coding::sized_runs,
             [&] {
               const Val<u32> end = add_sat(part.begin + size_bytes, data.load32(part.begin));
               part.begin = select(end <= part.end, part.begin + size_bytes, part.end);
               part.end = min(end, part.end);
               part.coding = Coding::runs;
             })
      .case_(Coding::index_runs,
             [&] {
               part.width = data.load8(part.begin);
               part.begin += select(room > 0 && part.width <= max_index_bits, 1, room);
               part.coding = Coding::runs;
             })
      .case_({Coding::bits, Coding::reversed_bits},
             [&] {
               part.count = min(part.count, values_in(room, part.width));
               part.end =
                   part.begin + part.count / 8 * part.width + (part.count % 8 * part.width + 7) / 8;
             })
      .case_({Coding::fixed, Coding::split}, [&] {
        part.step = room / part.width;
        part.count = min(part.count, part.step);
      });
}

void locate_in_page(const Parameters<LocateArguments>& p) {
  const Val<u32> first = global_index() * u32{page_parts};
  Var<u32> at;
  for_(first, min(first + u32{page_parts}, p.parts.size()), [&](const Val<u32>& number) {
    Var<Part> part = p.parts[number];
    part.begin = select(part.begin == nothing, at, part.begin);
    locate(PageBytes(p.data), part);
    // Where prefixes end is known only once they are parsed.
    const Val<bool> is_passed = part.coding != Coding::constant && part.coding != Coding::deltas;
    at = select(is_passed, part.end, part.begin);
    p.parts[number] = Val<Part>(part);
  });
}

}  // namespace

const TypedKernel<LocateArguments>& locate_parts() {
  static const TypedKernel<LocateArguments> kernel("parquet_locate_parts", {.workgroup_size = 32},
                                                   locate_in_page);
  return kernel;
}

const TypedKernel<IndexArguments>& index_runs() {
  static const TypedKernel<IndexArguments> kernel("parquet_index_runs", {.workgroup_size = lanes},
                                                  mark_runs);
  return kernel;
}

const TypedKernel<IndexArguments>& index_texts() {
  static const TypedKernel<IndexArguments> kernel("parquet_index_texts", {.workgroup_size = lanes},
                                                  list_texts);
  return kernel;
}

const TypedKernel<IndexArguments>& index_deltas() {
  static const TypedKernel<IndexArguments> kernel("parquet_index_deltas", {.workgroup_size = lanes},
                                                  mark_deltas);
  return kernel;
}

}  // namespace billow::parquet
