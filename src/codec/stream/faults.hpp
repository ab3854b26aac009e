#pragma once

#include <optional>

#include "codec/lz/records.hpp"

namespace billow::codec {

/// The error for a fault, which lies at or after byte `position` of the input if that is known.
Error error_for(Stop fault, Format format, std::optional<u64> position);

}  // namespace billow::codec
