#include "input.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <billow/host.hpp>
#include <cstring>
#include <system_error>

namespace billow::cli {
namespace {

using Clock = std::chrono::steady_clock;

[[noreturn]] void fail_to_read(int problem) {
  throw ReadError(fmt::format("cannot read it: {}", std::strerror(problem)),
                  "check the disk that it is on");
}

/// Calls `read` until it gives a count.
std::size_t read_patiently(int descriptor, std::span<std::byte> to) {
  while (true) {
    if (const ssize_t bytes = read(descriptor, to.data(), to.size()); bytes >= 0) {
      return bytes;
    }
    if (errno == EAGAIN) {
      // Whoever shares the pipe has made it non-blocking, and may rely on that.
      pollfd readable{descriptor, POLLIN};
      poll(&readable, 1, -1);
    } else if (errno != EINTR) {
      fail_to_read(errno);
    }
  }
}

}  // namespace

InputFile::InputFile(fs::path path)
    : path_(std::move(path)),
      descriptor_(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    throw ReadError(fmt::format("cannot open it: {}", std::strerror(errno)),
                    "check its name and its permissions");
  }
  fstat(descriptor_, &status_);
  if (S_ISDIR(status_.st_mode)) {
    close(descriptor_);
    throw ReadError("it is a directory", "name the files in it, or pass -r");
  }
  origin_ = is_regular() ? lseek(descriptor_, 0, SEEK_CUR) : 0;
}

InputFile::~InputFile() {
  close(descriptor_);
}

std::size_t InputFile::read(std::span<std::byte> to) const {
  constexpr std::size_t worth_threads = 2 << 20;
  if (std::min<u64>(to.size(), size().value_or(0)) < worth_threads) {
    return read_patiently(descriptor_, to);
  }
  try {
    const std::size_t bytes = SeekableFile::of_descriptor(descriptor_).read(0, to);
    lseek(descriptor_, static_cast<off_t>(bytes), SEEK_CUR);
    return bytes;
  } catch (const Error& error) {
    throw ReadError(error.message(), error.fix());
  }
}

std::optional<u64> InputFile::size() const {
  return is_regular() && status_.st_size > origin_ ? std::optional<u64>(status_.st_size - origin_)
                                                   : std::nullopt;
}

void InputFile::rewind() const {
  lseek(descriptor_, origin_, SEEK_SET);
}

SeekableFile InputFile::seekable() const {
  if (!is_regular()) {
    throw ReadError("an index is only for a regular file", "save the data to one");
  }
  return SeekableFile::of_descriptor(descriptor_, path_ == "-" ? "" : path_.native());
}

bool InputFile::is_ready_before(Clock::time_point deadline) const {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  pollfd readable{descriptor_, POLLIN};
  return left > 0 && poll(&readable, 1, static_cast<int>(left)) > 0;
}

bool InputFile::is_terminal() const {
  return isatty(descriptor_) != 0;
}

bool InputFile::is_standard_output() const {
  return id_of_regular(STDOUT_FILENO) == FileId(status_);
}

bool InputFile::has_changed() const {
  struct stat now{};
  return stat(path_.c_str(), &now) != 0 || !is_same_version(now, status_);
}

std::vector<std::byte> read_whole(std::string_view role, const fs::path& path) try {
  const InputFile file(path);
  std::vector<std::byte> bytes;
  std::vector<std::byte> piece(1 << 16);
  while (const std::size_t count = file.read(piece)) {
    bytes.insert(bytes.end(), piece.begin(), piece.begin() + static_cast<std::ptrdiff_t>(count));
  }
  return bytes;
} catch (const ReadError& error) {
  throw ReadError(fmt::format("{} {}: {}", role, path.string(), error.message()),
                  "check its name and its permissions");
}

std::string read_text(std::string_view role, const fs::path& path) {
  const std::vector<std::byte> bytes = read_whole(role, path);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace billow::cli
