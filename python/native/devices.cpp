#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "objects.hpp"

namespace billow::python {
namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Description = std::tuple<std::string, std::string, std::string, std::string>;

Description describe(const DeviceInfo& info) {
  return {info.name, info.backend, std::string(name_of(info.kind)), info.driver};
}

std::vector<Description> list_devices(const std::vector<std::string>& python_path) {
  require_usable_drivers();
  std::vector<Description> all;
  std::ranges::transform(Device::survey({.python_path = python_path}).devices,
                         std::back_inserter(all), describe);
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
                    .use_default_cuda_stream = true,
                    .python_path = python_path,
                    .warn = [&](const std::string& text) { warnings.push_back(text); }}));
  return {device, warnings};
}

/// The caller keeps the array alive.
PyBuffer wrap(const PyDevice& device, const nb::ndarray<nb::device::cuda, nb::c_contig>& array) {
  return PyBuffer({*device, device->wrap(static_cast<std::byte*>(array.data()), array.nbytes())});
}

auto view_on_cuda(const PyBuffer& self, nb::handle owner) {
  const auto& [device, bytes] = *self;
  return nb::ndarray<nb::array_api, std::uint8_t>(
      device.address(bytes), {bytes.size()}, owner, {}, nb::dtype<std::uint8_t>(),
      nb::device::cuda::value, device.info().cuda_ordinal);
}

void read_into(const PyBuffer& self, nb::handle host) {
  const HostBytes to(host, true);
  const nb::gil_scoped_release released;
  self->device.read(to.span(), self->bytes);
}

}  // namespace

void bind_devices(nb::module_& module) {
  module.def("list_devices", list_devices, WithoutGil());
  module.def("open_device", open_device, WithoutGil());
  nb::class_<PyDevice>(module, "Device")
      .def("describe", [](const PyDevice& self) { return describe(self->info()); })
      .def("cuda_ordinal", [](const PyDevice& self) { return self->info().cuda_ordinal; })
      .def("wrap", wrap, nb::arg().noconvert());
  nb::class_<PyBuffer>(module, "Buffer")
      .def("__len__", [](const PyBuffer& self) { return self->bytes.size(); })
      .def("cuda_ordinal", [](const PyBuffer& self) { return self->device.info().cuda_ordinal; })
      .def("slice",
           [](const PyBuffer& self, u64 first, u64 count) {
             return PyBuffer({self->device, self->bytes.slice(first, count)});
           })
      .def("view_on_cuda", view_on_cuda)
      .def("read_into", read_into);
}

}  // namespace billow::python
