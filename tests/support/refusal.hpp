#pragma once

#include "support/samples.hpp"

namespace billow::test {

/// Whether `decompress` on the best device throws an error with this code, whose text holds
/// `words`.
inline testing::AssertionResult is_refused(View input, const std::string& words,
                                           const DecompressOptions& options = {},
                                           ErrorCode code = ErrorCode::invalid_data) {
  return fails_with(code, words, [&] { decompress(best_device(), input, options); });
}

}  // namespace billow::test
