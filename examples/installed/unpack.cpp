// Decompresses standard input to standard output.

#include <billow/billow.hpp>
#include <cstdio>

int main() try {
  billow::Stream stream(billow::Device::open(), {}, [](std::span<const std::byte> bytes) {
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  });
  stream.write_from(
      [](std::span<std::byte> space) { return std::fread(space.data(), 1, space.size(), stdin); });
  stream.finish();
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
