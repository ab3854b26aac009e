/// Stands in for NVIDIA's driver and for NVRTC, so that tests can describe a machine that they do
/// not have. Its device memory is the host's, and it runs no kernel.
///
///   MOCK_CUDA_VERSION  the driver's version of CUDA, such as 12040
///   MOCK_CUDA_GPUS     each GPU's architecture, such as "61 90"
///   MOCK_CUDA_INIT     the result of `cuInit`
///   MOCK_CUDA_CONTEXT  the result of making a context
///   MOCK_CUDA_OWNER    the GPU that holds any pointer that is asked about
///   MOCK_CUDA_LOG      a file that gets a line for each call that tests count
///
/// As NVRTC, its major version is the end of its file's name, and its minor version is 99.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr int invalid_value = 1;
constexpr int no_device = 100;

/// The number at `index` in an environment variable's list, or zero.
int setting(const char* name, int index = 0) {
  char* rest = std::getenv(name);
  long value = 0;
  for (int at = 0; rest != nullptr && at <= index; ++at) {
    value = std::strtol(rest, &rest, 10);
  }
  return static_cast<int>(value);
}

void note(const char* call, long argument) {
  const char* const path = std::getenv("MOCK_CUDA_LOG");
  if (std::FILE* const log = path != nullptr ? std::fopen(path, "a") : nullptr) {
    std::fprintf(log, "%s %ld\n", call, argument);  // NOLINT(modernize-use-std-print)
    std::fclose(log);
  }
}

/// Stores a call's output, and returns success.
template <class T, class Value>
int give(T* to, Value value) {
  *to = static_cast<T>(value);
  return 0;
}

int nvrtc_major() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&nvrtc_major), &self);
  return static_cast<int>(std::strtol(std::strrchr(self.dli_fname, '.') + 1, nullptr, 10));
}

}  // namespace

#define SUCCEEDS(name) \
  int name() {         \
    return 0;          \
  }

extern "C" {

int cuInit(unsigned flags) {
  note("cuInit", flags);
  return setting("MOCK_CUDA_INIT");
}
int cuDriverGetVersion(int* version) {
  return give(version, setting("MOCK_CUDA_VERSION"));
}
int cuGetErrorName(int result, const char** name) {
  return result == no_device ? give(name, "CUDA_ERROR_NO_DEVICE") : invalid_value;
}
int cuGetErrorString(int result, const char** text) {
  return result == no_device ? give(text, "no CUDA-capable device is detected") : invalid_value;
}

int cuDeviceGetCount(int* count) {
  for (*count = 0; setting("MOCK_CUDA_GPUS", *count) != 0;) {
    ++*count;
  }
  return 0;
}
int cuDeviceGet(int* device, int ordinal) {
  return give(device, ordinal);
}
int cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "Mock %d", device);
  return 0;
}
int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  return give(bytes, 1 << 30);
}
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  constexpr int major = 75;
  constexpr int minor = 76;
  const int architecture = setting("MOCK_CUDA_GPUS", device);
  if (attribute == major || attribute == minor) {
    return give(value, attribute == major ? architecture / 10 : architecture % 10);
  }
  return give(value, 1 << 16);
}
int cuDevicePrimaryCtxRetain(void** /*context*/, int device) {
  note("cuDevicePrimaryCtxRetain", device);
  return setting("MOCK_CUDA_CONTEXT");
}

int cuMemAlloc_v2(void** memory, std::size_t bytes) {
  return give(memory, std::aligned_alloc(256, (bytes + 255) / 256 * 256));
}
int cuMemHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return cuMemAlloc_v2(memory, bytes);
}
int cuMemFree_v2(void* memory) {
  std::free(memory);
  return 0;
}
int cuMemFreeHost(void* memory) {
  return cuMemFree_v2(memory);
}
int cuMemcpyAsync(void* to, const void* from, std::size_t bytes, void* /*stream*/) {
  std::memmove(to, from, bytes);
  return 0;
}
int cuMemsetD32Async(unsigned* to, unsigned word, std::size_t count, void* /*stream*/) {
  for (std::size_t at = 0; at < count; ++at) {
    to[at] = word;
  }
  return 0;
}
int cuPointerGetAttribute(int* device, int /*attribute*/, void* /*pointer*/) {
  return give(device, setting("MOCK_CUDA_OWNER"));
}
int cuStreamSynchronize(void* stream) {
  note("cuStreamSynchronize", reinterpret_cast<long>(stream));
  return 0;
}

SUCCEEDS(cuCtxPopCurrent_v2)
SUCCEEDS(cuCtxPushCurrent_v2)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventElapsedTime)
SUCCEEDS(cuEventQuery)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuModuleLoadData)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamCreate)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamWaitEvent)

int nvrtcVersion(int* major, int* minor) {
  *major = nvrtc_major();
  return give(minor, 99);
}
int nvrtcGetNumSupportedArchs(int* count) {
  return give(count, 3);
}
/// As the real ones, version 12 has sm_70 and version 13 does not. No real one has sm_999.
int nvrtcGetSupportedArchs(int* architectures) {
  architectures[0] = nvrtc_major() == 12 ? 70 : 75;
  architectures[1] = 90;
  architectures[2] = 999;
  return 0;
}

}  // extern "C"
