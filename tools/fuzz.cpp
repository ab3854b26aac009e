/// Gives libFuzzer each parser that runs on the host. Any input must give a result or an `Error`.

#include <sys/mman.h>

#include <fstream>

#include "../cli/files.hpp"
#include "../cli/patterns.hpp"
#include "billow/chooser.hpp"
#include "billow/host.hpp"
#include "codec/formats/detect.hpp"
#include "conform/certificate.hpp"
#include "parquet/leaf.hpp"
#include "search/automaton.hpp"

namespace billow {
namespace {

/// The first byte is the number of values that the footer states, and the rest a column chunk.
void list_parquet_pages(std::span<const std::byte> bytes) {
  const u64 values = bytes.empty() ? 0 : std::to_integer<u64>(bytes.front());
  const std::array<Source, 1> sources{bytes};
  const std::array fields{parquet::Field{.chunks = {{{0, 1, bytes.size()}, values, values}}}};
  std::array<parquet::Column, 1> columns;
  std::vector<parquet::Leaf> leaves = parquet::leaves_of(fields, columns);
  parquet::list_pages({sources}, leaves);
}

/// The first byte is the format, and the second how much input comes at a time.
void decode_on_host(std::span<const std::byte> bytes) {
  if (bytes.size() < 2) {
    return;
  }
  const auto format = static_cast<Format>(std::to_integer<u64>(bytes[0]) % (formats().size() + 1));
  const u64 step = u64{1} << (std::to_integer<u64>(bytes[1]) % 16);
  host::StreamReader reader({.format = format, .verify = step % 3 == 1, .max_output = 1 << 20},
                            [step, source = host::source_of(bytes.subspan(2))](auto space) {
                              return source(space.first(std::min(space.size(), step)));
                            });
  while (!reader.next().empty()) {
  }
}

/// The text is a compressed file, and then perhaps "INDEX" and its index.
void seek_on_host(const std::string& text) {
  static const std::string file_path = "/proc/self/fd/" + std::to_string(memfd_create("file", 0));
  static const std::string index_path = "/proc/self/fd/" + std::to_string(memfd_create("index", 0));
  static const host::Chooser chooser({.select = "host"});
  constexpr std::string_view mark = "INDEX";
  const std::size_t file_bytes = text.find(mark);
  std::ofstream(file_path) << text.substr(0, file_bytes);
  SeekOptions seeking;
  if (file_bytes != std::string::npos) {
    std::ofstream(index_path) << text.substr(file_bytes + mark.size());
    seeking.index = index_path;
  }
  SeekableReader reader =
      open_seekable(chooser, SeekableFile::open(file_path), {.max_output = 1 << 20}, seeking);
  for (const u64 offset : {500, 100'000, 1}) {
    reader.seek(offset);
    reader.next();
  }
}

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
    case 4:
      list_parquet_pages(bytes);
      break;
    case 5:
      decode_on_host(bytes);
      break;
    case 6:
      seek_on_host(text);
      break;
    default:
      cli::decompressed_name(text);
  }
}

}  // namespace
}  // namespace billow

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  billow::parse(size > 0 ? data[0] % 8 : 0,
                std::string(data + std::min<std::size_t>(size, 1), data + size));
  return 0;
} catch (const billow::Error&) {
  return 0;
}
