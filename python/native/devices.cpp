#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "objects.hpp"

namespace billow::python {
namespace {

using Description = std::tuple<std::string, std::string, std::string, std::string>;

Description describe(const DeviceInfo& info) {
  return {info.name, info.backend, std::string(name_of(info.kind)), info.driver};
}

/// Each with its CUDA ordinal.
std::vector<std::tuple<Description, int>> list_devices(
    const std::vector<std::string>& python_path) {
  require_usable_drivers();
  std::vector<std::tuple<Description, int>> all;
  for (const DeviceInfo& info : Device::survey({.python_path = python_path}).devices) {
    all.emplace_back(describe(info), info.cuda_ordinal);
  }
  return all;
}

/// The device, and the warnings that opening it gave. On CUDA, work goes to the legacy default
/// stream, which DLPack has a name for.
std::tuple<PyDevice, std::vector<std::string>> open_device(
    const std::string& select, const std::vector<std::string>& python_path) {
  require_usable_drivers();
  std::vector<std::string> warnings;
  const PyDevice device(
      Device::open({.select = select,
                    .while_waiting = check_signals,
                    .use_default_cuda_stream = true,
                    .python_path = python_path,
                    .warn = [&](const std::string& text) { warnings.push_back(text); }}));
  return {device, warnings};
}

PyBuffer allocate(const PyDevice& device, u64 size) {
  return PyBuffer({*device, device->allocate<std::byte>(size, Contents::undefined)});
}

/// The caller keeps the memory alive.
PyBuffer wrap(const PyDevice& device, std::uintptr_t address, u64 size) {
  return PyBuffer({*device, device->wrap(std::bit_cast<std::byte*>(address), size)});
}

/// Another library's array, which stays alive as long as this does.
struct ForeignArray {
  nb::ndarray<nb::c_contig> array;
};

/// None if the array is not contiguous and writable.
std::optional<ForeignArray> take_dlpack(nb::handle capsule) {
  ForeignArray taken;
  return nb::try_cast(capsule, taken.array, /*convert=*/false) ? std::optional(taken)
                                                               : std::nullopt;
}

std::uintptr_t address_of(const PyBuffer& self) {
  return std::bit_cast<std::uintptr_t>(self->device.address(self->bytes));
}

/// `code` and `bits` are DLPack's for the element.
auto view_on_cuda(const PyBuffer& self, nb::handle owner, const std::vector<std::size_t>& shape,
                  std::uint8_t code, std::uint8_t bits) {
  const auto& [device, bytes] = *self;
  return nb::ndarray<nb::array_api>(device.address(bytes), shape.size(), shape.data(), owner,
                                    nullptr, nb::dlpack::dtype{code, bits, 1},
                                    nb::device::cuda::value, device.info().cuda_ordinal);
}

void read_into(const PyBuffer& self, nb::handle host) {
  const HostBytes to(host, true);
  const WithoutGil released;
  self->device.read(to.span(), self->bytes);
}

}  // namespace

void bind_devices(nb::module_& module) {
  const nb::call_guard<WithoutGil> without_gil;
  module.def("require_usable_drivers", require_usable_drivers);
  module.def("list_devices", list_devices, without_gil);
  module.def("open_device", open_device, without_gil);
  module.def("take_dlpack", take_dlpack, nb::arg().none());
  nb::class_<PyDevice>(module, "Device")
      .def("describe", [](const PyDevice& self) { return describe(self->info()); })
      .def("cuda_ordinal", [](const PyDevice& self) { return self->info().cuda_ordinal; })
      .def("is_same", [](const PyDevice& self,
                         const PyDevice& other) { return &self->info() == &other->info(); })
      .def("allocate", allocate, without_gil)
      .def("wrap", wrap);
  nb::class_<ForeignArray>(module, "ForeignArray")
      .def(
          "address",
          [](const ForeignArray& self) { return std::bit_cast<std::uintptr_t>(self.array.data()); })
      .def("size", [](const ForeignArray& self) { return self.array.nbytes(); });
  nb::class_<PyBuffer>(module, "Buffer")
      .def("__len__", [](const PyBuffer& self) { return self->bytes.size(); })
      .def("device", [](const PyBuffer& self) { return PyDevice(self->device); })
      .def("address", address_of)
      .def("slice",
           [](const PyBuffer& self, u64 first, u64 count) {
             return PyBuffer({self->device, self->bytes.slice(first, count)});
           })
      .def("view_on_cuda", view_on_cuda)
      .def("read_into", read_into);
}

}  // namespace billow::python
