/// Gives libFuzzer each parser that runs on the host. Any input must give a result or an `Error`.

#include "../cli/files.hpp"
#include "../cli/patterns.hpp"
#include "codec/formats/detect.hpp"
#include "conform/certificate.hpp"
#include "search/automaton.hpp"

namespace billow {
namespace {

void parse(int parser, const std::string& text) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
  static const Device reference = Device::open({.select = "reference"});
  switch (parser) {
    case 0:
      codec::skippable_size(bytes);
      codec::identify(bytes, {.allow_plain = true, .name = text},
                      [](const codec::FormatRow&) { return false; });
      codec::reject_unknown(bytes, Format::automatic);
    case 1:
      conform::Permit(text).require(reference.info());
      break;
    case 2:
      reference.dispatch_wgsl(text, {}, 4);
      break;
    case 3:
      search::Automaton(cli::patterns_of_file(text));
      break;
    default:
      cli::decompressed_name(text);
  }
}

}  // namespace
}  // namespace billow

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  billow::parse(size > 0 ? data[0] % 5 : 0,
                std::string(data + std::min<std::size_t>(size, 1), data + size));
  return 0;
} catch (const billow::Error&) {
  return 0;
}
