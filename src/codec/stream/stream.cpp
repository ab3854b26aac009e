/// The public ways to decode a stream.

#include "billow/threads.hpp"
#include "codec/stream/drivers.hpp"
#include "codec/stream/into_buffer.hpp"

namespace billow {
namespace {

using codec::Destination;
using codec::GuardedDecoder;
using codec::StreamDecoder;

/// Decodes all of `input`, and returns the size of the output.
u64 decode_whole(const Device& device, std::span<const std::byte> input, DecompressOptions options,
                 Destination destination, u64 room = DecompressOptions{}.max_output) {
  options.max_output = std::min(options.max_output, room);
  GuardedDecoder decoder(device, options, std::move(destination));
  decoder.write(input);
  const StreamSummary summary = decoder.finish();
  if (!options.allow_stray_bytes) {
    codec::refuse_stray_bytes(summary);
  }
  return summary.output_bytes;
}

}  // namespace

class Stream::State : public GuardedDecoder {
  using GuardedDecoder::GuardedDecoder;
};

Stream::Stream(const Device& device, const DecompressOptions& options, HostSink sink)
    : state_(std::make_unique<State>(device, options, Destination{.host_sink = std::move(sink)})) {}
Stream::Stream(const Device& device, const DecompressOptions& options, DeviceSink sink)
    : state_(
          std::make_unique<State>(device, options, Destination{.device_sink = std::move(sink)})) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

void Stream::write(std::span<const std::byte> input) {
  state_->write(input);
}

void Stream::write(const Buffer<std::byte>& input) {
  state_->use([&](StreamDecoder& decoder) { decoder.write(input); });
}

void Stream::write_from(const std::function<std::size_t(std::span<std::byte>)>& read) {
  state_->write_from(read);
}

void Stream::flush() {
  state_->use([](StreamDecoder& decoder) {
    decoder.pause_input();
    decoder.advance();
    decoder.drain();
  });
}

StreamSummary Stream::finish() {
  return state_->finish();
}

class StreamReader::State {
 public:
  State(const Device& device, const DecompressOptions& options, Source source)
      : stream(device, options, std::move(source)) {}

  std::size_t read(std::span<std::byte> output) {
    if (unread_.empty() && !output.empty()) {
      unread_ = stream.next();
    }
    const std::size_t count = std::min(output.size(), unread_.size());
    parallel_copy(output, unread_.first(count));
    unread_ = unread_.subspan(count);
    return count;
  }

  codec::PulledStream stream;

 private:
  std::span<const std::byte> unread_;  ///< The rest of the stream's last piece.
};

StreamReader::StreamReader(const Device& device, const DecompressOptions& options, Source source)
    : state_(std::make_unique<State>(device, options, std::move(source))) {}
StreamReader::StreamReader(StreamReader&&) noexcept = default;
StreamReader& StreamReader::operator=(StreamReader&&) noexcept = default;
StreamReader::~StreamReader() = default;

std::size_t StreamReader::read(std::span<std::byte> output) {
  return state_->read(output);
}

StreamSummary StreamReader::summary() const {
  return state_->stream.summary();
}

std::vector<std::byte> decompress(const Device& device, std::span<const std::byte> input,
                                  const DecompressOptions& options) {
  std::vector<std::byte> output;
  const auto append = [&](std::span<const std::byte> bytes) {
    detail::with_host_memory([&] { output.insert(output.end(), bytes.begin(), bytes.end()); });
  };
  decode_whole(device, input, options, {.host_sink = append});
  return output;
}

u64 decompress(const Device& device, std::span<const std::byte> input, std::span<std::byte> output,
               const DecompressOptions& options) {
  return decode_whole(device, input, options, {.memory = output}, output.size());
}

Buffer<std::byte> decompress_to_device(const Device& device, std::span<const std::byte> input,
                                       const DecompressOptions& options) {
  std::vector<Buffer<std::byte>> slabs;
  const auto keep = [&](const Buffer<std::byte>& slab) { slabs.push_back(slab); };
  const Buffer<std::byte> output =
      device.allocate<std::byte>(decode_whole(device, input, options, {.device_sink = keep}));
  u64 size = 0;
  std::ranges::for_each(slabs, codec::into_buffer(device, output, size));
  device.commands().submit().wait();
  return output;
}

u64 decompress_to_device(const Device& device, std::span<const std::byte> input,
                         const Buffer<std::byte>& output, const DecompressOptions& options) {
  u64 size = 0;
  decode_whole(device, input, options, {.device_sink = codec::into_buffer(device, output, size)},
               output.size());
  device.commands().submit().wait();
  return size;
}

}  // namespace billow
