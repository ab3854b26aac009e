#include "objects.hpp"

#include <unistd.h>

#include <atomic>

namespace billow::python {
namespace {

/// The process that started the drivers, which belong to all of it.
std::atomic<pid_t> owner = 0;

void release(Py_buffer* view) {
  PyBuffer_Release(view);
  delete view;
}

}  // namespace

HostBytes::HostBytes(nb::handle object, bool is_writable) : view_(new Py_buffer{}, release) {
  if (PyObject_GetBuffer(object.ptr(), view_.get(), is_writable ? PyBUF_WRITABLE : PyBUF_SIMPLE) ==
      0) {
    return;
  }
  if (is_writable || PyObject_CheckBuffer(object.ptr()) == 0) {
    throw nb::python_error();
  }
  PyErr_Clear();
  *this = HostBytes(nb::bytes(object));
}

bool is_forked() {
  return owner != 0 && owner != getpid();
}

void require_usable_drivers() {
  if (is_forked()) {
    throw Error(ErrorCode::no_device, "this process was forked after Billow had used a device",
                "start processes with `spawn` or `forkserver`, or fork before the first use");
  }
  owner = getpid();
}

}  // namespace billow::python
