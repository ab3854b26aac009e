#include "support/devices.hpp"

namespace billow::test {
namespace {

testing::AssertionResult is_rejected(const std::string& words,
                                     const std::function<void(Out<u32>)>& body,
                                     const Limits& target = {}) {
  return fails_with(ErrorCode::invalid_program, words,
                    [&] { explain(Kernel{"bad", {"out"}, body}, Listing::ir, target); });
}

TEST(Verifier, RejectsABarrierThatPartOfTheGroupSkips) {
  EXPECT_TRUE(is_rejected("only part of the workgroup",
                          [](Out<u32>) { if_(local_index() < 3, [] { barrier(); }); }));
  EXPECT_TRUE(is_rejected("only part of the workgroup", [](Out<u32> out) {
    loop([&] {
      barrier();
      break_if(out[0] == 0);
    });
  }));
  EXPECT_TRUE(is_rejected("only part of the workgroup", [](Out<u32>) {
    if_(local_index() == 0, [] { return_(); });
    barrier();
  }));
}

TEST(Verifier, PointsAtTheUsersLine) {
  const auto body = [](Out<u32>) { break_(); };
  const std::string line = std::to_string(__LINE__ - 1);
  EXPECT_TRUE(is_rejected("verify_test.cpp:" + line, body));
}

TEST(Verifier, RejectsAValueThatEscapesItsBlock) {
  EXPECT_TRUE(is_rejected("outside the block", [](Out<u32> out) {
    std::vector<Val<u32>> escaped;
    if_(out[0] == 0, [&] { escaped.push_back(out[1] + 1); });
    out[2] = escaped[0];
  }));
}

TEST(Verifier, RejectsWhatTheDeviceLacks) {
  EXPECT_TRUE(is_rejected("needs subgroups", [](Out<u32> out) { out[0] = subgroup_lane(); }));
  EXPECT_TRUE(
      is_rejected("lacks u64", [](Out<u32> out) { out[0] = convert<u32>(convert<u64>(out[1])); }));
  EXPECT_TRUE(is_rejected("workgroup memory reaches",
                          [](Out<u32>) { const SharedArray<u32> large("large", 5000); }));
}

TEST(Verifier, RejectsABreakOutsideALoop) {
  EXPECT_TRUE(is_rejected("outside any loop", [](Out<u32>) { break_(); }));
}

TEST(Verifier, RejectsASubgroupOpThatPartOfASubgroupSkips) {
  const auto under = [](Val<u32> (*index)(Location)) {
    return [=](Out<u32> out) {
      if_(index(Location::current()) == 0, [&] { out[0] = subgroup_sum(local_index()); });
    };
  };
  EXPECT_TRUE(
      is_rejected("Fix: move it out of the condition", under(subgroup_lane), {.subgroups = true}));
  EXPECT_NO_THROW(
      explain(Kernel{"good", {"out"}, under(subgroup_index)}, Listing::ir, {.subgroups = true}));
  EXPECT_TRUE(is_rejected("only part of the workgroup",
                          [](Out<u32>) { if_(subgroup_index() == 0, [] { barrier(); }); },
                          {.subgroups = true}));
}

TEST(Verifier, RejectsAValueFromAnotherKernelOrFromNone) {
  std::vector<Val<u32>> kept;
  explain(Kernel{"first", {}, [&] { kept.push_back(local_index()); }}, Listing::ir);
  EXPECT_TRUE(is_rejected("from another kernel is used. Fix: pass data",
                          [&](Out<u32> out) { out[0] = kept[0]; }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_program, "outside any kernel. Fix: use",
                         [] { local_index(); }));
}

TEST(Verifier, RejectsAWriteToAnInput) {
  for (const ir::Space space : {ir::Space::in, ir::Space::uniform}) {
    EXPECT_TRUE(is_rejected("input `x` is written. Fix: declare it Out", [=](Out<u32>) {
      const ir::Memory x = detail::builder().declare({"x", space, {.fields = {{}}}});
      Ref<u32>({x, space == ir::Space::in ? std::optional(local_index().ir()) : std::nullopt}, {}) =
          1;
    }));
  }
}

TEST(Verifier, RejectsAProgramPastItsLimits) {
  const std::function<void(int)> nest = [&](int depth) {
    if_(local_index() > 0, [&] { depth > 1 ? nest(depth - 1) : return_(); });
  };
  EXPECT_TRUE(is_rejected("nest more than 60 deep. Fix: flatten", [&](Out<u32>) { nest(61); }));
  EXPECT_TRUE(is_rejected("instructions; the limit is 1048576. Fix: turn long", [](Out<u32>) {
    for (u32 count = 0; count < 1 << 20; ++count) {
      local_index();
    }
  }));
  EXPECT_TRUE(is_rejected("the limit is 8192. Fix: use workgroup",
                          [](Out<u32>) { const PrivateArray<u32> large("large", 2049); }));
  EXPECT_TRUE(is_rejected("256 invocations in a workgroup; the limit is 64. Fix: lower",
                          [](Out<u32>) {}, {.workgroup_size = 64}));
  EXPECT_TRUE(is_rejected("Fix: merge buffers", [](Out<u32>) {}, {.bindings = 0}));
}

TEST(Verifier, RejectsMixedTypesFromTheUntypedBuilder) {
  const Kernel mixed{"mixed", {}, [](ir::Builder& builder) {
                       builder.emit(ir::Op::add, {builder.constant(ir::Type::u32, 1),
                                                  builder.constant(ir::Type::f32, 0)});
                     }};
  EXPECT_TRUE(fails_with(ErrorCode::invalid_program, "is f32, not u32",
                         [&] { explain(mixed, Listing::ir); }));
}

}  // namespace
}  // namespace billow::test
