#include "codec/formats/zstd/frames.hpp"

#include "codec/bits/byte_writer.hpp"
#include "codec/bits/field.hpp"
#include "codec/formats/skippable_frames.hpp"

namespace billow::codec::zstd {
namespace {

/// RFC 8878, 3.1.1.1.
void read_header(Walk& walk) {
  const Val<u32> bits = walk.input.load8(walk.cursor.at + 4);
  const Val<bool> is_single = has(bits, descriptor::single_segment);
  const Val<u32> id_at = walk.cursor.at + 5 + convert<u32>(!is_single);
  const Val<u32> id_bytes = (1 << descriptor::dictionary_id.of(bits)) >> 1;
  const Val<u32> size_bytes =
      select(descriptor::content_size.of(bits) == 0, convert<u32>(is_single),
             1 << descriptor::content_size.of(bits));
  const Val<u32> end = id_at + id_bytes + size_bytes;
  walk.need(5);
  walk.stop_if(has(bits, descriptor::reserved), Stop::bad_frame_header);
  walk.need(end - walk.cursor.at);

  const Val<u32> id = walk.input.load32(id_at) & low_bytes(id_bytes);
  const Val<Vec2<u32>> stated = walk.input.load64(id_at + id_bytes);
  const Val<Count64> size{{(stated.x & low_bytes(size_bytes)) + value_if(size_bytes == 2, 256),
                           select(size_bytes == 8, stated.y, 0)}};
  const Val<u32> window_byte = walk.input.load8(walk.cursor.at + 5);
  const Val<u32> window_log = 10 + (window_byte >> 3);
  const Val<u32> window = select(is_single, select(size.high != 0, ~0U, size.low),
                                 (8 + (window_byte & 7)) << (window_log - 3));
  walk.stop_if(!is_single && window_log > max_window_log, Stop::long_window);
  walk.stop_if(id != 0 && id != walk.setup.dictionary.id, Stop::needs_dictionary);
  walk.then([&] {
    walk.cursor = Val<Cursor>{
        {.at = end,
         .phase = Phase::block,
         .frame = {{.flags = value_if(has(bits, descriptor::checksum), flag::has_checksum) |
                             value_if(size_bytes != 0, flag::has_size),
                    .size = size,
                    .window = window,
                    .max_block = min(window, max_block_bytes)}},
         .state = walk.setup.dictionary.state}};
  });
}

/// RFC 8878, 3.1.1.3.1.1.
Val<Literals> read_literals_header(const Input& input, const Val<u32>& at) {
  const Val<Vec2<u32>> header = input.load64(at);
  const Val<u32> type = Field{0, 2}.of(header.x);
  const Val<u32> size_format = Field{2, 2}.of(header.x);
  Var<Literals> literals;
  literals.coding = convert<Coding>(type);
  if_(literals.coding <= Coding::rle, [&] {
    const Val<u32> header_bytes = select((size_format & 1) == 0, 1, 2 + (size_format >> 1));
    literals.count =
        (header.x & low_bytes(header_bytes)) >> select(header_bytes == 1, 3, Val<u32>(4));
    literals.begin = at + header_bytes;
    literals.end = literals.begin + select(literals.coding == Coding::raw, literals.count, 1);
  }).else_([&] {
    const Val<u32> header_bytes = 2 + max(size_format, 1);
    const Val<u32> size_bits = 4 * header_bytes - 2;
    literals.count = low_bits(header.x >> 4, size_bits);
    literals.begin = at + header_bytes;
    literals.end =
        literals.begin + low_bits(funnel_shr(header.x, header.y, 4 + size_bits), size_bits);
    literals.has_four_streams = min(size_format, 1);
  });
  return literals;
}

/// Fills in a compressed block that starts at `begin` (RFC 8878, 3.1.1.3.2.1).
void read_sections(Walk& walk, const Val<u32>& begin, Var<Block>& block) {
  block.literals = read_literals_header(walk.input, begin);
  if_(block.literals.coding == Coding::huffman,
      [&] { block.tables.huffman = Val<TableSource>{{block.literals.begin, 1}}; });

  const Val<u32> header = walk.input.load32(block.literals.end);
  const Val<u32> first = header & 0xFF;
  const Val<u32> count_bytes = 1 + convert<u32>(first >= 128) + convert<u32>(first == 255);
  const Val<u32> long_count = select(first == 255, 0x7F00 + Field{8, 16}.of(header),
                                     ((first - 128) << 8) + Field{8, 8}.of(header));
  block.sequences = select(first < 128, first, long_count);
  block.descriptions = block.literals.end + count_bytes;
  if_(block.sequences != 0, [&] {
    block.modes = (header >> (8 * count_bytes)) & 0xFF;
    block.descriptions += 1;
  });
  walk.stop_if(select(block.sequences == 0, block.descriptions != block.end,
                      block.descriptions >= block.end) ||
                   has(block.modes, 3) ||
                   block.literals.count + min_match * block.sequences > walk.cursor.frame.max_block,
               Stop::bad_block_header);
  walk.stop_if(block.literals.coding == Coding::treeless && block.tables.huffman.detail == 0,
               Stop::bad_table);

  const auto note_source = [&](Table table, Ref<TableSource> source) {
    if_(block.sequences != 0, [&] {
      if_(mode_of(block.modes, table) != Mode::repeated,
          [&] { source = Val<TableSource>{{block.descriptions, block.modes}}; });
      walk.stop_if(mode_of(source.detail, table) == Mode::repeated, Stop::bad_table);
    });
  };
  note_source(Table::literal_lengths, block.tables.literal_lengths);
  note_source(Table::offsets, block.tables.offsets);
  note_source(Table::match_lengths, block.tables.match_lengths);
}

/// The header of the block at the cursor (RFC 8878, 3.1.1.2). The walk stops unless it is valid and
/// the block is all there.
struct BlockHeader {
  explicit BlockHeader(Walk& walk) : BlockHeader(walk, walk.input.load32(walk.cursor.at)) {}

  BlockHeader(Walk& walk, const Val<u32>& word)
      : is_last(has(word, block_header::last_block)),
        type(block_header::type.of(word)),
        size(block_header::size.of(word)),
        begin(walk.cursor.at + 3),
        end(begin + select(type == BlockType::rle, 1, size)),
        after(end + value_if(is_last && has(walk.cursor.frame.flags, flag::has_checksum), 4)) {
    walk.need(3);
    walk.stop_if(type == BlockType::reserved || size > walk.cursor.frame.max_block,
                 Stop::bad_block_header);
    walk.need(after - walk.cursor.at);
  }

  Val<bool> is_last;
  Val<u32> type;
  Val<u32> size;
  Val<u32> begin;
  Val<u32> end;
  Val<u32> after;  ///< Past any checksum.
};

void skim_block(Walk& walk) {
  const BlockHeader header(walk);
  walk.then([&] {
    walk.cursor.at = header.after;
    walk.cursor.phase = select(header.is_last, Val<Phase>(Phase::next_frame), Phase::block);
  });
}

void read_block(Walk& walk, const Visitor& visitor) {
  const auto [is_last, type, size, begin, end, after] = BlockHeader(walk);
  Var<Block> block = Val<Block>{{.literals = {{convert<Coding>(type), size, begin, end}},
                                 .end = end,
                                 .tables = walk.state<State>().tables}};
  if_(type == BlockType::compressed && walk.is_running(),
      [&] { read_sections(walk, begin, block); });
  Var<OutputSizes> produced = Val<OutputSizes>{{.literals = block.literals.count,
                                                .sequences = block.sequences,
                                                .frames = convert<u32>(is_last)}};
  walk.need_room(produced);
  walk.then([&] { produced.bytes = visitor.block(block); });
  walk.need_room(produced);
  walk.then([&] {
    produced.frames = 0;
    walk.done = plus(walk.done, produced);
    walk.cursor.at = after;
    walk.state<State>().tables = block.tables;
    if_(is_last, [&] {
      visitor.frame_end(walk.input.load32(end));
      walk.cursor.phase = Phase::next_frame;
    });
  });
}

void step_with(Walk& walk, const std::function<void()>& pass_block) {
  const Walk::Case frames = between_frames(
      walk, [](const Val<u32>& magic) { return magic == magic_number; },
      [&](const Val<u32>&) { read_header(walk); });
  if_(frames.applies, frames.step).else_(pass_block);
}

}  // namespace

void step(Walk& walk, const Visitor& visitor) {
  step_with(walk, [&] { read_block(walk, visitor); });
}

void count_step(Walk& walk) {
  step(walk, {[](const Val<Block>&) { return Val<u32>(0); },
              [&](const Val<u32>&) { walk.done.frames += 1; }});
}

void skim_step(Walk& walk) {
  step_with(walk, [&] { skim_block(walk); });
}

void skim_inner_blocks(Walk& walk, const Val<u32>& most, const std::function<void()>& after_each) {
  for_(0, select(walk.cursor.phase == Phase::block, most, 0), [&](const Val<u32>&) {
    const Val<u32> word = walk.input.load32(walk.cursor.at);
    const Val<u32> type = block_header::type.of(word);
    const Val<u32> size = block_header::size.of(word);
    const Val<u32> bytes = 3 + select(type == BlockType::rle, 1, size);
    break_if(has(word, block_header::last_block) || type == BlockType::reserved ||
             size > walk.cursor.frame.max_block || bytes > walk.left());
    walk.cursor.at += bytes;
    after_each();
  });
}

}  // namespace billow::codec::zstd
