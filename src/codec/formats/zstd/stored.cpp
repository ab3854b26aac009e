/// Blocks state their sizes, so one lane can pass over a chunk to find that it is merely stored.

#include "codec/formats/zstd/frames.hpp"
#include "codec/formats/zstd/kernels.hpp"

namespace billow::codec::zstd {
namespace {

Val<bool> walk_raw_blocks(const Input& input, const Val<DeviceChunk>& chunk,
                          const OnStored& on_stored) {
  constexpr u32 any = ~u32{0} - 1;
  const Val<Setup> setup =
      constant(Setup{.last = 1, .dictionary = {.state = to_format_state(first_state)}});
  const Val<Job> job{{.input_begin = chunk.input_offset,
                      .input_end = chunk.input_offset + chunk.input_size,
                      .room = {{any, any, any, 1}}}};
  Walk walk(setup, job, input.words(), first_cursor(setup, job), {});
  const Visitor visitor{[&](const Val<Block>& block) {
                          const Val<Literals> literals = block.literals;
                          walk.stop_if(literals.coding != Coding::raw || literals.end != block.end,
                                       Stop::work_limit);
                          on_stored(literals.begin, literals.count);
                          return literals.count;
                        },
                        [&](const Val<u32>&) { walk.done.frames += 1; }};
  while_([&] { return walk.is_running() && walk.done.frames == 0; }, [&] { step(walk, visitor); });
  const Val<FrameInfo> frame = walk.cursor.frame;
  const Val<bool> has_its_size = frame.size.low == walk.done.bytes && frame.size.high == 0;
  return walk.is_running() && walk.left() == 0 && !has(frame.flags, flag::has_checksum) &&
         (has_its_size || !has(frame.flags, flag::has_size));
}

}  // namespace

const DirectKernel& copy_stored_chunks() {
  static const DirectKernel kernel("zstd", walk_raw_blocks);
  return kernel;
}

}  // namespace billow::codec::zstd
