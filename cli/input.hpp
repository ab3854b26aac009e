#pragma once

/// Reading files and pipes, and feeding them to a stream.

#include <billow/decompress.hpp>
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
};

/// All of a file. An error names it by its `role`.
std::vector<std::byte> read_whole(std::string_view role, const fs::path& path);
std::string read_text(std::string_view role, const fs::path& path);

struct FeedOptions {
  /// Called after each read, with the bytes read so far.
  std::function<void(u64)> after_read = [](u64) {};
  /// Called once the stream's sink has had all that can be decoded so far.
  std::function<void()> after_flush = [] {};
  /// Flushes soon after the start, and then ever more seldom, for a sink that may need no more.
  bool may_stop_early = false;
};

/// Writes all of `input` to `stream`. A stream waits for megabytes before it
/// decodes, so this flushes it whenever input from a pipe has waited for a fraction of a second.
void feed(Stream& stream, const InputFile& input, const FeedOptions& options);

/// What a user has to be told about a stream that decoded without an error, if anything.
std::optional<std::string> warning_for(const StreamSummary& summary);

}  // namespace billow::cli
