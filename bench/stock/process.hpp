#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace billow::stock {

/// A program that has been started, with no shell between. Its three streams go to files.
class Process {
 public:
  struct Streams {
    std::filesystem::path in = "/dev/null";
    std::filesystem::path out = "/dev/null";
    std::filesystem::path error = "/dev/null";
  };
  static constexpr int not_found = 127;

  Process(std::vector<std::string> words, const Streams& streams);

  void signal(int number) const;
  /// Returns the status as a shell has it, which for a signal is 128 more than its number.
  int wait() const;

 private:
  pid_t id_ = -1;
};

/// A new folder, which goes with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace billow::stock
