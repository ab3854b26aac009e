#pragma once

/// Decoding a chunk in one pass, with one subgroup and no scratch. That suits a raw block of a
/// byte-oriented format, and a chunk of any format that merely stores its bytes.
///
/// In a block of tokens, lane i reads one as if it started i bytes ahead, and so learns where the
/// next would start. Following those links from lane 0 gives the true tokens, which join a queue.
/// Whenever that holds 32, they are written by rows (rows.hpp).
///
/// It checks all that the general path does, but does not say what is wrong: it leaves any chunk
/// that it cannot finish as `deferred`, with the bytes that it has written, for that path to judge.

#include "codec/lz/byte_tokens.hpp"

namespace billow::codec {

BILLOW_ARGUMENTS(DirectArguments, (Val<u32>, variant), (In<DeviceChunk>, chunks), (In<u32>, input),
                 (InOut<u32>, output), (Out<ChunkResult>, results));

/// Gets a run of bytes that a chunk stores as they are.
using OnStored = std::function<void(const Val<u32>& begin, const Val<u32>& count)>;

struct DirectKernel : TypedKernel<DirectArguments> {
  /// How a block begins. Its tokens start at `tokens`, just after a run of `literals`, which may be
  /// none. If it `has_size`, it must give exactly `size` bytes.
  struct Opening {
    Val<u32> tokens;
    Val<u32> literals;
    Val<bool> has_size;
    Val<u32> size;
  };
  /// For the block at `at`. If its header is not valid, `tokens` is all ones.
  using Open = Opening (*)(const Val<u32>& variant, const Input& input, const Val<u32>& at);

  DirectKernel(const std::string& format, Open open, byte_tokens::ReadTokens read);

  /// Returns whether a chunk is valid, ends with its input, and has nothing but stored runs. It
  /// must end whatever the bytes are.
  using WalkStored = Val<bool> (*)(const Input& input, const Val<DeviceChunk>& chunk,
                                   const OnStored& on_stored);

  DirectKernel(const std::string& format, WalkStored walk);

  bool takes_only_stored = false;
};

}  // namespace billow::codec
