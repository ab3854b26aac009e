#include "codec/encode/block_sums.hpp"

#include "codec/bits/field.hpp"

namespace billow::codec {
namespace {

constexpr u32 sum_lanes = max_block_input / max_run_bytes;
constexpr u32 hash_lanes = 64;

Val<bool> is_whole_frame(const Val<InputBlock>& block) {
  return has(block.flags, block_flag::opens_frame) && has(block.flags, block_flag::closes_frame);
}

/// A block that is a whole frame gets its checksum here. Any other adds to its chunk's sums.
void sum_block(const ParallelChecksum& checksum, const Parameters<BlockSumArguments>& p) {
  const auto add = [&](const Ref<Sums>& sums, const Val<Sums>& more) {
    checksum.add(sums.plain, more.plain);
    if_(more.weighted != 0, [&] { checksum.add(sums.weighted, more.weighted); });
  };
  const Val<InputBlock> block = p.blocks[group_index()];
  const SumRun sum_run = checksum.prepare();
  Shared<Sums> block_sums("block_sums");
  if_(local_index() == 0, [&] { block_sums = Val<Sums>{}; });
  barrier();
  const Val<u32> begin = local_index() * max_run_bytes;
  const Val<u32> end = min(begin + max_run_bytes, block.size);
  if_(begin < end, [&] {
    add(block_sums, sum_run({SummedBytes(p.input)}, block.input + begin, block.input + end,
                            block.size - end + block.after));
  });
  barrier();
  if_(local_index() == 0, [&] {
    if_(is_whole_frame(block), [&] {
      p.checksums[group_index()] = checksum.finish(checksum.of_nothing, block_sums, block.size);
    }).else_([&] { add(p.chunk_sums[block.chunk], block_sums); });
  });
}

void finish_frame(const ParallelChecksum& checksum, const Parameters<BlockSumArguments>& p) {
  const Val<InputBlock> block = p.blocks[global_index()];
  if_(has(block.flags, block_flag::ends_chunk) && !is_whole_frame(block), [&] {
    Var<u32> of_earlier = checksum.of_nothing;
    if_(has(block.flags, block_flag::resumes), [&] { of_earlier = p.running[0]; });
    const Val<u32> result =
        checksum.finish(of_earlier, p.chunk_sums[block.chunk], block.before + block.size);
    if_(has(block.flags, block_flag::closes_frame), [&] {
      p.checksums[global_index()] = result;
    }).else_([&] { p.running[0] = result; });
  });
}

void hash_frame(const WorkgroupHash& checksum, const Parameters<BlockSumArguments>& p) {
  const Val<InputBlock> block = p.blocks[group_index()];
  if_(has(block.flags, block_flag::closes_frame), [&] {
    const Val<u32> result =
        checksum.hash(SummedBytes(p.input), block.input - block.before, block.before + block.size);
    if_(local_index() == 0, [&] { p.checksums[group_index()] = result; });
  });
}

}  // namespace

BlockSummer::BlockSummer(const ParallelChecksum& checksum)
    : each_block_("sum_blocks_" + std::string(checksum.name), {.workgroup_size = sum_lanes},
                  std::bind_front(sum_block, checksum)),
      each_frame_(std::in_place, "finish_" + std::string(checksum.name),
                  KernelOptions{.workgroup_size = 32}, std::bind_front(finish_frame, checksum)) {}

BlockSummer::BlockSummer(const WorkgroupHash& checksum)
    : each_block_("hash_frames_" + std::string(checksum.name), {.workgroup_size = hash_lanes},
                  std::bind_front(hash_frame, checksum)) {}

void BlockSummer::record(Commands& commands, u64 blocks, const BlockSumArguments& arguments) const {
  commands.run(each_block_, groups(blocks), arguments);
  if (each_frame_) {
    commands.run(*each_frame_, threads(blocks), arguments);
  }
}

std::vector<Kernel> BlockSummer::kernels() const {
  return each_frame_ ? std::vector<Kernel>{each_block_, *each_frame_}
                     : std::vector<Kernel>{each_block_};
}

}  // namespace billow::codec
