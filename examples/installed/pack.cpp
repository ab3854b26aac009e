// Compresses standard input to standard output: on the host, and on a GPU if that is worth it.

#include <billow/chooser.hpp>
#include <cstdio>

int main() try {
  const auto read = [](std::span<std::byte> space) {
    return std::fread(space.data(), 1, space.size(), stdin);
  };
  const auto write = [](std::span<const std::byte> bytes) {
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  };
  // [stream]
  const billow::host::Chooser chooser;  // `auto`, or BILLOW_DEVICE.
  billow::host::AutoCompressStream stream(chooser, {.format = billow::Format::zstd}, write,
                                          /*size=*/std::nullopt);
  stream.write_from(read);
  stream.finish();
  // [end]
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
