/// Blocks state their counts, so a pass over a job's headers tells how much scratch it needs.

#include "codec/formats/zstd/kernels.hpp"
#include "codec/formats/zstd/skim.hpp"
#include "codec/lz/work_list.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

/// The lists start with an entry for each job, which ends its list if it gets no room.
void take_from_arena(const Parameters<ClaimArguments>& p, const Val<OutputSizes>& wanted) {
  Ref<Job> job = p.jobs[group_index()];
  const Val<OutputSizes> size{{.literals = (wanted.literals + 3) & ~3U,
                               .sequences = wanted.sequences + 1,
                               .frames = wanted.frames + 1}};
  // Each list is asked only by jobs that got the one before, so some job with work gets all three.
  Var<OutputSizes> first = Val<OutputSizes>{{.sequences = p.jobs.size(), .frames = p.jobs.size()}};
  const auto has_room = [&] {
    return fits(saturating_plus(first, size), Val<Setup>(p.setup[0]).arena);
  };
  first.literals += atomic_add(p.claimed[0].literals, size.literals);
  if_(has_room(), [&] { first.sequences += atomic_add(p.claimed[0].sequences, size.sequences); });
  if_(has_room(), [&] { first.frames += atomic_add(p.claimed[0].frames, size.frames); });
  if_(has_room(), [&] {
    job.first = Val<OutputSizes>{{job.first.bytes, first.literals, first.sequences, first.frames}};
    job.room = Val<OutputSizes>{{job.room.bytes, wanted.literals, wanted.sequences, wanted.frames}};
  }).else_([&] {
    job.first = Val<OutputSizes>{{job.first.bytes, 0, group_index(), group_index()}};
    job.room = Val<OutputSizes>{};
    job.if_full = deferred;
  });
}

void claim(const Parameters<ClaimArguments>& p) {
  const Val<Job> job = parallel::on_one_lane<Job>([&] { return Val<Job>(p.jobs[group_index()]); });
  Walk ahead(p.setup[0], job, p.input, first_cursor(p.setup[0], job), {});
  Var<OutputSizes> wanted;
  Var<bool> has_ended;
  for_(0, max_split_steps, skimming_lanes, [&](const Val<u32>&) {
    const LaneStep walk(ahead);
    wanted =
        saturating_plus(wanted, workgroup_scan(Val<OutputSizes>(walk.done), saturating_plus).total);
    has_ended = workgroup_any(!walk.is_running());
    break_if(has_ended);
  });
  if_(local_index() == 0, [&] {
    if_(!has_ended, [&] { p.jobs[group_index()].if_full = ChunkStatus::over_limit; });
    take_from_arena(p, wanted);
  });
}

}  // namespace

const TypedKernel<ClaimArguments>& claim_room() {
  static const TypedKernel<ClaimArguments> kernel("zstd_claim", {.workgroup_size = skimming_lanes},
                                                  claim);
  return kernel;
}

}  // namespace billow::codec::zstd
