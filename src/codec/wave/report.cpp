/// The last stage of a batch's wave, which gives each chunk its result.

#include "codec/bits/buffers.hpp"
#include "codec/wave/wave.hpp"

namespace billow::codec {
namespace {

BILLOW_ARGUMENTS(ReportArguments, (ParsedJobs, parsed), (In<Verdict>, verdicts),
                 (InOut<ChunkResult>, results), (Val<u32>, first_result), (InOut<u32>, consumed),
                 (Val<u32>, first_consumed));

Val<ChunkStatus> status_of(const Val<Stop>& stop, const Val<Job>& job) {
  Var<ChunkStatus> status = select(stop == Stop::too_big, job.if_full, ChunkStatus::corrupt);
  for (const auto& [reason, meaning] : statuses) {
    status = select(stop == reason, meaning, status);
  }
  return status;
}

void report(const Parameters<ReportArguments>& p) {
  const Val<u32> number = global_index();
  if_(number < p.parsed.jobs.size() && p.parsed.jobs[number].chunk != no_chunk, [&] {
    const JobOutput job(p.parsed, number);
    const Val<Stop> fault = p.verdicts[number].fault;
    const Val<ChunkStatus> status =
        status_of(select(fault > job.outcome.stop, fault, job.outcome.stop), job.job);
    p.results[p.first_result + job.job.chunk] = Val<ChunkResult>{{status, job.outcome.size.bytes}};
    p.consumed[p.first_consumed + job.job.chunk] =
        select(status <= ChunkStatus::stray_bytes, job.outcome.cursor.at - job.job.input_begin, 0);
  });
}

const TypedKernel<ReportArguments>& report_jobs() {
  static const TypedKernel<ReportArguments> kernel("report_jobs", report);
  return kernel;
}

}  // namespace

void record_report(Commands& commands, const Wave& wave, const Buffer<ChunkResult>& results,
                   const Buffer<u32>& consumed) {
  const BoundBytes bound_results(results.as<std::byte>());
  const BoundBytes bound_consumed(consumed.as<std::byte>());
  commands.run(report_jobs(), threads(wave.job_count()),
               {.parsed = wave.parsed_jobs(),
                .verdicts = wave.scratch.verdicts,
                .results = bound_results.words.as<ChunkResult>(),
                .first_result = bound_results.begin / sizeof(ChunkResult),
                .consumed = bound_consumed.words,
                .first_consumed = bound_consumed.begin / sizeof(u32)});
}

Kernel report_kernel() {
  return report_jobs();
}

}  // namespace billow::codec
