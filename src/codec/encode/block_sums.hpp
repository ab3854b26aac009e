#pragma once

/// The checksums of the frames that are being written.

#include "codec/checksum/xxhash.hpp"
#include "codec/lz/blocks.hpp"

namespace billow::codec {

/// `chunk_sums` start at zero, and outlast a wave. `running` is `StreamState::checksum`. Each block
/// that closes a frame gets that frame's checksum in `checksums`.
BILLOW_ARGUMENTS(BlockSumArguments, (In<InputBlock>, blocks), (In<u32>, input),
                 (InOut<Sums>, chunk_sums), (InOut<u32>, running), (Out<u32>, checksums));

class BlockSummer {
 public:
  explicit BlockSummer(const ParallelChecksum& checksum);
  explicit BlockSummer(const WorkgroupHash& checksum);

  void record(Commands& commands, u64 blocks, const BlockSumArguments& arguments) const;
  std::vector<Kernel> kernels() const;

 private:
  TypedKernel<BlockSumArguments> each_block_;                 ///< It has a workgroup for each.
  std::optional<TypedKernel<BlockSumArguments>> each_frame_;  ///< It has a lane for each block.
};

template <const auto& checksum>
const BlockSummer* block_summer() {
  static const BlockSummer summer(checksum);
  return &summer;
}

}  // namespace billow::codec
