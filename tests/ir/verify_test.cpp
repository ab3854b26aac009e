#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::ElementsAre;

BILLOW_ON_EACH_DEVICE(Limit);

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

/// Each limit that docs/language.md states is reached on the device, and refused one step further.
TEST_P(Limit, BlocksNestSixtyDeep) {
  const auto nested = [](int depth) {
    return Kernel{"deep",
                  {"words", "sum"},
                  {.workgroup_size = 1, .bounds = Bounds::trap},
                  [=](Out<u32> words, Out<f32> sum) {
                    const std::function<void(int)> nest = [&](int left) {
                      if (left > 0) {
                        if_(words.size() < 99 + left, [&] { nest(left - 1); });
                        return;
                      }
                      Bytes(words).store32(words.size(), 0x04030201);
                      atomic_add(sum[words.size() - 2], 1.0F);
                    };
                    nest(depth);
                  }};
  };
  std::vector<u32> words(2);
  std::vector<f32> sum(1);
  device.run(nested(60), groups(1), words, sum);
  EXPECT_THAT(words, ElementsAre(0x02010000, 0x0403));
  EXPECT_THAT(sum, ElementsAre(1));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_program, "more than 60 deep", [&] { reflect(nested(61)); }));
}

TEST_P(Limit, AKernelTakesSixtyFourWordsAndEightUniformsOfSixteenKib) {
  const auto sum = [&](u32 parameters, u32 uniforms, u32 words) {
    const Kernel add{
        "add", {.workgroup_size = 1}, [=](ir::Builder& builder) {
          Var<u32> total;
          for (u32 number = 0; number < parameters; ++number) {
            total += Val<u32>(builder.parameter("term", ir::Type::u32));
          }
          const ir::Element large{.fields = std::vector<ir::Field>(words)};
          for (u32 number = 0; number < uniforms; ++number) {
            total += Ref<u32>(
                {builder.declare({"terms", ir::Space::uniform, large}), {}, words - 1}, {});
          }
          Out<u32>(builder.declare({"total", ir::Space::out, {.fields = {{}}}}))[0] = total;
        }};
    const Buffer<u32> total = device.allocate<u32>(2).slice(1, 1);
    std::vector<Argument> arguments(parameters, 1U);
    arguments.insert(arguments.end(), uniforms,
                     device.upload(std::vector<u32>(words, 100)).as<std::byte>());
    arguments.emplace_back(total);
    device.run(add, groups(1), arguments);
    return device.read(total)[0];
  };
  EXPECT_EQ(sum(64, 8, 4096), 864);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_program, "the limit is 64", [&] { sum(65, 1, 1); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_program, "more than 8 uniform", [&] { sum(1, 9, 1); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_program, "at most 16384 bytes", [&] { sum(1, 1, 4097); }));
}

TEST_P(Limit, BytesFillPrivateAndWorkgroupMemory) {
  const u32 shared_bytes = device.info().limits.workgroup_bytes;
  // lavapipe takes seconds to compile a large private array.
  const u32 own_count = device.info().kind == DeviceKind::software ? 64 : 2048;
  const auto body = [=](Val<u8> x) {
    const PrivateArray<u8> own("own", own_count);
    const SharedArray<u8> shared("shared", shared_bytes);
    Var<u8> result;
    if_(local_index() == 0, [&] {
      own[own_count - convert<u32>(x)] = shared[shared_bytes - convert<u32>(x)] = x;
      result = own[own_count - 1] + shared[shared_bytes - 1] + own[0];
    });
    return Val<u8>(result);
  };
  EXPECT_THAT(applied(device, std::vector<u8>{1}, body), ElementsAre(2));
  EXPECT_TRUE(is_rejected("takes 8196 bytes",
                          [](Out<u32>) { const PrivateArray<u8> large("large", 2049); }));
}

TEST(Verifier, KnowsWhatIsUniform) {
  const auto branches_on = [](const std::function<Val<u32>(In<u32>)>& value) {
    return is_rejected("only part of the workgroup", [&](Out<u32>) {
      const In<u32> input(detail::declare<u32>("input", ir::Space::in, 0, {}));
      if_(value(input) == 0, [] { barrier(); });
    });
  };
  const auto variable = [](Val<u32> (*stored)(Location)) {
    return [=](In<u32>) {
      Var<u32> x;
      const Val<u32> before = x;
      x = stored({});
      return before;
    };
  };
  EXPECT_FALSE(branches_on([](In<u32> input) { return input[group_id().y + input.size()]; }));
  EXPECT_TRUE(branches_on([](In<u32> input) { return input[local_index()]; }));
  EXPECT_FALSE(branches_on(variable(group_index)));
  EXPECT_TRUE(branches_on(variable(local_index)));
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
