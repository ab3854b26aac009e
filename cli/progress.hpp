#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

namespace indicators {
class ProgressBar;
}

namespace billow::cli {

/// A bar on standard error, which appears once a file has taken a while, and leaves no trace.
class Progress {
 public:
  Progress(std::string name, std::uint64_t total);
  ~Progress();

  void show(std::uint64_t done);

 private:
  std::string name_;
  std::uint64_t total_;
  std::chrono::steady_clock::time_point next_;
  std::unique_ptr<indicators::ProgressBar> bar_;
};

}  // namespace billow::cli
