#pragma once

#include "billow/files.hpp"

namespace billow::io {

/// Fills the start of `to` with the ranges, one after another, on the pool's threads.
void read_ranges(std::span<const Source> sources, std::span<const SourceRange> ranges,
                 std::span<std::byte> to);

/// Fills `to` from `offset` on.
using SourceReader = std::function<void(u64 offset, std::span<std::byte> to)>;

/// For reads that each depend on the last: it keeps a file open. `source` must outlive it.
SourceReader reader_of(const Source& source);

}  // namespace billow::io
