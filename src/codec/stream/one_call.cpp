#include "billow/decompress.hpp"
#include "codec/stream/host_copy.hpp"

namespace billow {

std::vector<std::byte> decompress(const Device& device, std::span<const std::byte> input,
                                  const DecompressOptions& options) {
  std::vector<std::byte> output;
  Stream stream(device, options, [&](std::span<const std::byte> bytes) {
    output.insert(output.end(), bytes.begin(), bytes.end());
  });
  stream.write(input);
  stream.finish();
  return output;
}

u64 decompress(const Device& device, std::span<const std::byte> input, std::span<std::byte> output,
               const DecompressOptions& options) {
  DecompressOptions bounded = options;
  bounded.max_output = std::min<u64>(options.max_output, output.size());
  Stream stream(device, bounded, [&](std::span<const std::byte> bytes) {
    codec::copy_quickly(output, bytes);
    output = output.subspan(bytes.size());
  });
  stream.write(input);
  return stream.finish().output_bytes;
}

}  // namespace billow
