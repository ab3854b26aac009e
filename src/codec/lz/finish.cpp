/// The small kernels that come after resolve.

#include "codec/bits/byte_writer.hpp"
#include "codec/lz/job_output.hpp"
#include "codec/lz/kernels.hpp"

namespace billow::codec {
namespace {

void merge(In<Job> jobs, In<Outcome> outcomes, In<Verdict> verdicts, InOut<u32> output) {
  if_(global_index() >= jobs.size(), [] { return_(); });
  const JobOutput job(jobs, outcomes, global_index());
  const Val<u32> word = job.end >> 2;
  const Val<u32> mask = low_bytes(job.end & 3) & ~low_bytes(sub_sat(job.begin, 4 * word));
  if_(mask != 0, [&] { Bytes(output).merge(word, verdicts[job.number].tail, mask); });
}

Val<ChunkStatus> status_of(const Val<Stop>& stop, const Val<Job>& job) {
  Var<ChunkStatus> status = select(stop == Stop::too_big, job.if_full, ChunkStatus::corrupt);
  for (const auto& [reason, meaning] : statuses) {
    status = select(stop == reason, meaning, status);
  }
  return status;
}

void report(Val<u32> first_result, Val<u32> first_consumed, In<Job> jobs, In<Outcome> outcomes,
            In<Verdict> verdicts, InOut<ChunkResult> results, InOut<u32> consumed) {
  if_(global_index() < jobs.size() && jobs[global_index()].chunk != no_chunk, [&] {
    const JobOutput job(jobs, outcomes, global_index());
    const Val<Stop> fault = verdicts[job.number].fault;
    const Val<ChunkStatus> status =
        status_of(select(fault > job.outcome.stop, fault, job.outcome.stop), job.job);
    results[first_result + job.job.chunk] = Val<ChunkResult>{{status, job.outcome.size.bytes}};
    consumed[first_consumed + job.job.chunk] =
        select(status <= ChunkStatus::stray_bytes, job.outcome.cursor.at - job.job.input_begin, 0);
  });
}

void copy(In<u32> from, Val<u32> from_at, InOut<u32> to, Val<u32> to_at, Val<u32> count) {
  const Val<u32> word = (to_at >> 2) + global_index();
  if_(4 * word < to_at + count, [&] {
    write_word(to, word, to_at, to_at + count,
               [&](const Val<u32>& offset) { return Bytes(from).load32(from_at + offset); });
  });
}

}  // namespace

const Kernel merge_tails{"merge_tails", {"jobs", "outcomes", "verdicts", "output"}, merge};
const Kernel report_jobs{
    "report_jobs",
    {"first_result", "first_consumed", "jobs", "outcomes", "verdicts", "results", "consumed"},
    report};
const Kernel copy_bytes{"copy_bytes", {"from", "from_at", "to", "to_at", "count"}, copy};

}  // namespace billow::codec
