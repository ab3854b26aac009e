#pragma once

#include <nanobind/nanobind.h>

#include <span>

namespace billow::python {

/// A `bytes` object that is written in place before its size is known. It is reserved too large,
/// which costs nothing while its pages are untouched, and is cut to size at the end.
class BytesBuilder {
 public:
  /// Makes room for at least `least` more bytes, and for `wanted` if the system allows that.
  void reserve(std::size_t least, std::size_t wanted);
  nanobind::bytes finish();

  /// These three need no GIL.
  std::span<std::byte> space() const { return memory_.subspan(size_); }
  void commit(std::size_t bytes) { size_ += bytes; }
  std::size_t size() const { return size_; }

 private:
  nanobind::object bytes_ = nanobind::bytes("", 0);
  std::span<std::byte> memory_;
  std::size_t size_ = 0;
};

}  // namespace billow::python
