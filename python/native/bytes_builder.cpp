#include "bytes_builder.hpp"

#include <algorithm>
#include <billow/host.hpp>
#include <billow/threads.hpp>

#include "gil.hpp"

namespace billow::python {

namespace nb = nanobind;

void BytesBuilder::reserve(std::size_t least, std::size_t wanted) {
  std::size_t room = std::max(least, std::min<std::size_t>(wanted, PY_SSIZE_T_MAX / 4));
  nb::object larger;
  while (true) {
    larger = nb::steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size_ + room)));
    if (larger.is_valid()) {
      break;
    }
    if (room == least) {
      throw nb::python_error();
    }
    PyErr_Clear();
    room = std::max(room / 2, least);
  }
  const std::span memory(reinterpret_cast<std::byte*>(PyBytes_AsString(larger.ptr())),
                         size_ + room);
  host::prefer_huge_pages(memory);
  if (size_ > 0) {
    const WithoutGil released;
    parallel_copy(memory, memory_.first(size_));
  }
  bytes_ = std::move(larger);
  memory_ = memory;
}

nb::bytes BytesBuilder::finish() {
  constexpr std::size_t quick_to_copy = 64 << 10;
  if (size_ == memory_.size()) {
    return nb::borrow<nb::bytes>(bytes_);
  }
  if (size_ <= quick_to_copy) {
    return nb::bytes(memory_.data(), size_);
  }
  // The stable ABI cannot resize `bytes`. A `BytesIO` does, in place, if nothing else holds them.
  const nb::object file = nb::module_::import_("io").attr("BytesIO")(bytes_);
  bytes_.reset();
  file.attr("truncate")(size_);
  return nb::borrow<nb::bytes>(file.attr("getvalue")());
}

}  // namespace billow::python
