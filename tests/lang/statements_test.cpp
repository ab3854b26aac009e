#include <numeric>

#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::Each;
using testing::ElementsAre;

static_assert(!std::is_constructible_v<bool, Val<bool>>, "a C++ `if` must not take a device value");
static_assert(!std::is_assignable_v<Val<u32>&, Val<u32>>);
static_assert(!std::is_copy_constructible_v<Var<u32>>);
static_assert(!std::is_convertible_v<Val<u32>, Val<f32>>);

BILLOW_ON_EACH_DEVICE(Statements);

/// What `count` invocations of one workgroup leave in an array of `size`.
std::vector<u32> run(const Device& device, u32 count, u32 size,
                     const std::function<void(Out<u32>)>& body) {
  std::vector<u32> out(size);
  device.run(Kernel{"body", {"out"}, {.workgroup_size = count}, body}, groups(1), out);
  return out;
}

TEST_P(Statements, LoopsBranchBreakAndContinue) {
  const auto collatz = [](Out<u32> steps) {
    Var<u32> n = local_index() + 1;
    while_([&] { return n != 1; },
           [&] {
             steps[local_index()] += 1;
             if_(n % 2 == 0, [&] { n /= 2; }).else_([&] { n = 3 * n + 1; });
           });
  };
  EXPECT_THAT(run(device, 7, 7, collatz), ElementsAre(0, 1, 7, 2, 5, 8, 16));

  const auto odd_sum = [](Out<u32> sum) {
    for_(0, 100, [&](const Val<u32>& i) {
      if_(i % 2 == 0, [] { continue_(); });
      break_if(i > 9);
      sum[0] += i;
    });
    return_();
  };
  EXPECT_THAT(run(device, 1, 1, odd_sum), ElementsAre(25));
}

TEST_P(Statements, AChainOfBranchesTakesOneAndEvaluatesNoLaterCondition) {
  const auto body = [](Out<u32> out) {
    Var<u32> x = local_index();
    if_(x == 0, [&] { x = 1; })
        .else_if(x == 1, [&] { x = 20; })
        .else_if(atomic_add(out[4], 1) < 9 && x == 2, [&] { x = 30; })
        .else_([&] { x = 40; });
    out[local_index()] = x;
  };
  EXPECT_THAT(run(device, 4, 5, body), ElementsAre(1, 20, 30, 40, 2));
}

TEST_P(Statements, ASwitchTakesOneCase) {
  const auto body = [](Out<u32> out) {
    Var<u32> x = local_index();
    switch_(x).case_(0, [&] { x = 1; }).case_({1, 3}, [&] { x = 20; }).default_([&] { x = 30; });
    out[local_index()] = x;
  };
  EXPECT_THAT(run(device, 4, 4, body), ElementsAre(1, 20, 30, 20));
}

TEST_P(Statements, AGridHasUpToThreeDimensions) {
  const Kernel locate{"locate", {"places"}, {.workgroup_shape = {4, 2}}, [](Out<Vec4<u32>> places) {
                        const Index3 at = global_id();
                        const Index3 size = group_counts();
                        places[(at.z * size.y * 2 + at.y) * size.x * 4 + at.x] =
                            Val<Vec4<u32>>{{at.x, at.y, at.z, size.z}};
                      }};
  const auto expect_covers = [&](const Grid& grid, u32 width, u32 height, u32 depth) {
    std::vector<Vec4<u32>> places(width * height * depth);
    device.run(locate, grid, places);
    for (u32 at = 0; at < places.size(); ++at) {
      ASSERT_EQ(places[at],
                (Vec4<u32>{at % width, at / width % height, at / width / height, depth}));
    }
  };
  expect_covers(threads(9, 3, 5), 12, 4, 5);
  expect_covers(groups(2, 3).times(2), 8, 6, 1);
  expect_covers(groups(device.upload(std::array{3U})), 12, 2, 1);
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "cannot number",
                         [&] { expect_covers(groups(u64{1} << 32, u64{1} << 32), 1, 1, 1); }));
}

TEST_P(Statements, PrintedLinesReachTheHostEvenFromARunThatTraps) {
  const auto body = [](Out<u32>) {
    const Val<u32> i = local_index();
    if_(i % 2 == 1, [&] {
      print_("{:#x} {} {} {}", i + 254, -convert<i8>(i), convert<f16>(i) / 2.0F, i > 1);
      print_("done");
    });
    check(i != 2, "two");
  };
  EXPECT_TRUE(fails_with(ErrorCode::trap, "`two`", [&] { run(device, 4, 1, body); }));
  EXPECT_THAT(
      device.printed(),
      ElementsAre(PrintedLine{"body", 1, "0xff -1 0.5 false"}, PrintedLine{"body", 1, "done"},
                  PrintedLine{"body", 3, "0x101 -3 1.5 true"}, PrintedLine{"body", 3, "done"}));
  EXPECT_THAT(device.printed(), ElementsAre());

  run(device, 1, 1,
      [](Out<u32>) { for_(0, 6000, [](const Val<u32>& i) { print_("{}{}{}", i, i, i); }); });
  const std::vector<PrintedLine> lines = device.printed();
  ASSERT_EQ(lines.size(), 5462);
  EXPECT_EQ(lines[5460].text, "546054605460");
  EXPECT_THAT(lines.back().text, testing::HasSubstr("dropped"));
}

TEST_P(Statements, AVariableStartsAtZeroOnEachTrip) {
  const auto body = [](Out<u32> out) {
    for_(0, out.size(), [&](const Val<u32>& i) {
      Var<u32> fresh;
      fresh += i;
      out[i] = fresh;
    });
  };
  EXPECT_THAT(run(device, 1, 3, body), ElementsAre(0, 1, 2));
}

TEST_P(Statements, ALazyOperandRunsOnlyWhenNeeded) {
  const auto body = [](Out<u32> out) {
    const Val<u32> i = local_index();
    out[i + 2] = convert<u32>(i == 1 && [&] { return atomic_add(out[i], 5) == 0; });
  };
  EXPECT_THAT(run(device, 2, 4, body), ElementsAre(0, 5, 0, 1));
}

TEST_P(Statements, OutOfRangeLoadsGiveZeroAndStoresAreDropped) {
  const auto body = [](Out<u32> out) {
    const PrivateArray<u32> pair("pair", 2);
    pair[1] = 9;
    pair[out.size()] = 7;
    out[2] = 4;
    out[3] = 8;
    out[0] = pair[out.size()] + out[100] + 1;
    out[1] = pair[1];
  };
  EXPECT_THAT(run(device, 1, 3, body), ElementsAre(1, 9, 4));
}

TEST_P(Statements, AConstantIndexMayBeFarOutOfRange) {
  for (const bool optimize : {true, false}) {
    const Kernel far{
        "far", {"out"}, {.workgroup_size = 1, .optimize = optimize}, [](InOut<u32> out) {
          const PrivateArray<u32> own("own", 2);
          own[35] = out[~0U] = 1;
          out[0] = own[35] + out[~0U] + own[0];
        }};
    std::vector<u32> out{7};
    device.run(far, groups(1), out);
    EXPECT_THAT(out, ElementsAre(0));
  }
}

TEST_P(Statements, ABarrierPublishesWorkgroupMemory) {
  const auto reverse = [](Out<u32> out) {
    const SharedArray<u32> tile("tile", 64);
    tile[local_index()] = local_index();
    barrier();
    out[local_index()] = tile[63 - local_index()] + local_index();
  };
  EXPECT_THAT(run(device, 64, 64, reverse), Each(63));
}

TEST_P(Statements, ALoopWithBarriersEndsOnASharedFlag) {
  const auto body = [](Out<u32> out) {
    Var<u32> trips;
    while_([&] { return workgroup_any(trips < local_index()); }, [&] { trips += 1; });
    out[local_index()] = trips;
  };
  EXPECT_THAT(run(device, 40, 40, body), Each(39));
}

TEST_P(Statements, AtomicsLoseNoUpdate) {
  const auto body = [](Out<u32> out) {
    atomic_add(out[0], local_index());
    atomic_max(out[1], local_index());
    atomic_or(out[2], 1 << local_index());
    if_(atomic_compare_exchange(out[3], 0, 1) == 0, [&] { atomic_add(out[4], 1); });
  };
  EXPECT_THAT(run(device, 100, 5, body), ElementsAre(4950, 99, ~0U, 1, 1));
}

TEST_P(Statements, SubgroupOpsAgreeWithTheLaneNumbers) {
  if (!device.info().limits.subgroups) {
    GTEST_SKIP() << "the device has no subgroups";
  }
  const auto body = [](Out<u32> out) {
    const Val<u32> lane = subgroup_lane();
    const Val<u32> one = 1;
    out[local_index()] = convert<u32>(
        subgroup_scan(one) == lane + 1 && subgroup_sum(one) == subgroup_size() &&
        subgroup_max(lane) == subgroup_size() - 1 && subgroup_ballot(lane < 3).x == 7 &&
        subgroup_shuffle(local_index(), lane ^ 1) == (local_index() ^ 1));
  };
  EXPECT_THAT(run(device, 128, 128, body), Each(1));
}

TEST_P(Statements, VotesAndRelativeShufflesStopAtTheEndsOfTheSubgroup) {
  if (!device.info().limits.subgroups) {
    GTEST_SKIP() << "the device has no subgroups";
  }
  const auto body = [](Out<u32> out) {
    const Val<u32> lane = subgroup_lane();
    const Val<u32> last = subgroup_max(lane);
    const Val<Vec2<i8>> pair{{-convert<i8>(lane), 5}};
    out[local_index()] = convert<u32>(
        subgroup_any(lane == 1) && !subgroup_any(lane > last) && subgroup_all(lane <= last) &&
        !subgroup_all(lane != 1) && subgroup_or(1 << min(lane, 2)) == 7 &&
        subgroup_shuffle_up(lane, 2) == select(lane >= 2, lane - 2, lane) &&
        subgroup_shuffle_down(pair, 1).x == -convert<i8>(min(lane + 1, last)) &&
        subgroup_shuffle_xor(lane, 1) == min(lane ^ 1, last) &&
        subgroup_shuffle_up(lane, 129) == lane);
  };
  EXPECT_THAT(run(device, 131, 131, body), Each(1));
}

TEST_P(Statements, ASubgroupBarrierPublishesItsSubgroupsWrites) {
  const Limits& limits = device.info().limits;
  if (!limits.subgroups) {
    GTEST_SKIP() << "the device has no subgroups";
  }
  const auto body = [](Out<u32> out) {
    out[local_index()] = local_index();
    if_(subgroup_any(subgroup_lane() == 0), [&] {
      subgroup_barrier();
      const Val<u32> theirs = out[local_index() ^ 3];
      subgroup_barrier();
      out[local_index()] = theirs ^ local_index();
    });
  };
  const u32 lanes = limits.subgroup_barrier ? 128 : limits.min_subgroup_size;
  EXPECT_THAT(run(device, lanes, lanes, body), Each(3));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_program, "only in workgroups of up to 4",
                         [&] { reflect(Kernel{"wide", {"out"}, body}, {.subgroups = true}); }));
}

TEST_P(Statements, BytesCrossWordsAndSpareTheirNeighbours) {
  const auto body = [](Out<u32> out) {
    const Bytes bytes(out);
    bytes.store32(3, 0x44332211);
    bytes.store8(0, 0xAA);
    out[2] = bytes.load16(3);
  };
  EXPECT_THAT(run(device, 1, 3, body), ElementsAre(0x110000AA, 0x443322, 0x2211));
}

BILLOW_STRUCT(Particle, (f32, mass), (Vec2<f32>, position), (u32, hits));

TEST_P(Statements, StructsHaveTheHostsLayout) {
  const Kernel step{
      "step", {"particles", "velocity"}, [](InOut<Particle> particles, In<Vec2<f32>> velocity) {
        const Val<u32> i = global_index();
        particles[i].position = particles[i].position + velocity[i];
        atomic_add(particles[i].hits, 1);
      }};
  std::vector<Particle> particles{{1, {2, 3}, 4}, {5, {6, 7}, 8}};
  device.run(step, threads(2), particles, std::vector<Vec2<f32>>{{10, 20}, {30, 40}});
  EXPECT_THAT(particles, ElementsAre(Particle{1, {12, 23}, 5}, Particle{5, {36, 47}, 9}));
}

TEST_P(Statements, ATrapNamesItsTagValueInvocationAndFile) {
  const auto body = [](Out<u32>) { check(local_index() != 5, "not \"five\"", local_index() * 2); };
  EXPECT_TRUE(fails_with(ErrorCode::trap,
                         "check `not \"five\"` failed with value 10 in invocation 5",
                         [&] { run(device, 8, 1, body); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::trap, "statements_test.cpp:", [&] { run(device, 8, 1, body); }));
  EXPECT_THAT(run(device, 5, 1, body), ElementsAre(0));
}

TEST_P(Statements, AKernelCanAskForTrapsOnItsBounds) {
  const Kernel store{"store",
                     {"at", "out"},
                     {.workgroup_size = 1, .bounds = Bounds::trap},
                     [](Val<u32> at, Out<u32> out) { out[at] = 1; }};
  std::vector<u32> out(4);
  EXPECT_TRUE(
      fails_with(ErrorCode::trap, "value 4", [&] { device.run(store, groups(1), 4, out); }));
}

TEST_P(Statements, NamesAreNeverCode) {
  const Kernel odd{
      "a\nfn main() {", {"loop", "*/ é;"}, {.workgroup_size = 1}, [](Val<u32> x, Out<u32> out) {
        out[0] = x;
      }};
  std::vector<u32> out(1);
  device.run(odd, groups(1), 6, out);
  EXPECT_THAT(out, ElementsAre(6));
}

}  // namespace
}  // namespace billow::test
