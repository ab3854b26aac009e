#include "codec/encode/pack.hpp"

namespace billow::codec {
namespace {

constexpr u32 lanes = 256;

/// Of a run of blocks: the bytes at its end that no match covers, and whether a match or the start
/// of a chunk comes before them.
BILLOW_STRUCT(UnmatchedTail, (u32, bytes), (u32, is_complete));

Val<UnmatchedTail> join_tails(const Val<UnmatchedTail>& earlier, const Val<UnmatchedTail>& later) {
  return select(later.is_complete != 0, later,
                Val<UnmatchedTail>{{earlier.bytes + later.bytes, earlier.is_complete}});
}

void lay_out(void (*frame)(const FramedBlock&, PieceList&), const Parameters<LayOutArguments>& p) {
  Var<PackProgress> progress = Val<PackProgress>(p.progress[0]);
  for_(0, p.blocks.size(), lanes, [&](const Val<u32>& first) {
    const Val<u32> number = first + local_index();
    const Val<bool> exists = number < p.blocks.size();
    const Val<InputBlock> block = p.blocks[number];
    const Val<BlockBody> body = p.bodies[number];
    const Val<bool> starts_chunk = has(block.flags, block_flag::starts_chunk);
    const Preceding<UnmatchedTail> tails = workgroup_exclusive_scan(
        Val<UnmatchedTail>{
            {block.size - body.matches_end, convert<u32>(starts_chunk || body.matches_end != 0)}},
        Val<UnmatchedTail>{{progress.unmatched_before}}, join_tails);

    PieceList list(p.pieces, number * max_pieces, block);
    if_(exists, [&] {
      const Val<bool> has_checksum = p.has_checksum != 0;
      Var<u32> checksum;
      if_(has_checksum && has(block.flags, block_flag::closes_frame),
          [&] { checksum = p.checksums[number]; });
      frame({.block = block,
             .body = body,
             .variant = p.variant,
             .has_checksum = has_checksum,
             .checksum = checksum,
             .frame_bytes = p.earlier_bytes + block.before + block.size + block.after,
             .unmatched_before = select(starts_chunk, 0, tails.exclusive.bytes)},
            list);
    });
    const Scanned<u32> sizes = workgroup_scan(list.bytes());
    const Val<u32> end = progress.output + sizes.inclusive;
    if_(exists, [&] { p.layouts[number] = Val<BlockLayout>{{end - list.bytes(), list.count()}}; });
    if_(starts_chunk && block.chunk == 0, [&] { p.offsets[0] = 0; });
    if_(has(block.flags, block_flag::ends_chunk), [&] { p.offsets[block.chunk + 1] = end; });
    progress = Val<PackProgress>{{progress.output + sizes.total, tails.total.bytes}};
  });
  storage_barrier();
  if_(local_index() == 0, [&] { p.progress[0] = Val<PackProgress>(progress); });
}

void pack(const Parameters<PackArguments>& p) {
  const Val<u32> block = group_index() / p.parts_per_block;
  const RunWriter writer{.output = p.output,
                         .lane = global_index() - block * p.parts_per_block * lanes,
                         .lanes = p.parts_per_block * lanes};
  const Val<BlockLayout> layout = p.layouts[block];
  Var<u32> to = p.output_begin + layout.output;
  for_(0, layout.pieces, [&](const Val<u32>& number) {
    const Val<OutputPiece> piece = p.pieces[block * max_pieces + number];
    switch_(piece.kind)
        .case_(PieceKind::input, [&] { writer.copy(to, p.input, piece.source, piece.bytes); })
        .case_(PieceKind::body, [&] { writer.copy(to, p.body_words, piece.source, piece.bytes); })
        .default_([&] {
          writer.write(to, piece.bytes, [&](const Val<u32>& offset) {
            return funnel_shr(piece.source, piece.source, 8 * offset);
          });
        });
    to += piece.bytes;
  });
}

}  // namespace

void PieceList::add(PieceKind kind, const Val<u32>& source, const Val<u32>& bytes) {
  if_(bytes != 0, [&] {
    pieces_[first_ + count_] = Val<OutputPiece>{{kind, source, bytes}};
    count_ += 1;
    bytes_ += bytes;
  });
}

void PieceList::put_text(std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += 4) {
    const std::string_view part = bytes.substr(at, 4);
    u32 word = 0;
    for (std::size_t byte = 0; byte < part.size(); ++byte) {
      word |= u32{static_cast<u8>(part[byte])} << (8 * byte);
    }
    put(word, part.size());
  }
}

LayOutKernel lay_out_kernel(const std::string& family,
                            void (*frame)(const FramedBlock&, PieceList&)) {
  return {family + "_lay_out", {.workgroup_size = lanes}, std::bind_front(lay_out, frame)};
}

const TypedKernel<PackArguments>& pack_pieces() {
  static const TypedKernel<PackArguments> kernel("pack_pieces", {.workgroup_size = lanes}, pack);
  return kernel;
}

void RunWriter::write(const Val<u32>& to, const Val<u32>& bytes,
                      const std::function<Val<u32>(const Val<u32>&)>& word_at) const {
  const Val<u32> head = min((0 - to) & 3, bytes);
  const Val<u32> words = (bytes - head) >> 2;
  if_(lane < bytes - 4 * words, [&] {
    const Val<u32> offset = lane + select(lane < head, 0, 4 * words);
    Bytes(output).store8(to + offset, word_at(offset));
  });
  // Each lane has several loads on their way at once.
  constexpr u32 depth = 4;
  for_(lane, words, depth * lanes, [&](const Val<u32>& first) {
    std::vector<Val<u32>> values;
    values.reserve(depth);
    for (u32 step = 0; step < depth; ++step) {
      values.push_back(word_at(head + 4 * min(first + step * lanes, words - 1)));
    }
    for (u32 step = 0; step < depth; ++step) {
      const Val<u32> word = first + step * lanes;
      if_(word < words, [&] { output[((to + head) >> 2) + word] = values[step]; });
    }
  });
}

void RunWriter::copy(const Val<u32>& to, const In<u32>& source, const Val<u32>& from,
                     const Val<u32>& bytes) const {
  write(to, bytes, [&](const Val<u32>& offset) { return Bytes(source).load32(from + offset); });
}

}  // namespace billow::codec
