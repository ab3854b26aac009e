#include "support/stricter_rules.hpp"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <cstring>

#include "stock/framings.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

/// More than any damaged chunk gives.
constexpr u64 room_bytes = 1 << 19;

/// Takes a little-endian number from the front of `bytes`.
u64 take(View& bytes, u64 size) {
  u64 number = 0;
  std::memcpy(&number, bytes.data(), size);
  bytes = bytes.subspan(size);
  return number;
}

u64 number_at(View bytes, u64 at, u64 size) {
  bytes = bytes.subspan(at);
  return take(bytes, std::min(size, bytes.size()));
}

/// An offset of zero, or a match among the last five bytes.
bool lz4_block_breaks_a_rule(View bytes) {
  const auto length = [&](u64 nibble) {
    for (u64 more = nibble == 15 ? 255 : 0; more == 255; nibble += more) {
      more = take(bytes, 1);
    }
    return nibble;
  };
  for (bool has_match = false;; has_match = true) {
    const u64 token = take(bytes, 1);
    const u64 literals = length(token >> 4);
    bytes = bytes.subspan(literals);
    if (bytes.empty() || take(bytes, 2) == 0) {
      return !bytes.empty() || (has_match && literals < 5);
    }
    length(token & 15);
  }
}

bool lz4_frame_breaks_a_rule(View bytes) {
  const u64 flags = number_at(bytes, 4, 1);
  bytes = bytes.subspan(7 + (flags & 8) + (4 * (flags & 1)));
  while (const u64 header = take(bytes, 4)) {
    if (header >> 31 == 0 && lz4_block_breaks_a_rule(bytes.first(header))) {
      return true;
    }
    bytes = bytes.subspan((header & 0x7FFFFFFF) + ((flags & 16) / 4));
  }
  return false;
}

/// Given a byte at a time, libzstd does check each block against the window.
bool has_a_block_larger_than_its_window(View frame) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  Data room(room_bytes);
  ZSTD_outBuffer to{room.data(), room.size(), 0};
  ZSTD_FrameHeader header;
  ZSTD_getFrameHeader(&header, frame.data(), frame.size());
  return header.blockSizeMax < ZSTD_BLOCKSIZE_MAX &&
         std::ranges::any_of(
             frame,
             [&](const std::byte& byte) {
               ZSTD_inBuffer from{&byte, 1, 0};
               return ZSTD_isError(ZSTD_decompressStream(context.get(), &to, &from)) != 0;
             });
}

/// What libzstd makes of a frame with no sequences, whose literals are coded in `coded`. The
/// headers are those of RFC 8878, 3.1.1.2 and 3.1.1.3.1.1.
std::optional<Data> decode_literals(View coded, u64 literals, bool has_four_streams) {
  const Data header = has_four_streams ? little_endian(14 | literals << 4 | coded.size() << 22, 5)
                                       : little_endian(2 | literals << 4 | coded.size() << 14, 3);
  const Data block = joined({header, coded, bytes({0})});
  const Data frame = joined(
      {bytes({0x28, 0xB5, 0x2F, 0xFD, 0, 0x38}), little_endian(5 | block.size() << 3, 3), block});
  Data output(ZSTD_BLOCKSIZE_MAX);
  return stock::decode(Format::zstd, frame, output) ? std::optional(output) : std::nullopt;
}

/// A stream is read from its end. If it is used up exactly, its literals depend on its first bit,
/// and not on a byte that is put before that.
bool is_faulty_by_its_first_bit(View tree, View stream, u64 literals) {
  const auto decode = [&](int before, int flip) {
    Data padded = joined({bytes({before}), stream});
    padded[1] ^= static_cast<std::byte>(flip);
    const Data jump = little_endian(padded.size(), 2);
    return decode_literals(joined({tree, jump, jump, jump, padded, padded, padded, padded}),
                           4 * literals, true);
  };
  const std::optional<Data> plain = decode(0, 0);
  return plain && (plain == decode(0, 1) || plain != decode(0xFF, 0));
}

/// Whether one stream of four is not used up exactly. libzstd does check that of a lone stream,
/// but the format allows only short ones.
bool is_faulty_alone(View tree, View stream, u64 literals) {
  return std::max<u64>(tree.size() + stream.size(), literals) < 1024
             ? !decode_literals(joined({tree, stream}), literals, false)
             : is_faulty_by_its_first_bit(tree, stream, literals);
}

/// `tree` is the description in force, which the block may replace (RFC 8878, 3.1.1.3.1).
bool has_a_faulty_stream_of_literals(View block, View& tree) {
  const u64 type = number_at(block, 0, 1) & 3;
  const u64 size_format = number_at(block, 0, 1) >> 2 & 3;
  if (type < 2) {
    return false;
  }
  const u64 header_bytes = 2 + std::max<u64>(size_format, 1);
  const u64 bits = (4 * header_bytes) - 2;
  const u64 sizes = take(block, header_bytes) >> 4;
  const u64 literals = sizes % (u64{1} << bits);
  block = block.first(sizes >> bits);
  if (type == 2) {
    const u64 first = number_at(block, 0, 1);
    tree = block.first(1 + (first < 128 ? first : (first - 126) / 2));
    block = block.subspan(tree.size());
  }
  if (size_format == 0) {
    return false;
  }
  const std::array jumps{take(block, 2), take(block, 2), take(block, 2)};
  const u64 share = (literals + 3) / 4;
  for (const u64 jump : jumps) {
    if (is_faulty_alone(tree, std::exchange(block, block.subspan(jump)).first(jump), share)) {
      return true;
    }
  }
  return is_faulty_alone(tree, block, literals - (3 * share));
}

bool zstd_frame_breaks_a_rule(View frame) {
  View blocks = frame.subspan(ZSTD_frameHeaderSize(frame.data(), frame.size()));
  View tree;
  for (u64 header = 0; (header & 1) == 0;) {
    header = take(blocks, 3);
    const u64 type = header >> 1 & 3;
    const u64 size = type == 1 ? 1 : header >> 3;
    if (type == 2 && has_a_faulty_stream_of_literals(blocks.first(size), tree)) {
      return true;
    }
    blocks = blocks.subspan(size);
  }
  return has_a_block_larger_than_its_window(frame);
}

bool blosc_chunk_breaks_a_rule(View chunk) {
  constexpr std::array inner_formats{Format::automatic, Format::lz4_block, Format::snappy,
                                     Format::zlib, Format::zstd};
  const u64 flags = number_at(chunk, 2, 1);
  const u64 element_bytes = number_at(chunk, 3, 1);
  const u64 size = number_at(chunk, 4, 4);
  const u64 block_bytes = number_at(chunk, 8, 4);
  if (size == 0 || (flags & 2) != 0) {
    return false;
  }
  const bool is_split =
      (flags & 16) == 0 && element_bytes <= 16 && block_bytes / element_bytes >= 128;
  if (is_split && block_bytes % element_bytes != 0) {
    return true;
  }
  for (u64 block = 0; block * block_bytes < size; ++block) {
    const u64 bytes = std::min(block_bytes, size - (block * block_bytes));
    const u64 streams = is_split && bytes == block_bytes ? element_bytes : 1;
    View rest = chunk.subspan(number_at(chunk, 16 + (4 * block), 4));
    for (u64 stream = 0; stream < streams; ++stream) {
      const u64 length = take(rest, 4);
      if (length != bytes / streams &&
          breaks_a_stricter_rule(inner_formats.at(flags >> 5), rest.first(length))) {
        return true;
      }
      rest = rest.subspan(length);
    }
  }
  return false;
}

}  // namespace

bool breaks_a_stricter_rule(Format format, View input) {
  switch (format) {
    case Format::lz4_block:
      return lz4_block_breaks_a_rule(input);
    case Format::lz4_sized:
      return lz4_block_breaks_a_rule(input.subspan(4));
    case Format::lz4:
      return lz4_frame_breaks_a_rule(input);
    case Format::zstd:
      return zstd_frame_breaks_a_rule(input);
    case Format::blosc:
      return blosc_chunk_breaks_a_rule(input);
    case Format::hadoop_lz4: {
      bool breaks = false;
      Data room(room_bytes);
      stock::decode_hadoop(Format::lz4_block, input, room,
                           [&](View chunk) { breaks = breaks || lz4_block_breaks_a_rule(chunk); });
      return breaks;
    }
    default:
      return false;
  }
}

}  // namespace billow::test
