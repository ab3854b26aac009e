// The three ways to compress: one call, a batch, and a stream.

#include <billow/compress.hpp>

#include "example.hpp"

using namespace billow;

namespace {

using Data = std::vector<std::byte>;

Data in_one_call(const Device& device, const Data& input) {
  // [call]
  Data output = compress(device, input, {.format = Format::gzip, .level = 5});
  // [end]
  return output;
}

Data in_a_batch(const Device& device, const Buffer<std::byte>& input) {
  // [batch]
  const BatchEncoder encoder(device, {.format = Format::zstd});
  const std::vector<Extent> chunks{{0, 1000}, {1000, input.size() - 1000}};
  const Buffer<std::byte> output = device.allocate<std::byte>(encoder.bound(chunks));
  const std::vector<Extent> results = encoder.run(input, chunks, output);
  return device.read(output.slice(0, results.back().offset + results.back().size));
  // [end]
}

Data as_a_stream(const Device& device, const Data& from_host, const Buffer<std::byte>& resident) {
  Data output;
  // [stream]
  CompressStream stream(device, {.seekable = true}, [&](std::span<const std::byte> bytes) {
    output.insert(output.end(), bytes.begin(), bytes.end());
  });
  stream.write(from_host);
  stream.write(resident);
  stream.finish();
  // [end]
  return output;
}

}  // namespace

bool example(const Device& device) {
  const Data input(3000, std::byte{42});
  const Buffer<std::byte> resident = device.upload(input);
  return decompress(device, in_one_call(device, input)) == input &&
         decompress(device, in_a_batch(device, resident)) == input &&
         decompress(device, as_a_stream(device, input, resident)) == Data(6000, std::byte{42});
}
