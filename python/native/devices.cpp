#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <map>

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

/// All names of one GPU share its kernels and its pool of memory.
Device open_shared(const DeviceOptions& options) {
  struct Gpus {
    std::mutex mutex;
    std::map<int, Device> by_ordinal;
  };
  static auto* const gpus = new Gpus;  // At exit, a driver's own globals may go first.
  require_usable_drivers();
  const Device device = Device::open(options);
  const int ordinal = device.info().cuda_ordinal;
  const std::scoped_lock lock(gpus->mutex);
  return ordinal < 0 ? device : gpus->by_ordinal.emplace(ordinal, device).first->second;
}

PyBuffer gather(const PyDevice& device, const nb::list& parts) {
  std::vector<HostBytes> held;
  std::vector<std::span<const std::byte>> spans;
  for (const nb::handle part : parts) {
    spans.emplace_back(held.emplace_back(part).span());
  }
  const WithoutGil released;
  return PyBuffer({*device, device->gather(spans)});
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

/// On CUDA, work goes to the legacy default stream, which DLPack has a name for.
PyChooser::PyChooser(const std::string& select, const std::vector<std::string>& python_path)
    : chooser_({.select = select,
                .while_waiting = check_signals,
                .use_default_cuda_stream = true,
                .python_path = python_path,
                .warn =
                    [warnings = warnings_](const std::string& text) {
                      const std::scoped_lock lock(warnings->mutex);
                      warnings->texts.push_back(text);
                    }},
               open_shared) {
  // This copy is never destroyed: that would wait for a thread, which a forked process lacks.
  std::ignore = std::make_unique<host::Chooser>(chooser_).release();
}

PyChooser PyChooser::without_host() const {
  PyChooser kernels = *this;
  kernels.chooser_ = chooser_.without_host();
  return kernels;
}

std::vector<std::string> PyChooser::take_warnings() const {
  const std::scoped_lock lock(warnings_->mutex);
  return std::exchange(warnings_->texts, {});
}

void bind_devices(nb::module_& module) {
  const nb::call_guard<WithoutGil> without_gil;
  module.def("require_usable_drivers", require_usable_drivers);
  module.def("list_devices", list_devices, without_gil);
  module.def("host_libraries", host::libraries);
  nb::class_<PyChooser>(module, "Chooser")
      .def(nb::init<const std::string&, const std::vector<std::string>&>())
      .def(
          "device", [](const PyChooser& self) { return PyDevice((*self).device()); }, without_gil)
      .def("without_host", &PyChooser::without_host)
      .def("take_warnings", &PyChooser::take_warnings)
      .def("wait", [](const PyChooser& self) { (*self).wait(); }, without_gil);
  module.def("take_dlpack", take_dlpack, nb::arg().none());
  nb::class_<PyDevice>(module, "Device")
      .def("describe", [](const PyDevice& self) { return describe(self->info()); })
      .def("cuda_ordinal", [](const PyDevice& self) { return self->info().cuda_ordinal; })
      .def("is_same", [](const PyDevice& self,
                         const PyDevice& other) { return &self->info() == &other->info(); })
      .def("uploaded_bytes", [](const PyDevice& self) { return self->statistics().uploaded_bytes; })
      .def("gather", gather)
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
