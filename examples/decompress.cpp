// The three ways to decompress: one call, a batch, and a stream.

#include <sstream>

#include "example.hpp"

using namespace billow;

namespace {

using Data = std::vector<std::byte>;

Data bytes_of(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

Data in_one_call(const Device& device, const Data& compressed) {
  // [call]
  Data output = decompress(device, compressed);  // The content tells the format.
  // [end]
  return output;
}

Data in_a_batch(const Device& device, const Data& compressed) {
  // [batch]
  const BatchDecoder decoder(device, {.format = Format::zstd});
  const Buffer<std::byte> input = device.upload(compressed);
  const Buffer<std::byte> output = device.allocate<std::byte>(200);
  const std::vector<Chunk> chunks{{.input = {0, input.size()}, .slot = {0, 100}},
                                  {.input = {0, input.size() - 1}, .slot = {100, 100}}};
  const std::vector<ChunkResult> results = decoder.run(input, chunks, output);
  if (results[0].status != ChunkStatus::ok || results[1].status != ChunkStatus::truncated) {
    return {};
  }
  return device.read(output.slice(0, results[0].size));
  // [end]
}

Data as_a_stream(const Device& device, const Data& compressed) {
  std::istringstream file({reinterpret_cast<const char*>(compressed.data()), compressed.size()});
  Data output;
  // [stream]
  Stream stream(device, {.memory = 256 << 20}, [&](std::span<const std::byte> bytes) {
    output.insert(output.end(), bytes.begin(), bytes.end());
  });
  stream.write_from([&](std::span<std::byte> space) {
    return file.read(reinterpret_cast<char*>(space.data()), std::ssize(space)).gcount();
  });
  stream.finish();
  // [end]
  return output;
}

}  // namespace

bool example(const Device& device) {
  using namespace std::string_view_literals;
  const Data compressed = bytes_of(
      "\x28\xB5\x2F\xFD\x04\x58\x6D\x00\x00\x38\x62\x69\x6C\x6C\x6F\x77\x20\x01\x00\x72\x8A\x11\x5B\x24\xA5\xE1"sv);
  const Data original = bytes_of("billow billow billow billow billow billow");
  return in_one_call(device, compressed) == original &&
         in_a_batch(device, compressed) == original && as_a_stream(device, compressed) == original;
}
