#include "gil.hpp"

#include <unistd.h>

#include <utility>

namespace billow::python {
namespace {

/// This thread's state, while it has let go of the GIL.
thread_local PyThreadState* released = nullptr;

/// `call_python` calls C alone, so nothing but the end of this thread can unwind it.
template <class Call>
auto or_sleep_at_exit(const Call& call_python) {
  try {
    return call_python();
  } catch (...) {
    while (true) {
      pause();
    }
  }
}

void release() {
  released = PyEval_SaveThread();
}

void take_back() {
  or_sleep_at_exit([] { PyEval_RestoreThread(std::exchange(released, nullptr)); });
}

}  // namespace

WithoutGil::WithoutGil() {
  release();
}

WithoutGil::~WithoutGil() {
  take_back();
}

WithGil::WithGil() {
  take_back();
}

WithGil::~WithGil() {
  release();
}

nanobind::object call(nanobind::handle function, nanobind::handle argument) {
  PyObject* const result = or_sleep_at_exit(
      [&] { return PyObject_CallFunctionObjArgs(function.ptr(), argument.ptr(), nullptr); });
  if (result == nullptr) {
    throw nanobind::python_error();
  }
  return nanobind::steal(result);
}

void check_signals() {
  if (released == nullptr) {
    return;
  }
  const WithGil held;
  if (PyErr_CheckSignals() != 0) {
    throw nanobind::python_error();
  }
}

}  // namespace billow::python
