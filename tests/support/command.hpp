#pragma once

#include "stock/process.hpp"
#include "support/samples.hpp"

namespace billow::test {

namespace fs = std::filesystem;
using stock::read_file;

inline std::string named_device() {
  const char* const name = std::getenv("BILLOW_DEVICE");
  return name != nullptr && name != std::string_view("auto") ? name : best_device().info().backend;
}

/// The command, run as its users run it.
class Command : public testing::Test {
 protected:
  /// Runs a shell's command in the folder, and returns its exit status. `$billow` is the program,
  /// and `await CONDITION` waits until that holds, or fails after a minute.
  int shell(const std::string& script) {
    const std::string prelude = R"sh(
      cd "$1" || exit
      billow=$2
      export BILLOW_DEVICE=$3
      await() { until eval "$1"; do ((SECONDS < 60)) && sleep 0.01 || return; done; }
    )sh";
    const int status = stock::Process({"bash", "-o", "pipefail", "-c", prelude + script, "bash",
                                       folder.path(), program, device},
                                      {.out = logs / "out", .error = logs / "error"})
                           .wait();
    out = text_of(read_file(logs / "out"));
    error = text_of(read_file(logs / "error"));
    return status;
  }

  void put(const fs::path& name, View contents) const {
    stock::write_file(folder / name, contents);
  }
  Data get(const fs::path& name) const { return read_file(folder / name); }

  std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
      names.push_back(entry.path().filename());
    }
    return names;
  }

  const std::string program = fs::read_symlink("/proc/self/exe").replace_filename("billow");
  /// It is always named, since `auto` would give the tests' small inputs to the host. The suites
  /// `Command` and `Grep` run a second time, with BILLOW_DEVICE=host.
  const std::string device = named_device();
  const Data original = text(50'000);
  const Data gzipped = encode(Format::gzip, original);
  stock::TemporaryFolder folder;
  stock::TemporaryFolder logs;
  std::string out;
  std::string error;
};

}  // namespace billow::test
