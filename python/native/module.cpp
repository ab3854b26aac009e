#include <array>
#include <system_error>

#include "objects.hpp"

namespace billow::python {
namespace {

constexpr std::array code_names{"invalid_argument", "invalid_program", "invalid_data",
                                "limit_exceeded",   "no_device",       "out_of_memory",
                                "device_lost",      "timeout",         "trap",
                                "uncertified",      "internal"};
static_assert(code_names.size() == static_cast<std::size_t>(ErrorCode::internal) + 1);

/// The name of the class in `billow._error`.
const char* python_class_of(const Error& error) {
  const auto* const bad_data = dynamic_cast<const DataError*>(&error);
  if (bad_data != nullptr && bad_data->status() == ChunkStatus::truncated) {
    return "TruncatedError";
  }
  return error.code() == ErrorCode::invalid_data ? "DataError" : "Error";
}

/// A message may quote a file's name, which need not be UTF-8.
nb::object to_text(const std::string& bytes) {
  return nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "replace");
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) try {
  std::rethrow_exception(thrown);
} catch (const std::system_error& error) {
  errno = error.code().value();
  PyErr_SetFromErrno(PyExc_OSError);
} catch (const Error& error) {
  const nb::object type = nb::module_::import_("billow._error").attr(python_class_of(error));
  const nb::object made = type(code_names.at(static_cast<std::size_t>(error.code())),
                               to_text(error.message()), to_text(error.fix()));
  PyErr_SetObject(type.ptr(), made.ptr());
}

}  // namespace
}  // namespace billow::python

// NOLINTNEXTLINE(bugprone-reserved-identifier,performance-unnecessary-value-param)
NB_MODULE(_native, module) {
  nanobind::register_exception_translator(billow::python::translate);
  nanobind::set_leak_warnings(false);  // Devices stay open until the process ends.
  module.attr("version") = BILLOW_VERSION;
  billow::python::bind_devices(module);
  billow::python::bind_decoders(module);
  billow::python::bind_encoders(module);
  billow::python::bind_streams(module);
  billow::python::bind_seeking(module);
  billow::python::bind_arrays(module);
  billow::python::bind_parquet(module);
  billow::python::bind_arrow_export(module);
}
