#pragma once

#include "codec/wrapper.hpp"

namespace billow::codec::blosc {

/// Checks each chunk's header, and lists its streams as inner chunks.
const UnwrapKernel& unwrap();

}  // namespace billow::codec::blosc
