#include "runtime/pool.hpp"

#include <algorithm>
#include <bit>

#include "billow/error.hpp"

namespace billow::runtime {
namespace {

constexpr u64 max_idle_bytes = u64{4} << 30;
constexpr std::size_t max_idle_blocks = 512;

/// Eight sizes to each doubling, so that at most an eighth of a block is waste. Large blocks have
/// more, or the waste in a result could pass any budget.
u64 size_class(u64 bytes) {
  constexpr u64 max_step = 16 << 20;
  const u64 step = std::clamp<u64>(std::bit_floor(bytes) / 8, binding_alignment, max_step);
  return std::max<u64>((bytes + step - 1) / step, 1) * step;
}

}  // namespace

u64& Pool::held(Heap heap) const {
  return heap == Heap::device ? statistics_.device_bytes : statistics_.staging_bytes;
}

u64 Pool::capacity_for(u64 bytes) const {
  return std::min(size_class(bytes), backend_.info().limits.buffer_bytes);
}

/// The smallest block that will do, unless half of it would be waste. Taking only
/// exact sizes would leave a block of each size idle after work whose sizes vary a little.
std::list<Block>::iterator Pool::find_idle(Heap heap, u64 bytes) {
  const u64 least = capacity_for(bytes);
  const auto waste = [&](const Block& block) {
    return block.heap == heap && block.capacity >= least ? block.capacity - least : least;
  };
  const auto best = std::ranges::min_element(idle_, {}, waste);
  return best != idle_.end() && waste(*best) < least ? best : idle_.end();
}

Block Pool::take(Heap heap, u64 bytes) {
  const auto idle = find_idle(heap, bytes);
  if (idle != idle_.end()) {
    Block block = std::move(*idle);
    idle_.erase(idle);
    idle_bytes_ -= block.capacity;
    ++statistics_.pool.hits;
    --statistics_.pool.entries;
    return block;
  }
  const u64 capacity = capacity_for(bytes);
  // The new block can stand in for one that is a little smaller.
  const auto outgrown = std::ranges::find_if(idle_, [&](const Block& other) {
    return other.heap == heap && other.capacity < capacity && 2 * other.capacity > capacity;
  });
  if (heap == Heap::device && outgrown != idle_.end()) {
    free(outgrown);
  }
  Block block{.heap = heap, .capacity = capacity};
  const auto allocate = [&] { return backend_.allocate(heap, capacity); };
  try {
    block.allocation = detail::with_host_memory(allocate);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory || idle_.empty()) {
      throw;
    }
    shrink_to(0);
    block.allocation = detail::with_host_memory(allocate);
  }
  ++statistics_.pool.misses;
  held(heap) += capacity;
  statistics_.peak_device_bytes = std::max(statistics_.peak_device_bytes, statistics_.device_bytes);
  return block;
}

void Pool::give_back(Block block) {
  if (block.is_exposed) {
    held(block.heap) -= block.capacity;
    return;
  }
  block.fresh = false;
  idle_bytes_ += block.capacity;
  idle_.push_front(std::move(block));
  shrink_to(max_idle_bytes);
}

void Pool::shrink_to(u64 bytes) {
  while (idle_bytes_ > bytes || idle_.size() > max_idle_blocks) {
    free(std::prev(idle_.end()));
  }
  statistics_.pool.entries = idle_.size();
}

void Pool::free(std::list<Block>::iterator idle) {
  idle_bytes_ -= idle->capacity;
  held(idle->heap) -= idle->capacity;
  idle_.erase(idle);
  statistics_.pool.entries = idle_.size();
}

}  // namespace billow::runtime
