#pragma once

/// Writing so that a failure is seen, and loses nothing.

#include <billow/error.hpp>
#include <span>
#include <string_view>

#include "files.hpp"

namespace billow::cli {

class WriteError : public Error {
 public:
  /// Of a call that has just set `errno`.
  WriteError(const std::string& action, const std::string& fix);
};

/// Where output goes. A regular file is written under a temporary name, which `commit` renames and
/// which otherwise is removed, also when a signal ends the process. One may exist at a time.
class OutputFile {
 public:
  /// "-" is standard output. A device, a pipe or a name such as /dev/stdout is written in place.
  OutputFile(fs::path path, bool may_replace);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes) const;
  /// Gives the file its name, and the mode, owner and times of `source` if there is one. With
  /// `is_only_copy`, the file and its name are on the disk by the time that this returns.
  void commit(const std::optional<struct stat>& source, bool is_only_copy);

  /// Whether it is a new file, and not written in place.
  bool is_new_file() const { return !temporary_.empty(); }
  bool is_standard_output() const { return path_ == "-"; }
  bool is_terminal() const;
  /// Such as /dev/null.
  bool is_device() const { return is_device_; }
  /// Where a new file can be read before its `commit`.
  const std::string& temporary_name() const { return temporary_; }

 private:
  fs::path path_;
  std::string temporary_;
  bool may_replace_;
  int descriptor_ = -1;
  bool is_device_ = false;
};

/// Writes to standard output, with no buffer.
void print(std::string_view text);
/// Writes a line to standard error. If that fails there is nowhere to say so, and the work goes on.
void tell(std::string_view line);
/// Tells of an error or a warning about one file.
void complain(std::string_view name, std::string_view message);

/// Makes the standard streams and the signals safe to write with, whatever the process inherited.
void prepare_to_write();
/// Throws if anything that was written to standard output has not arrived.
void finish_standard_output();

}  // namespace billow::cli
