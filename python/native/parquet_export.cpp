/// Arrow's C Device Data Interface, by which a library takes columns that stay on the GPU.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "objects.hpp"

namespace billow::python {
namespace {

/// These two have the layouts that the interface gives them.
struct ArrowArray {
  i64 length = 0;
  i64 null_count = 0;
  i64 offset = 0;
  i64 n_buffers = 0;
  i64 n_children = 0;
  const void** buffers = nullptr;
  ArrowArray** children = nullptr;
  ArrowArray* dictionary = nullptr;
  void (*release)(ArrowArray*) = nullptr;
  void* private_data = nullptr;
};

struct ArrowDeviceArray {
  ArrowArray array;
  i64 device_id = -1;
  i32 device_type = 0;
  void* sync_event = nullptr;  ///< The bytes are complete, so there is none.
  std::array<i64, 3> reserved{};
};

constexpr i32 arrow_device_cpu = 1;
constexpr i32 arrow_device_cuda = 2;
constexpr const char* capsule_name = "arrow_device_array";

/// A consumer may move an array out, and marks it as released if it does.
struct Releaser {
  void operator()(ArrowArray* array) const {
    if (array->release != nullptr) {
      array->release(array);
    }
    delete array;
  }
};

/// What an array points to. It holds nothing of Python's, so any thread may release it.
struct Holdings {
  std::vector<PyBuffer> on_device;
  std::vector<std::vector<std::byte>> on_host;
  std::vector<const void*> addresses;
  std::vector<std::unique_ptr<ArrowArray, Releaser>> arrays;
  std::vector<ArrowArray*> children;

  const void* hold(const PyBuffer& buffer) {
    if (buffer->device.info().cuda_ordinal >= 0) {
      return buffer->device.address(on_device.emplace_back(buffer)->bytes);
    }
    const WithoutGil released;
    return on_host.emplace_back(buffer->device.read(buffer->bytes)).data();
  }
};

/// An `ExportedArray` of billow/_native.pyi.
using PyArray = std::tuple<i64, i64, std::vector<std::optional<PyBuffer>>, nb::list, nb::list>;

ArrowArray to_array(nb::handle given) {
  const auto [length, null_count, buffers, children, dictionaries] = nb::cast<PyArray>(given);
  auto held = std::make_unique<Holdings>();
  const auto add = [&](nb::handle inner) {
    return held->arrays.emplace_back(new ArrowArray(to_array(inner))).get();
  };
  for (const std::optional<PyBuffer>& buffer : buffers) {
    held->addresses.push_back(buffer ? held->hold(*buffer) : nullptr);
  }
  for (const nb::handle child : children) {
    held->children.push_back(add(child));
  }
  ArrowArray array{.length = length,
                   .null_count = null_count,
                   .n_buffers = std::ssize(held->addresses),
                   .n_children = std::ssize(held->children),
                   .buffers = held->addresses.data(),
                   .children = held->children.data(),
                   .dictionary = dictionaries.empty() ? nullptr : add(dictionaries[0]),
                   .release = [](ArrowArray* self) {
                     delete static_cast<Holdings*>(self->private_data);
                     self->release = nullptr;
                   }};
  array.private_data = held.release();
  return array;
}

/// Only CUDA's memory has addresses. That of any other device is copied to the host.
nb::capsule export_array(const PyDevice& device, nb::handle given) {
  const int ordinal = device->info().cuda_ordinal;
  return nb::capsule(
      new ArrowDeviceArray{to_array(given), ordinal,
                           ordinal >= 0 ? arrow_device_cuda : arrow_device_cpu},
      capsule_name, [](void* pointer) noexcept {
        const std::unique_ptr<ArrowDeviceArray> exported(static_cast<ArrowDeviceArray*>(pointer));
        if (exported->array.release != nullptr) {
          exported->array.release(&exported->array);
        }
      });
}

}  // namespace

void bind_arrow_export(nb::module_& module) {
  module.def("export_arrow_array", export_array);
}

}  // namespace billow::python
