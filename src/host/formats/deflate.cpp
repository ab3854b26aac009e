/// gzip, zlib and raw deflate, by zlib-ng.

#include <zlib-ng.h>

#include "codec/formats/deflate/spec.hpp"
#include "host/formats/table.hpp"

namespace billow::host {
namespace {

namespace spec = codec::deflate;
namespace gzip = spec::gzip;

/// zlib's way to ask for no wrapper and the largest window.
constexpr int raw_window_bits = -15;

const std::uint8_t* unsigned_bytes(View bytes) {
  return pointer_to<std::uint8_t>(bytes);
}

/// The checksum and the size in a wrapper's trailer.
struct Totals {
  explicit Totals(Format of) : format(of), checksum(of == Format::zlib ? 1 : 0) {}

  void add(View bytes, bool with_checksum = true) {
    size += bytes.size();
    if (with_checksum && !bytes.empty() && format != Format::deflate) {
      checksum = (format == Format::gzip ? zng_crc32_z : zng_adler32_z)(
          checksum, unsigned_bytes(bytes), bytes.size());
    }
  }

  Format format;
  u32 checksum;
  u64 size = 0;
};

u32 checksum_of(Format format, View bytes) {
  Totals totals(format);
  totals.add(bytes);
  return totals.checksum;
}

class Inflater final : public Decoder {
 public:
  explicit Inflater(Decoding& decoding) : decoding_(decoding), totals_(decoding.options.format) {
    require_memory(zng_inflateInit2(&stream_, raw_window_bits) == Z_OK);
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() override { zng_inflateEnd(&stream_); }

  std::optional<View> step() override {
    if (status_ == Z_STREAM_END) {
      read_trailer();
      if (totals_.format != Format::gzip || !has_another_member()) {
        return std::nullopt;
      }
    }
    if (!status_ || status_ == Z_STREAM_END) {
      begin();
    }
    return inflate();
  }

 private:
  void begin() {
    zng_inflateReset(&stream_);
    totals_ = Totals(totals_.format);
    if (totals_.format == Format::gzip) {
      decoding_.report_frame();
      read_gzip_header();
    } else if (totals_.format == Format::deflate || read_zlib_header()) {
      use_dictionary();
    }
    status_ = Z_OK;
  }

  void use_dictionary() {
    if (const View dictionary = decoding_.options.dictionary; !dictionary.empty()) {
      zng_inflateSetDictionary(&stream_, unsigned_bytes(dictionary),
                               static_cast<u32>(dictionary.size()));
    }
  }

  /// A fault is thrown by the step after the one that gave the output before it.
  View inflate() {
    if (status_ == Z_DATA_ERROR) {
      const bool is_too_far = std::string_view(stream_.msg).ends_with("too far back");
      decoding_.fail(is_too_far ? Stop::bad_offset : Stop::bad_symbols);
    }
    Input& input = decoding_.input;
    const View in = may_hold_output_ ? input.buffered() : input.peek();
    const std::span<std::byte> out = output_.reserve(piece_bytes);
    stream_.next_in = unsigned_bytes(in);
    stream_.avail_in = static_cast<u32>(in.size());
    stream_.next_out = writable_pointer_to<std::uint8_t>(out);
    stream_.avail_out = static_cast<u32>(out.size());
    const int status =
        zng_inflate(&stream_, decoding_.wants_boundary(out.size()) ? Z_BLOCK : Z_NO_FLUSH);
    require_memory(status != Z_MEM_ERROR);
    decoding_.fail_if(status == Z_BUF_ERROR && !may_hold_output_, Stop::truncated);
    status_ = status;
    may_hold_output_ = stream_.avail_out == 0;
    input.drop(in.size() - stream_.avail_in);
    const View output = out.first(out.size() - stream_.avail_out);
    totals_.add(output, decoding_.options.verify);
    if (decoding_.wants_boundary(output.size())) {
      report_block(output.size());
    }
    return output;
  }

  /// zlib's manual says what `data_type` holds after a call with `Z_BLOCK`.
  void report_block(u64 new_bytes) const {
    constexpr int is_at_block = 128;
    constexpr int is_after_last = 64;
    constexpr int unused_bits = 63;
    if (status_ == Z_OK && (stream_.data_type & (is_at_block | is_after_last)) == is_at_block) {
      const u64 bit = (8 * decoding_.input.position()) - (stream_.data_type & unused_bits);
      decoding_.observer->pass(totals_.format,
                               {codec::Phase::block, bit / 8, static_cast<u32>(bit % 8),
                                decoding_.summary.output_bytes + new_bytes});
    }
  }

  /// RFC 1952, 2.3.
  void read_gzip_header() {
    constexpr u64 max_text = 1 << 20;
    Input& input = decoding_.input;
    const auto field = [&](u64 at, u64 bytes) {
      decoding_.fail_if(input.peek(at + bytes).size() < at + bytes, Stop::truncated);
      return little_endian(input.buffered().subspan(at, bytes));
    };
    if ((field(0, 4) & 0xFFFF) != gzip::magic) {
      decoding_.fail_at_header();
    }
    const u64 flags = field(3, 1);
    decoding_.fail_if(field(2, 1) != spec::deflate_method || (flags & gzip::reserved_flags) != 0,
                      Stop::bad_frame_header);
    u64 size = gzip::header_bytes;
    size += (flags & gzip::fextra) != 0 ? 2 + field(size, 2) : 0;
    for (const u32 text : {gzip::fname, gzip::fcomment}) {
      for (const u64 start = size; (flags & text) != 0 && field(size++, 1) != 0;) {
        decoding_.fail_if(size - start >= max_text, Stop::long_header);
      }
    }
    const u32 crc = checksum_of(Format::gzip, decoding_.take(size));
    if ((flags & gzip::fhcrc) != 0) {
      const u64 stated = little_endian(decoding_.take(2));
      decoding_.fail_if(decoding_.options.verify && stated != (crc & 0xFFFF), Stop::bad_checksum);
    }
  }

  /// RFC 1950, 2.2. Returns whether the stream uses the dictionary.
  bool read_zlib_header() {
    const View bytes = at_most(decoding_.input.peek(2), 2);
    decoding_.fail_if(bytes.size() < 2, Stop::truncated);
    const u64 header = big_endian(bytes);
    if (header % spec::zlib::fcheck_divisor != 0 ||
        bits_of(header, spec::zlib::cm) != spec::deflate_method ||
        bits_of(header, spec::zlib::cinfo) > spec::zlib::max_cinfo) {
      decoding_.fail_at_header();
    }
    decoding_.skip(2);
    if ((header & spec::zlib::fdict) == 0) {
      return false;
    }
    const View dictionary = decoding_.options.dictionary;
    const u64 id = big_endian(decoding_.take(4));
    decoding_.fail_if(dictionary.empty() || id != checksum_of(Format::zlib, dictionary),
                      Stop::needs_dictionary);
    return true;
  }

  void read_trailer() {
    const auto check = [&](u64 stated) {
      decoding_.fail_if(decoding_.options.verify && stated != totals_.checksum, Stop::bad_checksum);
    };
    if (totals_.format == Format::gzip) {
      const View trailer = decoding_.take(gzip::trailer_bytes);
      decoding_.fail_if(little_endian(trailer.last(4)) != static_cast<u32>(totals_.size),
                        Stop::bad_size);
      check(little_endian(trailer.first(4)));
    } else if (totals_.format == Format::zlib) {
      check(big_endian(decoding_.take(4)));
    }
    decoding_.last_frame_is_empty = totals_.size == 0;
  }

  /// Passes over zeros. A member that is cut short after one byte is still a member.
  bool has_another_member() {
    Input& input = decoding_.input;
    while (!input.is_at_end() && input.buffered().front() == std::byte{0}) {
      const View bytes = input.buffered();
      input.drop(std::ranges::find_if(bytes, [](std::byte byte) { return byte != std::byte{0}; }) -
                 bytes.begin());
    }
    const View start = at_most(input.peek(2), 2);
    const u32 expected = start.size() == 1 ? gzip::magic & 0xFF : gzip::magic;
    decoding_.summary.stray_bytes = !start.empty() && little_endian(start) != expected;
    return little_endian(start) == expected;
  }

  Decoding& decoding_;
  zng_stream stream_{};
  std::optional<int> status_;  ///< Of the last call to zlib-ng.
  bool may_hold_output_ = false;
  Totals totals_;
  Space output_;
};

/// Deflate blocks that end on a byte. Unless `flush` is `Z_FINISH`, others may follow them.
Data deflate(View block, View history, u32 level, int flush) {
  // Billow's default level is close to zlib's, and zlib-ng's level 1 has fixed codes only.
  constexpr std::array zlib_levels{2, 4, 6, 6, 7, 7, 8, 8, 9};
  constexpr int memory_level = 8;
  constexpr u64 flush_bytes = 16;
  zng_stream stream{};
  require_memory(zng_deflateInit2(&stream, zlib_levels.at(level - 1), Z_DEFLATED, raw_window_bits,
                                  memory_level, Z_DEFAULT_STRATEGY) == Z_OK);
  const std::unique_ptr<zng_stream, decltype(&zng_deflateEnd)> owner(&stream, zng_deflateEnd);
  if (!history.empty()) {
    zng_deflateSetDictionary(&stream, unsigned_bytes(history), static_cast<u32>(history.size()));
  }
  Data output(zng_deflateBound(&stream, block.size()) + flush_bytes);
  stream.next_in = unsigned_bytes(block);
  stream.avail_in = static_cast<u32>(block.size());
  stream.next_out = writable_pointer_to<std::uint8_t>(output);
  stream.avail_out = static_cast<u32>(output.size());
  zng_deflate(&stream, flush);
  output.resize(output.size() - stream.avail_out);
  return output;
}

/// With no name and no time, and from an unknown system.
Data gzip_header(u32 flags) {
  constexpr u32 unknown_system = 0xFF;
  Data header;
  append_little_endian(header, gzip::magic | spec::deflate_method << 16 | flags << 24, 8);
  append_little_endian(header, unknown_system << 8, 2);
  return header;
}

void append_trailer(Data& to, const Totals& totals) {
  if (totals.format == Format::gzip) {
    append_little_endian(to, totals.checksum | totals.size << 32, gzip::trailer_bytes);
  } else if (totals.format == Format::zlib) {
    append_little_endian(to, totals.checksum, 4);
    std::reverse(to.end() - 4, to.end());
  }
}

/// One member or stream, however many threads write it.
class Deflater final : public BlockwiseEncoder {
 public:
  explicit Deflater(const CompressOptions& given)
      : BlockwiseEncoder(given, 256 << 10), totals_(given.format) {}

  Data header() const override {
    if (totals_.format == Format::gzip) {
      return gzip_header(0);
    }
    return totals_.format == Format::zlib ? Data{std::byte{0x78}, std::byte{0x9C}} : Data();
  }
  Data encode_block(View block, View history) const override {
    return deflate(block, history, options.level, Z_SYNC_FLUSH);
  }
  void note(View block, View /*encoded*/) override { totals_.add(block); }
  Data trailer() const override {
    Data end{std::byte{3}, std::byte{0}};  // A last block, with fixed codes and no symbols.
    append_trailer(end, totals_);
    return end;
  }

 private:
  Totals totals_;
};

/// The SAM specification, 4.1: each member states its own size, and an empty one ends the file.
class BgzfEncoder final : public BlockwiseEncoder {
 public:
  /// Even if it is stored, a block of this size gives a member of under 64 KiB.
  explicit BgzfEncoder(const CompressOptions& given) : BlockwiseEncoder(given, 0xFF00) {}

  Data encode_block(View block, View /*history*/) const override {
    constexpr u32 extra_bytes = 6;
    const Data body = deflate(block, {}, options.level, Z_FINISH);
    Data member = gzip_header(gzip::fextra);
    append_little_endian(member, extra_bytes, 2);
    append_little_endian(member, gzip::bgzf_subfield, 4);
    append_little_endian(member, member.size() + 2 + body.size() + gzip::trailer_bytes - 1, 2);
    append(member, body);
    Totals totals(Format::gzip);
    totals.add(block);
    append_trailer(member, totals);
    return member;
  }
  Data trailer() const override { return encode_block({}, {}); }
};

}  // namespace

std::unique_ptr<Decoder> deflate_decoder(Decoding& decoding) {
  return std::make_unique<Inflater>(decoding);
}

std::unique_ptr<Encoder> deflate_encoder(const CompressOptions& options) {
  if (options.seekable) {
    return std::make_unique<BgzfEncoder>(options);
  }
  return std::make_unique<Deflater>(options);
}

}  // namespace billow::host
