#pragma once

/// Reading and writing files so that a failure loses nothing.

#include <sys/stat.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace billow::cli {

class InputFile {
 public:
  /// "-" is standard input.
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Returns how much it read, which is zero only at the end.
  std::size_t read(std::span<std::byte> to) const;
  bool is_terminal() const;
  bool is_regular() const { return S_ISREG(status_.st_mode); }
  const struct stat& status() const { return status_; }

 private:
  int descriptor_;
  struct stat status_{};
};

/// All of a file. An error names it by its `role`.
std::vector<std::byte> read_whole(std::string_view role, const std::filesystem::path& path);

std::string read_text(std::string_view role, const std::filesystem::path& path);

/// Where output goes. A regular file is written under a temporary name, which `commit` renames and
/// which otherwise is removed, also when a signal ends the process. One may exist at a time.
class OutputFile {
 public:
  /// "-" is standard output.
  OutputFile(std::filesystem::path path, bool may_replace);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes) const;
  /// Gives the file its name, and the mode, owner and times of `source` if there is one. With
  /// `is_only_copy`, it is on the disk by the time that this returns.
  void commit(const std::optional<struct stat>& source, bool is_only_copy);
  /// Whether the output outlasts the process, unlike a pipe's or a device's.
  bool is_kept() const { return !temporary_.empty(); }

 private:
  std::filesystem::path path_;
  std::string temporary_;
  bool may_replace_;
  int descriptor_ = -1;
};

/// `a.txt` for `a.txt.gz`, and `a.tar` for `a.tgz`. A name with no known suffix gains `.out`.
std::filesystem::path output_name(const std::filesystem::path& input);

}  // namespace billow::cli
