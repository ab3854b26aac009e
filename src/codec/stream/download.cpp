#include "codec/stream/download.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace billow::codec {
namespace {

/// A place in a queue. If it is dropped untaken, all later ones fail.
class Turn {
 public:
  explicit Turn(std::future<void>& queue) : previous_(std::exchange(queue, done_.get_future())) {}

  void take(const std::function<void()>& work) {
    if (previous_.valid()) {
      previous_.get();
    }
    work();
    done_.set_value();
  }

 private:
  std::promise<void> done_;
  std::future<void> previous_;
};

std::function<void(const Staging&)> sink_of(const Destination& destination) {
  if (!destination.host_sink) {
    return destination.piece_sink;
  }
  return [&sink = destination.host_sink](const Staging& piece) { sink(piece.bytes()); };
}

}  // namespace

Download::Download(Device device, std::optional<FrameHasher> hasher, const Destination& destination)
    : device_(std::move(device)),
      hasher_(std::move(hasher)),
      sink_(sink_of(destination)),
      memory_(destination.memory),
      is_pulled_(destination.is_pulled) {}

void Download::drain(u64 pieces) {
  while (pieces_.size() > pieces) {
    take();
  }
}

std::optional<Staging> Download::take() {
  if (pieces_.empty()) {
    return std::nullopt;
  }
  std::future<Staging> oldest = std::move(pieces_.front());
  pieces_.pop_front();
  return oldest.get();
}

void Download::push(const Buffer<std::byte>& output, std::vector<FrameEnd> frames, u64 piece_bytes,
                    u64 pieces) {
  const u64 start = std::exchange(pushed_, pushed_ + output.size());
  const bool hashes = hasher_ && std::ranges::any_of(frames, [](const FrameEnd& frame) {
                        return (frame.flags & flag::has_checksum) != 0;
                      });
  if (!hashes && !sink_ && memory_.empty() && !is_pulled_) {
    return;
  }
  if (hashes) {
    // The hasher rests while a thread wakes up to take its turn, so it gets fewer pieces.
    piece_bytes *= 2;
    pieces = (pieces + 1) / 2;
  }
  const auto shared_frames = std::make_shared<const std::vector<FrameEnd>>(std::move(frames));
  // A slab with no output may still end a frame.
  for (u64 at = 0; at == 0 || at < output.size(); at += piece_bytes) {
    if (!is_pulled_) {
      drain(pieces - 1);
    }
    const u64 bytes = std::min(piece_bytes, output.size() - at);
    const Staging staging =
        device_
            .staging(at == 0 ? std::bit_ceil(std::max<u64>(bytes, 4)) : piece_bytes,
                     Direction::download)
            .slice(0, bytes);
    Commands commands = device_.commands();
    commands.copy(staging, output.slice(at, bytes));
    const std::span<std::byte> place = memory_.first(std::min(bytes, memory_.size()));
    memory_ = memory_.subspan(place.size());
    const auto deliver = [this, start, at, place, hashes, shared_frames](
                             Submission copied, Staging piece, Turn at_hasher, Turn at_sink) {
      copied.wait();
      at_hasher.take([&] {
        if (hashes && hasher_) {
          hasher_->add(*shared_frames, start, at, piece.bytes());
        }
      });
      std::ranges::copy(piece.bytes().first(place.size()), place.begin());
      at_sink.take([&] {
        if (sink_ && piece.size() > 0) {
          sink_(piece);
        }
      });
      return is_pulled_ ? piece : Staging();
    };
    pieces_.push_back(std::async(std::launch::async, deliver, commands.submit(), staging,
                                 Turn(hasher_is_free_), Turn(sink_is_free_)));
  }
}

}  // namespace billow::codec
