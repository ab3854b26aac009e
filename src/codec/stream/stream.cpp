/// The public ways to decode a stream.

#include "codec/stream/decoder.hpp"
#include "codec/stream/into_buffer.hpp"

namespace billow {
namespace {

DecompressOptions limited_to(u64 room, DecompressOptions options) {
  options.max_output = std::min(options.max_output, room);
  return options;
}

}  // namespace

class Stream::State : public codec::StreamDecoder {
  using StreamDecoder::StreamDecoder;
};

Stream::Stream(const Device& device, const DecompressOptions& options, HostSink sink)
    : state_(std::make_unique<State>(device, options,
                                     codec::Destination{.host_sink = std::move(sink)})) {}
Stream::Stream(const Device& device, const DecompressOptions& options, DeviceSink sink)
    : state_(std::make_unique<State>(device, options,
                                     codec::Destination{.device_sink = std::move(sink)})) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

void Stream::write(std::span<const std::byte> input) {
  state_->write(input);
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

std::vector<std::byte> decompress(const Device& device, std::span<const std::byte> input,
                                  const DecompressOptions& options) {
  std::vector<std::byte> output;
  Stream stream(device, options, [&](std::span<const std::byte> bytes) {
    detail::with_host_memory([&] { output.insert(output.end(), bytes.begin(), bytes.end()); });
  });
  stream.write(input);
  stream.finish();
  return output;
}

u64 decompress(const Device& device, std::span<const std::byte> input, std::span<std::byte> output,
               const DecompressOptions& options) {
  codec::StreamDecoder decoder(device, limited_to(output.size(), options), {.memory = output});
  decoder.write(input);
  return decoder.finish().output_bytes;
}

Buffer<std::byte> decompress_to_device(const Device& device, std::span<const std::byte> input,
                                       const DecompressOptions& options) {
  std::vector<Buffer<std::byte>> slabs;
  Stream stream(device, options, [&](const Buffer<std::byte>& slab) { slabs.push_back(slab); });
  stream.write(input);
  const Buffer<std::byte> output = device.allocate<std::byte>(stream.finish().output_bytes);
  u64 size = 0;
  std::ranges::for_each(slabs, codec::into_buffer(device, output, size));
  device.commands().submit().wait();
  return output;
}

u64 decompress_to_device(const Device& device, std::span<const std::byte> input,
                         const Buffer<std::byte>& output, const DecompressOptions& options) {
  u64 size = 0;
  Stream stream(device, limited_to(output.size(), options),
                codec::into_buffer(device, output, size));
  stream.write(input);
  stream.finish();
  device.commands().submit().wait();
  return size;
}

}  // namespace billow
