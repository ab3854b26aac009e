#pragma once

/// The host engine: zlib-ng, libzstd, liblz4, libsnappy and c-blosc behind Billow's options, limits
/// and errors. It is for work that is too small to pay for a GPU, and for machines that have none.
/// Link `billow::host` for it. No call that is given a `Device` ever uses it.

#include "billow/compress.hpp"
#include "billow/search.hpp"

namespace billow::codec {
class Observer;
}

namespace billow::host {

/// Their names and versions, as one line.
std::string libraries();

/// Puts input in the memory that it is given, and returns how many bytes. None means the end.
using Source = std::function<std::size_t(std::span<std::byte>)>;
/// A source of bytes that are in memory, and that it does not own.
Source source_of(std::span<const std::byte> bytes);

/// Decompresses all of `input`. Bad input is a `DataError`.
std::vector<std::byte> decompress(std::span<const std::byte> input,
                                  const DecompressOptions& options = {});

/// The format whose magic number `input` begins with, or else `automatic`.
Format format_by_magic(std::span<const std::byte> input);
/// Whether `input` begins as BGZF, and does not end with the marker that its specification gives.
bool may_lack_end_marker(std::span<const std::byte> input);

/// Decompresses one stream as its output is asked for. The output that came before a fault is given
/// first; from then on, each call throws the same exception.
class StreamReader {
 public:
  /// `source` is called only from `next`, and only when no output can be made without it.
  /// `observer` is for the library's own use.
  StreamReader(const DecompressOptions& options, Source source,
               codec::Observer* observer = nullptr);
  StreamReader(StreamReader&&) noexcept;
  StreamReader& operator=(StreamReader&&) noexcept;
  ~StreamReader();

  /// The next piece of output, which lasts until the next call. An empty one means that the stream
  /// has ended and has passed all of its checks.
  std::span<const std::byte> next();
  /// Its format and counts are those so far, and the rest is known once the stream has ended.
  StreamSummary summary() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Compresses all of `input`, on many threads if it is large. The bytes differ from a device's.
std::vector<std::byte> compress(std::span<const std::byte> input,
                                const CompressOptions& options = {});

/// As `billow::CompressStream`. The sink is called only while a call of the stream's is running.
class CompressStream {
 public:
  using Sink = billow::CompressStream::Sink;

  CompressStream(const CompressOptions& options, Sink sink);
  CompressStream(CompressStream&&) noexcept;
  CompressStream& operator=(CompressStream&&) noexcept;
  ~CompressStream();

  void write(std::span<const std::byte> input);
  void write_from(const Source& read);
  void flush();
  u64 finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Strings made ready to be found in host memory, with the rules and limits of `billow::Patterns`.
class Patterns {
 public:
  explicit Patterns(std::span<const std::string> patterns, const PatternOptions& options = {});

  /// The offset of a byte of the match that ends first, if there is one.
  std::optional<u64> find(std::string_view text) const;
  /// Every match, those that overlap too: by offset, and the shorter first. `line` is left zero.
  std::vector<Match> find_all(std::string_view text) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Asks for huge pages under large memory that has yet to be written, which about halves the time
/// of the first write.
void prefer_huge_pages(std::span<std::byte> memory);

}  // namespace billow::host
