/// Compression on whichever engine a chooser picks.

#include <fmt/format.h>

#include <thread>
#include <variant>

#include "host/formats/table.hpp"
#include "host/input.hpp"
#include "host/pace.hpp"

namespace billow::host {
namespace {

/// The start of the input, which is timed on the host and rehearsed on a GPU.
constexpr u64 sample_bytes = 128 << 10;
/// Less input than this takes the host no longer than a GPU, and a sample would be too much of it.
constexpr u64 least_gpu_bytes = 16 << 20;

Task compression_of(View sample, const CompressOptions& options) {
  return {fmt::format("compress {} {} {} {}", name_of(options.format), options.level,
                      options.seekable, name_of(options.blosc.codec)),
          [sample, &options]() -> Task::Rehearsal {
            return [options, input = Data(sample.begin(), sample.end())](const Device& device) {
              require_free_memory(device, options.memory);
              billow::compress(device, input, options);
            };
          }};
}

}  // namespace

std::optional<Device> device_to_compress(const Chooser& chooser, View head, u64 size,
                                         const CompressOptions& options) {
  if (!chooser.may_hand_over()) {
    return chooser.named_device();
  }
  const View sample = at_most(head, sample_bytes);
  Seconds host_time{};
  if (size >= least_gpu_bytes && !sample.empty()) {
    {
      const Stopwatch timed(host_time);
      compress(sample, options);
    }
    const bool is_one_block = encoder_for(options)->round_bytes() == Encoder::all_input;
    const unsigned threads =
        is_one_block ? 1 : std::max(std::thread::hardware_concurrency() / 2, 1U);
    host_time *= static_cast<double>(size) / static_cast<double>(sample.size() * threads);
  }
  return chooser.choose_once(compression_of(sample, options),
                             host_time - gpu_time(static_cast<double>(size)));
}

bool can_append(const CompressOptions& options) {
  const Joins joins = host_format(options.format).joins;
  return joins == Joins::always || (joins == Joins::unless_seekable && !options.seekable);
}

class AutoCompressStream::State {
 public:
  State(Chooser chooser, const CompressOptions& options, CompressStream::Sink sink,
        std::optional<u64> size)
      : chooser_(std::move(chooser)),
        options_(options),
        sink_([this, sink = std::move(sink)](View bytes) {
          output_bytes_ += bytes.size();
          sink(bytes);
        }),
        size_(size),
        stream_(CompressStream(options, sink_)) {
    hand_over(chooser_.named_device());
  }

  void write_from(const Source& read) {
    bool has_ended = false;
    const Source timed_read = [&](std::span<std::byte> space) {
      const Stopwatch timed(pace_.waiting);
      const std::size_t bytes = read(space);
      has_ended = bytes == 0;
      return bytes;
    };
    if (input_bytes_ == 0 && !device) {
      start(timed_read);
    }
    while (!has_ended && !device) {
      write_a_step(timed_read);
      if (!has_ended && can_append(options_) && chooser_.may_hand_over()) {
        hand_over(ask_for_gpu());
      }
    }
    if (!has_ended) {
      std::get<billow::CompressStream>(stream_).write_from(read);
    }
  }

  void flush() {
    std::visit([](auto& stream) { stream.flush(); }, stream_);
  }
  u64 finish() {
    std::visit([](auto& stream) { stream.finish(); }, stream_);
    return output_bytes_;
  }

  std::optional<Device> device;

 private:
  void start(const Source& read) {
    const Stopwatch timed(pace_.working);
    Space space;
    const std::span<std::byte> head = space.reserve(sample_bytes);
    append(sample_, head.first(read(head)));
    if (size_ && !can_append(options_)) {
      hand_over(device_to_compress(chooser_, sample_, *size_, options_));
    }
    std::visit([&](auto& stream) { stream.write(sample_); }, stream_);
    input_bytes_ = sample_.size();
  }

  /// Gives the host what one read brings.
  void write_a_step(const Source& read) {
    const Stopwatch timed(pace_.working);
    bool has_read = false;
    std::get<CompressStream>(stream_).write_from([&](std::span<std::byte> space) {
      const std::size_t bytes = std::exchange(has_read, true) ? 0 : read(space);
      input_bytes_ += bytes;
      return bytes;
    });
  }

  std::optional<Device> ask_for_gpu() {
    const double left =
        size_ ? (static_cast<double>(*size_) / static_cast<double>(input_bytes_)) - 1 : 1;
    return chooser_.choose(compression_of(sample_, options_),
                           pace_.saving(input_bytes_, std::max(left, 0.0), false));
  }

  void hand_over(const std::optional<Device>& successor) {
    if (!successor) {
      return;
    }
    if (input_bytes_ > 0 && options_.seekable) {
      flush();  // That ends a member of BGZF, and puts no end marker in the middle.
    } else if (input_bytes_ > 0) {
      finish();
    }
    stream_ = billow::CompressStream(*successor, options_, sink_);
    device = successor;
  }

  Chooser chooser_;
  CompressOptions options_;
  u64 output_bytes_ = 0;
  CompressStream::Sink sink_;
  std::optional<u64> size_;
  std::variant<CompressStream, billow::CompressStream> stream_;
  Data sample_;
  Pace pace_;
  u64 input_bytes_ = 0;  ///< That the host has had.
};

AutoCompressStream::AutoCompressStream(Chooser chooser, const CompressOptions& options,
                                       CompressStream::Sink sink, std::optional<u64> size)
    : state_(std::make_unique<State>(std::move(chooser), options, std::move(sink), size)) {}
AutoCompressStream::~AutoCompressStream() = default;

void AutoCompressStream::write(View input) {
  state_->write_from(source_of(input));
}

void AutoCompressStream::write_from(const Source& read) {
  state_->write_from(read);
}

void AutoCompressStream::flush() {
  state_->flush();
}

u64 AutoCompressStream::finish() {
  return state_->finish();
}

const std::optional<Device>& AutoCompressStream::device() const {
  return state_->device;
}

}  // namespace billow::host
