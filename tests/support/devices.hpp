#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "billow/billow.hpp"

namespace billow::test {

/// The best device, opened once.
const Device& best_device();
const Device& reference_device();

/// A suite that runs on the best device and on the reference.
class OnEachDevice : public testing::TestWithParam<std::string> {
 protected:
  const Device& device = GetParam() == "reference" ? reference_device() : best_device();
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define BILLOW_ON_EACH_DEVICE(Suite)                                        \
  using Suite = ::billow::test::OnEachDevice;                               \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values("best", "reference"), \
                           [](const auto& run) { return run.param; })
// NOLINTEND(bugprone-macro-parentheses)

/// `apply(x)` for each of `inputs`, computed on the device.
template <class T, class Apply>
auto applied(const Device& device, const std::vector<T>& inputs, const Apply& apply) {
  using Result = typename std::invoke_result_t<Apply, Val<T>>::Type;
  const Kernel each{"each", {"inputs", "results"}, [&](In<T> from, Out<Result> to) {
                      to[global_index()] = apply(from[global_index()]);
                    }};
  std::vector<Result> results(inputs.size());
  device.run(each, threads(inputs.size()), inputs, results);
  return results;
}

/// A count that the environment can raise, for a longer run.
u64 setting(const char* name, u64 usual);

/// Whether `call` throws an `Error` with this code, whose text holds `words`.
testing::AssertionResult fails_with(ErrorCode code, const std::string& words,
                                    const std::function<void()>& call);

}  // namespace billow::test
