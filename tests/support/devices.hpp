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

/// A count that the environment can raise, for a longer run.
u64 setting(const char* name, u64 usual);

/// Whether `call` throws an `Error` with this code, whose text holds `words`.
testing::AssertionResult fails_with(ErrorCode code, const std::string& words,
                                    const std::function<void()>& call);

}  // namespace billow::test
