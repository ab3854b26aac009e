#pragma once

/// All that the runtime asks of a kind of device. Calls have checked arguments, and come one at a
/// time, except that any thread may compile or prepare at any time.

#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "billow/device.hpp"
#include "ir/verify.hpp"

namespace billow::runtime {

enum class Heap : std::uint8_t { device, upload, download };

class Allocation {
 public:
  virtual ~Allocation() = default;
  /// The address of staging memory, while no unfinished submission uses it.
  virtual std::byte* host() = 0;
  /// The address of device memory, where callers can use one.
  virtual std::byte* address() { return nullptr; }
};

class Pipeline {
 public:
  virtual ~Pipeline() = default;
};

/// Offsets and sizes are whole words, except in a binding, which is whole elements.
struct Range {
  Allocation* allocation = nullptr;
  u64 offset = 0;
  u64 bytes = 0;
};

/// Allocations start and end at a multiple of this, which is where WebGPU can start a binding.
inline constexpr u64 binding_alignment = 256;

struct Dispatch {
  const Pipeline* pipeline = nullptr;
  std::vector<u32> parameters;  ///< One of 64 bits takes two, the low half first.
  std::vector<Range> bindings;  ///< Each has room for at least one element.
  std::vector<u32> sizes;       ///< The elements in each binding.
  u32 groups = 0;
  std::optional<Range> indirect;  ///< The word that holds the number of groups instead.
  u32 repeats = 1;
};

struct Copy {
  Range to;
  Range from;
};

struct Clear {
  Range range;
};

/// Tells a checking device that memory now holds nothing that may be read.
struct Discard {
  Range range;
};

using Command = std::variant<Dispatch, Copy, Clear, Discard>;

/// Seconds, by the device's clock.
struct Interval {
  double begin = 0;
  double end = 0;
};

class Fence {
 public:
  virtual ~Fence() = default;
  /// Never blocks. Throws if the work has failed.
  virtual bool is_done() = 0;
  /// Once done: the time of each dispatch, if it was asked for and the device has a clock.
  virtual std::vector<Interval> intervals() = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;
  virtual const DeviceInfo& info() const = 0;
  virtual std::unique_ptr<Allocation> allocate(Heap heap, u64 bytes) = 0;
  /// If the program traps or prints, its dispatches have the sidecar as a last binding.
  virtual std::unique_ptr<Pipeline> compile(const ir::Verified& program) = 0;
  /// Its dispatches have the input and the output as bindings, and the uniform's four words as
  /// parameters. Null if the device has no WGSL.
  virtual std::unique_ptr<Pipeline> compile_wgsl(const std::string& /*source*/) { return nullptr; }
  /// The caller's memory, from the multiple of `binding_alignment` at or before `address`. Null if
  /// the device has no addresses.
  virtual std::unique_ptr<Allocation> wrap(std::byte* /*address*/, u64 /*bytes*/,
                                           const std::shared_ptr<void>& /*owner*/) {
    return nullptr;
  }
  /// Fills in the statistics of the back end's own caches.
  virtual void report(Statistics& /*statistics*/) const {}
  /// Compiles what only the commands show the need for. It comes before their `submit`.
  virtual void prepare(std::span<const Command> /*commands*/) {}
  /// Runs after all earlier submissions. Allocations of the device heap may be freed at once.
  virtual std::unique_ptr<Fence> submit(std::span<const Command> commands, bool timed) = 0;
  /// Starts a copy to staging that waits for no submission and holds none up. Any thread may call
  /// it and poll its fence, at any time. Null if the device has no queue for that.
  virtual std::unique_ptr<Fence> download_aside(const Copy& /*copy*/) { return nullptr; }
};

/// A device that has been found and not yet opened.
struct Candidate {
  DeviceInfo info;
  std::function<std::unique_ptr<Backend>()> open;
};

/// What a back end found: devices, or the reason for none.
struct Search {
  std::vector<Candidate> devices;
  std::optional<Error> absence;
};

}  // namespace billow::runtime
