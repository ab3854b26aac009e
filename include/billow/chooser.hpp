#pragma once

/// Choosing between the host engine and a GPU, as the device `auto` does. It is in `billow::host`.
///
/// Opening a GPU takes tenths of a second, and seconds if its kernels are not yet compiled. So work
/// starts on the host, whose own speed soon shows what a GPU would save. If that is enough, one is
/// made ready on another thread while the host carries on, and takes over once it is ready.

#include <chrono>

#include "billow/host.hpp"
#include "billow/seek.hpp"

namespace billow::host {

using Seconds = std::chrono::duration<double>;

/// What a ready GPU is taken to need for this much uncompressed data, from host memory to host
/// memory. The speed is about its lowest, which is where the host has to hash it all for a
/// checksum.
inline Seconds gpu_time(double bytes) {
  constexpr Seconds latency(0.01);
  constexpr double bytes_per_second = 4e9;
  return latency + Seconds(bytes / bytes_per_second);
}

/// A kind of work that needs kernels of its own. A GPU is made ready for each.
struct Task {
  /// Does a little of the work, so that its kernels are compiled. It runs on another thread, and
  /// must own what it uses. If it throws, the host keeps the task.
  using Rehearsal = std::function<void(const Device&)>;

  std::string name;  ///< Such as "decompress zstd".
  std::function<Rehearsal()> make_rehearsal;
};

/// The time that a GPU which is ready would save on one job.
struct Saving {
  Seconds ahead{};   ///< If it took over now.
  Seconds missed{};  ///< On what the host has done since it last asked. Jobs add these up.
};

/// Copies share one device. Any thread may use it.
class Chooser {
 public:
  using Open = std::function<Device(const DeviceOptions&)>;

  /// `options.select` is "auto", "auto:NAME" to say which device may take over, "host", or a device
  /// that then gets all the work. A certificate rules the host out. It opens nothing yet, and may
  /// call `open` and `options.warn` on any thread.
  explicit Chooser(DeviceOptions options = {}, Open open = Device::open);

  /// One that gives all work to `device()`, for output that must be reproducible.
  Chooser without_host() const;

  /// Whether the host and a device may both get work.
  bool is_automatic() const;
  /// The device that all work must go to, if there is one. It is opened on first use.
  std::optional<Device> named_device() const;
  /// That device, or the best of any kind, for work that the host cannot do.
  Device device() const;

  /// Returns a GPU if one is ready and would save time. Otherwise it starts to make one ready, if
  /// the saving is above half a second, or the environment's `BILLOW_HEAD_START`. It does not wait,
  /// unless that is 0: a GPU then takes every job.
  std::optional<Device> choose(const Task& task, const Saving& saving) const;
  /// The same for a job that cannot change engines later. It waits, if the saving pays for that.
  std::optional<Device> choose_once(const Task& task, Seconds saving) const;
  /// Whether a GPU may yet take over: not if the host was named, or if none was found.
  bool may_hand_over() const;
  /// Why the host has done its work, such as "no GPU was found".
  std::string reason_for_host() const;

  /// Whether a thread is still making a GPU ready. The last copy waits for that when it is
  /// destroyed; a program that is done can end with `std::_Exit` instead.
  bool is_busy() const;
  void wait() const;

 private:
  class State;
  std::shared_ptr<State> state_;
  bool may_use_host_ = true;
};

/// Decodes a stream on the host, until it ends or a device takes over. The device decodes it again
/// from its start, which is quick, and its first `summary().output_bytes` are then to be dropped.
class HeadStart {
 public:
  /// More work that a device would do on each slab of output, for its rehearsal.
  using SlabWork = std::function<void(const Device&, const Buffer<std::byte>&)>;

  /// `size` is that of an input which the caller can read again from its start. Any other input is
  /// kept for `kept_input`, up to half of `options.memory`; after that it stays on the host.
  HeadStart(Chooser chooser, const DecompressOptions& options, Source source,
            std::optional<u64> size, SlabWork slab_work = {}, codec::Observer* observer = nullptr);
  HeadStart(const HeadStart&) = delete;
  HeadStart& operator=(const HeadStart&) = delete;
  ~HeadStart();

  /// As `StreamReader::next`, but it is also empty once there is a `successor`.
  std::span<const std::byte> next();
  StreamSummary summary() const;
  /// Counts the caller's own time on the output, if a device would save that too.
  void add_work(Seconds time);

  /// The device that has taken over. A named one does so at once.
  const std::optional<Device>& successor() const;
  /// With no `size`, all that has been read. The successor decodes this, and then reads on.
  std::span<const std::byte> kept_input() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// A reader on the engines that `chooser` picks: after each seek the host starts, and a GPU takes
/// over if the reading goes on for long.
SeekableReader open_seekable(const Chooser& chooser, SeekableFile file,
                             const DecompressOptions& options = {},
                             const SeekOptions& seeking = {});

/// The device that is to compress `size` bytes which begin with `head`, or none for the host.
std::optional<Device> device_to_compress(const Chooser& chooser, std::span<const std::byte> head,
                                         u64 size, const CompressOptions& options);

/// Whether outputs of these options can be joined into one stream that the stock tools read.
bool can_append(const CompressOptions& options);

/// As `CompressStream`, on the engine that a `Chooser` picks. Where `can_append` holds, the host
/// starts, and a GPU may take over with a new frame or member. Otherwise the engine is settled at
/// the start, and is the host unless the input's `size` is known.
class AutoCompressStream {
 public:
  AutoCompressStream(Chooser chooser, const CompressOptions& options, CompressStream::Sink sink,
                     std::optional<u64> size);
  AutoCompressStream(const AutoCompressStream&) = delete;
  AutoCompressStream& operator=(const AutoCompressStream&) = delete;
  ~AutoCompressStream();

  void write(std::span<const std::byte> input);
  void write_from(const Source& read);
  void flush();
  u64 finish();

  /// The device that has done all or the last part of the work, if one has.
  const std::optional<Device>& device() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace billow::host
