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
