#include "array/blocks.hpp"

#include "codec/bits/buffers.hpp"

namespace billow::array {
namespace {

constexpr u32 header_bytes = 12;

/// A chunk's blocks are listed from `first_block` on, as far as the list has room.
BILLOW_STRUCT(FramedChunk, (u32, offset), (u32, size), (u32, first_block));
BILLOW_ARGUMENTS(ListArguments, (Val<u32>, origin), (Val<u32>, granule), (Val<u32>, room),
                 (In<FramedChunk>, chunks), (In<u32>, bytes), (Out<BlockedChunk>, found),
                 (Out<StoredBlock>, blocks));

/// One lane walks one chunk. Each block takes four bytes of it or more, which bounds the loop.
void walk_blocks(const Parameters<ListArguments>& p) {
  if_(global_index() >= p.chunks.size(), [] { return_(); });
  const Val<FramedChunk> chunk = p.chunks[global_index()];
  const auto number_at = [&](const Val<u32>& offset) {
    Var<u32> number;
    for (u32 byte = 0; byte < 4; ++byte) {
      number = (number << 8) | Bytes(p.bytes).load8(p.origin + offset + byte);
    }
    return Val<u32>(number);
  };
  const auto fail_if = [&](const Val<bool>& is_bad, ChunkStatus status) {
    if_(is_bad, [&] {
      p.found[global_index()] = Val<BlockedChunk>{{status}};
      return_();
    });
  };
  fail_if(chunk.size < header_bytes, ChunkStatus::truncated);
  const Val<u32> decoded = number_at(chunk.offset + 4);
  const Val<u32> block_bytes = number_at(chunk.offset + 8);
  fail_if(number_at(chunk.offset) != 0 || decoded > p.room || block_bytes == 0 ||
              block_bytes % p.granule != 0,
          ChunkStatus::corrupt);

  const Val<u32> end = chunk.offset + chunk.size;
  Var<u32> at = chunk.offset + header_bytes;
  Var<u32> left = decoded - decoded % p.granule;
  Var<u32> count;
  while_([&] { return left > 0; },
         [&] {
           const Val<u32> size = number_at(at);
           fail_if(end - at < 4 || size > end - at - 4, ChunkStatus::truncated);
           if_(chunk.first_block + count < p.blocks.size(),
               [&] { p.blocks[chunk.first_block + count] = Val<StoredBlock>{{at + 4, size}}; });
           at += size + 4;
           left -= min(left, block_bytes);
           count += 1;
         });
  fail_if(end - at < decoded % p.granule, ChunkStatus::truncated);
  p.found[global_index()] = Val<BlockedChunk>{{ChunkStatus::ok, decoded, block_bytes, count, at}};
}

const TypedKernel<ListArguments>& kernel() {
  static const TypedKernel<ListArguments> made("list_hdf5_blocks", {.workgroup_size = 32},
                                               walk_blocks);
  return made;
}

}  // namespace

BlockList list_blocks(const Device& device, const Buffer<std::byte>& bytes,
                      std::span<const Extent> chunks, u32 granule, u32 room) {
  const codec::BoundBytes bound(bytes);
  std::vector<FramedChunk> table;
  for (const Extent& chunk : chunks) {
    table.push_back({static_cast<u32>(chunk.offset), static_cast<u32>(chunk.size), 0});
  }
  BlockList list{.chunks = std::vector<BlockedChunk>(chunks.size())};
  const auto walk = [&] {
    device.run(kernel(), threads(table.size()),
               {.origin = bound.begin,
                .granule = granule,
                .room = room,
                .chunks = table,
                .bytes = bound.words,
                .found = list.chunks,
                .blocks = list.blocks});
  };
  walk();  // With no room in the list, this only counts.
  u32 count = 0;
  for (std::size_t number = 0; number < table.size(); ++number) {
    if (list.chunks[number].status != ChunkStatus::ok) {
      return list;
    }
    table[number].first_block = count;
    count += list.chunks[number].blocks;
  }
  list.blocks.resize(count);
  walk();
  return list;
}

Kernel list_blocks_kernel() {
  return kernel();
}

}  // namespace billow::array
