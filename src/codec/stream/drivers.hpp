#pragma once

/// The two ways to drive a `StreamDecoder`: by writing its input, and by asking for its output.

#include "codec/stream/decoder.hpp"

namespace billow::codec {

/// A decoder that keeps throwing the first exception that it threw.
class GuardedDecoder {
 public:
  GuardedDecoder(const Device& device, const DecompressOptions& options, Destination destination);

  void use(const std::function<void(StreamDecoder&)>& work);
  void write_from(const StreamReader::Source& read);
  void write(std::span<const std::byte> bytes);
  StreamSummary finish();

 private:
  void close(std::exception_ptr failure);

  std::unique_ptr<StreamDecoder> decoder_;
  std::exception_ptr failure_;
};

/// Decodes a stream as its output is asked for, as `StreamReader` describes.
class PulledStream {
 public:
  PulledStream(const Device& device, const DecompressOptions& options, StreamReader::Source source,
               Observer* observer = nullptr);

  /// The next piece of output, which lasts until the next call. It is empty only at the end.
  std::span<const std::byte> next();
  StreamSummary summary() const { return summary_; }

 private:
  std::span<const std::byte> fetch_piece(StreamDecoder& decoder);
  void feed(StreamDecoder& decoder);

  GuardedDecoder decoder_;
  StreamReader::Source source_;
  bool allows_stray_bytes_;
  bool source_has_ended_ = false;
  Staging piece_;
  StreamSummary summary_;
};

}  // namespace billow::codec
