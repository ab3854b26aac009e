#pragma once

#include "objects.hpp"

namespace billow::python {

/// Decodes a stream to the host, on the engines that a chooser picks.
class Reader {
 public:
  /// For input that is read once, on the caller's thread. The options' dictionary and name must
  /// outlive it.
  Reader(const host::Chooser& chooser, const DecompressOptions& options, host::Source source);
  /// It reads on from where `seekable` is, which must outlive it and not be used meanwhile.
  Reader(SeekableReader& seekable, const DecompressOptions& options, std::optional<u64> size);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  /// Fills some or all of `output`, and returns how many bytes. None means the end. It is called
  /// without the GIL.
  std::size_t read(std::span<std::byte> output);
  /// All that is left.
  nb::bytes read_all();
  /// It is complete once `read` has returned none.
  StreamSummary summary() const;

 private:
  bool is_at_end();
  bool is_on_device() const;
  void hand_over(const Device& device);
  std::size_t replay(std::span<std::byte> space);
  std::size_t pull(std::span<std::byte> output);
  u64 room_for_the_rest() const;

  DecompressOptions options_;
  std::optional<u64> input_size_;
  std::span<const std::byte> unread_;  ///< Of the piece at hand.
  u64 position_ = 0;

  SeekableReader* seekable_ = nullptr;  ///< With this, none of the rest is used.
  host::Source source_;
  /// It stays until a device has had the input that it kept.
  std::optional<host::HeadStart> on_host_;
  std::span<const std::byte> to_replay_;
  u64 to_skip_ = 0;  ///< The device's output that the host has already given.
  std::optional<OfThisProcess<StreamReader>> pulled_;  ///< Once a device has taken over.
};

}  // namespace billow::python
