#include "objects.hpp"

#include <unistd.h>

#include <algorithm>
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

Sources::Sources(nb::handle objects) {
  for (const nb::handle object : objects) {
    if (nb::isinstance<nb::bytes>(object)) {
      const auto path = nb::borrow<nb::bytes>(object);
      list_.emplace_back(std::string(path.c_str(), path.size()));
    } else {
      list_.emplace_back(held_.emplace_back(object).span());
    }
  }
}

std::vector<SourceRange> whole_ranges(std::span<const Source> sources) {
  std::vector<SourceRange> ranges;
  for (const std::optional<u64>& size : source_sizes(sources)) {
    if (!size) {
      throw Error(ErrorCode::invalid_argument,
                  "there is no file " + std::get<std::string>(sources[ranges.size()]),
                  "check the path");
    }
    ranges.push_back({ranges.size(), 0, *size});
  }
  return ranges;
}

std::vector<Extent> to_extents(const std::vector<std::tuple<u64, u64>>& places) {
  std::vector<Extent> extents(places.size());
  std::ranges::transform(places, extents.begin(),
                         [](const auto& place) { return std::make_from_tuple<Extent>(place); });
  return extents;
}

Format format_named(std::string_view name) {
  const auto found = std::ranges::find(formats(), name, &FormatInfo::name);
  return found != formats().end() ? found->format : Format::automatic;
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
