#include "reader.hpp"

#include <algorithm>

#include "bytes_builder.hpp"
#include "pages_ahead.hpp"

namespace billow::python {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A device's output is in no cache, so even one megabyte of it is worth several cores.
void copy_from_staging(std::span<std::byte> to, std::span<const std::byte> from) {
  const std::size_t part_bytes = std::max<std::size_t>(from.size() / 8, 128 << 10);
  parallel_for((from.size() + part_bytes - 1) / part_bytes, [&](std::size_t number) {
    const std::size_t start = number * part_bytes;
    std::copy_n(&from[start], std::min(part_bytes, from.size() - start), &to[start]);
  });
}

}  // namespace

Reader::Reader(const host::Chooser& chooser, const DecompressOptions& options, host::Source source)
    : options_(options), source_(std::move(source)) {
  const WithoutGil released;  // It may open a device.
  on_host_.emplace(chooser, options, std::ref(source_), std::nullopt);
}

Reader::Reader(SeekableReader& seekable, const DecompressOptions& options, std::optional<u64> size)
    : options_(options), input_size_(size), seekable_(&seekable) {}

bool Reader::is_on_device() const {
  return pulled_ || (seekable_ != nullptr && seekable_->device());
}

/// Unless the output is pulled from a device, it leaves a piece at hand or finds that none is left.
bool Reader::is_at_end() {
  if (unread_.empty() && seekable_ != nullptr) {
    unread_ = seekable_->next();
  }
  if (unread_.empty() && !pulled_ && on_host_) {
    unread_ = on_host_->next();
    if (const std::optional<Device> device = on_host_->successor()) {
      hand_over(*device);
    }
  }
  return unread_.empty() && !pulled_;
}

std::size_t Reader::read(std::span<std::byte> output) {
  if (output.empty() || is_at_end()) {
    return 0;
  }
  std::size_t count = std::min(output.size(), unread_.size());
  if (pulled_) {
    count = pull(output);
  } else if (is_on_device()) {
    copy_from_staging(output, unread_.first(count));
    unread_ = unread_.subspan(count);
  } else {
    std::copy_n(unread_.data(), count, output.data());
    unread_ = unread_.subspan(count);
  }
  position_ += count;
  return count;
}

void Reader::hand_over(const Device& device) {
  require_usable_drivers();
  to_skip_ = position_;
  to_replay_ = on_host_ ? on_host_->kept_input() : to_replay_;
  pulled_.emplace(StreamReader(device, options_, std::bind_front(&Reader::replay, this)));
}

std::size_t Reader::replay(std::span<std::byte> space) {
  if (to_replay_.empty()) {
    on_host_.reset();
    return source_(space);
  }
  // Less than would fit tells the device to decode it all, before a quiet pipe is waited for.
  const bool is_last = to_replay_.size() <= space.size();
  const std::size_t count =
      std::min(to_replay_.size(), space.size() - (is_last && space.size() > 1));
  parallel_copy(space, to_replay_.first(count));
  to_replay_ = to_replay_.subspan(count);
  return count;
}

std::size_t Reader::pull(std::span<std::byte> output) {
  StreamReader& reader = **pulled_;  // NOLINT(bugprone-unchecked-optional-access)
  std::vector<std::byte> scrap(std::min<u64>(to_skip_, 8 << 20));
  for (std::size_t count = 1; to_skip_ > 0 && count > 0; to_skip_ -= count) {
    count = reader.read(std::span(scrap).first(std::min(to_skip_, scrap.size())));
  }
  return reader.read(output);
}

/// Memory that is reserved and never written costs nothing, and having too little costs a copy. But
/// the allocator reuses only small blocks, so for those the guess is kept close.
u64 Reader::room_for_the_rest() const {
  constexpr double reused_bytes = 32 << 20;
  constexpr u64 usual_ratio = 32;
  if (!input_size_) {
    return std::max<u64>(15 * position_, unread_.size());
  }
  if (is_on_device()) {
    return std::max({usual_ratio * *input_size_, 7 * position_, unread_.size()});
  }
  const StreamSummary so_far = summary();
  const auto left = static_cast<double>(*input_size_ - std::min(so_far.input_bytes, *input_size_));
  const double guess = left * static_cast<double>(so_far.output_bytes) /
                       static_cast<double>(std::max<u64>(so_far.input_bytes, 1));
  const double generous = std::min(guess * (guess < reused_bytes ? 1.5 : 8), 1e15);
  return unread_.size() + std::max(static_cast<u64>(generous), position_);
}

nb::bytes Reader::read_all() {
  constexpr u64 least_pulled = 64 << 10;
  BytesBuilder output;
  // Returns whether the output is whole. Otherwise it needs more room.
  const auto fill = [&] {
    const WithoutGil released;
    PagesAhead pages;
    for (Clock::time_point next_check = Clock::now() + 50ms; !is_at_end();) {
      if (output.space().empty()) {
        return false;
      }
      const std::size_t count = read(pages.ready_part(output.space(), output.size()));
      if (count == 0) {
        break;
      }
      output.commit(count);
      if (Clock::now() >= next_check) {
        check_signals();
        next_check = Clock::now() + 50ms;
      }
    }
    return true;
  };
  while (!fill()) {
    output.reserve(pulled_ ? least_pulled : unread_.size(),
                   std::min(room_for_the_rest(), options_.max_output));
  }
  return output.finish();
}

StreamSummary Reader::summary() const {
  if (seekable_ != nullptr) {
    return seekable_->summary();
  }
  if (pulled_) {
    return (*pulled_)->summary();
  }
  return on_host_ ? on_host_->summary() : StreamSummary();
}

}  // namespace billow::python
