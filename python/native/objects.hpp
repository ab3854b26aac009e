#pragma once

/// Python's side of memory and of devices.

#include <nanobind/nanobind.h>

#include <billow/billow.hpp>
#include <billow/chooser.hpp>
#include <billow/files.hpp>
#include <memory>
#include <mutex>
#include <tuple>

#include "gil.hpp"

namespace billow::python {

namespace nb = nanobind;

/// The bytes of any object with the buffer protocol. Making and dropping one needs the GIL.
class HostBytes {
 public:
  /// One that is not contiguous is copied, or if it must be writable, refused.
  explicit HostBytes(nb::handle object, bool is_writable = false);

  std::span<std::byte> span() const {
    return {static_cast<std::byte*>(view_->buf), static_cast<std::size_t>(view_->len)};
  }

 private:
  std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> view_;
};

/// Sources from Python, where each is a path as `bytes`, or a `memoryview`.
class Sources {
 public:
  explicit Sources(nb::handle objects);

  std::span<const Source> list() const { return list_; }

 private:
  std::vector<HostBytes> held_;
  std::vector<Source> list_;
};

/// All of each source. A file that does not exist is an error.
std::vector<SourceRange> whole_ranges(std::span<const Source> sources);

/// From an offset and a size each.
std::vector<Extent> to_extents(const std::vector<std::tuple<u64, u64>>& places);

/// The Python side has checked that `name` is a format's, or "auto".
Format format_named(std::string_view name);

/// Throws in a process that was forked after a driver had started: its threads are not there.
void require_usable_drivers();
bool is_forked();

/// Holds what only the process that made it may use or free.
template <class T>
class OfThisProcess {
 public:
  explicit OfThisProcess(T value)
      : value_(new T(std::move(value)), [](T* held) {
          if (!is_forked()) {
            delete held;
          }
        }) {}

  T& operator*() const {
    require_usable_drivers();
    return *value_;
  }
  T* operator->() const { return &**this; }

 private:
  std::shared_ptr<T> value_;
};

struct Resident {
  Device device;
  Buffer<std::byte> bytes;
};

/// How to decompress, on whatever engine.
struct Settings {
  DecompressOptions options;  ///< Its dictionary is the next member.
  std::shared_ptr<const std::vector<std::byte>> dictionary;
};

/// The engines of one device name. Unlike a device, it serves a forked process too.
class PyChooser {
 public:
  PyChooser(const std::string& select, const std::vector<std::string>& python_path);

  const host::Chooser& operator*() const { return chooser_; }
  PyChooser without_host() const;
  /// Those that opening a device has given since the last call.
  std::vector<std::string> take_warnings() const;

 private:
  struct Warnings {
    std::mutex mutex;
    std::vector<std::string> texts;
  };

  std::shared_ptr<Warnings> warnings_ = std::make_shared<Warnings>();
  host::Chooser chooser_;
};

struct Decoder {
  Device device;
  DecompressOptions options;  ///< Its dictionary is the next member.
  std::shared_ptr<const std::vector<std::byte>> dictionary;
};

using PyDevice = OfThisProcess<Device>;
using PyBuffer = OfThisProcess<Resident>;
using PyDecoder = OfThisProcess<Decoder>;

void bind_devices(nb::module_& module);
void bind_decoders(nb::module_& module);
void bind_encoders(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_seeking(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_parquet(nb::module_& module);
void bind_arrow_export(nb::module_& module);

}  // namespace billow::python
