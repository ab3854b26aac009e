#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "billow/commands.hpp"
#include "billow/error.hpp"
#include "billow/profile.hpp"

namespace billow {

enum class DeviceKind : std::uint8_t {
  gpu,
  software,   ///< A driver that runs on the CPU, such as lavapipe.
  reference,  ///< Billow's interpreter: slow, and the definition of what a kernel means.
};

/// "gpu", "software" or "reference".
std::string_view name_of(DeviceKind kind);

struct DeviceInfo {
  std::string name;
  std::string backend;  ///< "cuda", "wgpu" or "reference".
  std::string driver;
  DeviceKind kind = DeviceKind::gpu;
  Limits limits;
  int cuda_ordinal = -1;  ///< What CUDA's own calls know a device of that back end by.
};

/// How the reference device runs a kernel. No correct kernel's result depends on these.
struct ReferenceOptions {
  u32 subgroup_size = 16;  ///< A power of two from 4 to 128.
  u64 seed = 0;            ///< Any other than zero shuffles the order in which invocations run.
  u64 max_steps = u64{1} << 30;  ///< For one workgroup. Running out is an error.
};

struct DeviceOptions {
  /// "auto", a back end, "cuda:N" as CUDA numbers its GPUs, an index into `Device::list()`, or part
  /// of a name. Left empty, it is the environment's `BILLOW_DEVICE`, or else "auto", which prefers
  /// a real GPU.
  std::string select;
  /// A wait is an error once the device has finished no submission for this long.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  /// Passes the labels of GPU objects on to the driver, for a capture tool or a validation layer.
  bool debug = false;
  /// The JSON of a `Certificate`. The device must be the one that it names, and then refuses any
  /// kernel that uses an op which has not passed.
  std::string certificate;
  ReferenceOptions reference;
  /// A `cudaStream_t` of the primary context, on which a CUDA device then does all of its work.
  std::optional<void*> cuda_stream;
  /// Each thread that waits for the device calls this after 5 ms, and then every 50 ms. If it
  /// throws, the wait ends with that exception; the work itself is not cancelled.
  std::function<void()> while_waiting;
  /// With no `cuda_stream`, a CUDA device works on the legacy default stream rather than on one of
  /// its own. Unlike `cuda_stream`, this does not rule out other devices.
  bool use_default_cuda_stream = false;
  /// More folders like `site-packages`, in which to look for the NVRTC that pip installs.
  std::vector<std::string> python_path;
  /// Called with the reason when "auto" opens another device although NVIDIA's driver is installed.
  std::function<void(const std::string&)> warn;
};

/// What one search of the machine finds.
struct DeviceSurvey {
  /// Every device that `Device::open` can choose from, best first.
  std::vector<DeviceInfo> devices;
  /// For each back end that offers no device or passes over one, the reason.
  std::vector<std::string> absences;
};

/// A line from `print_`.
struct PrintedLine {
  std::string kernel;
  u32 invocation = 0;  ///< Its `global_index()`.
  std::string text;
  bool operator==(const PrintedLine&) const = default;
};

/// What a new buffer holds.
enum class Contents : std::uint8_t {
  zero,
  undefined,  ///< Saves a pass over scratch that a kernel fills before it reads.
};

/// A GPU, or something that stands in for one. Copies name the same device, and any thread may use
/// it. Work runs in the order of its submission.
class Device {
 public:
  static Device open(const DeviceOptions& options = {});
  /// Searches for devices as `open` does with these options, but ignores `select`.
  static DeviceSurvey survey(const DeviceOptions& options = {});
  /// The two halves of `survey()`.
  static std::vector<DeviceInfo> list();
  static std::vector<std::string> absences();

  explicit Device(std::shared_ptr<runtime::Context> context) : context_(std::move(context)) {}

  const DeviceInfo& info() const;

  template <Storable T>
  Buffer<T> allocate(u64 count, Contents contents = Contents::zero) const {
    return Buffer<T>(allocate_bytes(detail::byte_count(count, sizeof(T)), contents));
  }
  /// The caller's own CUDA memory as a buffer, with no copy. `owner` is kept as long as it is used.
  template <Storable T>
  Buffer<T> wrap(T* address, u64 count, const std::shared_ptr<void>& owner = {}) const {
    return Buffer<T>(wrap_bytes(address, detail::byte_count(count, sizeof(T)), owner));
  }
  /// Where a buffer lies on a CUDA device.
  template <Storable T>
  T* address(const Buffer<T>& buffer) const {
    return static_cast<T*>(address_of(buffer.region()));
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
  /// A new buffer with a copy of each of these, one after another.
  Buffer<std::byte> gather(std::span<const std::span<const std::byte>> parts) const;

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
    std::vector<T> host;
    detail::with_host_memory([&] { host.resize(from.size()); });
    read(host, from);
    return host;
  }

  /// Runs one kernel and waits for it.
  template <class... Args>
    requires(!ArgumentStruct<std::remove_cvref_t<Args>> && ...)
  Outputs run(const Kernel& kernel, const Grid& grid, Args&&... arguments) const {
    Commands list = commands();
    Outputs outputs = list.run(kernel, grid, std::forward<Args>(arguments)...);
    list.submit().wait();
    return outputs;
  }
  template <class Arguments>
  Outputs run(const TypedKernel<Arguments>& kernel, const Grid& grid,
              const std::type_identity_t<Arguments>& arguments) const {
    Commands list = commands();
    Outputs outputs = list.run(kernel, grid, arguments);
    list.submit().wait();
    return outputs;
  }
  Commands commands() const { return Commands(context_); }

  /// Runs WGSL that Billow has not verified, with one invocation for each word of output, on a
  /// WebGPU device. docs/runtime.md gives its bindings. `workgroup_size` must be the shader's own,
  /// and may be left out where the shader states that as a plain number.
  std::vector<std::byte> dispatch_wgsl(std::string_view source, std::span<const std::byte> input,
                                       u64 output_size,
                                       std::optional<u32> workgroup_size = {}) const;

  /// Calls `work`, and returns the time of each kernel that was submitted and waited for meanwhile.
  /// The list is empty on a device with no clock.
  std::vector<KernelTime> profile(const std::function<void()>& work) const;
  /// Takes the lines that kernels have printed, from each run that has been waited for. Those of a
  /// run are in the order of its invocations. Where some were dropped, a line says so.
  std::vector<PrintedLine> printed() const;
  Statistics statistics() const;
  /// Frees the memory that the pool keeps for reuse.
  void trim() const;

 private:
  detail::Region allocate_bytes(u64 bytes, Contents contents) const;
  detail::Region wrap_bytes(void* address, u64 bytes, const std::shared_ptr<void>& owner) const;
  void* address_of(const detail::Region& region) const;
  void write_bytes(const detail::Region& to, std::span<const std::byte> from) const;
  void read_bytes(std::span<std::byte> to, const detail::Region& from) const;

  std::shared_ptr<runtime::Context> context_;
};

}  // namespace billow
