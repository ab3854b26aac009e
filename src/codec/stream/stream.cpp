/// A stream keeps one slab on the device while the input for the next arrives and the output of the
/// last one leaves.

#include <fmt/format.h>

#include <algorithm>

#include "codec/driver/formats.hpp"
#include "codec/stream/download.hpp"
#include "codec/stream/faults.hpp"
#include "codec/stream/host_copy.hpp"
#include "codec/stream/slabs.hpp"

namespace billow {

using namespace codec;

class Stream::State {
 public:
  State(const Device& device, const DecompressOptions& options, HostSink host_sink,
        DeviceSink device_sink)
      : device_(device),
        options_(options),
        dictionary_(options.dictionary.begin(), options.dictionary.end()),
        host_sink_(std::move(host_sink)),
        device_sink_(std::move(device_sink)),
        sizes_(options.memory, device.info().limits),
        input_(device, sizes_.piece_bytes()),
        summary_{.format = options.format} {}

  void write_from(const std::function<std::size_t(std::span<std::byte>)>& read) {
    guarded([&] {
      while (const std::size_t bytes = read(input_.space())) {
        input_.commit(bytes);
        advance();
      }
    });
  }

  void write(const Buffer<std::byte>& bytes) {
    guarded([&] {
      input_.borrow(bytes);
      advance();
      input_.release();
    });
  }

  StreamSummary finish() {
    guarded([&] {
      input_has_ended_ = true;
      advance();
      if (download_) {
        download_->drain();
      }
    });
    failure_ = std::make_exception_ptr(
        Error(ErrorCode::invalid_argument, "the stream has been finished", "make a new one"));
    return summary_;
  }

 private:
  void guarded(const std::function<void()>& work) {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
      download_
          .reset();  // The sink gets the output that came before the failure, and no more calls.
      throw;
    }
  }

  bool has_input_for(u64 slabs) const {
    return input_has_ended_ || input_.size() >= slabs * sizes_.input_bytes();
  }

  /// Does all that can be done without holding up the input.
  void advance() {
    while (!has_finished_ && has_input_for(slabs_ && slabs_->is_in_flight() ? 2 : 1)) {
      if (!slabs_) {
        start();
      } else if (slabs_->is_in_flight()) {
        deliver(slabs_->collect());
      } else {
        slabs_->launch(input_has_ended_);
      }
    }
    if (has_finished_) {
      input_.drop(input_.size());
    }
  }

  /// Settles the format, or passes over some of the skippable frames that hide it.
  void start() {
    if (to_skip_ > 0) {
      if (input_.size() == 0) {
        throw error_for(Stop::truncated, Format::zstd, skipped_);
      }
      const u64 bytes = std::min(to_skip_, input_.size());
      input_.drop(bytes);
      to_skip_ -= bytes;
      skipped_ += bytes;
      return;
    }
    if (summary_.format == Format::automatic) {
      const std::vector<std::byte> head = input_.peek(telling_bytes);
      to_skip_ = skippable_size(head).value_or(0);
      if (to_skip_ > 0) {
        return;
      }
      // After a skippable frame, what is not LZ4 is for zstd to accept or refuse.
      const std::optional<Format> found =
          skipped_ == 0 || detect(head) == Format::lz4 ? detect(head) : Format::zstd;
      if (!found) {
        reject_unknown(head, Format::automatic);
      }
      summary_.format = *found;
    }
    const Format format = summary_.format;
    slabs_ = std::make_unique<Slabs>(Codec(device_, format, dictionary_, options_.verify), input_,
                                     sizes_, options_.memory, skipped_);
    download_ = std::make_unique<Download>(device_, format, options_.verify && !is_deflate(format),
                                           std::move(host_sink_));
  }

  void deliver(SlabOutput output) {
    if (output.bytes.size() > options_.max_output - summary_.output_bytes) {
      throw Error(
          ErrorCode::limit_exceeded,
          fmt::format("the output is larger than the limit of {} bytes", options_.max_output),
          "raise the limit, if you trust the input");
    }
    summary_.output_bytes += output.bytes.size();
    summary_.stray_bytes = output.stop == Stop::finished_before_junk;
    has_finished_ = output.stop == Stop::finished || summary_.stray_bytes;
    download_->push(output.bytes, std::move(output.frames), sizes_.piece_bytes(), sizes_.pieces());
    if (device_sink_ && output.bytes.size() > 0) {
      device_sink_(output.bytes);
    }
    if (output.stop == Stop::truncated) {
      download_->drain();
      throw error_for(Stop::truncated, summary_.format, std::nullopt);
    }
  }

  Device device_;
  DecompressOptions options_;
  std::vector<std::byte> dictionary_;
  HostSink host_sink_;
  DeviceSink device_sink_;
  SlabSizes sizes_;
  InputQueue input_;
  StreamSummary summary_;
  std::unique_ptr<Slabs> slabs_;
  std::unique_ptr<Download> download_;
  u64 to_skip_ = 0;
  u64 skipped_ = 0;
  bool input_has_ended_ = false;
  bool has_finished_ = false;
  std::exception_ptr failure_;
};

Stream::Stream(const Device& device, const DecompressOptions& options, HostSink sink)
    : state_(std::make_unique<State>(device, options, std::move(sink), nullptr)) {}
Stream::Stream(const Device& device, const DecompressOptions& options, DeviceSink sink)
    : state_(std::make_unique<State>(device, options, nullptr, std::move(sink))) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

void Stream::write(std::span<const std::byte> input) {
  state_->write_from([&](std::span<std::byte> space) {
    const std::size_t bytes = std::min(space.size(), input.size());
    copy_quickly(space, input.first(bytes));
    input = input.subspan(bytes);
    return bytes;
  });
}

void Stream::write(const Buffer<std::byte>& input) {
  state_->write(input);
}

void Stream::write_from(const std::function<std::size_t(std::span<std::byte>)>& read) {
  state_->write_from(read);
}

StreamSummary Stream::finish() {
  return state_->finish();
}

}  // namespace billow
