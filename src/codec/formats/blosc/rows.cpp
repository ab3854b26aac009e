#include "codec/formats/blosc/rows.hpp"

#include "codec/formats/blosc/blosclz.hpp"
#include "codec/formats/blosc/chunks.hpp"
#include "codec/formats/blosc/spec.hpp"
#include "codec/formats/deflate/rows.hpp"
#include "codec/formats/head.hpp"
#include "codec/formats/lz4/rows.hpp"
#include "codec/formats/snappy/rows.hpp"
#include "codec/formats/zstd/rows.hpp"

namespace billow::codec::blosc {
namespace {

using namespace std::string_view_literals;

u32 version_of(Head head) {
  return word_at(head, 0) & 0xFF;
}

bool is_of_blosc2(Head head) {
  return version_of(head) > format_version && version_of(head) <= last_blosc2_version;
}

/// Blosc has no magic number, but few other files begin with a header that agrees with itself.
Evidence detect(Head head) {
  const u32 flags = word_at(head, 0);
  const u64 output_bytes = word_at(head, header::nbytes);
  const u64 block_bytes = word_at(head, header::blocksize);
  const u64 input_bytes = word_at(head, header::cbytes);
  if (head.size() < header::bytes || (flags >> 8 & 0xFF) != compressor_version ||
      flags >> 24 == 0 || output_bytes > max_size || input_bytes > max_size) {
    return Evidence::none;
  }
  if (is_of_blosc2(head)) {
    // Both shuffles at once stand for its longer header.
    constexpr u32 both = header::byte_shuffle | header::bit_shuffle;
    return magic_if((flags & both) == both && input_bytes <= output_bytes + (2 * header::bytes));
  }
  const u64 first_block = word_at(head, header::bytes);
  const bool has_blocks =
      block_bytes - 1 < output_bytes && first_block > header::bytes && first_block < input_bytes;
  return magic_if(version_of(head) == format_version &&
                  (input_bytes == header::bytes + output_bytes || has_blocks));
}

std::optional<WrappedSizes> stated_sizes(Head head) {
  if (is_of_blosc2(head)) {
    throw DataError(ChunkStatus::unsupported,
                    "the input is a Blosc 2 chunk, and Billow reads Blosc 1",
                    "use Blosc 2's own library");
  }
  const WrappedSizes sizes{word_at(head, header::cbytes), word_at(head, header::nbytes)};
  const bool is_header = version_of(head) == format_version && sizes.input_bytes >= header::bytes &&
                         std::max(sizes.input_bytes, sizes.output_bytes) <= max_size;
  return is_header ? std::optional(sizes) : std::nullopt;
}

/// In the order of the header's numbers for them.
constexpr std::array<const FormatRow*, compressors> inner_formats{
    &blosclz_row, &lz4::block_row, &snappy::raw_row, &deflate::zlib_row, &zstd::row};

constexpr Wrapper wrapper{.inner_formats = inner_formats,
                          .kernel = unwrap,
                          .header_bytes = header::bytes,
                          .stated_sizes = stated_sizes};

constexpr std::array suffixes{".blosc"sv};

}  // namespace

constexpr FormatRow row{.info = {Format::blosc, "blosc", suffixes},
                        .detect = detect,
                        .wrapper = &wrapper,
                        .encoder = chunk_encoder};

}  // namespace billow::codec::blosc
