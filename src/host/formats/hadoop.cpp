/// Hadoop's blocks, whose chunks are raw Snappy or LZ4.

#include "codec/formats/hadoop/spec.hpp"
#include "host/formats/table.hpp"

namespace billow::host {
namespace {

class HadoopDecoder final : public Decoder {
 public:
  explicit HadoopDecoder(Decoding& decoding) : decoding_(decoding) {}

  std::optional<View> step() override {
    if (block_output_ > 0) {
      return next_chunk();
    }
    if (decoding_.input.is_at_end()) {
      return std::nullopt;
    }
    block_output_ = read_size();
    return View();
  }

 private:
  u64 read_size() {
    const u64 size = big_endian(decoding_.take(codec::hadoop::size_bytes));
    decoding_.fail_if(size > codec::hadoop::max_size, Stop::bad_block_header);
    return size;
  }

  /// Nothing but its contents tells this format, so even a chunk that is cut short is looked at.
  View next_chunk() {
    const u64 size = read_size();
    decoding_.fail_if(size == 0, Stop::bad_block_header);
    const View chunk = at_most(decoding_.input.peek(size), size);
    const u64 room = std::min(block_output_, decoding_.room());
    const Block block = decoding_.options.format == Format::hadoop_lz4
                            ? decode_lz4_block(chunk, {}, room, output_)
                            : decode_snappy_block(chunk, room, output_);
    const bool is_valid_so_far = block.fault == Stop::finished || block.fault == Stop::truncated;
    decoding_.fail_if(is_valid_so_far && chunk.size() < size, Stop::truncated);
    decoding_.fail_if(block.fault == Stop::too_big && room < block_output_, Stop::too_big);
    decoding_.fail_if(block.fault != Stop::finished, Stop::bad_symbols);
    decoding_.input.drop(size);
    block_output_ -= block.output.size();
    return block.output;
  }

  Decoding& decoding_;
  u64 block_output_ = 0;  ///< What the open block has yet to give.
  Space output_;
};

}  // namespace

std::unique_ptr<Decoder> hadoop_decoder(Decoding& decoding) {
  return std::make_unique<HadoopDecoder>(decoding);
}

}  // namespace billow::host
