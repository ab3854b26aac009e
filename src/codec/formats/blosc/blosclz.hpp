#pragma once

#include "codec/format.hpp"

namespace billow::codec::blosc {

/// Blosc's own codec. It is found only inside Blosc's chunks, and so is not in the table.
extern const FormatRow blosclz_row;

}  // namespace billow::codec::blosc
