/// The notes that a split job's first pass leaves for its second.

#include "codec/lz/notes.hpp"

#include "codec/wave/parse_stage.hpp"
#include "support/batch.hpp"

namespace billow::test {
namespace {

using namespace codec;
using testing::ElementsAre;

constexpr u32 lanes = 8;
constexpr u32 spans = 2;
constexpr u32 first_entry = 7;

/// What a lane has recalled of a step. It is all zeros for a lane that has nothing.
BILLOW_STRUCT(Recalled, (u32, entry), (ParsedSegment, segment));

/// Each span keeps one step for each of `lane_counts`, at positions from 1 on. What a lane finds is
/// made from three digits: its span, its step and its own number.
const Kernel keep{
    "keep",
    {"lane_counts", "arena"},
    {.workgroup_size = lanes},
    [](In<u32> lane_counts, InOut<u32> arena) {
      SpanNotes notes(arena, group_index(), spans);
      for_(0, lane_counts.size(), [&](const Val<u32>& step) {
        const Val<u32> digits = 100 * group_index() + 10 * step + local_index();
        ParsedLanes found;
        found.last_lane = lane_counts[step] - 1;
        found.segment = Val<ParsedSegment>{
            {.exit = 1000 + digits,
             .stop = select(local_index() == found.last_lane, Stop::finished, Stop::running),
             .size = {{~digits, 2000 + digits, 3000 + digits}}}};
        notes.keep(1 + step, found);
      });
    }};

const Kernel recall{"recall",
                    {"span", "arena", "output"},
                    {.workgroup_size = lanes},
                    [](Val<u32> span, InOut<u32> arena, InOut<Recalled> output) {
                      SpanNotes notes(arena, span, spans);
                      for_(0, output.size() / lanes, [&](const Val<u32>& step) {
                        ParsedLanes found;
                        const Val<bool> has_page = notes.recall(1 + step, first_entry, found);
                        if_(has_page && found.is_confirmed(), [&] {
                          output[lanes * step + local_index()] =
                              Val<Recalled>{{found.entry, found.segment}};
                        });
                      });
                    }};

/// Checks all that a span recalls, and returns the lanes that recall something of each step.
std::vector<u32> lanes_recalled(const Buffer<u32>& arena, u32 span, u32 steps) {
  std::vector<Recalled> output(u64{steps} * lanes);
  reference_device().run(recall, groups(1), span, arena, output);
  std::vector<u32> counts;
  for (u32 step = 0; step < steps; ++step) {
    const std::span row = std::span(output).subspan(u64{step} * lanes, lanes);
    counts.push_back(lanes - static_cast<u32>(std::ranges::count(row, Recalled{})));
    for (u32 lane = 0; lane < counts.back(); ++lane) {
      const u32 digits = (100 * span) + (10 * step) + lane;
      const ParsedSegment segment{1000 + digits,
                                  lane + 1 == counts.back() ? Stop::finished : Stop::running,
                                  {~digits, 2000 + digits, 3000 + digits}};
      EXPECT_TRUE(row[lane] == (Recalled{lane == 0 ? first_entry : 999 + digits, segment}))
          << digits;
    }
  }
  return counts;
}

TEST(Notes, GiveEachSpanItsOwnStepsOfMoreThanOneLane) {
  const Buffer<u32> arena = reference_device().allocate<u32>(SpanNotes::arena_words(spans, 32));
  reference_device().run(keep, groups(spans), std::array<u32, 4>{8, 1, 2, 5}, arena);
  EXPECT_THAT(lanes_recalled(arena, 0, 5), ElementsAre(8, 0, 2, 5, 0));
  EXPECT_THAT(lanes_recalled(arena, 1, 5), ElementsAre(8, 0, 2, 5, 0));
}

TEST(Notes, EndAtTheFirstStepThatDoesNotFit) {
  const Buffer<u32> arena = reference_device().allocate<u32>(SpanNotes::arena_words(spans, 12));
  reference_device().run(keep, groups(1), std::array<u32, 3>{8, 8, 2}, arena);
  EXPECT_THAT(lanes_recalled(arena, 0, 3), ElementsAre(8, 0, 0));
  EXPECT_THAT(lanes_recalled(arena, 1, 3), ElementsAre(0, 0, 0));
}

/// Parses as `format` does, in an arena with room for the notes of only a few steps.
template <Format format>
void record_with_few_notes(const ParseStage& stage) {
  const Wave& wave = stage.wave;
  ASSERT_TRUE(stage.is_split());
  WavePlan plan = wave.plan;
  plan.sizes.cells = SpanNotes::arena_words(plan.sizes.spans, 300);
  const Wave narrowed{wave.decoder, plan, wave.scratch, wave.input, wave.output, wave.window};
  row_of(format).parser->record(ParseStage(stage.commands, narrowed));
}

template <Format format>
void decode_with_few_notes() {
  FormatRow row = row_of(format);
  Parser parser = *row.parser;
  parser.record = record_with_few_notes<format>;
  row.parser = &parser;
  const Data original = text(300'000);
  TestBatch batch;
  batch.add_valid(encode(format, original, {.mem_level = 6}), original);
  batch.run_with_crowd(best_device(), row, Crowd{}.jobs);
}

TEST(Notes, ThatDoNotAllFitLeaveTheOutputRight) {
  decode_with_few_notes<Format::gzip>();
  decode_with_few_notes<Format::lz4>();
  decode_with_few_notes<Format::snappy>();
}

}  // namespace
}  // namespace billow::test
