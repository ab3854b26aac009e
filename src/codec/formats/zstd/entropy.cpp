#include "codec/formats/zstd/entropy.hpp"

#include <algorithm>

#include "codec/formats/zstd/early_fault.hpp"
#include "codec/formats/zstd/literals.hpp"
#include "codec/formats/zstd/states.hpp"

namespace billow::codec::zstd {
namespace {

constexpr u32 max_literal_lanes = 32;
/// The more lanes share an instruction, the longer each waits for the others' memory. So a task has
/// only one more walking lane for each so many spans of its wave.
constexpr u32 least_walking_lanes = 2;
constexpr u32 max_walking_lanes = 8;
constexpr u32 spans_for_a_lane = 1300;
constexpr u32 lanes_from_cache = 3;
/// With fewer jobs, even a little workgroup memory holds the tables of most spans at once.
constexpr u64 least_jobs_from_cache = 256;
/// About as many as a large GPU runs at once. Each has its own part of the buffer of tables.
constexpr u64 most_groups_from_cache = 2816;

constexpr u32 walk_words = SequenceTables::entry_words + StateWalk::memory_words;

/// Leaves room for a workgroup on each of a multiprocessor's four schedulers.
u32 words_for_a_group(const Limits& limits) {
  return std::min(limits.multiprocessor_bytes / 4, limits.workgroup_bytes) / sizeof(u32);
}

u32 literal_spans_in_a_task(const Limits& limits) {
  return std::min(words_for_a_group(limits) / LiteralDecoder::memory_words, max_literal_lanes) /
         LiteralDecoder::streams;
}

/// The lanes of a workgroup whose sequences' tables fit in its memory.
u32 lanes_with_tables(const Limits& limits) {
  return std::clamp(words_for_a_group(limits) / walk_words, least_walking_lanes, max_walking_lanes);
}

void decode_literals(const Parameters<LiteralArguments>& p) {
  const u32 spans = literal_spans_in_a_task(target());
  const SharedArray<u32> memory("memory",
                                spans * LiteralDecoder::streams * LiteralDecoder::memory_words);
  const Val<u32> listed = p.sources.work[0];
  const Val<u32> in_task = local_index() / LiteralDecoder::streams;
  const Val<u32> entry = group_index() * spans + in_task;
  if_(in_task >= spans || entry >= listed, [] { return_(); });
  LaneSpan span(p.sources, p.sources.work[1 + p.list * listed + entry]);
  LiteralDecoder decoder(span, local_index() % LiteralDecoder::streams,
                         {memory, local_index() * LiteralDecoder::memory_words}, p.literals);
  decode_sections(span, decoder);
  early_fault::note(p.faults[span.start.job], span.stop, span.step_begin);
}

/// The lanes of a workgroup that walk states, and their memory.
struct Walkers {
  static Walkers with_tables_in_workgroup(const Val<u32>& spans) {
    const u32 most = lanes_with_tables(target());
    const SharedArray<u32> memory("memory", most * walk_words);
    return {.lanes = min(least_walking_lanes + spans / spans_for_a_lane, most),
            .own = LaneArray(memory, local_index() * StateWalk::memory_words)
                       .after(most * SequenceTables::entry_words),
            .tables = {{memory, 0}, most, local_index()}};
  }

  static Walkers with_tables_in(const Array<u32>& buffer) {
    const SharedArray<u32> memory("memory", lanes_from_cache * StateWalk::memory_words);
    return {.lanes = lanes_from_cache,
            .own = {memory, local_index() * StateWalk::memory_words},
            .tables = {{buffer, global_index() * SequenceTables::entry_words}}};
  }

  /// Calls `walk` with this lane's span of a task, if it has one.
  void take(const Parameters<SpanSources>& sources, const Val<u32>& task,
            const std::function<void(LaneSpan&)>& walk) const {
    const Val<u32> entry = task * lanes + local_index();
    if_(local_index() < lanes && entry < sources.work[0], [&] {
      LaneSpan span(sources, sources.work[1 + entry]);
      walk(span);
    });
  }

  Val<u32> lanes;
  LaneArray own;  ///< What this lane has beside its tables.
  SequenceTables::Place tables;
};

void walk_task(const Parameters<StateArguments>& p, const Walkers& walkers, const Val<u32>& task) {
  walkers.take(p.sources, task, [&](LaneSpan& span) {
    StateWalk walk(span, walkers.tables, walkers.own,
                   [&](const States& states, const Val<u32>& place) {
                     p.sequences.unchecked(place) = states.pack();
                   });
    decode_sections(span, walk);
    early_fault::note(p.faults[span.start.job], span.stop, span.step_begin);
  });
}

void walk_states(const Parameters<StateArguments>& p) {
  walk_task(p, Walkers::with_tables_in_workgroup(p.sources.work[0]), group_index());
}

void walk_states_from_cache(const Parameters<CachedStateArguments>& p) {
  const Walkers walkers = Walkers::with_tables_in(p.tables);
  const Val<u32> tasks = (p.states.sources.work[0] + lanes_from_cache - 1) / lanes_from_cache;
  for_(group_index(), tasks, group_count(),
       [&](const Val<u32>& task) { walk_task(p.states, walkers, task); });
}

void measure(const Parameters<MeasureArguments>& p) {
  const Walkers walkers = Walkers::with_tables_in_workgroup(p.sources.work[0]);
  walkers.take(p.sources, group_index(), [&](LaneSpan& span) {
    Var<u32> bytes;
    Var<u32> literals;
    StateWalk walk(span, walkers.tables, walkers.own, [&](const States& states, const Val<u32>&) {
      const SequenceValues values = values_of(states, span.input.words());
      bytes = add_sat(bytes, values.literal_length + values.match_length);
      literals += values.literal_length;
    });
    const auto measure_block = [&](const Val<Block>& block) {
      bytes = 0;
      literals = 0;
      if_(walk.has_work_in(block), [&] { walk.begin(block, {}); });
      while_([&] { return walk.is_in_a_block(); }, [&] { walk.take_exact_turn(); });
      return block_bytes(span, block, bytes, literals);
    };
    const Visitor visitor{measure_block, [&](const Val<u32>&) { span.done.frames += 1; }};
    while_([&] { return span.has_steps(); }, [&] { span.take_step(visitor); });
    p.ends[span.number] = Val<SpanEnd>{{.stop = span.stop,
                                        .cursor = span.cursor,
                                        .steps = span.steps,
                                        .next = span.start.next,
                                        .size = difference(span.done, span.start.before)}};
  });
}

/// Asking for few workgroups at once lets a compiler use the registers that it wants.
constexpr KernelOptions walk_options{.workgroup_size = max_walking_lanes, .resident_groups = 4};

}  // namespace

const EntropyKernels& entropy_kernels() {
  static const EntropyKernels kernels{
      {"zstd_literals", {.workgroup_size = max_literal_lanes}, decode_literals},
      {"zstd_states", walk_options, walk_states},
      {"zstd_states_from_cache", {.workgroup_size = lanes_from_cache}, walk_states_from_cache},
      {"zstd_measure", walk_options, measure}};
  return kernels;
}

EntropyGroups entropy_groups(const Limits& limits, u64 spans) {
  // Until tasks have all their lanes, there are no more of them than `spans_for_a_lane`.
  const u64 while_few = std::min<u64>(spans / least_walking_lanes, spans_for_a_lane);
  return {.literals = 1 + (spans / literal_spans_in_a_task(limits)),
          .states = 1 + std::max(while_few, spans / lanes_with_tables(limits)),
          .states_from_cache = std::min(1 + (spans / lanes_from_cache), most_groups_from_cache)};
}

u64 cached_table_words(const Limits& limits, const ScratchSizes& wave) {
  if (wave.jobs < least_jobs_from_cache || 2 * lanes_with_tables(limits) > max_walking_lanes) {
    return 0;
  }
  return entropy_groups(limits, wave.spans).states_from_cache * lanes_from_cache *
         SequenceTables::entry_words;
}

}  // namespace billow::codec::zstd
