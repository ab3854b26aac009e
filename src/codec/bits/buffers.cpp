#include "codec/bits/buffers.hpp"

#include "codec/bits/byte_writer.hpp"

namespace billow::codec {
namespace {

BILLOW_ARGUMENTS(CopyArguments, (In<u32>, from), (Val<u32>, from_at), (InOut<u32>, to),
                 (Val<u32>, to_at), (Val<u32>, count));

void copy(const Parameters<CopyArguments>& p) {
  const Val<u32> word = (p.to_at >> 2) + global_index();
  if_(4 * word < p.to_at + p.count, [&] {
    write_word(p.to, word, p.to_at, p.to_at + p.count,
               [&](const Val<u32>& offset) { return Bytes(p.from).load32(p.from_at + offset); });
  });
}

const TypedKernel<CopyArguments>& copy_bytes() {
  static const TypedKernel<CopyArguments> kernel("copy_bytes", copy);
  return kernel;
}

}  // namespace

BoundBytes::BoundBytes(const Buffer<std::byte>& range)
    : words(range.whole()
                .slice(range.offset() - (range.offset() % alignment),
                       (range.offset() % alignment) + range.size())
                .as<u32>()),
      begin(static_cast<u32>(range.offset() % alignment)) {}

void record_copy(Commands& commands, const Buffer<std::byte>& to, const Buffer<std::byte>& from) {
  // Every device can bind this much, with room for alignment.
  constexpr u64 piece_bytes = u64{64} << 20;
  for (u64 at = 0; at < from.size(); at += piece_bytes) {
    const u64 bytes = std::min(piece_bytes, from.size() - at);
    const BoundBytes source(from.slice(at, bytes));
    const BoundBytes target(to.slice(at, bytes));
    commands.run(copy_bytes(), threads((bytes / 4) + 2),
                 {.from = source.words,
                  .from_at = source.begin,
                  .to = target.words,
                  .to_at = target.begin,
                  .count = bytes});
  }
}

Kernel copy_kernel() {
  return copy_bytes();
}

}  // namespace billow::codec
