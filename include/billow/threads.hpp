#pragma once

/// The process's one pool of host threads. One core copies or reads several times more slowly than
/// a GPU's bus moves data, so every large copy and read is spread over the pool.

#include <cstddef>
#include <functional>
#include <span>

namespace billow {

/// Calls `work(i)` for each `i` below `count`, on this thread and on any of the pool's that are
/// free, and returns when all are done. Calls begin in order. If one throws, no more begin, and the
/// first exception is thrown here.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

/// Copies all of `from` to the start of `to`, which must be at least as large.
void parallel_copy(std::span<std::byte> to, std::span<const std::byte> from);

}  // namespace billow
