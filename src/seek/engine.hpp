#pragma once

/// What decodes a reader's segments: a device, or the host engine.

#include <chrono>

#include "codec/stream/observer.hpp"
#include "seek/file.hpp"

namespace billow::seek {

/// How often `SeekOptions::while_waiting` is called.
inline constexpr std::chrono::milliseconds patience{50};

/// The input of one stream.
struct Feed {
  StreamReader::Source read;
  std::function<void()> rewind;
  std::optional<u64> size;      ///< Only if it is likely that all of it will be decoded.
  bool may_read_ahead = false;  ///< On any thread.
  std::function<void()> while_waiting;
};

/// The output of one stream.
class Pieces {
 public:
  virtual ~Pieces() = default;
  /// The next piece, which lasts until the next call. It is empty only at the end.
  virtual View next() = 0;
  virtual StreamSummary summary() const = 0;

  std::optional<Device> device;  ///< That gave the last piece, if one did.
};

/// Starts a stream, whose options allow stray bytes. Its arguments outlive that.
using Engine = std::function<std::unique_ptr<Pieces>(const DecompressOptions& options,
                                                     const Feed& feed, codec::Observer& observer)>;

Engine engine_of(const Device& device);

}  // namespace billow::seek
