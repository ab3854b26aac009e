#pragma once

/// Decoding one file: on the host for as long as that is the better choice, and then on a device.

#include "engines.hpp"
#include "input.hpp"

namespace billow::cli {

/// How `decompress` and `grep` decode their files.
struct Decoding {
  DecompressOptions options;
  fs::path dictionary_file;
  std::vector<std::byte> dictionary;

  void read_dictionary();
  DecompressOptions for_file(const fs::path& path) const;
};

/// Where a file's output goes. Each byte goes to one of the sinks, once and in order.
struct Consumer {
  /// For the host's output, and for a device's unless there is a `device_sink`.
  Stream::HostSink host_sink;
  Stream::DeviceSink device_sink;
  /// Called when a device takes over. It returns how many of the last bytes it wants again.
  std::function<u64(const Device&)> on_hand_over = [](const Device&) { return 0; };
  /// If a device would do the sinks' work too, this rehearses that.
  host::HeadStart::SlabWork slab_work;

  /// Called after each read, with the bytes read so far.
  std::function<void(u64)> after_read = [](u64) {};
  /// Called once a device's sink has had all that can be decoded so far.
  std::function<void()> after_flush = [] {};
  /// Flushes soon after the start, and then ever more seldom, for a sink that may need no more.
  bool may_stop_early = false;
};

struct Decoded {
  StreamSummary summary;
  Engines engines;
};

Decoded decode(const host::Chooser& chooser, const InputFile& input,
               const DecompressOptions& options, const Consumer& consumer);

/// What a user has to be told about a stream that decoded without an error, if anything.
std::optional<std::string> warning_for(const StreamSummary& summary);

}  // namespace billow::cli
