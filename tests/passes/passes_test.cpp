#include "passes/passes.hpp"

#include "ir/print.hpp"
#include "lang/record.hpp"
#include "support/devices.hpp"

namespace billow::test {
namespace {

using Body = std::function<void(Val<u32>, Out<u32>)>;
using Pass = ir::Program (*)(const ir::Program&);

/// The body as text after these passes, and without what they leave unused.
std::string after(std::initializer_list<Pass> passes, const Body& body) {
  ir::Program program = *record(Kernel{"k", {"x", "out"}, body}, {});
  for (const Pass pass : passes) {
    program = *ir::verify(pass(program));
  }
  return ir::print(passes::drop_dead(program));
}

std::string as_written(const Body& body) {
  return after({}, body);
}

ir::Program guard(const ir::Program& program) {
  return passes::guard_bounds(program, passes::Target::wgsl);
}

TEST(Fold, EvaluatesConstantsAndIdentities) {
  EXPECT_EQ(
      after({passes::fold}, [](Val<u32> x, Out<u32> out) { out[Val<u32>(2) * 3] = (x + 0) * 1; }),
      as_written([](Val<u32> x, Out<u32> out) { out[6] = x; }));
}

TEST(Fold, KeepsTheTakenSideOfAConstantBranch) {
  const auto branch = [](Val<u32> x, Out<u32> out) {
    if_(Val<u32>(1) > 2, [&] { out[0] = x; }).else_([&] { out[1] = x; });
  };
  EXPECT_EQ(after({passes::fold}, branch),
            as_written([](Val<u32> x, Out<u32> out) { out[1] = x; }));
}

TEST(MergeCommon, ComputesAValueOnce) {
  const auto once = [](Val<u32> x, Out<u32> out) {
    const Val<u32> square = x * x;
    out[square] = square;
  };
  EXPECT_EQ(after({passes::merge_common}, [](Val<u32> x, Out<u32> out) { out[x * x] = x * x; }),
            as_written(once));
}

TEST(MergeCommon, LoadsAWritableBufferAgain) {
  const auto body = [](Val<u32> x, Out<u32> out) {
    out[x] = out[x] + x;
    out[x] = out[x] * x;
  };
  EXPECT_EQ(after({passes::merge_common}, body), as_written(body));
}

TEST(DropDead, DropsWhatNothingReads) {
  const auto wasteful = [](Val<u32> x, Out<u32> out) {
    Var<u32> unread = out[3] * x;
    out[0] = x;
  };
  EXPECT_EQ(after({}, wasteful), as_written([](Val<u32> x, Out<u32> out) { out[0] = x; }));
}

TEST(Unroll, CopiesAShortLoop) {
  const auto looped = [](Val<u32> x, Out<u32> out) {
    for_(1, 5, 2, [&](const Val<u32>& i) { out[i] = x; });
  };
  const auto copied = [](Val<u32> x, Out<u32> out) {
    out[1] = x;
    out[3] = x;
  };
  EXPECT_EQ(after({passes::unroll}, looped), as_written(copied));
}

TEST(GuardBounds, GuardsOnlyWhatMayBeOutOfRange) {
  const auto store_at = [](u32 mask) {
    return [mask](Val<u32> x, Out<u32> out) {
      const SharedArray<u32> table("table", 16);
      table[x & mask] = x;
      out.unchecked(0) = table[0];
    };
  };
  EXPECT_THAT(after({guard}, store_at(15)), testing::Not(testing::HasSubstr("if")));
  EXPECT_THAT(after({guard}, store_at(16)), testing::HasSubstr("if"));
}

TEST(Lower, MasksOnlyAShiftCountThatMayBeTooLarge) {
  const auto shift_by = [](u32 factor, Listing listing) {
    return explain(
        Kernel{
            "k", {"x", "out"}, [=](Val<u32> x, Out<u32> out) { out[0] = x << ((x & 3) * factor); }},
        listing);
  };
  for (const Listing listing : {Listing::wgsl, Listing::cuda}) {
    EXPECT_THAT(shift_by(10, listing), testing::HasSubstr("& 3u) * 10u);"));
    EXPECT_THAT(shift_by(11, listing), testing::HasSubstr("* 11u) & 31u"));
  }
}

TEST(Lower, MakesAtomicTheBuffersThatABarrierMustPublishOnWebGpu) {
  const auto with = [](void (*wait)(Location)) {
    return explain(Kernel{"k",
                          {"shared", "filled"},
                          [=](InOut<Vec2<f32>> shared, Out<u32> filled) {
                            shared[local_index()].x = 1.0F;
                            wait(Location::current());
                            filled[local_index()] = convert<u32>(shared[0].x);
                          }},
                   Listing::wgsl);
  };
  EXPECT_THAT(with(storage_barrier),
              testing::AllOf(testing::HasSubstr("shared_0: array<atomic<u32>>"),
                             testing::HasSubstr("filled_1: array<u32>")));
  EXPECT_THAT(with(barrier), testing::Not(testing::HasSubstr("atomic")));
}

}  // namespace
}  // namespace billow::test
