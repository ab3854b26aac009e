#pragma once

#include "codec/lz/records.hpp"

namespace billow::codec {

/// A fault that the parse finds has a place in the input, and any other has one in the output.
enum class Side : std::uint8_t { input, output };

/// An error in the data, which knows the stop that it came from.
struct Fault : Error {
  Fault(const Error& error, Stop reason) : Error(error), stop(reason) {}
  Stop stop;
};

Fault error_for(Stop fault, Format format, Side side, u64 position);

}  // namespace billow::codec
