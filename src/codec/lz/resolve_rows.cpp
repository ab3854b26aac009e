#include "codec/lz/resolve_rows.hpp"

#include "codec/lz/rows.hpp"

namespace billow::codec {
namespace {

/// Rows are the quicker for a job that is not small if it has this much output for each sequence.
constexpr u32 long_sequence_bytes = 24;

void resolve(const Parameters<ResolveRowsArguments>& p) {
  if (!can_write_rows(target())) {
    return;
  }
  const Val<u32> number = p.first_job + row_job();
  if_(number >= p.jobs.size(), [] { return_(); });
  const Val<Job> job = p.jobs[number];
  const Val<OutputSizes> size = subgroup_shuffle(p.outcomes[number].size, 0);
  const Val<bool> is_quicker =
      size.bytes <= small_row_job_bytes || size.bytes / long_sequence_bytes >= size.sequences;
  // With one frame, a match may reach as far as the job's first byte.
  if_(!is_quicker || size.bytes > p.most_bytes || size.frames != 1, [] { return_(); });

  const RowWriter writer(p.literals, p.output);
  const Val<u32> end = job.first.bytes + size.bytes;
  const Val<u32> last = job.first.sequences + size.sequences;
  Var<u32> position = job.first.bytes;
  for_(job.first.sequences, last + 1, row_lanes, [&](const Val<u32>& first) {
    // The last sequence has literals without end.
    const Sequence listed =
        Sequence::unpack(p.sequences.unchecked(min(first + subgroup_lane(), last)));
    const Sequence own{min(listed.end, end), min(listed.match_begin, end), listed.literal_bias,
                       listed.offset};
    const Val<bool> is_bad =
        own.match_begin != own.end && own.offset - 1 >= own.match_begin - job.first.bytes;
    if_(subgroup_any(is_bad), [&] {
      if_(is_bad, [&] { note_fault(p.verdicts[number], Stop::bad_offset, own.match_begin); });
      writer.clear(position, end);
      break_();
    });
    const Val<u32> reached = subgroup_shuffle(own.end, row_lanes - 1);
    writer.write(own, position, reached);
    position = reached;
  });
  if_(subgroup_lane() == 0, [&] { p.outcomes[number].resolved = Resolved::by_rows; });
}

}  // namespace

const TypedKernel<ResolveRowsArguments>& resolve_rows() {
  static const TypedKernel<ResolveRowsArguments> kernel("resolve_rows", row_kernel_options,
                                                        resolve);
  return kernel;
}

}  // namespace billow::codec
