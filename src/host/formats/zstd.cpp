/// Zstandard, by libzstd.

#define ZSTD_STATIC_LINKING_ONLY  // For the parameter that skips checksums, and a frame's header.
#include <fmt/format.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <thread>

#include "codec/formats/zstd/spec.hpp"
#include "host/formats/table.hpp"

namespace billow::host {
namespace {

namespace spec = codec::zstd;

Stop fault_of(std::size_t result) {
  require_memory(ZSTD_getErrorCode(result) != ZSTD_error_memory_allocation);
  switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_checksum_wrong:
      return Stop::bad_checksum;
    case ZSTD_error_dictionary_wrong:
      return Stop::needs_dictionary;
    case ZSTD_error_frameParameter_windowTooLarge:
      return Stop::long_window;
    case ZSTD_error_frameParameter_unsupported:
      return Stop::bad_frame_header;
    default:
      return Stop::bad_symbols;
  }
}

class ZstdDecoder final : public Decoder {
 public:
  explicit ZstdDecoder(Decoding& decoding) : decoding_(decoding) {
    require_memory(context_ != nullptr);
    const DecompressOptions& options = decoding.options;
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, spec::max_window_log);
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_forceIgnoreChecksum, options.verify ? 0 : 1);
    if (ZSTD_isError(ZSTD_DCtx_loadDictionary(context_.get(), options.dictionary.data(),
                                              options.dictionary.size())) != 0) {
      throw DataError(ChunkStatus::corrupt, "the zstd dictionary is corrupt",
                      "use the file that the data was compressed with");
    }
  }

  /// A call that fails does not say what it has written. So each gets only the input that libzstd
  /// asked for, which is one block, and none while it may still hold output.
  std::optional<View> step() override {
    if (wanted_ == 0 && !begin_frame()) {
      return std::nullopt;
    }
    require_history_within_budget();
    Input& input = decoding_.input;
    const View bytes = may_hold_output_ ? View() : next_input();
    decoding_.fail_if(bytes.empty() && !may_hold_output_, Stop::truncated);
    const std::span<std::byte> space = output_.reserve(piece_bytes);
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    ZSTD_outBuffer out{space.data(), space.size(), 0};
    wanted_ = require_ok(ZSTD_decompressStream(context_.get(), &out, &in));
    may_hold_output_ = wanted_ != 0 && out.pos == out.size;
    input.drop(in.pos);
    frame_output_ += out.pos;
    // Given a frame in pieces, libzstd does not check this if the last block is empty.
    decoding_.fail_if(
        wanted_ == 0 && stated_bytes_ != ZSTD_CONTENTSIZE_UNKNOWN && frame_output_ != stated_bytes_,
        Stop::bad_size);
    return space.first(out.pos);
  }

 private:
  std::size_t require_ok(std::size_t result) {
    if (ZSTD_isError(result) != 0) {
      decoding_.fail(fault_of(result));
    }
    return result;
  }

  View next_input() {
    Input& input = decoding_.input;
    if (input.position() == next_block_at_) {
      check_block_header();
    }
    return at_most(input.peek(), std::min(wanted_, next_block_at_ - input.position()));
  }

  /// libzstd refuses a compressed block of no bytes, unless it gets the frame in pieces, as here.
  void check_block_header() {
    constexpr u32 header_bytes = 3;
    const View bytes = decoding_.input.peek(header_bytes);
    decoding_.fail_if(bytes.size() < header_bytes, Stop::truncated);
    const u64 header = little_endian(bytes.first(header_bytes));
    const auto type = static_cast<spec::BlockType>(bits_of(header, spec::block_header::type));
    const u32 size = type == spec::BlockType::rle ? 1 : bits_of(header, spec::block_header::size);
    decoding_.fail_if(type == spec::BlockType::compressed && size == 0, Stop::bad_block_header);
    const bool is_last = (header & spec::block_header::last_block) != 0;
    next_block_at_ = is_last ? ~u64{0} : next_block_at_ + header_bytes + size;
  }

  bool begin_frame() {
    decoding_.report_frame();
    const std::optional<u32> magic = decoding_.next_magic();
    if (magic && magic != spec::magic_number) {
      decoding_.fail_at_header();
    }
    ZSTD_frameHeader header{};
    for (u64 size = 1; magic && size > 0;) {
      const View bytes = decoding_.input.peek(size);
      decoding_.fail_if(bytes.size() < size, Stop::truncated);
      size = require_ok(ZSTD_getFrameHeader(&header, bytes.data(), bytes.size()));
    }
    wanted_ = header.headerSize;
    next_block_at_ = decoding_.input.position() + header.headerSize;
    window_bytes_ = std::min(header.windowSize, header.frameContentSize);
    stated_bytes_ = header.frameContentSize;
    frame_output_ = 0;
    return magic.has_value();
  }

  /// libzstd keeps all of a frame's window, whatever its matches reach.
  void require_history_within_budget() const {
    constexpr u64 always_allowed = 8 << 20;  // RFC 8878, 3.1.1.1.2, asks that of every decoder.
    const u64 allowed = std::max(decoding_.options.memory / 4 * 3, always_allowed);
    if (std::min(window_bytes_, frame_output_) > allowed) {
      throw Error(ErrorCode::limit_exceeded,
                  fmt::format("the data needs {} bytes of history, and the memory budget allows {}",
                              window_bytes_, allowed),
                  "allow more memory");
    }
  }

  Decoding& decoding_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  Space output_;
  u64 wanted_ = 0;         ///< The input that libzstd asks for next, or none between frames.
  u64 next_block_at_ = 0;  ///< In the input. It is all ones in a frame's last block.
  bool may_hold_output_ = false;
  u64 window_bytes_ = 0;
  u64 stated_bytes_ = 0;
  u64 frame_output_ = 0;
};

/// One frame, which libzstd's own threads write.
class FrameEncoder final : public Encoder {
 public:
  explicit FrameEncoder(const CompressOptions& options) : memory_(options.memory) {
    require_memory(context_ != nullptr);
    set(ZSTD_c_compressionLevel, options.level);
    set(ZSTD_c_checksumFlag, options.checksum ? 1 : 0);
  }

  u64 round_bytes() const override { return 8 << 20; }

  void encode(View input, Next next, const Sink& sink) override {
    if (!std::exchange(has_begun_, true) && (next != Next::end || input.size() >= round_bytes())) {
      constexpr u64 bytes_per_worker = 48 << 20;  // Its input, its output and its tables.
      set(ZSTD_c_nbWorkers,
          std::min<u64>(std::thread::hardware_concurrency(), memory_ / bytes_per_worker));
    }
    constexpr std::array directives{ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end};
    const std::span<std::byte> space = output_.reserve(piece_bytes);
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    for (bool is_done = false; !is_done;) {
      ZSTD_outBuffer out{space.data(), space.size(), 0};
      const std::size_t unflushed = ZSTD_compressStream2(
          context_.get(), &out, &in, directives.at(static_cast<std::size_t>(next)));
      require_memory(ZSTD_isError(unflushed) == 0);
      sink(space.first(out.pos));
      is_done = in.pos == in.size && (next == Next::more || unflushed == 0);
    }
  }

 private:
  void set(ZSTD_cParameter parameter, u64 value) {
    ZSTD_CCtx_setParameter(context_.get(), parameter, static_cast<int>(value));
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  u64 memory_;
  bool has_begun_ = false;
  Space output_;
};

/// The seekable format: a frame for each block, and a table of them at the end.
class SeekableEncoder final : public BlockwiseEncoder {
 public:
  explicit SeekableEncoder(const CompressOptions& given) : BlockwiseEncoder(given, 1 << 20) {}

  Data encode_block(View block, View /*history*/) const override {
    Data frame;
    FrameEncoder(options).encode(block, Next::end, [&](View bytes) { append(frame, bytes); });
    return frame;
  }

  void note(View block, View encoded) override {
    append_little_endian(entries_, encoded.size() | block.size() << 32, entry_bytes);
  }

  /// The seek table, with no checksums of its own.
  Data trailer() const override {
    constexpr u32 skippable_magic = 0x184D2A5E;
    constexpr u32 seekable_magic = 0x8F92EAB1;
    constexpr u32 footer_bytes = 9;
    Data table;
    append_little_endian(table, skippable_magic, 4);
    append_little_endian(table, entries_.size() + footer_bytes, 4);
    append(table, entries_);
    append_little_endian(table, entries_.size() / entry_bytes, 5);
    append_little_endian(table, seekable_magic, 4);
    return table;
  }

 private:
  static constexpr u32 entry_bytes = 8;

  Data entries_;
};

}  // namespace

std::unique_ptr<Decoder> zstd_decoder(Decoding& decoding) {
  return std::make_unique<ZstdDecoder>(decoding);
}

std::unique_ptr<Encoder> zstd_encoder(const CompressOptions& options) {
  if (options.seekable) {
    return std::make_unique<SeekableEncoder>(options);
  }
  return std::make_unique<FrameEncoder>(options);
}

}  // namespace billow::host
