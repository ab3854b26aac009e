#pragma once

#include "codec/lz/records.hpp"

namespace billow::codec {

/// A fault that the parse finds has a place in the input, and any other has one in the output.
enum class Side : std::uint8_t { input, output };

/// A stream's output has passed `DecompressOptions::max_output`.
struct OutputLimitError : Error {
  explicit OutputLimitError(u64 limit);
};

/// A `DataError`, or for a fault that is one of Billow's limits, an `Error` that says so.
std::exception_ptr error_for(Stop fault, std::string_view format, Side side, u64 position);

}  // namespace billow::codec
