/// LZ4's blocks by liblz4, and the frames around them. Its own reader of frames knows no legacy
/// ones, and cannot skip every checksum.

#define XXH_STATIC_LINKING_ONLY  // For a state that is not allocated.
#include <lz4.h>
#include <lz4hc.h>
#include <xxhash.h>

#include "codec/formats/lz4/measure.hpp"
#include "host/formats/table.hpp"

namespace billow::host {
namespace {

namespace spec = codec::lz4;
namespace descriptor = spec::descriptor;

u32 xxh32(View bytes) {
  return XXH32(bytes.data(), bytes.size(), 0);
}

/// The byte that ends a frame's header.
u32 header_checksum(View fields) {
  return xxh32(fields) >> 8 & 0xFF;
}

/// Returns the size of the output, or nothing if liblz4 refuses the block or it does not fit.
std::optional<u64> decompress(View block, View history, std::span<std::byte> to) {
  const int size = LZ4_decompress_safe_usingDict(
      pointer_to(block), writable_pointer_to(to), static_cast<int>(block.size()),
      static_cast<int>(to.size()), pointer_to(history), static_cast<int>(history.size()));
  return size >= 0 ? std::optional<u64>(size) : std::nullopt;
}

class FrameDecoder final : public Decoder {
 public:
  explicit FrameDecoder(Decoding& decoding) : decoding_(decoding) {}

  std::optional<View> step() override {
    if (max_block_ == 0 && !begin_frame()) {
      return std::nullopt;
    }
    return is_legacy_ ? next_legacy_block() : next_block();
  }

 private:
  bool has(u32 flag) const { return (descriptor_ & flag) != 0; }

  bool begin_frame() {
    const std::optional<u32> magic = decoding_.next_magic();
    if (!magic) {
      return false;
    }
    is_legacy_ = magic == spec::legacy_magic_number;
    if (!is_legacy_ && magic != spec::magic_number) {
      decoding_.fail_at_header();
    }
    decoding_.skip(4);
    descriptor_ = descriptor::block_independence;
    max_block_ = spec::legacy_block_bytes;
    if (!is_legacy_) {
      read_descriptor();
    }
    history_.clear();
    size_ = 0;
    XXH32_reset(&hash_, 0);
    return true;
  }

  void read_descriptor() {
    const View start = at_most(decoding_.input.peek(2), 2);
    decoding_.fail_if(start.size() < 2, Stop::truncated);
    descriptor_ = static_cast<u32>(little_endian(start));
    const u32 size_code = bits_of(descriptor_, descriptor::block_max_size);
    decoding_.fail_if(has(descriptor::reserved) || bits_of(descriptor_, descriptor::version) != 1 ||
                          size_code < 4,
                      Stop::bad_frame_header);
    const u64 size_bytes = has(descriptor::content_size) ? 8 : 0;
    const View header =
        decoding_.take(2 + size_bytes + (has(descriptor::dictionary_id) ? 4 : 0) + 1);
    decoding_.fail_if(
        header_checksum(header.first(header.size() - 1)) != little_endian(header.last(1)),
        Stop::bad_frame_header);
    stated_size_ = little_endian(header.subspan(2, size_bytes));
    max_block_ = 256 << (2 * size_code);
  }

  View next_block() {
    const u32 header = decoding_.take_word();
    if (header == 0) {
      end_frame();
      return {};
    }
    const u32 size = header & ~spec::uncompressed_block;
    decoding_.fail_if(size > max_block_, Stop::bad_block_header);
    const bool verifies = decoding_.options.verify;
    const View stored = decoding_.take(size + (has(descriptor::block_checksum) ? 4 : 0));
    const View block = stored.first(size);
    decoding_.fail_if(verifies && has(descriptor::block_checksum) &&
                          xxh32(block) != little_endian(stored.last(4)),
                      Stop::bad_checksum);
    const View output = size != header ? block : decode(block);
    size_ += output.size();
    if (verifies && has(descriptor::content_checksum)) {
      XXH32_update(&hash_, output.data(), output.size());
    }
    if (!has(descriptor::block_independence)) {
      keep_history(output);
    }
    return output;
  }

  /// A legacy frame ends with the input, or at a size so large that it is another's magic number.
  View next_legacy_block() {
    const View header = at_most(decoding_.input.peek(4), 4);
    if (header.empty() || (header.size() == 4 && little_endian(header) > spec::max_legacy_input)) {
      max_block_ = 0;
      return {};
    }
    return decode(decoding_.take(decoding_.take_word()));
  }

  View decode(View block) {
    const std::span<std::byte> space = output_.reserve(max_block_);
    const std::optional<u64> size = decompress(block, history_, space);
    if (!size) {
      const bool is_too_far = spec::measure(block, history_.size()).fault == Stop::bad_offset;
      decoding_.fail(is_too_far ? Stop::bad_offset : Stop::bad_symbols);
    }
    return space.first(*size);
  }

  /// It drops the oldest only now and then, so that tiny blocks take no longer than their size.
  void keep_history(View output) {
    if (history_.size() > u64{2} * spec::window_bytes) {
      history_.erase(history_.begin(), history_.end() - spec::window_bytes);
    }
    append(history_, output.last(std::min<u64>(output.size(), spec::window_bytes)));
  }

  /// As in liblz4, a stated size of zero means that it is unknown.
  void end_frame() {
    const u32 stated = has(descriptor::content_checksum) ? decoding_.take_word() : 0;
    decoding_.fail_if(stated_size_ != 0 && stated_size_ != size_, Stop::bad_size);
    decoding_.fail_if(decoding_.options.verify && has(descriptor::content_checksum) &&
                          stated != XXH32_digest(&hash_),
                      Stop::bad_checksum);
    max_block_ = 0;
  }

  Decoding& decoding_;
  u32 max_block_ = 0;  ///< Zero between frames.
  bool is_legacy_ = false;
  u32 descriptor_ = 0;
  u64 stated_size_ = 0;
  u64 size_ = 0;
  XXH32_state_t hash_{};
  Data history_;
  Space output_;
};

/// All of the input is one block, perhaps after its size.
class BlockDecoder final : public Decoder {
 public:
  explicit BlockDecoder(Decoding& decoding) : decoding_(decoding) {}

  std::optional<View> step() override {
    if (std::exchange(is_done_, true)) {
      return std::nullopt;
    }
    const std::optional<u32> stated =
        decoding_.options.format == Format::lz4_sized ? std::optional(read_size()) : std::nullopt;
    const View input = decoding_.input.peek(~u64{0});
    const Block block =
        decode_lz4_block(input, decoding_.options.dictionary, decoding_.room(), output_);
    decoding_.fail_if(block.fault != Stop::finished, block.fault);
    decoding_.fail_if(block.output.size() < stated.value_or(0), Stop::truncated);
    decoding_.fail_if(stated && block.output.size() != stated, Stop::bad_size);
    decoding_.input.drop(input.size());
    return block.output;
  }

 private:
  u32 read_size() {
    const u32 first = decoding_.take_word();
    if (first != spec::mozilla_magic.x) {
      return first;
    }
    const View rest = decoding_.take(8);
    decoding_.fail_if(little_endian(rest.first(4)) != spec::mozilla_magic.y,
                      Stop::bad_frame_header);
    return static_cast<u32>(little_endian(rest.last(4)));
  }

  Decoding& decoding_;
  bool is_done_ = false;
  Space output_;
};

/// Up to the default level it is liblz4's fast mode, and above that its high-compression one.
View compress(View block, u32 level, Space& space) {
  require_block_within(block.size(), LZ4_MAX_INPUT_SIZE);
  const auto size = static_cast<int>(block.size());
  const int bound = LZ4_compressBound(size);
  char* const to = writable_pointer_to(space.reserve(bound));
  const int written =
      level <= CompressOptions::default_level
          ? LZ4_compress_default(pointer_to(block), to, size, bound)
          : LZ4_compress_HC(pointer_to(block), to, size, bound, static_cast<int>(level));
  require_memory(written > 0);
  return space.all().first(written);
}

/// One frame of independent blocks.
class FrameEncoder final : public BlockwiseEncoder {
 public:
  explicit FrameEncoder(const CompressOptions& given)
      : BlockwiseEncoder(given, 256 << (2 * size_code)) {
    XXH32_reset(&hash_, 0);
  }

  Data header() const override {
    Data header;
    append_little_endian(header, spec::magic_number, 4);
    append_little_endian(header,
                         1 << descriptor::version.first | descriptor::block_independence |
                             size_code << descriptor::block_max_size.first |
                             (options.checksum ? descriptor::content_checksum : 0),
                         2);
    append_little_endian(header, header_checksum(View(header).last(2)), 1);
    return header;
  }

  Data encode_block(View block, View /*history*/) const override {
    Space space;
    const View compressed = compress(block, options.level, space);
    const bool is_stored = compressed.size() >= block.size();
    Data encoded;
    append_little_endian(
        encoded, is_stored ? block.size() | spec::uncompressed_block : compressed.size(), 4);
    append(encoded, is_stored ? block : compressed);
    return encoded;
  }

  void note(View block, View /*encoded*/) override {
    if (options.checksum) {
      XXH32_update(&hash_, block.data(), block.size());
    }
  }

  Data trailer() const override {
    Data end(4);
    append_little_endian(end, XXH32_digest(&hash_), options.checksum ? 4 : 0);
    return end;
  }

 private:
  static constexpr u32 size_code = 6;  ///< Blocks of 1 MiB.

  XXH32_state_t hash_{};
};

class BlockEncoder final : public BlockwiseEncoder {
 public:
  explicit BlockEncoder(const CompressOptions& given) : BlockwiseEncoder(given, all_input) {}

  Data encode_block(View block, View /*history*/) const override {
    Data encoded;
    append_little_endian(encoded, block.size(), options.format == Format::lz4_sized ? 4 : 0);
    Space space;
    append(encoded, compress(block, options.level, space));
    return encoded;
  }
};

}  // namespace

Block decode_lz4_block(View block, View dictionary, u64 room, Space& space) {
  // liblz4 also holds a block to rules about its distance from the end of the buffer.
  constexpr u64 spare_bytes = 64;
  // liblz4 tells neither how large a block's output is, nor why it is refused.
  const auto [fault, size] = spec::measure(block, dictionary.size());
  if (fault != Stop::finished || size > room) {
    return {fault != Stop::finished ? fault : Stop::too_big};
  }
  require_block_within(std::max(block.size(), size), LZ4_MAX_INPUT_SIZE);
  const std::span<std::byte> output = space.reserve(size + spare_bytes);
  // All that it can still refuse is a block that has too few literals at its end.
  return {decompress(block, dictionary, output) == size ? Stop::finished : Stop::truncated,
          output.first(size)};
}

std::unique_ptr<Decoder> lz4_frame_decoder(Decoding& decoding) {
  return std::make_unique<FrameDecoder>(decoding);
}

std::unique_ptr<Decoder> lz4_block_decoder(Decoding& decoding) {
  return std::make_unique<BlockDecoder>(decoding);
}

std::unique_ptr<Encoder> lz4_frame_encoder(const CompressOptions& options) {
  return std::make_unique<FrameEncoder>(options);
}

std::unique_ptr<Encoder> lz4_block_encoder(const CompressOptions& options) {
  return std::make_unique<BlockEncoder>(options);
}

}  // namespace billow::host
