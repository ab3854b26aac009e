#pragma once

/// The part of the CUDA driver API that Billow uses. Device addresses are 64 bits, like pointers.

#include <cstddef>
#include <memory>

#include "backends/cuda/library.hpp"

namespace billow::cuda {

using Handle = void*;

enum class Result : int {
  success = 0,
  out_of_memory = 2,
  stub_library = 34,
  no_device = 100,
  not_ready = 600,
  system_not_ready = 802,
  driver_mismatch = 803,
  compatibility_not_supported = 804
};
enum class Attribute : int {
  resident_lanes = 39,
  major = 75,
  minor = 76,
  multiprocessor_bytes = 81
};
enum class PointerAttribute : int { device_ordinal = 9 };

inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_without_timing = 2;

#define BILLOW_CUDA_CALL(name, symbol, ...) \
  Result (*const name)(__VA_ARGS__) = library.find<Result(__VA_ARGS__)>(#symbol)

/// The driver's library, if this machine has one.
std::optional<Library> load_driver();

/// tools/mock_cuda.cpp must define each of these functions too.
struct Driver {
  /// Loads the driver and initialises it, or throws the reason why it offers no GPU.
  static Driver start();

  /// Throws the error for a result other than success.
  void check(Result result) const;
  /// Such as "CUDA_ERROR_NO_DEVICE (100), no CUDA-capable device is detected".
  std::string describe(Result result) const;
  int attribute_of(int device, Attribute which) const;

  Library library;
  BILLOW_CUDA_CALL(init, cuInit, unsigned flags);
  BILLOW_CUDA_CALL(version, cuDriverGetVersion, int*);
  BILLOW_CUDA_CALL(device_count, cuDeviceGetCount, int*);
  BILLOW_CUDA_CALL(get_device, cuDeviceGet, int*, int ordinal);
  BILLOW_CUDA_CALL(device_name, cuDeviceGetName, char*, int size, int device);
  BILLOW_CUDA_CALL(device_memory, cuDeviceTotalMem_v2, std::size_t*, int device);
  BILLOW_CUDA_CALL(attribute, cuDeviceGetAttribute, int*, Attribute, int device);
  BILLOW_CUDA_CALL(retain_context, cuDevicePrimaryCtxRetain, Handle*, int device);
  BILLOW_CUDA_CALL(release_context, cuDevicePrimaryCtxRelease_v2, int device);
  BILLOW_CUDA_CALL(push_context, cuCtxPushCurrent_v2, Handle);
  BILLOW_CUDA_CALL(pop_context, cuCtxPopCurrent_v2, Handle*);
  BILLOW_CUDA_CALL(synchronize, cuCtxSynchronize, void);
  BILLOW_CUDA_CALL(allocate, cuMemAlloc_v2, void**, std::size_t);
  BILLOW_CUDA_CALL(free, cuMemFree_v2, void*);
  BILLOW_CUDA_CALL(allocate_pinned, cuMemHostAlloc, void**, std::size_t, unsigned flags);
  BILLOW_CUDA_CALL(free_pinned, cuMemFreeHost, void*);
  BILLOW_CUDA_CALL(pointer_attribute, cuPointerGetAttribute, int*, PointerAttribute, void*);
  BILLOW_CUDA_CALL(copy, cuMemcpyAsync, void* to, const void* from, std::size_t, Handle stream);
  BILLOW_CUDA_CALL(fill, cuMemsetD32Async, void*, unsigned, std::size_t words, Handle stream);
  BILLOW_CUDA_CALL(create_stream, cuStreamCreate, Handle*, unsigned flags);
  BILLOW_CUDA_CALL(destroy_stream, cuStreamDestroy_v2, Handle);
  BILLOW_CUDA_CALL(create_event, cuEventCreate, Handle*, unsigned flags);
  BILLOW_CUDA_CALL(destroy_event, cuEventDestroy_v2, Handle);
  BILLOW_CUDA_CALL(record_event, cuEventRecord, Handle, Handle stream);
  BILLOW_CUDA_CALL(wait_for_event, cuStreamWaitEvent, Handle stream, Handle, unsigned flags);
  BILLOW_CUDA_CALL(query_event, cuEventQuery, Handle);
  BILLOW_CUDA_CALL(milliseconds, cuEventElapsedTime, float*, Handle begin, Handle end);
  BILLOW_CUDA_CALL(load_module, cuModuleLoadData, Handle*, const void*);
  BILLOW_CUDA_CALL(unload_module, cuModuleUnload, Handle);
  BILLOW_CUDA_CALL(get_function, cuModuleGetFunction, Handle*, Handle module, const char*);
  BILLOW_CUDA_CALL(launch, cuLaunchKernel, Handle, unsigned x, unsigned y, unsigned z,
                   unsigned lanes_x, unsigned lanes_y, unsigned lanes_z, unsigned shared_bytes,
                   Handle stream, void** arguments, void** extra);
  BILLOW_CUDA_CALL(error_name, cuGetErrorName, Result, const char**);
  BILLOW_CUDA_CALL(error_text, cuGetErrorString, Result, const char**);
};

/// A device's primary context, which CUDA's runtime and the libraries on top of it share.
class Context : public std::enable_shared_from_this<Context> {
 public:
  Context(const Driver& driver, int device);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Makes it current on this thread, and then puts the caller's own back.
  class Scope {
   public:
    /// If the context is broken, the calls that follow say so.
    explicit Scope(const Context& context)
        : context_(context),
          is_pushed_(context.driver.push_context(context.handle_) == Result::success) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (Handle popped = nullptr; is_pushed_) {
        context_.driver.pop_context(&popped);
      }
    }

   private:
    const Context& context_;
    bool is_pushed_;
  };

  /// Waits for all work in it, on any stream. Freeing memory is not promised to.
  void drain() const {
    const Scope scope(*this);
    driver.synchronize();
  }

  /// An object that `create` makes from these arguments, and that `destroy` ends in this context.
  template <class Create, class... Arguments>
  std::shared_ptr<void> make(Create create, Result (*destroy)(Handle),
                             Arguments... arguments) const {
    const Scope scope(*this);
    Handle made = nullptr;
    driver.check(create(&made, arguments...));
    return {made, [self = shared_from_this(), destroy](Handle handle) {
              const Scope again(*self);
              destroy(handle);
            }};
  }

  const Driver driver;
  const int device;

 private:
  Handle handle_ = nullptr;
};

}  // namespace billow::cuda
