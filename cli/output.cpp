#include "output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <utility>

namespace billow::cli {
namespace {

/// If it returns false, `errno` says why.
bool write_all(int descriptor, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    if (const ssize_t written = write(descriptor, bytes.data(), bytes.size()); written >= 0) {
      bytes = bytes.subspan(written);
    } else if (errno == EAGAIN) {
      // Whoever shares the pipe has made it non-blocking, and may rely on that.
      pollfd writable{descriptor, POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw WriteError("write " + (path == "-" ? "standard output" : path.string()),
                   "check the disk or the stream that it goes to");
}

void require_absent(const fs::path& path) {
  if (std::error_code ignored; fs::exists(fs::symlink_status(path, ignored))) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} exists", path.string()),
                "pass -f to replace it, or -o for another name");
  }
}

/// The one thing that a signal handler has to know.
std::atomic<const char*> unfinished_file = nullptr;

extern "C" void remove_and_die(int signal) {
  if (const char* path = unfinished_file.load()) {
    unlink(path);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

mode_t default_mode() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

/// Not every file system keeps these. Any member of a group can give a file to it, but only root
/// can give one to another user, so each has a call of its own.
void copy_attributes(int descriptor, const struct stat& source) {
  constexpr auto unchanged = static_cast<id_t>(-1);
  const std::array times{source.st_atim, source.st_mtim};
  futimens(descriptor, times.data());
  mode_t mode = source.st_mode & 0777;
  if (fchown(descriptor, unchanged, source.st_gid) != 0) {
    mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;  // Another group gets no more than everybody.
  }
  fchmod(descriptor, mode);
  std::ignore = fchown(descriptor, source.st_uid, unchanged);
}

/// Puts the names in a folder on the disk.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) {
    sync();  // A folder may allow writing and no listing.
    return;
  }
  // With EINVAL, the file system has no such thing to do.
  const int problem = fsync(descriptor) != 0 && errno != EINVAL ? errno : 0;
  close(descriptor);
  if (problem != 0) {
    errno = problem;
    fail_to_write(folder);
  }
}

}  // namespace

WriteError::WriteError(const std::string& action, const std::string& fix)
    : Error(ErrorCode::invalid_argument, fmt::format("cannot {}: {}", action, std::strerror(errno)),
            errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? "make room, or write elsewhere"
                                                                 : fix) {}

OutputFile::OutputFile(fs::path path, bool may_replace)
    : path_(std::move(path)), may_replace_(may_replace) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path_, ignored);
  const bool is_standard = path_ == "-" || (fs::is_regular_file(status) && fs::is_symlink(path_) &&
                                            id_of(path_) == id_of_regular(STDOUT_FILENO));
  if (const std::optional<int> given = is_standard ? STDOUT_FILENO : descriptor_named(path_)) {
    descriptor_ = dup(*given);
  } else if (fs::is_other(status) || fs::is_directory(status)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (!may_replace) {
      require_absent(path_);
    }
    temporary_ = (path_.parent_path() / ".billow-XXXXXX").string();
    unfinished_file = temporary_.c_str();
    descriptor_ = mkostemp(temporary_.data(), O_CLOEXEC);
  }
  if (descriptor_ < 0) {
    unfinished_file = nullptr;
    throw WriteError("create " + path_.string(),
                     "name a file in a folder that you can write to, with -o");
  }
  struct stat opened{};
  is_device_ = !is_new_file() && fstat(descriptor_, &opened) == 0 && S_ISCHR(opened.st_mode);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
  if (unfinished_file == temporary_.c_str()) {
    unlink(temporary_.c_str());
    unfinished_file = nullptr;
  }
}

bool OutputFile::is_terminal() const {
  return isatty(descriptor_) != 0;
}

void OutputFile::write(std::span<const std::byte> bytes) const {
  if (!write_all(descriptor_, bytes)) {
    fail_to_write(path_);
  }
}

void OutputFile::commit(const std::optional<struct stat>& source, bool is_only_copy) {
  if (is_new_file() && source) {
    copy_attributes(descriptor_, *source);
  } else if (is_new_file()) {
    fchmod(descriptor_, default_mode());
  }
  // A network's file system may report a failed write as late as this.
  if ((is_only_copy && fsync(descriptor_) != 0) || close(std::exchange(descriptor_, -1)) != 0) {
    fail_to_write(path_);
  }
  if (!is_new_file()) {
    return;
  }
  if (!may_replace_) {
    require_absent(path_);
  }
  if (rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw WriteError("create " + path_.string(), "choose another name with -o");
  }
  unfinished_file = nullptr;
  if (is_only_copy) {
    sync_folder(path_.has_parent_path() ? path_.parent_path() : ".");
  }
}

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, std::as_bytes(std::span(text)))) {
    fail_to_write("-");
  }
}

void tell(std::string_view line) {
  const std::string text = fmt::format("{}\n", line);
  write_all(STDERR_FILENO, std::as_bytes(std::span(text)));
}

void complain(std::string_view name, std::string_view message) {
  tell(fmt::format("billow: {}: {}", name, message));
}

void prepare_to_write() {
  // The next file to be opened would take the place of a closed stream, and get what is meant for
  // that. This one faces the wrong way, so that using the stream still fails.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) {
      open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails, like one to a full disk.
  // Even if the caller ignores it: `tar` and shells tell a closed pipe from a failure by this.
  std::signal(SIGPIPE, remove_and_die);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU}) {
    // One that the caller ignores, as `nohup` does, stays ignored.
    if (std::signal(signal, remove_and_die) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
}

void finish_standard_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0 || close(dup(STDOUT_FILENO)) != 0) {
    fail_to_write("-");
  }
}

}  // namespace billow::cli
