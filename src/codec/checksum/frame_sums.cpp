#include "codec/checksum/frame_sums.hpp"

#include "parallel/workgroup.hpp"

namespace billow::codec {

Kernel sum_kernel(std::string name, const std::function<SumRun()>& prepare, AddTo add_to) {
  const auto add = [add_to](const Ref<Sums>& sums, const Val<Sums>& more) {
    add_to(sums.plain, more.plain);
    if_(more.weighted != 0, [&] { add_to(sums.weighted, more.weighted); });
  };
  const auto sum_runs = [=](Val<u32> first_job, Val<u32> parts, In<Job> jobs, In<Outcome> outcomes,
                            In<u32> output, InOut<FrameEnd> frames) {
    const JobOutput job(jobs, outcomes, first_job + group_index() / parts);
    const auto [begin, end] =
        job.part(job.begin & ~15U, group_index() % parts, parts, sum_lanes * run_bytes);
    if_(begin == end, [] { return_(); });
    const SumRun sum_run = prepare();
    // Most runs are of one frame, and a device is slow at many atomics on one word of a buffer.
    const Val<u32> usual_frame = job.frame_at(frames, begin);
    Shared<Sums> usual_sums("usual_sums");
    if_(local_index() == 0, [&] { usual_sums = Val<Sums>{}; });
    barrier();
    for_(begin + local_index() * run_bytes, end, sum_lanes * run_bytes, [&](const Val<u32>& run) {
      const Val<u32> run_end = min(run + run_bytes, end);
      Var<u32> at = max(run, job.begin);
      while_([&] { return at < run_end; },
             [&] {
               const Val<u32> number = job.frame_at(frames, at);
               const Ref<FrameEnd> frame = frames[job.job.first.frames + number];
               const Val<u32> frame_end = frame.end;
               const Val<u32> stop = min(run_end, frame_end);
               const Val<Sums> sums = sum_run(Output(output), at, stop, frame_end - stop);
               if_(number == usual_frame, [&] { add(usual_sums, sums); }).else_([&] {
                 add(frame.sums, sums);
               });
               at = stop;
             });
    });
    barrier();
    if_(local_index() == 0,
        [&] { add(frames[job.job.first.frames + usual_frame].sums, usual_sums); });
  };
  return {std::move(name),
          {"first_job", "parts", "jobs", "outcomes", "output", "frames"},
          {.workgroup_size = sum_lanes},
          sum_runs};
}

Kernel verify_kernel(std::string name,
                     const std::function<Val<u32>(const FrameBytes&)>& checksum_of,
                     u32 most_bytes) {
  const auto verify = [=](Val<u32> lanes_per_job, In<Setup> setup, In<Job> jobs,
                          In<Outcome> outcomes, In<FrameEnd> frames, In<u32> output,
                          InOut<Verdict> verdicts) {
    if_(global_index() / lanes_per_job >= jobs.size(), [] { return_(); });
    const JobOutput job(jobs, outcomes, global_index() / lanes_per_job);
    Ref<Verdict> verdict = verdicts[job.number];
    const Val<u32> open_frames =
        convert<u32>(setup[0].resumable != 0 && job.outcome.stop < first_fault);
    Var<u32> checked;
    for_(global_index() % lanes_per_job, job.outcome.size.frames + open_frames, lanes_per_job,
         [&](const Val<u32>& number) {
           const Val<FrameEnd> frame = frames[job.job.first.frames + number];
           const Val<u32> begin = job.frame_begin(frames, number);
           const Val<History> history = select(number == 0, setup[0].history, Val<History>{});
           const Val<Count64> size = history.bytes + Val<Count64>{{frame.end - begin}};
           Var<u32> checksum = frame.checksum;
           if (checksum_of) {
             if_(has(frame.flags, flag::has_checksum), [&] {
               checked += frame.end - begin;
               if_(checked > most_bytes, [&] {
                 atomic_max(verdict.fault, Stop::work_limit);
                 break_();
               });
               checksum =
                   checksum_of({Output(output), frame, begin, frame.end - begin,
                                (history.bytes.low | history.bytes.high) != 0, history.checksum});
             });
           }
           if_(has(frame.flags, flag::open), [&] {
             verdict.open_bytes = frame.end - begin;
             verdict.open_checksum = checksum;
           }).else_([&] {
             const Val<bool> has_its_size =
                 size.low == frame.size.low &&
                 (size.high == frame.size.high || has(frame.flags, flag::size_wraps));
             if_(has(frame.flags, flag::has_size) && !has_its_size,
                 [&] { note_fault(verdict, Stop::bad_size, frame.end); });
             if_(checksum != frame.checksum,
                 [&] { note_fault(verdict, Stop::bad_checksum, frame.end); });
           });
         });
  };
  return {std::move(name),
          {"lanes_per_job", "setup", "jobs", "outcomes", "frames", "output", "verdicts"},
          {.workgroup_size = 32},
          verify};
}

}  // namespace billow::codec
