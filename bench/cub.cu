#include <thrust/device_vector.h>

#include <cub/cub.cuh>
#include <memory>

#include "cub.hpp"

namespace billow::bench {
namespace {

struct Arrays {
  explicit Arrays(int count) : from(count, 1), to(count), scratch(16 << 20) {}

  /// `call` is one of CUB's, which all take these arguments.
  template <class Call>
  std::uint32_t run(Call call, std::size_t result) {
    std::size_t bytes = scratch.size();
    CubDebugExit(call(scratch.data().get(), bytes, from.data().get(), to.data().get(), static_cast<int>(from.size())));
    std::uint32_t word = 0;
    CubDebugExit(cudaMemcpy(&word, to.data().get() + result, sizeof word, cudaMemcpyDeviceToHost));
    return word;
  }

  thrust::device_vector<std::uint32_t> from;
  thrust::device_vector<std::uint32_t> to;
  thrust::device_vector<char> scratch;
};

/// CUB sorts from one pair of arrays into another.
struct Pairs {
  using Words = thrust::device_vector<std::uint32_t>;

  Pairs(const Sorter::Words& host_keys, const Sorter::Words& host_values)
      : keys(host_keys), values(host_values), to_keys(keys.size()), to_values(values.size()) {
    scratch.resize(sort(nullptr));
  }

  /// With no memory, it only works out how much it needs.
  std::size_t sort(void* memory) {
    std::size_t bytes = scratch.size();
    const int count = static_cast<int>(keys.size());
    CubDebugExit(values.empty()
                     ? cub::DeviceRadixSort::SortKeys(memory, bytes, keys.data().get(), to_keys.data().get(), count)
                     : cub::DeviceRadixSort::SortPairs(memory, bytes, keys.data().get(), to_keys.data().get(),
                                                       values.data().get(), to_values.data().get(), count));
    CubDebugExit(cudaDeviceSynchronize());
    return bytes;
  }

  static Sorter::Words read(const Words& words) {
    Sorter::Words host(words.size());
    thrust::copy(words.begin(), words.end(), host.begin());
    return host;
  }

  Words keys;
  Words values;
  Words to_keys;
  Words to_values;
  thrust::device_vector<char> scratch;
};

}  // namespace

Sorter cub_sorter(const Sorter::Words& keys, const Sorter::Words& values) {
  const auto pairs = std::make_shared<Pairs>(keys, values);
  return {[] {}, [=] { pairs->sort(pairs->scratch.data().get()); }, [=] { return Pairs::read(pairs->to_keys); },
          [=] { return Pairs::read(pairs->to_values); }};
}

CubCalls cub_calls(std::uint64_t count) {
  const auto arrays = std::make_shared<Arrays>(static_cast<int>(count));
  return {[=] { return arrays->run([](auto&&... all) { return cub::DeviceReduce::Sum(all...); }, 0); },
          [=] { return arrays->run([](auto&&... all) { return cub::DeviceScan::InclusiveSum(all...); }, count - 1); }};
}

}  // namespace billow::bench
