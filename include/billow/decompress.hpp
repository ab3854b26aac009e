#pragma once

/// Decompression on a device: one call, a batch of chunks, or a stream.

#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "billow/device.hpp"

namespace billow {

enum class Format : u32 {
  automatic,  ///< Told from the content: gzip, zlib, zstd or an LZ4 frame.
  gzip,
  zlib,
  deflate,  ///< Raw, as in a zip file.
  zstd,
  lz4,        ///< Frames, as the `lz4` command writes them.
  lz4_block,  ///< One raw block, as `LZ4_compress_default` writes it.
};

/// "auto", "gzip", "zlib", "deflate", "zstd", "lz4" or "lz4-block".
std::string_view name_of(Format format);

struct DecompressOptions {
  Format format = Format::automatic;
  /// For zstd (raw or trained), zlib, raw deflate or an LZ4 block. It is copied.
  std::span<const std::byte> dictionary;
  /// Whether checksums are verified. All else about the input is always checked.
  bool verify = true;
  /// A stream, or one call, fails when its output would pass this many bytes.
  u64 max_output = std::numeric_limits<u64>::max();
  /// The working memory to stay under, in bytes.
  u64 memory = u64{1} << 30;
  /// Whether a stream, or one call, passes input on unchanged if it is of no compressed format.
  bool allow_plain = false;
};

/// Decompresses all of `input`. Bad input is an `Error` with the code `invalid_data`.
std::vector<std::byte> decompress(const Device& device, std::span<const std::byte> input,
                                  const DecompressOptions& options = {});

/// The same into the caller's memory, which is faster. Returns the size of the output; if that does
/// not fit, the code is `limit_exceeded`.
u64 decompress(const Device& device, std::span<const std::byte> input, std::span<std::byte> output,
               const DecompressOptions& options = {});

/// The same two with the output left on the device. The first needs room for it twice over.
Buffer<std::byte> decompress_to_device(const Device& device, std::span<const std::byte> input,
                                       const DecompressOptions& options = {});
u64 decompress_to_device(const Device& device, std::span<const std::byte> input,
                         const Buffer<std::byte>& output, const DecompressOptions& options = {});

/// A range of bytes.
struct Extent {
  u64 offset = 0;
  u64 size = 0;
};

/// Where one chunk of a batch lies in the input, and its slot in the output. Both may start at any
/// byte. Slots may not overlap.
struct Chunk {
  Extent input;
  Extent slot;
};

/// Later releases may add to the list.
enum class ChunkStatus : u32 {
  ok,
  stray_bytes,       ///< The output is whole, and other bytes follow the last gzip member.
  corrupt,           ///< It breaks the rules of its format.
  truncated,         ///< It ends too early.
  too_big,           ///< Its output does not fit its slot.
  bad_checksum,      ///< It decodes, to bytes other than those that were compressed.
  needs_dictionary,  ///< It names a dictionary that was not given.
  over_limit,        ///< It passes a limit. `record` has lower ones than `run`.
};

/// `size` is the number of bytes written to the slot; the rest of the slot is unchanged.
BILLOW_STRUCT(ChunkResult, (ChunkStatus, status), (u32, size));

/// Decompresses batches of independent chunks in one format. A bad chunk gets a status, and does
/// not affect the others. Any thread may use it.
class BatchDecoder {
 public:
  /// `options` must name the format.
  BatchDecoder(const Device& device, const DecompressOptions& options);

  /// Adds the work to the caller's list, with no read-back. `results` gets one element a chunk.
  /// It has to plan for the worst case, so for much zstd `run` is faster. And it leaves a chunk
  /// that would make a dispatch too long as `over_limit`, where `run` decodes it as a stream.
  void record(Commands& commands, const Buffer<std::byte>& input, std::span<const Chunk> chunks,
              const Buffer<std::byte>& output, const Buffer<ChunkResult>& results) const;

  /// Does the work and waits for it. The output stays on the device.
  std::vector<ChunkResult> run(const Buffer<std::byte>& input, std::span<const Chunk> chunks,
                               const Buffer<std::byte>& output) const;
  /// The same, from host memory to host memory.
  std::vector<ChunkResult> run(std::span<const std::byte> input, std::span<const Chunk> chunks,
                               std::span<std::byte> output) const;

  /// The size that each chunk decompresses to, by parsing it: no header is taken at its word. A
  /// chunk that passes here can still fail on a checksum, a match's offset or zstd's literals.
  std::vector<ChunkResult> sizes(const Buffer<std::byte>& input,
                                 std::span<const Extent> chunks) const;
  std::vector<ChunkResult> sizes(std::span<const std::byte> input,
                                 std::span<const Extent> chunks) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// What a whole stream held.
struct StreamSummary {
  Format format = Format::automatic;  ///< It stays so for plain input.
  u64 output_bytes = 0;
  bool stray_bytes = false;  ///< Bytes other than zeros follow the last gzip member.
};

/// Decompresses one stream of any length, under `DecompressOptions::memory`. Output goes to a sink,
/// in order, some time after its input was written; a checksum that covers it may fail later still.
/// After an exception, the sink's own included, each call throws it again.
class Stream {
 public:
  /// Called on a thread of the stream's own, one call at a time. The bytes last for the call.
  using HostSink = std::function<void(std::span<const std::byte>)>;
  /// Called from `write` and `finish`. The buffer is the sink's to keep.
  using DeviceSink = std::function<void(const Buffer<std::byte>&)>;

  Stream(const Device& device, const DecompressOptions& options, HostSink sink);
  Stream(const Device& device, const DecompressOptions& options, DeviceSink sink);
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  /// Drops any output that `finish` has not delivered.
  ~Stream();

  /// Feeds the next piece of input, of any size.
  void write(std::span<const std::byte> input);
  void write(const Buffer<std::byte>& input);
  /// Feeds what `read` puts in the memory that it is given, which saves a copy. It returns how many
  /// bytes it put there, and is called until that is none.
  void write_from(const std::function<std::size_t(std::span<std::byte>)>& read);

  /// Ends the input, and returns once the sink has had all of the output.
  StreamSummary finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// The kernels that the decoders and the search are made of, for `explain`.
std::vector<Kernel> built_in_kernels();

}  // namespace billow
