/// Blocks state their sizes and counts, so one lane can pass over a job to measure it, or to find
/// that it is merely stored.

#include "codec/formats/zstd/frames.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/lz/work_list.hpp"

namespace billow::codec::zstd {
namespace {

/// Each reads another page of memory, and those of a subgroup wait for each other.
constexpr u32 lanes = 4;

/// The lists start with an entry for each job, which ends its list if it gets no room.
void claim(const Parameters<ClaimArguments>& p) {
  if_(global_index() >= p.jobs.size(), [] { return_(); });
  Ref<Job> job = p.jobs[global_index()];
  Walk walk(p.setup[0], job, p.input, first_cursor(p.setup[0], job), {});
  for_(0, max_split_steps, [&](const Val<u32>&) {
    count_step(walk);
    break_if(!walk.is_running());
  });
  if_(walk.is_running(), [&] { job.if_full = ChunkStatus::over_limit; });

  const Val<OutputSizes> size{{.literals = (walk.done.literals + 3) & ~3U,
                               .sequences = walk.done.sequences + 1,
                               .frames = walk.done.frames + 1}};
  // Each list is asked only by jobs that got the one before, so some job with work gets all three.
  Var<OutputSizes> first = Val<OutputSizes>{{.sequences = p.jobs.size(), .frames = p.jobs.size()}};
  const auto has_room = [&] { return fits(saturating_plus(first, size), walk.setup.arena); };
  first.literals += atomic_add(p.claimed[0].literals, size.literals);
  if_(has_room(), [&] { first.sequences += atomic_add(p.claimed[0].sequences, size.sequences); });
  if_(has_room(), [&] { first.frames += atomic_add(p.claimed[0].frames, size.frames); });
  if_(has_room(), [&] {
    job.first = Val<OutputSizes>{{job.first.bytes, first.literals, first.sequences, first.frames}};
    job.room = Val<OutputSizes>{
        {job.room.bytes, walk.done.literals, walk.done.sequences, walk.done.frames}};
  }).else_([&] {
    job.first = Val<OutputSizes>{{job.first.bytes, 0, global_index(), global_index()}};
    job.room = Val<OutputSizes>{};
    job.if_full = deferred;
  });
}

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

const TypedKernel<ClaimArguments>& claim_room() {
  static const TypedKernel<ClaimArguments> kernel("zstd_claim", {.workgroup_size = lanes}, claim);
  return kernel;
}

}  // namespace billow::codec::zstd
