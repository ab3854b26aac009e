/// Moves large arrays between ordinary host memory and a device.
///
/// One thread copies at a tenth of the bus's speed, and a submission can cost as much as moving
/// several MiB. So a transfer is cut twice: into pieces, each of which is one submission through
/// one staging buffer, and those into parts, each of which one thread copies.

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "billow/device.hpp"
#include "billow/threads.hpp"
#include "runtime/command_list.hpp"
#include "runtime/lazy.hpp"
#include "runtime/streaming_copy.hpp"

namespace billow {
namespace {

constexpr u64 piece_bytes = 8 << 20;
constexpr u64 part_bytes = 512 << 10;
/// How many pieces may be on the bus or queued for it, while threads copy another. With more, the
/// staging buffers no longer fit the processor's caches.
constexpr u64 pieces_ahead = 4;

struct Piece {
  /// Asking the staging for its memory each time would contend for the device's lock.
  std::span<std::byte> on_host() const {
    return cached_bytes.get([&] { return staging.bytes(); });
  }

  Buffer<std::byte> on_device;
  Staging staging;
  runtime::Lazy<std::span<std::byte>> cached_bytes;
  /// A download is waited for by its fence if it went to a queue of its own, or else by this.
  Submission submission;
  std::unique_ptr<runtime::Fence> fence;
};

/// The bytes that one thread copies.
struct Part {
  u64 in_piece;
  u64 in_transfer;
  u64 bytes;
};

/// What a direction does. Each piece is started, copied in its parts, and finished.
struct Steps {
  /// A piece is started this many pieces before its turn, so that no thread waits for that.
  u64 lead;
  std::function<void(Piece&)> start;
  std::function<void(Piece&, const Part&)> copy;
  std::function<void(Piece&)> finish = [](Piece&) {};
};

void transfer(const Buffer<std::byte>& on_device, const Steps& steps) {
  struct Progress {
    Piece piece;
    runtime::Lazy<bool> is_started;
    std::atomic<u64> copied_bytes = 0;
  };
  const u64 size = on_device.size();
  std::vector<Progress> pieces((size + piece_bytes - 1) / piece_bytes);
  const auto start = [&](u64 number) {
    pieces[number].is_started.get([&] {
      const u64 at = number * piece_bytes;
      pieces[number].piece.on_device = on_device.slice(at, std::min(piece_bytes, size - at));
      steps.start(pieces[number].piece);
      return true;
    });
  };
  parallel_for((size + part_bytes - 1) / part_bytes, [&](u64 part_number) {
    const u64 at = part_number * part_bytes;
    const Part part{at % piece_bytes, at, std::min(part_bytes, size - at)};
    const u64 own = at / piece_bytes;
    const u64 last = part.in_piece == 0 ? std::min(own + steps.lead, pieces.size() - 1) : own;
    for (u64 number = own; number <= last; ++number) {
      start(number);
    }
    Piece& piece = pieces[own].piece;
    steps.copy(piece, part);
    const u64 copied_before = pieces[own].copied_bytes.fetch_add(part.bytes);
    if (copied_before + part.bytes == piece.on_device.size()) {
      steps.finish(piece);
      piece.staging = {};
    }
  });
}

/// `fill(to, offset)` copies the source's bytes from `offset` on, as many as `to` holds.
void upload_with(const Device& device, const Buffer<std::byte>& to,
                 const std::function<void(std::span<std::byte>, u64)>& fill) {
  const auto start = [&](Piece& piece) {
    const u64 bytes = piece.on_device.size();
    piece.staging = device.staging((bytes + 3) / 4 * 4, Direction::upload);
    std::ranges::fill(piece.on_host().subspan(bytes), std::byte{0});
  };
  const auto copy = [&](Piece& piece, const Part& part) {
    fill(piece.on_host().subspan(part.in_piece, part.bytes), part.in_transfer);
  };
  std::mutex mutex;
  std::deque<Submission> in_flight;
  const auto finish = [&](Piece& piece) {
    Commands commands = device.commands();
    commands.copy(piece.on_device, piece.staging.slice(0, piece.on_device.size()));
    const std::scoped_lock lock(mutex);
    in_flight.push_back(commands.submit());
    if (in_flight.size() > pieces_ahead) {
      in_flight.front().wait();
      in_flight.pop_front();
    }
  };
  transfer(to, {.lead = 1, .start = start, .copy = copy, .finish = finish});
  std::ranges::for_each(in_flight, &Submission::wait);
}

}  // namespace

void Device::write_bytes(const detail::Region& to, std::span<const std::byte> from) const {
  runtime::require_writable(*context_, to, from.size());
  upload_with(*this, Buffer<std::byte>(to).slice(0, from.size()),
              [&](std::span<std::byte> part, u64 offset) {
                runtime::streaming_copy(part, from.subspan(offset, part.size()));
              });
}

Buffer<std::byte> Device::gather(std::span<const std::span<const std::byte>> parts) const {
  std::vector<u64> starts{0};
  for (const std::span<const std::byte> part : parts) {
    starts.push_back(starts.back() + part.size());
  }
  const Buffer<std::byte> all = allocate<std::byte>(starts.back(), Contents::undefined);
  upload_with(*this, all, [&](std::span<std::byte> to, u64 offset) {
    for (u64 number = std::ranges::upper_bound(starts, offset) - starts.begin() - 1; !to.empty();
         ++number) {
      const std::span<const std::byte> rest = parts[number].subspan(offset - starts[number]);
      const u64 bytes = std::min(rest.size(), to.size());
      runtime::streaming_copy(to, rest.first(bytes));
      to = to.subspan(bytes);
      offset += bytes;
    }
  });
  return all;
}

void Device::read_bytes(std::span<std::byte> to, const detail::Region& from) const {
  runtime::require_readable(*context_, from, to.size());
  // A long read waits once for earlier work. Its pieces then use the device's queue for downloads,
  // if it has one, so that they do not wait for kernels that other threads submit meanwhile.
  const bool is_long = from.bytes > piece_bytes;
  if (is_long) {
    commands().submit().wait();
  }
  const u64 skipped = from.offset % 4;  // A device copies from the start of a word.
  const auto start = [&](Piece& piece) {
    const Buffer<std::byte> words = piece.on_device.whole().slice(
        piece.on_device.offset() - skipped, skipped + piece.on_device.size());
    piece.staging = staging(words.size(), Direction::download);
    if (is_long) {
      piece.fence = context_->download_aside(
          {runtime::range_of(piece.staging.region()), runtime::range_of(words.region())});
    }
    if (!piece.fence) {
      Commands list = commands();
      list.copy(piece.staging, words);
      piece.submission = list.submit();
    }
  };
  const auto copy = [&](Piece& piece, const Part& part) {
    if (!piece.fence) {
      piece.submission.wait();
    } else if (!piece.cached_bytes.is_ready()) {  // Otherwise another part has already waited.
      context_->wait(*piece.fence);
    }
    runtime::streaming_copy(to.subspan(part.in_transfer),
                            piece.on_host().subspan(skipped + part.in_piece, part.bytes));
  };
  transfer(Buffer<std::byte>(from), {.lead = pieces_ahead, .start = start, .copy = copy});
}

}  // namespace billow
