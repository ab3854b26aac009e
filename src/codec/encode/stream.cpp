/// The public ways to compress one input. It is cut into slabs, each of which is a batch of chunks
/// as its format's `StreamShape` says. One slab is compressed while the next is read and the last
/// is written.

#include <fmt/format.h>

#include "billow/threads.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/encode/encoder.hpp"
#include "codec/stream/download.hpp"
#include "codec/stream/input_queue.hpp"

namespace billow {
namespace {

using namespace codec;
using Kind = StreamShape::Kind;

/// A larger slab is no faster, and delays the first output.
constexpr u64 max_slab_bytes = 64 << 20;
constexpr u64 max_piece_bytes = 8 << 20;
constexpr u64 pieces_on_their_way = 8;

class StreamEncoder {
 public:
  /// Output goes to the destination's sink, or else to its memory.
  StreamEncoder(const Device& device, const CompressOptions& options, Destination destination)
      : device_(device),
        encoder_(make_encoder(with_memory(options, options.memory / 2))),
        shape_(encoder_->stream_shape()),
        slab_bytes_(slab_bytes_for(options.memory)),
        piece_bytes_(
            std::clamp<u64>(std::bit_floor(options.memory / 128), 64 << 10, max_piece_bytes)),
        destination_(std::move(destination)),
        input_(device, piece_bytes_),
        state_{.checksum = device.allocate<u32>(1)},
        download_(device, std::nullopt, destination_) {}

  void write_from(const std::function<std::size_t(std::span<std::byte>)>& read) {
    while (const std::size_t bytes = read(input_.space())) {
      input_.commit(bytes);
      advance();
    }
  }

  void write(std::span<const std::byte> bytes) {
    write_from([&](std::span<std::byte> space) {
      const std::size_t count = std::min(space.size(), bytes.size());
      parallel_copy(space, bytes.first(count));
      bytes = bytes.subspan(count);
      return count;
    });
  }

  /// Unless the buffer `outlasts` the stream, what is left of it is copied.
  void write(const Buffer<std::byte>& bytes, bool outlasts = false) {
    if (bytes.size() == 0) {
      return;
    }
    input_.borrow(bytes);
    advance();
    if (!outlasts) {
      input_.release();
    }
  }

  void flush() {
    if (shape_.kind != Kind::one_chunk && input_.size() > 0) {
      start_slab(input_.size(), /*is_last=*/false);
    }
    deliver_slab();
    download_.drain();
  }

  u64 finish() {
    if (input_.size() > 0 || shape_.kind != Kind::many_chunks || !state_.resumes) {
      start_slab(input_.size(), /*is_last=*/true);
    }
    deliver_slab();
    download_.drain();
    if (shape_.ending != nullptr) {
      const std::vector<std::byte> ending = shape_.ending(chunk_sizes_);
      const u64 at = claim_output(ending.size());
      if (destination_.host_sink) {
        destination_.host_sink(ending);
      } else {
        std::ranges::copy(ending, destination_.memory.subspan(at).begin());
      }
    }
    return output_bytes_;
  }

 private:
  struct Slab {
    std::vector<Extent> chunks;
    std::vector<u32> offsets;
    Buffer<std::byte> output;
    Submission work;
  };

  static CompressOptions with_memory(CompressOptions options, u64 memory) {
    options.memory = memory;
    return options;
  }

  /// Half of the budget is scratch. The rest holds the input of two slabs, one of them twice, and
  /// the output of three.
  u64 slab_bytes_for(u64 memory) const {
    if (shape_.kind == Kind::one_chunk) {
      return max_chunk_input(device_.info().limits);
    }
    return std::max<u64>(std::min(memory / 16, max_slab_bytes) / shape_.unit_bytes, 1) *
           shape_.unit_bytes;
  }

  /// It leaves some input, since the slab that ends a frame must know that it does.
  void advance() {
    if (shape_.kind == Kind::one_chunk && input_.size() > slab_bytes_) {
      throw Error(
          ErrorCode::limit_exceeded,
          fmt::format("the format is one block, which on this device holds at most {} bytes",
                      slab_bytes_),
          "choose a format with frames, such as zstd, gzip, lz4 or snappy-framed");
    }
    while (input_.size() > slab_bytes_) {
      start_slab(slab_bytes_, /*is_last=*/false);
    }
  }

  void start_slab(u64 bytes, bool is_last) {
    deliver_slab();
    Slab slab;
    u64 bound = 0;
    const u64 chunk_bytes = shape_.kind == Kind::many_chunks ? shape_.unit_bytes : slab_bytes_;
    for (u64 at = 0; at == 0 || at < bytes; at += chunk_bytes) {
      slab.chunks.push_back({at, std::min(chunk_bytes, bytes - at)});
      bound += encoder_->bound(slab.chunks.back().size);
    }
    slab.output = device_.allocate<std::byte>(bound, Contents::undefined);
    slab.offsets.resize(slab.chunks.size() + 1);
    const Buffer<u32> offsets = temporary<u32>(device_, slab.offsets.size());
    state_.pauses = !is_last;

    Commands commands = device_.commands();
    encoder_->record(
        commands, {.input = input_.front(commands, bytes),
                   .chunks = slab.chunks,
                   .output = slab.output,
                   .offsets = offsets,
                   .stream = shape_.kind == Kind::one_frame ? std::optional(state_) : std::nullopt,
                   .may_submit = true});
    commands.read(slab.offsets, offsets);
    slab.work = commands.submit();
    input_.drop(bytes);
    state_.resumes = true;
    state_.earlier_bytes += bytes;
    running_ = std::move(slab);
  }

  /// Waits for the slab that is on the device, if one is, and starts its output on its way.
  void deliver_slab() {
    std::optional<Slab> slab = std::exchange(running_, std::nullopt);
    if (!slab) {
      return;
    }
    slab->work.wait();
    const std::vector<u32>& offsets = slab->offsets;
    for (std::size_t chunk = 0; shape_.ending != nullptr && chunk < slab->chunks.size(); ++chunk) {
      chunk_sizes_.push_back(
          {static_cast<u32>(slab->chunks[chunk].size), offsets[chunk + 1] - offsets[chunk]});
    }
    claim_output(offsets.back());
    download_.push(slab->output.slice(0, offsets.back()), {}, piece_bytes_, pieces_on_their_way);
  }

  /// Returns where these further bytes of output start.
  u64 claim_output(u64 bytes) {
    const u64 room = destination_.memory.size();
    if (!destination_.host_sink && output_bytes_ + bytes > room) {
      throw Error(ErrorCode::limit_exceeded,
                  fmt::format("the compressed output does not fit in {} bytes", room),
                  "allocate as many as `compress_bound` says");
    }
    return std::exchange(output_bytes_, output_bytes_ + bytes);
  }

  Device device_;
  std::unique_ptr<Encoder> encoder_;
  StreamShape shape_;
  u64 slab_bytes_;
  u64 piece_bytes_;
  Destination destination_;
  InputQueue input_;
  StreamState state_;
  std::optional<Slab> running_;
  std::vector<ChunkSizes> chunk_sizes_;
  u64 output_bytes_ = 0;
  Download download_;  ///< Last, since its threads use the destination until they end.
};

std::vector<std::byte> collect(const Device& device, const CompressOptions& options,
                               const std::function<void(StreamEncoder&)>& feed) {
  std::vector<std::byte> output;
  const auto append = [&](std::span<const std::byte> bytes) {
    detail::with_host_memory([&] { output.insert(output.end(), bytes.begin(), bytes.end()); });
  };
  StreamEncoder encoder(device, options, {.host_sink = append});
  feed(encoder);
  encoder.finish();
  return output;
}

}  // namespace

u64 compress_bound(u64 input_bytes, const CompressOptions& options) {
  const std::unique_ptr<Encoder> encoder = make_encoder(options);
  const StreamShape shape = encoder->stream_shape();
  if (shape.kind != Kind::many_chunks) {
    return encoder->bound(input_bytes);
  }
  const u64 whole_chunks = input_bytes / shape.unit_bytes;
  const u64 ending_bytes =
      shape.ending == nullptr ? 0 : shape.ending(std::vector<ChunkSizes>(whole_chunks + 1)).size();
  return (whole_chunks * encoder->bound(shape.unit_bytes)) +
         encoder->bound(input_bytes % shape.unit_bytes) + ending_bytes;
}

std::vector<std::byte> compress(const Device& device, std::span<const std::byte> input,
                                const CompressOptions& options) {
  return collect(device, options, [&](StreamEncoder& encoder) { encoder.write(input); });
}

std::vector<std::byte> compress(const Device& device, const Buffer<std::byte>& input,
                                const CompressOptions& options) {
  return collect(device, options,
                 [&](StreamEncoder& encoder) { encoder.write(input, /*outlasts=*/true); });
}

u64 compress(const Device& device, std::span<const std::byte> input, std::span<std::byte> output,
             const CompressOptions& options) {
  StreamEncoder encoder(device, options, {.memory = output});
  encoder.write(input);
  return encoder.finish();
}

/// An encoder that keeps throwing the first exception that it threw.
class CompressStream::State {
 public:
  State(const Device& device, const CompressOptions& options, Sink sink) {
    if (!sink) {
      throw Error(ErrorCode::invalid_argument, "the stream's sink is empty", "pass a function");
    }
    encoder_.emplace(device, options, Destination{.host_sink = std::move(sink)});
  }

  void use(const std::function<void(StreamEncoder&)>& work) {
    if (!encoder_) {
      std::rethrow_exception(failure_);
    }
    try {
      work(*encoder_);
    } catch (...) {
      close(std::current_exception());
      throw;
    }
  }

  void close(std::exception_ptr failure) {
    failure_ = std::move(failure);
    encoder_.reset();
  }

 private:
  std::optional<StreamEncoder> encoder_;
  std::exception_ptr failure_;
};

CompressStream::CompressStream(const Device& device, const CompressOptions& options, Sink sink)
    : state_(std::make_unique<State>(device, options, std::move(sink))) {}
CompressStream::CompressStream(CompressStream&&) noexcept = default;
CompressStream& CompressStream::operator=(CompressStream&&) noexcept = default;
CompressStream::~CompressStream() = default;

void CompressStream::write(std::span<const std::byte> input) {
  state_->use([&](StreamEncoder& encoder) { encoder.write(input); });
}

void CompressStream::write(const Buffer<std::byte>& input) {
  state_->use([&](StreamEncoder& encoder) { encoder.write(input); });
}

void CompressStream::write_from(const std::function<std::size_t(std::span<std::byte>)>& read) {
  state_->use([&](StreamEncoder& encoder) { encoder.write_from(read); });
}

void CompressStream::flush() {
  state_->use([](StreamEncoder& encoder) { encoder.flush(); });
}

u64 CompressStream::finish() {
  u64 bytes = 0;
  state_->use([&](StreamEncoder& encoder) { bytes = encoder.finish(); });
  state_->close(std::make_exception_ptr(
      Error(ErrorCode::invalid_argument, "the stream has been finished", "make a new one")));
  return bytes;
}

}  // namespace billow
