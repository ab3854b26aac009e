/// Joins spans that were decoded with no knowledge of each other.

#include "codec/formats/zstd/kernels.hpp"
#include "codec/formats/zstd/repeats.hpp"
#include "codec/lz/sequence.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

void chain(In<Job> jobs, In<SpanStart> starts, InOut<SpanEnd> ends) {
  const Val<Job> job = jobs[group_index()];
  const Val<u32> spans_end = job.first_span + job.spans;
  Var<Repeats> earlier = constant(same_repeats);
  for_(job.first_span, spans_end, workgroup_size(), [&](const Val<u32>& row) {
    break_if(starts[row].steps == 0);
    const Val<u32> span = row + local_index();
    const Val<bool> exists = span < spans_end && [&] { return starts[span].steps != 0; };
    Var<Repeats> own = constant(same_repeats);
    if_(exists, [&] { own = ends[span].cursor.repeats; });
    const Scanned<Repeats> scanned = workgroup_scan(Val<Repeats>(own), compose);
    if_(exists, [&] { ends[span].cursor.repeats = compose(earlier, scanned.inclusive); });
    earlier = compose(earlier, scanned.total);
  });
}

void rebase(In<u32> work, In<Job> jobs, In<SpanStart> starts, In<SpanEnd> ends,
            InOut<PackedSequence> sequences, InOut<FrameEnd> frames) {
  const Val<u32> span = work[1 + group_index()];
  const Val<SpanStart> start = starts[span];
  const Val<Job> job = jobs[start.job];
  if_(span == job.first_span || start.steps == 0, [] { return_(); });
  const Val<OutputSizes> first = plus(job.first, start.before);
  const Val<OutputSizes> end = plus(first, ends[span].size);
  const Val<Repeats> incoming = ends[span - 1].cursor.repeats;
  const Val<u32> shift = start.before.bytes;
  parallel::share_out(first.sequences, end.sequences, [&](const Val<u32>& index) {
    const Sequence local = Sequence::unpack(sequences.unchecked(index));
    sequences.unchecked(index) = Sequence{local.end + shift, local.match_begin + shift,
                                          local.literal_bias - shift, apply(local.offset, incoming)}
                                     .pack();
  });
  parallel::share_out(first.frames, end.frames,
                      [&](const Val<u32>& index) { frames[index].end += shift; });
}

}  // namespace

const Kernel chain_repeats{
    "zstd_chain_repeats", {"jobs", "starts", "ends"}, {.workgroup_size = 128}, chain};
const Kernel rebase_spans{
    "zstd_rebase", {"work", "jobs", "starts", "ends", "sequences", "frames"}, rebase};

}  // namespace billow::codec::zstd
