#pragma once

/// Reading any part of a compressed file, by starting at the nearest seek point before it.
///
/// | File | Its seek points come from |
/// | --- | --- |
/// | gzip | An index in indexed_gzip's format, GZIDX, or else what the reader has decoded so far |
/// | BGZF | A `.gzi` index, or else its members' headers |
/// | zstd | The table of the seekable format, or else its frames' headers, or what was decoded |
/// | LZ4 frames | The headers of frames, and the lengths in independent blocks |
///
/// Any other file has one seek point, its start. A checksum is verified only if the reader decodes
/// all that it covers, in one go.

#include <string>

#include "billow/decompress.hpp"

namespace billow {

namespace seek {
class Reader;
}

/// Compressed bytes that can be read at any offset.
struct SeekableFile {
  static SeekableFile open(const std::string& path);
  /// A regular file from the descriptor's present offset on. The descriptor may then be closed.
  static SeekableFile of_descriptor(int descriptor, std::string path = {});

  /// Fills `to` from `offset` on, and returns how many bytes. Fewer mean that the file ends there.
  /// The reads are in order until the first seek.
  std::function<std::size_t(u64 offset, std::span<std::byte> to)> read;
  std::function<u64()> size;
  /// If it has one. An index is looked for beside it, and its suffix helps to tell the format.
  std::string path;
  bool has_quick_size = true;  ///< If not, only a seek calls `size`.
  /// Whether other threads may call `read`, also between the reader's calls. That is faster.
  bool allows_threads = false;
};

struct SeekOptions {
  /// The path of a GZIDX or `.gzi` index. Without one, the first seek looks for the file's path
  /// with `.gzidx` or `.gzi` added.
  std::string index;
  /// The output from one of gzip's seek points to the next, from 64 KiB to 1 GiB. Each point keeps
  /// 32 KiB, and a seek decodes up to this much.
  u64 spacing = u64{4} << 20;
  /// Called every 50 ms of a long read or seek, on the caller's thread. It may throw, to cancel.
  std::function<void()> while_waiting;
};

/// A `StreamReader` that can seek. An index that does not fit the file is a `DataError`. The points
/// that it remembers take up to an eighth of `DecompressOptions::memory`, and are then thinned out.
class SeekableReader {
 public:
  using Sink = std::function<void(std::span<const std::byte>)>;

  SeekableReader(const Device& device, SeekableFile file, const DecompressOptions& options = {},
                 const SeekOptions& seeking = {});
  /// For `host::open_seekable`.
  explicit SeekableReader(std::unique_ptr<seek::Reader> reader);
  SeekableReader(SeekableReader&&) noexcept;
  SeekableReader& operator=(SeekableReader&&) noexcept;
  ~SeekableReader();

  /// Fills some or all of `output`, and returns how many bytes. None means the end, unless `output`
  /// is empty. After an `Error`, each call throws it again until the next `seek`.
  std::size_t read(std::span<std::byte> output);
  /// The same with no copy: it reads all that is at hand, which lasts until the next call.
  std::span<const std::byte> next();
  /// Moves to this offset of the output, or to its end if that comes first, and returns which.
  u64 seek(u64 offset);
  u64 tell() const;
  /// It has the format from the first output on, and is complete once the end has been reached.
  StreamSummary summary() const;
  /// The device that has decoded since the last jump, unless the host engine has done it all.
  const std::optional<Device>& device() const;

  /// The suffix of the index that suits a gzip file: `.gzi` for BGZF, and otherwise `.gzidx`.
  /// Other formats have no index, and are an error.
  std::string index_suffix();
  /// Gives `sink` an index for a file of this name. One of those two suffixes chooses its format.
  /// For GZIDX it decodes and checks the whole file, and holds all of the index in memory.
  void write_index(std::string_view name, const Sink& sink);

 private:
  std::unique_ptr<seek::Reader> reader_;
};

}  // namespace billow
