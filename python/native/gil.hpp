#pragma once

/// Letting go of the GIL, and taking it back.
///
/// At exit, Python ends a daemon thread that asks for the GIL by unwinding its stack. That aborts
/// the process if it meets a destructor, as it would in nanobind's guards. Here such a thread
/// sleeps until the process has gone, which is what Python itself does from 3.14 on.

#include <nanobind/nanobind.h>

namespace billow::python {

/// Releases the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();
};

/// Holds the GIL while it lives, on a thread that is inside a `WithoutGil`.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();
};

/// Calls a Python function, which may itself release the GIL and ask for it again.
nanobind::object call(nanobind::handle function, nanobind::handle argument);

/// Runs Python's signal handlers, and throws what they raise, such as `KeyboardInterrupt`. It does
/// so only inside a `WithoutGil`, and so never on the library's own threads.
void check_signals();

}  // namespace billow::python
