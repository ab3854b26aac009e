/// Joins spans that were decoded with no knowledge of each other.

#include "codec/formats/zstd/kernels.hpp"
#include "codec/formats/zstd/repeats.hpp"
#include "codec/lz/sequence.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

Ref<Repeats> repeats_at(const Ref<SpanEnd>& end) {
  return state_in<State>(end.cursor.state).repeats;
}

void chain(const Parameters<ChainArguments>& p) {
  const Val<Job> job = p.jobs[group_index()];
  const Val<u32> spans_end = job.first_span + job.spans;
  Var<Repeats> earlier = constant(same_repeats);
  for_(job.first_span, spans_end, workgroup_size(), [&](const Val<u32>& row) {
    break_if(p.starts[row].steps == 0);
    const Val<u32> span = row + local_index();
    const Val<bool> exists = span < spans_end && [&] { return p.starts[span].steps != 0; };
    Var<Repeats> own = constant(same_repeats);
    if_(exists, [&] { own = repeats_at(p.ends[span]); });
    const Scanned<Repeats> scanned = workgroup_scan(Val<Repeats>(own), compose);
    if_(exists, [&] { repeats_at(p.ends[span]) = compose(earlier, scanned.inclusive); });
    earlier = compose(earlier, scanned.total);
  });
}

void rebase(const Parameters<RebaseArguments>& p) {
  const Val<u32> span = p.work[1 + group_index()];
  const Val<SpanStart> start = p.starts[span];
  const Val<Job> job = p.jobs[start.job];
  if_(span == job.first_span || start.steps == 0, [] { return_(); });
  const Val<OutputSizes> first = plus(job.first, start.before);
  const Val<OutputSizes> end = plus(first, p.ends[span].size);
  const Val<Repeats> incoming = state_of<State>(p.ends[span - 1].cursor.state).repeats;
  const Val<u32> shift = start.before.bytes;
  parallel::share_out(first.sequences, end.sequences, [&](const Val<u32>& index) {
    const Sequence local = Sequence::unpack(p.sequences.unchecked(index));
    p.sequences.unchecked(index) =
        Sequence{local.end + shift, local.match_begin + shift, local.literal_bias - shift,
                 apply(local.offset, incoming)}
            .pack();
  });
  parallel::share_out(first.frames, end.frames,
                      [&](const Val<u32>& index) { p.frames[index].end += shift; });
}

}  // namespace

const TypedKernel<ChainArguments>& chain_repeats() {
  static const TypedKernel<ChainArguments> kernel("zstd_chain_repeats", {.workgroup_size = 128},
                                                  chain);
  return kernel;
}

const TypedKernel<RebaseArguments>& rebase_spans() {
  static const TypedKernel<RebaseArguments> kernel("zstd_rebase", rebase);
  return kernel;
}

}  // namespace billow::codec::zstd
