#pragma once

/// Decompression on a device: one call, a batch of chunks, or a stream that is fed or read.

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "billow/device.hpp"

namespace billow {

enum class Format : u32 {
  automatic,  ///< Told from the content, and failing that from `DecompressOptions::name`.
  gzip,
  zlib,
  deflate,  ///< Raw, as in a zip file.
  zstd,
  lz4,            ///< Frames, as the `lz4` command writes them.
  lz4_block,      ///< One raw block, as `LZ4_compress_default` writes it.
  snappy,         ///< One raw block, as `snappy::Compress` writes it.
  snappy_framed,  ///< Snappy's framing format, of `.sz` files.
  blosc,          ///< Chunks of Blosc 1, with any of its codecs and shuffles.
  hadoop_snappy,  ///< The blocks that Hadoop's codecs write, and so Spark and Hive.
  hadoop_lz4,
  lz4_sized,  ///< One raw block after its size, as numcodecs writes it, and Firefox after a magic.
};

struct FormatInfo {
  Format format;
  std::string_view name;  ///< As the command and Python take it, such as "lz4-block".
  /// Those of its files, in lower case and with the dot. Two formats may share one.
  std::span<const std::string_view> suffixes;
};

/// Every format, in the order of `Format`, without `automatic`.
std::span<const FormatInfo> formats();
/// The format's name, or "auto".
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
  /// Whether one call, or a `StreamReader`, accepts input that it has not decoded: other bytes
  /// after a gzip member, or a second zlib stream. A `Stream` always does, and its summary tells of
  /// them.
  bool allow_stray_bytes = false;
  /// The name of the input's file, if it has one. Its suffix helps to tell a format that has no
  /// magic number, and keeps compressed input that Billow cannot read from passing as plain.
  std::string_view name;
};

/// Decompresses all of `input`. Bad input is a `DataError`.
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

/// The same for a table that a kernel writes.
BILLOW_STRUCT(DeviceChunk, (u32, input_offset), (u32, input_size), (u32, slot_offset),
              (u32, slot_size));

/// Later releases may add to the list.
enum class ChunkStatus : u32 {
  ok,
  stray_bytes,       ///< The output is whole, and other bytes follow a gzip member or Blosc chunk.
  corrupt,           ///< It breaks the rules of its format.
  truncated,         ///< It ends too early.
  too_big,           ///< Its output does not fit its slot.
  bad_checksum,      ///< It decodes, to bytes other than those that were compressed.
  needs_dictionary,  ///< It names a dictionary that was not given.
  over_limit,        ///< It passes a limit. `record` has lower ones than `run`.
  out_of_range,      ///< Its `DeviceChunk` lies outside the input or the output.
  unsupported,       ///< It is of a later version of its format, such as Blosc 2.
};

/// The error for bad input to a stream or to one call. Its code is `invalid_data`.
class DataError : public Error {
 public:
  DataError(ChunkStatus status, const std::string& message, const std::string& fix)
      : Error(ErrorCode::invalid_data, message, fix), status_(status) {}

  /// The kind of fault, as a batch would name it.
  ChunkStatus status() const noexcept { return status_; }

 private:
  ChunkStatus status_;
};

/// `size` is the number of bytes written to the slot; the rest of the slot is unchanged.
BILLOW_STRUCT(ChunkResult, (ChunkStatus, status), (u32, size));

/// Decompresses batches of independent chunks in one format. A bad chunk gets a status, and does
/// not affect the others. Any thread may use it.
///
/// `consumed`, where it is given, gets one element a chunk: the bytes of the chunk's input that
/// were decoded, or zero if it failed. That is less than all only if other bytes follow its data.
class BatchDecoder {
 public:
  /// `options` must name the format.
  BatchDecoder(const Device& device, const DecompressOptions& options);

  /// Adds the work to the caller's list, with no read-back. `results` gets one element a chunk.
  /// It has to plan for the worst case, so for much zstd `run` is faster. And it leaves a chunk
  /// that would make a dispatch too long as `over_limit`, where `run` decodes it as a stream.
  void record(Commands& commands, const Buffer<std::byte>& input, std::span<const Chunk> chunks,
              const Buffer<std::byte>& output, const Buffer<ChunkResult>& results,
              const std::optional<Buffer<u32>>& consumed = {}) const;

  /// The same with a table that is on the device, and that earlier work in the list may write. One
  /// workgroup decodes each chunk, so it suits many small ones. The slots must not overlap.
  void record_table(Commands& commands, const Buffer<std::byte>& input,
                    const Buffer<DeviceChunk>& chunks, const Buffer<std::byte>& output,
                    const Buffer<ChunkResult>& results,
                    const std::optional<Buffer<u32>>& consumed = {}) const;

  /// Does the work and waits for it. The output stays on the device.
  std::vector<ChunkResult> run(const Buffer<std::byte>& input, std::span<const Chunk> chunks,
                               const Buffer<std::byte>& output, std::span<u32> consumed = {}) const;
  /// The same, from host memory to host memory.
  std::vector<ChunkResult> run(std::span<const std::byte> input, std::span<const Chunk> chunks,
                               std::span<std::byte> output, std::span<u32> consumed = {}) const;

  /// The size that each chunk decompresses to, by parsing it: no header is taken at its word. A
  /// chunk that passes here can still fail on a checksum, a stated size, a match's offset or zstd's
  /// literals.
  std::vector<ChunkResult> sizes(const Buffer<std::byte>& input, std::span<const Extent> chunks,
                                 std::span<u32> consumed = {}) const;
  std::vector<ChunkResult> sizes(std::span<const std::byte> input, std::span<const Extent> chunks,
                                 std::span<u32> consumed = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// What a whole stream held.
struct StreamSummary {
  Format format = Format::automatic;  ///< It stays so for plain input.
  u64 output_bytes = 0;
  bool stray_bytes = false;  ///< Bytes other than zeros follow the last gzip member.
  u64 input_bytes = 0;     ///< Where the compressed data ended. Zeros after gzip count as its own.
  u64 trailing_bytes = 0;  ///< What followed that, which was not decoded.
  bool another_stream_follows = false;  ///< Those bytes begin with a second zlib stream.
  bool lacks_end_marker = false;  ///< It is BGZF without its last, empty member: it may be cut.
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

  /// Returns once the sink has had all that can be decoded from the input so far. It is for input
  /// that has paused: a stream that is flushed often is slow.
  void flush();
  /// Ends the input, and returns once the sink has had all of the output.
  StreamSummary finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Decompresses one stream as its output is asked for, under `DecompressOptions::memory`. The
/// output that came before a fault is read first; from then on, each call throws the same
/// exception.
class StreamReader {
 public:
  /// Puts input in the memory that it is given, and returns how many bytes. None means that the
  /// input has ended, and fewer than would fit that it has paused: what has come is then decoded.
  using Source = std::function<std::size_t(std::span<std::byte>)>;

  /// `source` is called only from `read`, on the caller's thread.
  StreamReader(const Device& device, const DecompressOptions& options, Source source);
  StreamReader(StreamReader&&) noexcept;
  StreamReader& operator=(StreamReader&&) noexcept;
  ~StreamReader();

  /// Fills some or all of `output`, and returns how many bytes. None means that the stream has
  /// ended and has passed all of its checks, unless `output` is empty.
  std::size_t read(std::span<std::byte> output);
  /// It is complete once `read` has returned none.
  StreamSummary summary() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// The kernels that the decoders and the search are made of, for `explain`.
std::vector<Kernel> built_in_kernels();

}  // namespace billow
