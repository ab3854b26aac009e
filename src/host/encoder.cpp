#include "host/encoder.hpp"

#include <fmt/format.h>

#include <mutex>
#include <thread>

#include "billow/threads.hpp"
#include "host/formats/table.hpp"

namespace billow::host {
namespace {

View end_of(View bytes) {
  constexpr u64 history_bytes = 32 << 10;
  return bytes.last(std::min(bytes.size(), history_bytes));
}

/// Calls `make` for each number on many threads, and `take` with the results in order. Whichever
/// thread makes the next one takes it, and any after it that are ready, while the others go on.
void make_in_parallel(std::size_t count, const std::function<Data(std::size_t)>& make,
                      const std::function<void(std::size_t, View)>& take) {
  std::vector<std::optional<Data>> made(count + 1);
  std::size_t next = 0;
  std::mutex mutex;
  parallel_for(count, [&](std::size_t number) {
    Data result = make(number);
    std::unique_lock lock(mutex);
    made[number] = std::move(result);
    while (const std::optional<Data> ready = std::exchange(made[next], std::nullopt)) {
      lock.unlock();
      take(next, *ready);
      lock.lock();
      ++next;
    }
  });
}

}  // namespace

/// Four blocks for each core, or more if they are small. A round's input and output then take at
/// most half of the budget, unless one block is more.
u64 BlockwiseEncoder::round_bytes() const {
  if (block_bytes_ == all_input) {
    return all_input;
  }
  const u64 wanted = std::max<u64>(4 * block_bytes_ * std::thread::hardware_concurrency(), 4 << 20);
  return std::max<u64>(std::min(wanted, options.memory / 4) / block_bytes_, 1) * block_bytes_;
}

void BlockwiseEncoder::encode(View input, Next next, const Sink& sink) {
  if (!std::exchange(has_begun_, true)) {
    sink(header());
  }
  std::vector<View> blocks(input.empty() && block_bytes_ == all_input ? 1 : 0);
  for (View rest = input; !rest.empty(); rest = rest.subspan(blocks.back().size())) {
    blocks.push_back(at_most(rest, block_bytes_));
  }
  make_in_parallel(
      blocks.size(),
      [&](std::size_t at) {
        return encode_block(blocks[at], at == 0 ? history_ : end_of(blocks[at - 1]));
      },
      [&](std::size_t at, View encoded) {
        note(blocks[at], encoded);
        sink(encoded);
      });
  history_.assign(end_of(input).begin(), end_of(input).end());
  if (next == Next::end) {
    sink(trailer());
  }
}

std::unique_ptr<Encoder> encoder_for(const CompressOptions& options) {
  compress_bound(0, options);
  return host_format(options.format).encoder(options);
}

void require_block_within(u64 bytes, u64 limit) {
  if (bytes > limit) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("one block has {} bytes, and its format's library takes at most {}",
                            bytes, limit),
                "use a format that has frames, such as lz4 or zstd");
  }
}

}  // namespace billow::host
