#pragma once

/// Compression on a device: one call, a batch of chunks, or a stream. The same input, options and
/// version of Billow give the same bytes on every device, whatever `CompressOptions::memory` is.

#include "billow/decompress.hpp"

namespace billow {

/// What the header of a Blosc chunk states, and how its blocks are made.
struct BloscOptions {
  enum class Shuffle : std::uint8_t { none, bytes, bits };

  Format codec = Format::lz4;  ///< `lz4`, `zstd`, `zlib` or `snappy`.
  Shuffle shuffle = Shuffle::bytes;
  u32 element_bytes = 1;  ///< Blosc's "typesize", from 1 to 255.
};

struct CompressOptions {
  static constexpr u32 default_level = 3;

  Format format = Format::zstd;  ///< One for which `can_compress` holds.
  u32 level = default_level;     ///< From 1, the fastest, to 9, the smallest.
  /// Whether zstd and LZ4 frames get their optional checksum. Other formats have no such choice.
  bool checksum = true;
  /// Whether the output is cut into small parts that can be found and decoded by themselves: gzip
  /// is then BGZF, and zstd is in its seekable format. Only for those two, and not for a batch.
  bool seekable = false;
  /// The working memory to stay under, in bytes.
  u64 memory = u64{1} << 30;
  BloscOptions blosc;  ///< Only for `Format::blosc`.
};

/// Whether Billow writes the format: all but `automatic` and Hadoop's framings.
bool can_compress(Format format);

/// The most bytes that an input of this size can become, by one call, as a chunk or as a stream.
u64 compress_bound(u64 input_bytes, const CompressOptions& options = {});

/// Compresses all of `input`, to the bytes that a `CompressStream` would give. As zstd, or as LZ4
/// with checksums, those are a frame for each MiB.
std::vector<std::byte> compress(const Device& device, std::span<const std::byte> input,
                                const CompressOptions& options = {});
std::vector<std::byte> compress(const Device& device, const Buffer<std::byte>& input,
                                const CompressOptions& options = {});

/// The same into the caller's memory, which is faster. Returns the size of the output; if that does
/// not fit, the code is `limit_exceeded`.
u64 compress(const Device& device, std::span<const std::byte> input, std::span<std::byte> output,
             const CompressOptions& options = {});

/// Compresses batches of independent chunks, each to one frame, member or block of the format. The
/// results are packed: they lie end to end from the start of the output, in the chunks' order.
/// Chunks may start at any byte, and may overlap. Any thread may use it.
class BatchEncoder {
 public:
  BatchEncoder(const Device& device, const CompressOptions& options);

  /// The size of output that is enough for these chunks, whatever they hold.
  u64 bound(std::span<const Extent> chunks) const;

  /// Adds the work to the caller's list, with no read-back. `offsets` gets one more element than
  /// there are chunks: result `i` runs from `offsets[i]` to `offsets[i + 1]`. The output must hold
  /// `bound(chunks)` bytes, and those must fit one binding.
  void record(Commands& commands, const Buffer<std::byte>& input, std::span<const Extent> chunks,
              const Buffer<std::byte>& output, const Buffer<u32>& offsets) const;

  /// Does the work, waits for it, and returns where each result lies. The output stays on the
  /// device, and must hold `bound(chunks)` bytes.
  std::vector<Extent> run(const Buffer<std::byte>& input, std::span<const Extent> chunks,
                          const Buffer<std::byte>& output) const;
  /// The same, from host memory to host memory. If the results do not fit, the code is
  /// `limit_exceeded`.
  std::vector<Extent> run(std::span<const std::byte> input, std::span<const Extent> chunks,
                          std::span<std::byte> output) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Compresses one stream of any length, under `CompressOptions::memory`. Output goes to a sink, in
/// order, some time after its input was written, and does not depend on the sizes of the writes.
/// A format that is one block (`lz4_block`, `lz4_sized`, `snappy`, `blosc`) is held until `finish`.
/// After an exception, the sink's own included, each call throws it again.
class CompressStream {
 public:
  /// Called one call at a time, perhaps on a thread of the stream's own. The bytes last for the
  /// call.
  using Sink = std::function<void(std::span<const std::byte>)>;

  CompressStream(const Device& device, const CompressOptions& options, Sink sink);
  CompressStream(CompressStream&&) noexcept;
  CompressStream& operator=(CompressStream&&) noexcept;
  /// Drops any output that `finish` has not delivered.
  ~CompressStream();

  /// Feeds the next piece of input, of any size.
  void write(std::span<const std::byte> input);
  void write(const Buffer<std::byte>& input);
  /// Feeds what `read` puts in the memory that it is given, which saves a copy. It returns how many
  /// bytes it put there, and is called until that is none.
  void write_from(const std::function<std::size_t(std::span<std::byte>)>& read);

  /// Returns once the sink has had output from which all the input so far can be decoded. That
  /// changes the bytes, and a stream that is flushed often is slow and large. It does nothing for
  /// a format that is one block.
  void flush();
  /// Ends the input, and returns the size of the whole output once the sink has had all of it.
  u64 finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace billow
