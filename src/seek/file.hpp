#pragma once

#include "billow/seek.hpp"
#include "codec/bits/host_bytes.hpp"

namespace billow::seek {

using codec::append_little_endian;
using codec::bits_of;
using codec::Data;
using codec::View;

/// A file whose headers can be walked: small reads that are near each other cost one read of it.
class File {
 public:
  explicit File(SeekableFile file) : file_(std::move(file)) {}

  const std::string& path() const { return file_.path; }
  bool has_quick_size() const { return file_.has_quick_size; }
  bool allows_threads() const { return file_.allows_threads; }
  /// As it was when it was first asked for after `refresh`. A file may grow while it is read.
  u64 size();
  void refresh() { size_ = page_offset_ = std::nullopt; }
  std::size_t read(u64 offset, std::span<std::byte> to) const { return file_.read(offset, to); }
  /// A little-endian number of up to 8 bytes. Those past the end read as zero.
  u64 number(u64 offset, u32 bytes);
  u32 word(u64 offset) { return static_cast<u32>(number(offset, 4)); }

 private:
  SeekableFile file_;
  std::optional<u64> size_;
  std::optional<u64> page_offset_;
  std::array<std::byte, 1024> page_{};
};

}  // namespace billow::seek
