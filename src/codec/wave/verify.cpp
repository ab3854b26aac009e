#include "codec/wave/verify.hpp"

#include <algorithm>
#include <bit>

#include "codec/lz/resolve.hpp"

namespace billow::codec {
namespace {

constexpr u32 sum_lanes = 128;
/// What the lanes of a workgroup sum at once.
constexpr u32 row_bytes = sum_lanes * max_run_bytes;
/// One lane takes a fraction of a second to hash this much.
constexpr u32 max_hashed_bytes = 32 << 20;

/// Each lane sums runs of one part of a job's output, and adds each to the sums of its frame.
void sum_runs(const ParallelChecksum& checksum, const Parameters<SumArguments>& p) {
  const auto add = [&](const Ref<Sums>& sums, const Val<Sums>& more) {
    checksum.add(sums.plain, more.plain);
    if_(more.weighted != 0, [&] { checksum.add(sums.weighted, more.weighted); });
  };
  const JobOutput job(p.parsed, p.first_job + group_index() / p.parts_per_job);
  const auto [begin, end] = part_of(job.begin & ~15U, job.end, group_index() % p.parts_per_job,
                                    p.parts_per_job, row_bytes);
  if_(begin == end, [] { return_(); });
  const SumRun sum_run = checksum.prepare();
  // Most runs are of one frame, and a device is slow at many atomics on one word of a buffer.
  const Val<u32> usual_frame = job.frame_at(p.frames, begin);
  Shared<Sums> usual_sums("usual_sums");
  if_(local_index() == 0, [&] { usual_sums = Val<Sums>{}; });
  barrier();
  for_(begin + local_index() * max_run_bytes, end, row_bytes, [&](const Val<u32>& run) {
    const Val<u32> run_end = min(run + max_run_bytes, end);
    Var<u32> at = max(run, job.begin);
    while_([&] { return at < run_end; },
           [&] {
             const Val<u32> number = job.frame_at(p.frames, at);
             const Ref<FrameEnd> frame = p.frames[job.job.first.frames + number];
             const Val<u32> frame_end = frame.end;
             const Val<u32> stop = min(run_end, frame_end);
             const Val<Sums> sums =
                 sum_run({SummedBytes(p.output), p.output_vectors}, at, stop, frame_end - stop);
             if_(number == usual_frame, [&] { add(usual_sums, sums); }).else_([&] {
               add(frame.sums, sums);
             });
             at = stop;
           });
  });
  barrier();
  if_(local_index() == 0,
      [&] { add(p.frames[job.job.first.frames + usual_frame].sums, usual_sums); });
}

/// The part of a frame that one job has produced, and what earlier slabs produced of it.
struct FramePart {
  Val<FrameEnd> frame;
  Val<u32> begin;
  Val<u32> bytes;
  Val<History> history;
};

using ChecksumOf = std::function<Val<u32>(const SummedBytes& output, const FramePart& part)>;

void compare_ended_frame(const FramePart& part, const Val<u32>& checksum,
                         const Ref<Verdict>& verdict) {
  const Val<FrameEnd>& frame = part.frame;
  const Val<Count64> size = part.history.bytes + Val<Count64>{{part.bytes}};
  const Val<bool> has_its_size = size.low == frame.size.low && (size.high == frame.size.high ||
                                                                has(frame.flags, flag::size_wraps));
  if_(has(frame.flags, flag::has_size) && !has_its_size, [&] {
    const Val<bool> was_cut =
        has(frame.flags, flag::ends_with_input) && size.high == 0 && size.low < frame.size.low;
    if_(was_cut, [&] { note_fault(verdict, Stop::truncated, frame.end); }).else_([&] {
      note_fault(verdict, Stop::bad_size, frame.end);
    });
  });
  if_(checksum != frame.checksum, [&] { note_fault(verdict, Stop::bad_checksum, frame.end); });
}

/// A kernel in which each lane compares some of a job's frames with what they stated. With no
/// `checksum_of`, it checks sizes alone. A lane that would pass that function more than
/// `most_bytes` in all leaves its job over the limit of work instead.
TypedKernel<CompareArguments> compare_kernel(std::string_view name, const ChecksumOf& checksum_of,
                                             u32 most_bytes = ~u32{0}) {
  const auto compare = [=](const Parameters<CompareArguments>& p) {
    if_(global_index() / p.lanes_per_job >= p.parsed.jobs.size(), [] { return_(); });
    const JobOutput job(p.parsed, global_index() / p.lanes_per_job);
    Ref<Verdict> verdict = p.verdicts[job.number];
    const Val<u32> open_frames =
        convert<u32>(p.setup[0].resumable != 0 && job.outcome.stop < first_fault);
    Var<u32> checked;
    for_(global_index() % p.lanes_per_job, job.outcome.size.frames + open_frames, p.lanes_per_job,
         [&](const Val<u32>& number) {
           const Val<FrameEnd> frame = p.frames[job.job.first.frames + number];
           const Val<u32> begin = job.frame_begin(p.frames, number);
           const FramePart part{frame, begin, frame.end - begin,
                                select(number == 0, p.setup[0].history, Val<History>{})};
           Var<u32> checksum = frame.checksum;
           if (checksum_of) {
             if_(has(frame.flags, flag::has_checksum), [&] {
               checked += part.bytes;
               if_(checked > most_bytes, [&] {
                 atomic_max(verdict.fault, Stop::work_limit);
                 break_();
               });
               checksum = checksum_of(SummedBytes(p.output), part);
             });
           }
           if_(has(frame.flags, flag::open), [&] {
             verdict.open_bytes = part.bytes;
             verdict.open_checksum = checksum;
           }).else_([&] { compare_ended_frame(part, checksum, verdict); });
         });
  };
  return {"verify_" + std::string(name), {.workgroup_size = 32}, compare};
}

}  // namespace

Verifier::Verifier() : compare_(compare_kernel("sizes", nullptr)) {}

Verifier::Verifier(const ParallelChecksum& checksum)
    : sum_(std::in_place, "sum_" + std::string(checksum.name),
           KernelOptions{.workgroup_size = sum_lanes}, std::bind_front(sum_runs, checksum)),
      compare_(compare_kernel(checksum.name, [checksum](const SummedBytes&, const FramePart& part) {
        const Val<bool> is_resumed = (part.history.bytes.low | part.history.bytes.high) != 0;
        return checksum.finish(select(is_resumed, part.history.checksum, checksum.of_nothing),
                               part.frame.sums, part.bytes);
      })) {}

Verifier::Verifier(const SerialChecksum& checksum)
    : compare_(compare_kernel(
          checksum.name,
          [checksum](const SummedBytes& output, const FramePart& part) {
            return checksum.hash(output, part.begin, part.bytes);
          },
          max_hashed_bytes)),
      serial_(&checksum) {}

const Verifier& Verifier::of_sizes() {
  static const Verifier verifier;
  return verifier;
}

void Verifier::record(Commands& commands, const Wave& wave) const {
  const WavePlan& plan = wave.plan;
  const bool uses_checksum =
      plan.setup.verify != 0 && (serial_ == nullptr || plan.setup.resumable == 0);
  if (uses_checksum && sum_) {
    const auto sum_jobs = [&](u64 first, u64 count, u64 parts) {
      commands.run(*sum_, groups(count * parts),
                   {.first_job = first,
                    .parts_per_job = parts,
                    .parsed = wave.parsed_jobs(),
                    .output = wave.output,
                    .output_vectors = wave.output.as<Vec4<u32>>(),
                    .frames = wave.scratch.frames});
    };
    sum_jobs(0, plan.spread_jobs,
             ((u64{plan.most_spread_tiles} * tile_bytes) + row_bytes - 1) / row_bytes);
    sum_jobs(plan.spread_jobs, wave.job_count() - plan.spread_jobs, 1);
  }
  const u32 lanes_per_job = std::clamp(std::bit_floor(plan.most_frames / 256), 1U, 4096U);
  commands.run(uses_checksum ? compare_ : of_sizes().compare_,
               threads(wave.job_count() * lanes_per_job),
               {.lanes_per_job = lanes_per_job,
                .setup = wave.scratch.setup,
                .parsed = wave.parsed_jobs(),
                .frames = wave.scratch.frames,
                .output = wave.output,
                .verdicts = wave.scratch.verdicts});
}

std::vector<Kernel> Verifier::kernels() const {
  return sum_ ? std::vector<Kernel>{*sum_, compare_} : std::vector<Kernel>{compare_};
}

}  // namespace billow::codec
