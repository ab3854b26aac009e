/// Block starts in a long stream are unknown, so every bit is tested. A candidate may be false: the
/// true ones are those that the chain from the job's start reaches.

#include "codec/formats/deflate/code_lengths.hpp"
#include "codec/formats/deflate/kernels.hpp"
#include "codec/formats/deflate/wrappers.hpp"
#include "codec/lz/work_list.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::deflate {
namespace {

using parallel::none;

/// About twice the positions in a section of random bits that pass the quick tests. Any more are
/// dropped, which costs parallelism and nothing else.
constexpr u32 max_suspects = 256;

/// Candidates sort by their position in the section, and then by their kind.
enum class Kind : u32 { member, stored, dynamic };

Val<u32> candidate(const Val<u32>& bit_in_section, Kind kind) {
  return bit_in_section << 2 | kind;
}

/// One bit for each of 32 positions where a dynamic block that is not the last may start, to judge
/// by its type and by its counts being at most 29.
Val<u32> likely_headers(const Val<u32>& low, const Val<u32>& high) {
  const auto bit = [&](u32 number) { return funnel_shr(low, high, number); };
  const auto is_over_29 = [&](u32 first) {
    return bit(first + 1) & bit(first + 2) & bit(first + 3) & bit(first + 4);
  };
  return ~bit(0) & ~bit(1) & bit(2) & ~is_over_29(3) & ~is_over_29(8);
}

/// What the lengths of one code come to so far.
struct CodeSpace {
  void add(const Val<u32>& length, const Val<u32>& count) {
    taken += count << (max_code_bits - length);
    symbols += count;
  }

  Var<u32> taken;
  Var<u32> symbols;
};

/// It gives up as soon as a code has too many symbols, which a false header soon does.
Val<bool> is_dynamic_header(const Words& words, const Val<u32>& position) {
  const Counts counts(bits_at(words, position + 3));
  const Precode precode(words, position + 3 + Counts::bits, counts);
  const Val<u32> total = counts.lengths + counts.distances;
  LengthReader run(words, position + 3 + Counts::bits + 3 * counts.precode,
                   [&](const Val<u32>& word) { return precode.decode(word); });
  CodeSpace lengths;
  CodeSpace distances;
  Var<bool> has_end_of_block;
  while_([&] { return run.end < total && max(lengths.taken, distances.taken) <= whole_code_space; },
         [&] {
           run.read_run();
           break_if(run.length == repeat_symbol);
           if_(run.length != 0, [&] {
             const Val<u32> count = run.end - run.begin;
             const Val<u32> of_lengths = min(sub_sat(counts.lengths, run.begin), count);
             lengths.add(run.length, of_lengths);
             distances.add(run.length, count - of_lengths);
             has_end_of_block = has_end_of_block || end_of_block - run.begin < count;
           });
         });
  return run.end == total && has_end_of_block && is_valid_code(lengths.taken, lengths.symbols) &&
         is_valid_code(distances.taken, distances.symbols);
}

/// Whether the stored block whose lengths would be at `at` looks real. Its lengths alone match once
/// in 65,536 bytes, so its header's bits and what follows it must be plausible too.
Val<bool> is_stored_block(const Input& input, const Val<u32>& at, const Val<u32>& lengths) {
  return (lengths & 0xFFFF) == ~lengths >> 16 && [&] {
    const Val<u32> before = input.load8(at - 1);
    const Val<u32> after = at + 4 + (lengths & 0xFFFF);
    const Val<u32> next_lengths = input.load32(after + 1);
    const Val<bool> is_in_a_run =
        before == 0 && input.load8(after) <= 1 && (next_lengths & 0xFFFF) == ~next_lengths >> 16;
    return is_in_a_run || (before < 0x20 && lengths == 0xFFFF0000);
  };
}

/// The first candidate between two bytes, or `none`.
Val<u32> search(const Val<u32>& wrapping, const In<u32>& input, const Val<u32>& begin,
                const Val<u32>& end) {
  const Words words = [&](const Val<u32>& index) { return input[index]; };
  const SharedArray<u32> suspects("suspects", max_suspects);
  Shared<u32> suspect_count("suspect_count");
  if_(local_index() == 0, [&] { suspect_count = 0; });
  barrier();

  Var<u32> best = none;
  const auto offer = [&](const Val<u32>& position, Kind kind) {
    if_(position >= 8 * begin && position < 8 * end,
        [&] { best = min(best, candidate(position - 8 * begin, kind)); });
  };
  parallel::share_out(begin >> 2, (end + 3) >> 2, [&](const Val<u32>& index) {
    const Val<u32> low = input[index];
    const Val<u32> high = input[index + 1];
    for (u32 byte = 0; byte < 4; ++byte) {
      const Val<u32> word = funnel_shr(low, high, 8 * byte);
      const Val<u32> at = 4 * index + byte;
      if_(wrapping == Wrapping::gzip && starts_gzip_member(word),
          [&] { offer(8 * at, Kind::member); });
      if_(is_stored_block(Input(input), at, word), [&] { offer(8 * at, Kind::stored); });
    }
    Var<u32> left = likely_headers(low, high);
    while_([&] { return left != 0; },
           [&] {
             const Val<u32> position = 32 * index + ctz(left);
             left &= left - 1;
             const Counts counts(funnel_shr(low, high, position) >> 3);
             if_(Precode::would_be_complete(words, position + 3 + Counts::bits, counts),
                 [&] { suspects[atomic_add(suspect_count, 1)] = position; });
           });
  });
  barrier();
  parallel::share_out(0, min(suspect_count, max_suspects), [&](const Val<u32>& number) {
    const Val<u32> position = suspects[number];
    if_(is_dynamic_header(words, position), [&] { offer(position, Kind::dynamic); });
  });
  return parallel::workgroup_min(best);
}

void find(const Parameters<FindArguments>& p) {
  const Val<u32> number = group_index() / p.sections_per_job;
  const Val<u32> section = group_index() % p.sections_per_job;
  const Val<Job> job = p.split.jobs[number];
  if_(1 + section >= job.spans, [] { return_(); });
  const Val<u32> wrapping = p.split.setup[0].variant;
  const Val<u32> begin = job.input_begin + section * sections.bytes;
  const Val<u32> found =
      search(wrapping, p.split.input, begin, min(begin + sections.bytes, job.input_end));
  if_(local_index() == 0 && found != none, [&] {
    const Val<u32> kind = found & 3;
    const Val<Cursor> cursor{
        {.at = begin + (found >> 5),
         .bit = (found >> 2) & 7,
         .phase = select(kind == Kind::member, Val<Phase>(Phase::next_frame),
                         select(kind == Kind::stored, Val<Phase>(Phase::stored), Phase::block)),
         .frame = frame_info(wrapping)}};
    start_span(p.split.starts, p.split.work, job.first_span + 1 + section, number, cursor);
  });
}

}  // namespace

const TypedKernel<FindArguments>& find_spans() {
  static const TypedKernel<FindArguments> kernel("deflate_find", {.workgroup_size = 2 * lanes},
                                                 find);
  return kernel;
}

}  // namespace billow::codec::deflate
