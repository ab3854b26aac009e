#include <array>

#include "objects.hpp"

namespace billow::python {
namespace {

constexpr std::array code_names{"invalid_argument", "invalid_program", "invalid_data",
                                "limit_exceeded",   "no_device",       "out_of_memory",
                                "device_lost",      "timeout",         "trap",
                                "uncertified",      "internal"};
static_assert(code_names.size() == static_cast<std::size_t>(ErrorCode::internal) + 1);

void translate(const std::exception_ptr& thrown, void* /*payload*/) try {
  std::rethrow_exception(thrown);
} catch (const Error& error) {
  const nb::object type = nb::module_::import_("billow._error").attr("Error");
  const nb::object made = type(code_names.at(static_cast<std::size_t>(error.code())),
                               error.message().c_str(), error.fix().c_str());
  PyErr_SetObject(type.ptr(), made.ptr());
}

}  // namespace
}  // namespace billow::python

// NOLINTNEXTLINE(bugprone-reserved-identifier,performance-unnecessary-value-param)
NB_MODULE(_native, module) {
  nanobind::register_exception_translator(billow::python::translate);
  nanobind::set_leak_warnings(false);  // Devices stay open until the process ends.
  billow::python::bind_devices(module);
  billow::python::bind_decoders(module);
}
