#pragma once

#include "billow/files.hpp"

namespace billow::io {

/// Fills the start of `to` with the ranges, one after another, on the pool's threads.
void read_ranges(std::span<const Source> sources, std::span<const SourceRange> ranges,
                 std::span<std::byte> to);

}  // namespace billow::io
