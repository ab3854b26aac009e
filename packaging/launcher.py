#!/usr/bin/env python3
"""Starts the wheel's command, which is in the package beside the libraries that it needs."""

import signal

# Until the command takes over, Ctrl-C ends the process as it would then, with no traceback.
if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
# Python ignores these two, and the command would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)

import importlib.util  # noqa: E402
import os  # noqa: E402
import sys  # noqa: E402

package = importlib.util.find_spec("billow")  # It is not imported, which would take a while.
if package is None or package.origin is None:
    sys.exit("billow: its Python package is missing. Fix: install the wheel again")
os.execv(os.path.join(os.path.dirname(package.origin), "bin", "billow"), sys.argv)
