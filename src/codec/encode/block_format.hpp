#pragma once

/// A format whose encoder codes each block by itself, and puts headers around the results.

#include "codec/encode/block_sums.hpp"
#include "codec/encode/encoder.hpp"
#include "codec/encode/pack.hpp"
#include "codec/lz/match.hpp"

namespace billow::codec {

/// The scratch in which a format's kernels make each block's body from its matches.
struct BodyStage {
  Commands& commands;
  Grid each_block;
  const MatchStage& matching;
  Buffer<u32> symbols;
  Buffer<u32> body_words;
  Buffer<BlockBody> bodies;
};

/// What a family of formats shares.
struct BodyCoder {
  MatchCosts costs;
  bool uses_symbols = false;  ///< Whether it needs `BodyStage::symbols`.
  void (*record)(const BodyStage& stage) = nullptr;
  std::vector<Kernel> (*kernels)() = nullptr;
  /// The kernel that is made from its function for framing.
  const LayOutKernel& (*lay_out)() = nullptr;
};

/// For a format with no entropy coding, whose one kernel takes `SpellArguments` and spells each
/// body.
template <auto write_bodies>
constexpr BodyCoder coder_of_byte_tokens(const LayOutKernel& (*lay_out)()) {
  return {.record =
              [](const BodyStage& stage) {
                stage.commands.run(write_bodies(), stage.each_block,
                                   {stage.matching.matched(), stage.body_words, stage.bodies});
              },
          .kernels = [] { return std::vector<Kernel>{write_bodies()}; },
          .lay_out = lay_out};
}

/// The most bytes that a format adds to its input.
struct Overhead {
  u32 per_chunk = 0;
  u32 per_block = 0;
  u32 per_255_bytes = 0;
};

struct BlockFormat {
  const BodyCoder* coder = nullptr;
  u32 variant = 0;  ///< Its function for framing finds this in `FramedBlock`.
  Overhead overhead;
  StreamShape stream;
  const BlockSummer* checksum = nullptr;
  bool looks_back = true;          ///< Whether a match may reach into the block before.
  bool frames_each_block = false;  ///< Otherwise a chunk is one frame.
};

std::unique_ptr<Encoder> block_encoder(const BlockFormat& format, const CompressOptions& options);

}  // namespace billow::codec
