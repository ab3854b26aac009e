#include <numeric>

#include "parallel/key_sort.hpp"
#include "parallel/speculate.hpp"
#include "parallel/workgroup.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

BILLOW_ON_EACH_DEVICE(Workgroups);

std::vector<u32> numbers(u32 count, u32 below) {
  std::mt19937 random(count);
  std::vector<u32> values(count);
  std::ranges::generate(values, [&] { return static_cast<u32>(random() % below); });
  return values;
}

TEST_P(Workgroups, ScanInOrderWithOrWithoutSubgroups) {
  // The last value that is not zero, which depends on the order.
  const auto latest = [](const Val<u32>& earlier, const Val<u32>& later) {
    return select(later != 0, later, earlier);
  };
  for (const u32 lanes : {1U, 32U, 96U, 256U}) {
    const Kernel scan{"scan",
                      {"values", "results"},
                      {.workgroup_size = lanes},
                      [&](In<u32> values, Out<Vec2<u32>> results) {
                        Var<u32> in_memory = values[local_index()];
                        detail::scan_in_memory(in_memory, latest);
                        results[local_index()] = Val<Vec2<u32>>{
                            {workgroup_scan(values[local_index()], latest).inclusive, in_memory}};
                      }};
    std::vector<u32> values = numbers(lanes, 100);
    std::ranges::replace_if(values, [](u32 value) { return value > 6; }, 0);
    std::vector<Vec2<u32>> expected;
    u32 last = 0;
    for (const u32 value : values) {
      last = value != 0 ? value : last;
      expected.push_back({last, last});
    }
    std::vector<Vec2<u32>> results(lanes);
    device.run(scan, groups(1), values, results);
    EXPECT_EQ(results, expected) << lanes;
  }
}

TEST_P(Workgroups, SortStablyByKey) {
  const Kernel sort{
      "sort", {"keys", "order"}, {.workgroup_size = 64}, [](In<u32> keys, Out<u32> order) {
        parallel::KeySort(300).sort(
            keys.size(), [&](const Val<u32>& item) { return keys[item]; },
            [&](const Val<u32>& rank, const Val<u32>& item, const Val<u32>&) {
              order[rank] = item;
            });
      }};
  const std::vector<u32> keys = numbers(290, 16);
  std::vector<u32> expected(keys.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::erase_if(expected, [&](u32 item) { return keys[item] == 0; });
  std::ranges::stable_sort(expected, {}, [&](u32 item) { return keys[item]; });
  std::vector<u32> order(expected.size());
  device.run(sort, groups(1), keys, order);
  EXPECT_EQ(order, expected);
}

BILLOW_STRUCT(Hops, (u32, exit), (u32, stop), (u32, count));

/// Each token is its own length, and a length of zero stops the parse.
TEST_P(Workgroups, SpeculateExactlyEvenWhereLanesNeverFallIntoStep) {
  const Kernel count{
      "count", {"lengths", "result"}, {.workgroup_size = 32}, [](In<u32> lengths, Out<u32> result) {
        const auto found = parallel::speculate<Hops>(
            0, lengths.size(), 10, [&](const Val<u32>& entry, const Val<u32>& limit) {
              Var<Hops> hops = Val<Hops>{{entry}};
              while_([&] { return hops.exit < limit && hops.stop == 0; },
                     [&] {
                       hops.stop = convert<u32>(lengths[hops.exit] == 0);
                       hops.count += 1;
                       hops.exit += lengths[hops.exit];
                     });
              return Val<Hops>(hops);
            });
        if_(found.is_confirmed(), [&] { atomic_add(result[0], found.stretch.count); });
      }};
  for (const std::vector<u32>& lengths :
       {std::vector<u32>(320, 7), numbers(319, 9), numbers(300, 60), numbers(55, 200)}) {
    u32 expected = 0;
    for (u32 at = 0; at < lengths.size(); at = lengths[at] == 0 ? ~0U : at + lengths[at]) {
      ++expected;
    }
    std::vector<u32> result(1);
    device.run(count, groups(1), lengths, result);
    EXPECT_EQ(result[0], expected);
  }
}

}  // namespace
}  // namespace billow::test
