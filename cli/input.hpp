#pragma once

/// Reading files and pipes.

#include <billow/seek.hpp>
#include <chrono>

#include "files.hpp"

namespace billow::cli {

/// A file cannot be opened or read, whatever it holds.
class ReadError : public Error {
 public:
  ReadError(const std::string& message, const std::string& fix)
      : Error(ErrorCode::invalid_argument, message, fix) {}
};

class InputFile {
 public:
  /// "-" is standard input.
  explicit InputFile(fs::path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Waits for input, and returns how much it read, which is zero only at the end.
  std::size_t read(std::span<std::byte> to) const;
  /// The input that a regular file had when it was opened. One under /proc tells none.
  std::optional<u64> size() const;
  /// Goes back to where a regular file was when it was opened.
  void rewind() const;
  /// For a regular file that has not been read from yet.
  SeekableFile seekable() const;
  /// Waits until `read` would not have to. Returns whether that was before the deadline.
  bool is_ready_before(std::chrono::steady_clock::time_point deadline) const;

  bool is_terminal() const;
  bool is_regular() const { return S_ISREG(status_.st_mode); }
  /// Whether what is written to standard output would land in this file.
  bool is_standard_output() const;
  /// Whether it was written to, or its name given to another file, since it was opened.
  bool has_changed() const;
  /// As it was when the file was opened.
  const struct stat& status() const { return status_; }

 private:
  fs::path path_;
  int descriptor_;
  struct stat status_{};
  off_t origin_ = 0;  ///< Standard input may have been read from.
};

/// All of a file. An error names it by its `role`.
std::vector<std::byte> read_whole(std::string_view role, const fs::path& path);
std::string read_text(std::string_view role, const fs::path& path);

}  // namespace billow::cli
