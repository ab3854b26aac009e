/// Each test plants a bug, and the reference device must name its line.

#include <fmt/format.h>

#include <set>

#include "support/devices.hpp"

namespace billow::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Body = std::function<void(Out<u32>)>;

/// The error from two workgroups of 8 lanes, or nothing.
std::string report(const Body& body, const ReferenceOptions& options = {},
                   Contents contents = Contents::zero) {
  const Device device = Device::open({.select = "reference", .reference = options});
  try {
    device.run(Kernel{"planted", {"out"}, {.workgroup_size = 8}, body}, groups(2),
               device.allocate<u32>(16, contents));
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_program);
    return error.what();
  }
  return "";
}

/// Notes the line that it is called on, as errors spell it.
template <class T>
T here(std::string& line, const T& value, Location where = Location::current()) {
  line = fmt::format("reference_test.cpp:{}", where.line());
  return value;
}

TEST(Reference, FindsARaceInWorkgroupMemory) {
  std::string write;
  std::string read;
  const auto with = [&](bool has_barrier) {
    return report([&](Out<u32> out) {
      const SharedArray<u32> tile("tile", 8);
      tile[local_index()] = here(write, 1);
      if (has_barrier) {
        barrier();
      }
      out[global_index()] = tile[here(read, 0)];
    });
  };
  const std::string error = with(false);
  EXPECT_THAT(error, HasSubstr(fmt::format(
                         "a data race on `tile[0]`, between a write by invocation 0 of workgroup 0 "
                         "at {} and a read by invocation 1 of workgroup 0 at {}",
                         write, read)));
  EXPECT_EQ(with(true), "");
}

TEST(Reference, FindsAWriteAfterOthersRead) {
  std::string read;
  const std::string error = report([&](Out<u32> out) {
    const Val<u32> seen = out[here(read, 0)];
    if_(global_index() == 7, [&] { out[0] = seen + 1; });
  });
  EXPECT_THAT(error, HasSubstr("a read by invocation 0 of workgroup 0 at " + read));
}

TEST(Reference, KnowsWhichBarrierCoversBuffers) {
  const auto with = [](void (*wait)(Location)) {
    return report([=](Out<u32> out) {
      out[global_index()] = 1;
      wait(Location::current());
      check(out[global_index() ^ 1] == 1, "written");
    });
  };
  EXPECT_THAT(with(barrier), HasSubstr("put a `storage_barrier` between them"));
  EXPECT_EQ(with(storage_barrier), "");
}

TEST(Reference, FindsARaceBetweenWorkgroupsWhateverTheirBarriers) {
  std::string line;
  const std::string error = report([&](Out<u32> out) {
    storage_barrier();
    out[local_index()] = here(line, 1);
    storage_barrier();
  });
  EXPECT_THAT(
      error,
      HasSubstr(fmt::format(
          "invocation 0 of workgroup 0 at {0} and a write by invocation 0 of workgroup 1 at {0}",
          line)));
}

TEST(Reference, LetsAtomicsMeetOnlyAtomics) {
  EXPECT_EQ(report([](Out<u32> out) { atomic_add(out[0], atomic_load(out[0])); }), "");
  EXPECT_THAT(report([](Out<u32> out) { atomic_add(out[0], out[0]); }),
              HasSubstr("between an atomic write by invocation 0"));
}

TEST(Reference, JudgesRacesByBytes) {
  const auto narrow = [](u32 sharing) {
    return report([=](Out<u32>) { SharedArray<u8>("bytes", 8)[local_index() / sharing] = 1; });
  };
  EXPECT_EQ(narrow(1), "");
  EXPECT_THAT(narrow(2), HasSubstr("a data race on `bytes[0]`"));

  const auto packed = [](u32 stride) {
    return report([=](Out<u32> out) {
      const Val<u32> at = stride * global_index();
      Bytes(out).store16(at, Bytes(out).load16(at + 1));
      Bytes(out).merge((at + 2) / 4, ~0U, 0xFF << (8 * (at + 2)));
    });
  };
  EXPECT_EQ(packed(3), "");
  EXPECT_THAT(packed(2), HasSubstr("a data race on `out[0]`"));
}

TEST(Reference, KnowsThatASubgroupBarrierCoversOneSubgroup) {
  const auto read_from = [](u32 mask) {
    const auto body = [=](Out<u32> out) {
      out[global_index()] = 1;
      subgroup_barrier();
      check(out[global_index() ^ mask] == 1, "written");
    };
    return report(body, {.subgroup_size = 4});
  };
  EXPECT_EQ(read_from(3), "");
  EXPECT_THAT(read_from(4), HasSubstr("a data race"));

  const auto write_after_all_read = [](Out<u32> out) {
    check(out[group_index()] == 0, "zero");
    subgroup_barrier();
    if_(local_index() == 0, [&] { out[group_index()] = 1; });
  };
  EXPECT_EQ(report(write_after_all_read, {.subgroup_size = 8}), "");
  EXPECT_THAT(report(write_after_all_read, {.subgroup_size = 4}), HasSubstr("a data race"));
}

TEST(Reference, FindsAShuffleFromAMissingLane) {
  EXPECT_THAT(
      report([](Out<u32> out) { out[global_index()] = subgroup_shuffle(local_index(), 8); }),
      HasSubstr("shuffles from lane 8, which does not exist"));
}

TEST(Reference, CountsAsReadOnlyWhatIsUsedAndWhollyUndefined) {
  const auto after_one_byte = [](const std::function<Val<u32>(Out<u32>)>& read) {
    return report(
        [&](Out<u32> out) {
          if_(global_index() == 0, [&] {
            Bytes(out).store8(3, 1);
            out[9] = read(out);
          });
        },
        {}, Contents::undefined);
  };
  EXPECT_EQ(after_one_byte([](Out<u32> out) {
              [[maybe_unused]] const Val<u32> unused = out[1];
              return out[0] + Bytes(out).load32(0);
            }),
            "");
  EXPECT_THAT(after_one_byte([](Out<u32> out) { return Bytes(out).load32(4); }),
              HasSubstr("undefined"));
}

TEST(Reference, FindsAReadOfUndefinedMemory) {
  std::string line;
  std::string error = report([&](Out<u32> out) {
    const SharedArray<u32> tile("tile", 8);
    if_(group_index() == 0 || local_index() != 5, [&] { tile[local_index()] = 1; });
    out[global_index()] = tile[here(line, local_index())];
  });
  EXPECT_THAT(error, HasSubstr(line + ": invocation 5 of workgroup 1 reads `tile[5]`"));

  const Body add = [&](Out<u32> out) { atomic_add(out[3], here(line, 1)); };
  error = report(add, {}, Contents::undefined);
  EXPECT_THAT(error, AllOf(HasSubstr(line), HasSubstr("`out[3]`, which is undefined")));
  EXPECT_EQ(report(add), "");
}

TEST(Reference, FindsAnUncheckedAccessOutOfRange) {
  std::string line;
  const std::string error =
      report([&](Out<u32> out) { out.unchecked(here(line, global_index() + 2)) = 1; });
  EXPECT_THAT(
      error,
      HasSubstr(line + ": invocation 6 of workgroup 1 makes an unchecked access to `out[16]`"));
  EXPECT_THAT(report([](Out<u32> out) { Bytes(out).unchecked_store8(global_index() + 49, 1); }),
              HasSubstr("invocation 7 of workgroup 1 makes an unchecked access to `out[16]`"));
}

TEST(Reference, FindsTheLoopThatNeverEnds) {
  std::string line;
  const Body body = [&](Out<u32>) { while_([] { return local_index() == 3; }, here(line, [] {})); };
  const std::string error = report(body, {.max_steps = 10'000});
  EXPECT_THAT(error, HasSubstr(line + ": invocation 3 of workgroup 0 is still in this loop"));
}

TEST(Reference, RefusesABarrierInDivergentFlow) {
  std::string condition;
  std::string line;
  const auto wait = [&] { here(line, &barrier)(Location::current()); };
  const Body body = [&](Out<u32>) { if_(here(condition, local_index() < 3), wait); };
  const std::string error = report(body);
  EXPECT_THAT(error, AllOf(HasSubstr(line + ": `barrier`"), HasSubstr("the `if` at " + condition)));
}

TEST(Reference, VariesItsSubgroupsAndItsSchedule) {
  const Kernel arrive{"arrive",
                      {"next", "order", "votes"},
                      {.workgroup_size = 128},
                      [](InOut<u32> next, Out<u32> order, Out<Vec4<u32>> votes) {
                        order[atomic_add(next[0], 1)] = global_index();
                        votes[global_index()] = subgroup_ballot(true);
                      }};
  std::set<std::vector<u32>> orders;
  for (const u64 seed : {0, 1, 1, 2}) {
    for (const auto& [size, all] : {std::pair{4U, Vec4<u32>{15}}, {128, {~0U, ~0U, ~0U, ~0U}}}) {
      std::vector<u32> next(1);
      std::vector<u32> order(256);
      std::vector<Vec4<u32>> votes(256);
      Device::open({.select = "reference", .reference = {size, seed}})
          .run(arrive, groups(2), next, order, votes);
      EXPECT_THAT(votes, testing::Each(all));
      if (size == 4) {
        orders.insert(order);
      }
    }
  }
  EXPECT_EQ(orders.size(), 3);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "subgroups of 3",
                         [] { Device::open({.select = "reference", .reference = {3}}); }));
}

}  // namespace
}  // namespace billow::test
