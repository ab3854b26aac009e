import importlib.util
import os
import warnings


class Error(Exception):
    """What Billow raises. `code` names the kind, such as "invalid_data" or "no_device"."""

    chunk: int | None = None  # For an error of a batch, the number of the chunk at fault.

    def __init__(self, code: str, message: str, fix: str) -> None:
        # Not `super()`: an `OSError` would take these three for an errno, its text and a file.
        Exception.__init__(self, code, message, fix)
        self.code = code
        self.message = message
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.message}. Fix: {self.fix}"


class TruncatedError(Error, EOFError):
    """The input ends too early. As with `gzip`, that is an `EOFError`."""


class DataError(Error, OSError):
    """The input is bad in any other way. As with `gzip`, that is an `OSError`."""


def invalid_argument(message: str, fix: str) -> Error:
    return Error("invalid_argument", message, fix)


def require(module: str, extra: str) -> None:
    """Raises if a format's library is not installed, and names the extra that brings it."""
    if importlib.util.find_spec(module) is None:
        message = f"this needs {module}. Fix: install the extra `billow[{extra}]`"
        raise ModuleNotFoundError(message, name=module)


def warn(message: str) -> None:
    """Issues a warning at the line that called Billow."""
    warnings.warn(message, RuntimeWarning, skip_file_prefixes=(os.path.dirname(__file__),))


def warn_of_missing_end_marker() -> None:
    warn("the BGZF data has no end marker, so it may be truncated")
