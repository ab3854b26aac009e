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

}  // namespace

CubCalls cub_calls(std::uint64_t count) {
  const auto arrays = std::make_shared<Arrays>(static_cast<int>(count));
  return {[=] { return arrays->run([](auto&&... all) { return cub::DeviceReduce::Sum(all...); }, 0); },
          [=] { return arrays->run([](auto&&... all) { return cub::DeviceScan::InclusiveSum(all...); }, count - 1); }};
}

}  // namespace billow::bench
