/// Snappy's blocks by libsnappy, and its framing format, which has no C library.

#include <crc32c/crc32c.h>
#include <snappy-c.h>

#include <bit>

#include "codec/formats/snappy/spec.hpp"
#include "host/formats/table.hpp"

namespace billow::host {
namespace {

namespace spec = codec::snappy;
namespace chunk = spec::chunk;
namespace element = spec::element;

View stream_identifier() {
  return std::as_bytes(std::span(spec::stream_identifier));
}

u32 masked_checksum(View bytes) {
  return std::rotr(crc32c_value(pointer_to<std::uint8_t>(bytes), bytes.size()),
                   spec::checksum_rotation) +
         spec::checksum_mask_delta;
}

/// The bytes of the size that a block starts with, or one more than it has if that does not end.
u64 preamble_bytes(View block) {
  const auto is_last = [](std::byte byte) { return byte < std::byte{0x80}; };
  return std::ranges::find_if(block, is_last) - block.begin() + 1;
}

/// Why a block that states `size` bytes is refused, which libsnappy does not say.
Stop fault_of(View block, u64 size) {
  u64 at = preamble_bytes(block);
  const auto take = [&](u64 bytes) {
    const u64 begin = std::exchange(at, at + bytes);
    return at <= block.size() ? little_endian(block.subspan(begin, bytes)) : 0;
  };
  for (u64 done = 0; at < block.size();) {
    const u64 tag = take(1);
    const auto type = static_cast<spec::ElementType>(bits_of(tag, element::type));
    u64 length = bits_of(tag, element::length);
    u64 offset = 0;
    if (type == spec::ElementType::literal) {
      length =
          1 + (length < element::long_literal ? length : take(length - element::long_literal + 1));
      at += length;
    } else if (type == spec::ElementType::copy_1) {
      length = element::copy_1_min_length + bits_of(tag, element::copy_1_length);
      offset = u64{bits_of(tag, element::copy_1_offset_high)} << 8 | take(1);
    } else {
      length += 1;
      offset = take(type == spec::ElementType::copy_2 ? 2 : 4);
    }
    if (at <= block.size() && type != spec::ElementType::literal && offset - 1 >= done) {
      return Stop::bad_offset;
    }
    if (done += length; at <= block.size() && done > size) {
      return Stop::bad_size;
    }
  }
  return Stop::truncated;
}

Data compress(View block) {
  require_block_within(block.size(), ~u32{0});
  Space space;
  std::size_t size = snappy_max_compressed_length(block.size());
  snappy_compress(pointer_to(block), block.size(), writable_pointer_to(space.reserve(size)), &size);
  return {space.all().data(), space.all().data() + size};
}

class RawDecoder final : public Decoder {
 public:
  explicit RawDecoder(Decoding& decoding) : decoding_(decoding) {}

  std::optional<View> step() override {
    if (decoding_.input.position() > 0) {
      return std::nullopt;
    }
    const View input = decoding_.input.peek(~u64{0});
    const Block block = decode_snappy_block(input, decoding_.room(), output_);
    decoding_.fail_if(block.fault != Stop::finished, block.fault);
    decoding_.input.drop(input.size());
    return block.output;
  }

 private:
  Decoding& decoding_;
  Space output_;
};

class FramedDecoder final : public Decoder {
 public:
  explicit FramedDecoder(Decoding& decoding) : decoding_(decoding) {}

  std::optional<View> step() override {
    Input& input = decoding_.input;
    if (input.is_at_end()) {
      return std::nullopt;
    }
    if (input.position() == 0 || input.buffered().front() == stream_identifier().front()) {
      read_stream_identifier();
      return View();
    }
    const u32 header = decoding_.take_word();
    const u32 type = bits_of(header, chunk::type);
    const u32 length = bits_of(header, chunk::length);
    if (type >= chunk::first_skippable) {
      decoding_.skip(length);
      return View();
    }
    const bool is_stored = type == chunk::uncompressed;
    decoding_.fail_if(type > chunk::uncompressed || length < chunk::checksum_bytes ||
                          (is_stored && length - chunk::checksum_bytes > chunk::max_output),
                      Stop::bad_block_header);
    const u32 checksum = decoding_.take_word();
    const View data = decoding_.take(length - chunk::checksum_bytes);
    const Block block =
        is_stored ? Block{.output = data} : decode_snappy_block(data, chunk::max_output, output_);
    decoding_.fail_if(block.fault != Stop::finished, Stop::bad_symbols);
    decoding_.fail_if(decoding_.options.verify && masked_checksum(block.output) != checksum,
                      Stop::bad_checksum);
    return block.output;
  }

 private:
  void read_stream_identifier() {
    const View expected = stream_identifier();
    const View found = at_most(decoding_.input.peek(expected.size()), expected.size());
    if (!std::ranges::equal(found, expected.first(found.size()))) {
      decoding_.fail_if(decoding_.input.position() > 0, Stop::bad_frame_header);
      decoding_.fail_at_header();
    }
    decoding_.skip(expected.size());
  }

  Decoding& decoding_;
  Space output_;
};

class RawEncoder final : public BlockwiseEncoder {
 public:
  explicit RawEncoder(const CompressOptions& given) : BlockwiseEncoder(given, all_input) {}

  Data encode_block(View block, View /*history*/) const override { return compress(block); }
};

class FramedEncoder final : public BlockwiseEncoder {
 public:
  explicit FramedEncoder(const CompressOptions& given)
      : BlockwiseEncoder(given, chunk::max_output) {}

  Data header() const override { return {stream_identifier().begin(), stream_identifier().end()}; }

  Data encode_block(View block, View /*history*/) const override {
    const Data compressed = compress(block);
    const bool is_stored = compressed.size() >= block.size();
    const View data = is_stored ? block : compressed;
    Data encoded;
    append_little_endian(encoded, is_stored ? chunk::uncompressed : chunk::compressed, 1);
    append_little_endian(encoded, chunk::checksum_bytes + data.size(), chunk::header_bytes - 1);
    append_little_endian(encoded, masked_checksum(block), chunk::checksum_bytes);
    append(encoded, data);
    return encoded;
  }
};

}  // namespace

Block decode_snappy_block(View block, u64 room, Space& space) {
  constexpr u64 largest_ratio = 22;  // Three bytes can copy 64.
  std::size_t size = 0;
  if (snappy_uncompressed_length(pointer_to(block), block.size(), &size) != SNAPPY_OK) {
    const bool is_cut =
        block.size() < std::min<u64>(preamble_bytes(block), spec::max_preamble_bytes);
    return {is_cut ? Stop::truncated : Stop::bad_frame_header};
  }
  if (size / largest_ratio > block.size()) {
    return {fault_of(block, size)};
  }
  if (size > room) {
    return {Stop::too_big};
  }
  const std::span<std::byte> output = space.reserve(size);
  if (snappy_uncompress(pointer_to(block), block.size(), writable_pointer_to(output), &size) !=
      SNAPPY_OK) {
    return {fault_of(block, output.size())};
  }
  return {.output = output};
}

std::unique_ptr<Decoder> snappy_decoder(Decoding& decoding) {
  return std::make_unique<RawDecoder>(decoding);
}

std::unique_ptr<Decoder> snappy_framed_decoder(Decoding& decoding) {
  return std::make_unique<FramedDecoder>(decoding);
}

std::unique_ptr<Encoder> snappy_encoder(const CompressOptions& options) {
  return std::make_unique<RawEncoder>(options);
}

std::unique_ptr<Encoder> snappy_framed_encoder(const CompressOptions& options) {
  return std::make_unique<FramedEncoder>(options);
}

}  // namespace billow::host
