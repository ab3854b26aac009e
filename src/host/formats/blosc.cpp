/// Blosc 1, by c-blosc.

#include <blosc.h>
#include <fmt/format.h>

#include "codec/formats/blosc/spec.hpp"
#include "codec/wrapper.hpp"
#include "host/formats/table.hpp"

namespace billow::host {
namespace {

namespace spec = codec::blosc;
namespace header = spec::header;

/// c-blosc accepts a split block that is not a whole number of elements, and leaves the rest of its
/// output as it found it.
bool leaves_gaps(View chunk) {
  const u64 flags = little_endian(chunk.first(4));
  const u64 element_bytes = bits_of(flags, header::typesize);
  const u64 block_bytes = little_endian(chunk.subspan(header::blocksize, 4));
  return (flags & (header::dont_split | header::memcpyed)) == 0 &&
         element_bytes - 1 < spec::max_splits &&
         block_bytes / element_bytes >= spec::min_split_elements &&
         block_bytes % element_bytes != 0;
}

class BloscDecoder final : public Decoder {
 public:
  explicit BloscDecoder(Decoding& decoding) : decoding_(decoding) {}

  std::optional<View> step() override {
    if (decoding_.input.is_at_end()) {
      return std::nullopt;
    }
    const View head = decoding_.input.peek(header::bytes);
    decoding_.fail_if(head.size() < header::bytes, Stop::truncated);
    const std::optional<codec::WrappedSizes> sizes =
        codec::row_of(Format::blosc).wrapper->stated_sizes(head);
    if (!sizes) {
      decoding_.fail_at_header();
    }
    const View chunk = at_most(decoding_.input.peek(sizes->input_bytes), sizes->input_bytes);
    decoding_.fail_if(chunk.size() < sizes->input_bytes, Stop::truncated);
    decoding_.fail_if(sizes->output_bytes > decoding_.room(), Stop::too_big);
    const View output = sizes->output_bytes > 0 ? decode(chunk) : View();
    decoding_.input.drop(chunk.size());
    return output;
  }

 private:
  View decode(View chunk) {
    std::size_t size = 0;
    decoding_.fail_if(
        blosc_cbuffer_validate(chunk.data(), chunk.size(), &size) != 0 || leaves_gaps(chunk),
        Stop::bad_frame_header);
    const std::span<std::byte> output = output_.reserve(size);
    const int given = blosc_decompress_ctx(chunk.data(), output.data(), size, 1);
    decoding_.fail_if(std::cmp_not_equal(given, size), Stop::bad_symbols);
    return output;
  }

  Decoding& decoding_;
  Space output_;
};

/// c-blosc reads one chunk at a call, so all of the input makes one.
class BloscEncoder final : public BlockwiseEncoder {
 public:
  explicit BloscEncoder(const CompressOptions& given) : BlockwiseEncoder(given, all_input) {}

  Data encode_block(View block, View /*history*/) const override {
    require_block_within(block.size(), BLOSC_MAX_BUFFERSIZE);
    const BloscOptions& blosc = options.blosc;
    const std::string codec(name_of(blosc.codec));
    Space space;
    const std::span<std::byte> chunk = space.reserve(block.size() + BLOSC_MAX_OVERHEAD);
    const int size = blosc_compress_ctx(
        static_cast<int>(options.level), static_cast<int>(blosc.shuffle), blosc.element_bytes,
        block.size(), block.data(), chunk.data(), chunk.size(), codec.c_str(), 0, 1);
    if (size <= 0) {
      throw Error(ErrorCode::invalid_argument, fmt::format("c-blosc cannot write {}", codec),
                  "choose another codec, or a device");
    }
    return {chunk.data(), chunk.data() + size};
  }
};

}  // namespace

std::unique_ptr<Decoder> blosc_decoder(Decoding& decoding) {
  return std::make_unique<BloscDecoder>(decoding);
}

std::unique_ptr<Encoder> blosc_encoder(const CompressOptions& options) {
  return std::make_unique<BloscEncoder>(options);
}

}  // namespace billow::host
