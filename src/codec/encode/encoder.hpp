#pragma once

/// What a format's row gives the drivers of compression.

#include <memory>

#include "billow/compress.hpp"

namespace billow::codec {

/// What joins the slabs of a stream that is one frame.
struct StreamState {
  bool resumes = false;  ///< An earlier slab has opened the frame.
  bool pauses = false;   ///< A later slab will close it.
  u64 earlier_bytes = 0;
  Buffer<u32>
      checksum;  ///< One word: that of the earlier bytes, which each slab brings up to date.
};

/// Some chunks to compress. The output holds their bounds and fits one binding, and so does each
/// chunk. There is one more offset than there are chunks, and there is at least one chunk.
struct EncodeJob {
  Buffer<std::byte> input;
  std::span<const Extent> chunks;
  Buffer<std::byte> output;
  Buffer<u32> offsets;
  std::optional<StreamState> stream;
  /// Whether the list may be submitted after each wave. A device must finish a submission now and
  /// then, or it is taken to hang.
  bool may_submit = false;
};

/// The sizes of one chunk of a stream.
struct ChunkSizes {
  u32 input = 0;
  u32 output = 0;
};

/// How a stream is made of chunks.
struct StreamShape {
  enum class Kind : std::uint8_t {
    one_chunk,    ///< It is held until its end.
    many_chunks,  ///< Each `unit_bytes` of input become a chunk.
    one_frame,    ///< Each slab is a multiple of `unit_bytes`, and a chunk with a `StreamState`.
  };

  Kind kind = Kind::one_chunk;
  u32 unit_bytes = 1 << 20;
  /// What follows the last of many chunks, if anything does. Its size depends only on their number.
  std::vector<std::byte> (*ending)(std::span<const ChunkSizes> chunks) = nullptr;
};

/// A format's encoder, with its options chosen.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// The most that one chunk can become.
  virtual u64 bound(u64 input_bytes) const = 0;
  virtual StreamShape stream_shape() const = 0;
  virtual void record(Commands& commands, const EncodeJob& job) const = 0;
  virtual std::vector<Kernel> kernels() const = 0;
};

/// Checks the options, and asks their format's row.
std::unique_ptr<Encoder> make_encoder(const CompressOptions& options);

/// The most input of one chunk on a device: its bound must fit one binding, and 31 bits.
u64 max_chunk_input(const Limits& limits);
/// The most bytes that the input or the output of one dispatch may span.
u64 max_bound_bytes(const Limits& limits);

}  // namespace billow::codec
