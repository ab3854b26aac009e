#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "billow/commands.hpp"

namespace billow {

enum class DeviceKind : std::uint8_t {
  gpu,
  software,   ///< A driver that runs on the CPU, such as lavapipe.
  reference,  ///< Billow's interpreter: slow, and the definition of what a kernel means.
};

struct DeviceInfo {
  std::string name;
  std::string backend;  ///< "wgpu" or "reference".
  std::string driver;
  DeviceKind kind = DeviceKind::gpu;
  Limits limits;
};

struct DeviceOptions {
  /// "auto", a back end, an index into `Device::list()`, or part of a name. Left empty, it is the
  /// environment's `BILLOW_DEVICE`, or else "auto", which prefers a real GPU.
  std::string select;
  /// How long a wait may take before it is an error.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

/// What a new buffer holds.
enum class Contents : std::uint8_t {
  zero,
  undefined,  ///< Saves a pass over scratch that a kernel fills before it reads.
};

/// What a device holds and has done since it was opened.
struct Statistics {
  u64 device_bytes = 0;       ///< Held now, in use or in the pool.
  u64 peak_device_bytes = 0;  ///< The most held since the last `trim`.
  u64 staging_bytes = 0;      ///< Host memory held for transfers.
  u64 allocations = 0;        ///< Requests that the pool could not serve.
  u64 compilations = 0;       ///< Kernels that the pipeline cache did not have.
};

/// A GPU, or something that stands in for one. Copies name the same device, and any thread may use
/// it. Work runs in the order of its submission.
class Device {
 public:
  static Device open(const DeviceOptions& options = {});
  /// Every device that `open` can choose from, best first.
  static std::vector<DeviceInfo> list();

  explicit Device(std::shared_ptr<runtime::Context> context) : context_(std::move(context)) {}

  const DeviceInfo& info() const;

  template <Storable T>
  Buffer<T> allocate(u64 count, Contents contents = Contents::zero) const {
    return Buffer<T>(allocate_bytes(detail::byte_count(count, sizeof(T)), contents));
  }
  Staging staging(u64 bytes, Direction direction) const;

  /// A new buffer with a copy of host memory.
  template <HostArray R>
  auto upload(const R& host) const {
    using T = std::ranges::range_value_t<R>;
    Buffer<T> buffer = allocate<T>(std::ranges::size(host), Contents::undefined);
    write(buffer, host);
    return buffer;
  }
  /// Copies host memory to the start of `to`.
  template <Storable T>
  void write(const Buffer<T>& to, std::type_identity_t<std::span<const T>> from) const {
    write_bytes(to.region(), std::as_bytes(from));
  }
  /// Waits for the work submitted so far, and copies all of `from` to the start of `to`.
  template <Storable T>
  void read(std::type_identity_t<std::span<T>> to, const Buffer<T>& from) const {
    read_bytes(std::as_writable_bytes(to), from.region());
  }
  template <Storable T>
  std::vector<T> read(const Buffer<T>& from) const {
    std::vector<T> host(from.size());
    read(host, from);
    return host;
  }

  /// Runs one kernel and waits for it.
  template <class... Args>
  void run(const Kernel& kernel, const Grid& grid, Args&&... arguments) const {
    Commands list = commands();
    list.run(kernel, grid, std::forward<Args>(arguments)...);
    list.submit().wait();
  }
  Commands commands() const { return Commands(context_); }

  /// Calls `work`, and returns the time of each kernel that was submitted and waited for meanwhile.
  /// The list is empty on a device with no clock.
  std::vector<KernelTime> profile(const std::function<void()>& work) const;
  Statistics statistics() const;
  /// Frees the memory that the pool keeps for reuse.
  void trim() const;

 private:
  detail::Region allocate_bytes(u64 bytes, Contents contents) const;
  void write_bytes(const detail::Region& to, std::span<const std::byte> from) const;
  void read_bytes(std::span<std::byte> to, const detail::Region& from) const;

  std::shared_ptr<runtime::Context> context_;
};

}  // namespace billow
