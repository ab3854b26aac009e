#include "files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <billow/error.hpp>
#include <csignal>
#include <cstring>
#include <functional>
#include <future>
#include <map>
#include <utility>

namespace billow::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& action, const std::string& fix) {
  const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("cannot {}: {}", action, std::strerror(errno)),
              is_full ? "make room, or write elsewhere with -o" : fix);
}

std::size_t until_done(const std::function<ssize_t()>& read) {
  while (true) {
    if (const ssize_t bytes = read(); bytes >= 0) {
      return bytes;
    }
    if (errno != EINTR) {
      fail("read it", "check the disk that it is on");
    }
  }
}

[[noreturn]] void refuse_to_replace(const fs::path& path) {
  throw Error(ErrorCode::invalid_argument, fmt::format("{} exists", path.string()),
              "pass -f to replace it, or -o for another name");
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

void remove_on_signals(const char* path) {
  unfinished_file = path;
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails, like one to a full disk.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    // One that the caller ignores, as `nohup` does, stays ignored.
    if (std::signal(signal, remove_and_die) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
}

mode_t default_mode() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

InputFile::InputFile(const fs::path& path)
    : descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    fail("open it", "check its name and its permissions");
  }
  fstat(descriptor_, &status_);
  if (S_ISDIR(status_.st_mode)) {
    close(descriptor_);
    throw Error(ErrorCode::invalid_argument, "it is a directory", "name the files in it");
  }
}

InputFile::~InputFile() {
  close(descriptor_);
}

bool InputFile::is_terminal() const {
  return isatty(descriptor_) != 0;
}

std::size_t InputFile::read(std::span<std::byte> to) const {
  constexpr std::size_t part_bytes = 2 << 20;
  if (!is_regular() || to.size() < 2 * part_bytes) {
    return until_done([&] { return ::read(descriptor_, to.data(), to.size()); });
  }
  // One core reads the page cache more slowly than a GPU decodes.
  const off_t start = lseek(descriptor_, 0, SEEK_CUR);
  std::vector<std::future<std::size_t>> parts;
  for (std::size_t at = 0; at < to.size(); at += part_bytes) {
    parts.push_back(std::async(std::launch::async, until_done, [=, this] {
      return pread(descriptor_, &to[at], std::min(part_bytes, to.size() - at),
                   start + static_cast<off_t>(at));
    }));
  }
  std::size_t bytes = 0;
  for (std::size_t part = 0; part < parts.size() && bytes == part * part_bytes; ++part) {
    bytes += parts[part].get();
  }
  lseek(descriptor_, start + static_cast<off_t>(bytes), SEEK_SET);
  return bytes;
}

std::vector<std::byte> read_whole(std::string_view role, const fs::path& path) try {
  const InputFile file(path);
  std::vector<std::byte> bytes;
  std::vector<std::byte> piece(1 << 16);
  while (const std::size_t count = file.read(piece)) {
    bytes.insert(bytes.end(), piece.begin(), piece.begin() + static_cast<std::ptrdiff_t>(count));
  }
  return bytes;
} catch (const Error& error) {
  throw Error(error.code(), fmt::format("{} {}: {}", role, path.string(), error.message()),
              error.fix());
}

std::string read_text(std::string_view role, const fs::path& path) {
  const std::vector<std::byte> bytes = read_whole(role, path);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

OutputFile::OutputFile(fs::path path, bool may_replace)
    : path_(std::move(path)), may_replace_(may_replace) {
  std::error_code ignored;
  if (path_ == "-") {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (const fs::file_status status = fs::status(path_, ignored);
             fs::is_other(status) || fs::is_directory(status)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (fs::exists(fs::symlink_status(path_, ignored)) && !may_replace) {
    refuse_to_replace(path_);
  } else {
    temporary_ = (path_.parent_path() / ".billow-XXXXXX").string();
    remove_on_signals(temporary_.c_str());
    descriptor_ = mkostemp(temporary_.data(), O_CLOEXEC);
  }
  if (descriptor_ < 0) {
    unfinished_file = nullptr;
    fail("create " + path_.string(), "name a file in a folder that you can write to, with -o");
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
  if (unfinished_file != nullptr) {
    unlink(temporary_.c_str());
    unfinished_file = nullptr;
  }
}

void OutputFile::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else if (errno == EPIPE) {
      // The caller ignores the signal that would have ended the process as quietly.
      std::_Exit(1);
    } else if (errno != EINTR) {
      fail("write " + (path_ == "-" ? "standard output" : path_.string()),
           "check the disk that it is on");
    }
  }
}

void OutputFile::commit(const std::optional<struct stat>& source, bool is_only_copy) {
  if (temporary_.empty()) {
    return;
  }
  // Not every file system keeps these, and only root can give a file away.
  if (source) {
    const std::array times{source->st_atim, source->st_mtim};
    futimens(descriptor_, times.data());
    std::ignore = fchown(descriptor_, source->st_uid, source->st_gid);
  }
  fchmod(descriptor_, source ? source->st_mode & 0777 : default_mode());
  if ((is_only_copy && fsync(descriptor_) != 0) || close(std::exchange(descriptor_, -1)) != 0) {
    fail("write " + path_.string(), "check the disk that it is on");
  }
  std::error_code ignored;
  if (!may_replace_ && fs::exists(fs::symlink_status(path_, ignored))) {
    refuse_to_replace(path_);
  }
  if (rename(temporary_.c_str(), path_.c_str()) != 0) {
    fail("create " + path_.string(), "choose another name with -o");
  }
  unfinished_file = nullptr;
}

fs::path output_name(const fs::path& input) {
  const std::map<std::string, std::string> replacements{
      {".gz", ""},      {".gzip", ""},     {".bgz", ""},     {".z", ""},    {".zz", ""},
      {".zlib", ""},    {".deflate", ""},  {".zst", ""},     {".zstd", ""}, {".lz4", ""},
      {".tgz", ".tar"}, {".tzst", ".tar"}, {".tlz4", ".tar"}};
  std::string suffix = input.extension().string();
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto known = replacements.find(suffix);
  return known != replacements.end() ? fs::path(input).replace_extension(known->second)
                                     : fs::path(input) += ".out";
}

}  // namespace billow::cli
