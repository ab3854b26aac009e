// Counts bytes. Each workgroup counts in its own memory, and adds that to the total once.

#include <random>

#include "example.hpp"

using namespace billow;

namespace {

// [kernel]
constexpr u32 values = 256;

void count(Val<u32> bytes, In<u32> data, InOut<u32> bins) {
  const SharedArray<u32> own("own", values);
  own[local_index()] = 0;
  barrier();
  for_(global_index(), bytes, group_count() * workgroup_size(),
       [&](const Val<u32>& at) { atomic_add(own[Bytes(data).load8(at)], 1); });
  barrier();
  atomic_add(bins[local_index()], own[local_index()]);
}

const Kernel count_bytes{
    "count_bytes",
    {"bytes", {"data", {.hints = {.read_once = true}}}, {"bins", {.count = values}}},
    {.workgroup_size = values},
    count};
// [end]

}  // namespace

bool example(const Device& device) {
  std::vector<std::byte> data(1'000'003);
  std::vector<u32> expected(values);
  std::mt19937 random(1);
  for (std::byte& byte : data) {
    byte = static_cast<std::byte>(std::binomial_distribution<>(values - 1)(random));
    ++expected[std::to_integer<u32>(byte)];
  }
  std::vector<u32> bins(values);
  device.run(count_bytes, groups(64), static_cast<u32>(data.size()), data, bins);
  return bins == expected;
}
