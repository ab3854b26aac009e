#include "input.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <billow/threads.hpp>
#include <cstring>

namespace billow::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Calls `read` until it gives a count.
std::size_t read_patiently(int descriptor, const std::function<ssize_t()>& read) {
  while (true) {
    if (const ssize_t bytes = read(); bytes >= 0) {
      return bytes;
    }
    if (errno == EAGAIN) {
      // Whoever shares the pipe has made it non-blocking, and may rely on that.
      pollfd readable{descriptor, POLLIN};
      poll(&readable, 1, -1);
    } else if (errno != EINTR) {
      throw ReadError(fmt::format("cannot read it: {}", std::strerror(errno)),
                      "check the disk that it is on");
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
}

InputFile::~InputFile() {
  close(descriptor_);
}

std::size_t InputFile::read(std::span<std::byte> to) const {
  constexpr std::size_t part_bytes = 2 << 20;
  // A file under /proc has no size, and has to be read in order.
  if (!is_regular() || std::min<u64>(to.size(), status_.st_size) < 2 * part_bytes) {
    return read_patiently(descriptor_, [&] { return ::read(descriptor_, to.data(), to.size()); });
  }
  // One core reads the page cache more slowly than a GPU decodes.
  const off_t start = lseek(descriptor_, 0, SEEK_CUR);
  std::vector<std::size_t> parts((to.size() + part_bytes - 1) / part_bytes);
  parallel_for(parts.size(), [&](std::size_t part) {
    const std::size_t at = part * part_bytes;
    parts[part] = read_patiently(descriptor_, [&] {
      return pread(descriptor_, &to[at], std::min(part_bytes, to.size() - at),
                   start + static_cast<off_t>(at));
    });
  });
  std::size_t bytes = 0;
  for (std::size_t part = 0; part < parts.size() && bytes == part * part_bytes; ++part) {
    bytes += parts[part];
  }
  lseek(descriptor_, start + static_cast<off_t>(bytes), SEEK_SET);
  return bytes;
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
  return stat(path_.c_str(), &now) != 0 || FileId(now) != FileId(status_) ||
         now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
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

void feed(Stream& stream, const InputFile& input, const FeedOptions& options) {
  constexpr std::chrono::milliseconds longest_wait(200);
  u64 next_flush = options.may_stop_early ? 256 << 10 : std::numeric_limits<u64>::max();
  u64 size = 0;
  bool has_ended = false;
  while (true) {
    std::optional<Clock::time_point> deadline;
    stream.write_from([&](std::span<std::byte> space) -> std::size_t {
      if (size == next_flush || (deadline && !input.is_ready_before(*deadline))) {
        return 0;
      }
      const std::size_t bytes = input.read(space.first(std::min(space.size(), next_flush - size)));
      if (!deadline && !input.is_regular()) {
        deadline = Clock::now() + longest_wait;
      }
      has_ended = bytes == 0;
      size += bytes;
      options.after_read(size);
      return bytes;
    });
    if (has_ended) {
      return;
    }
    stream.flush();
    options.after_flush();
    next_flush *= size == next_flush ? 8 : 1;
  }
}

std::optional<std::string> warning_for(const StreamSummary& summary) {
  if (summary.trailing_bytes > 0) {
    return fmt::format("{} bytes after the {} data were ignored{}", summary.trailing_bytes,
                       name_of(summary.format),
                       summary.another_stream_follows ? "; they begin with another stream" : "");
  }
  if (summary.lacks_end_marker) {
    return "the BGZF data has no end marker, so it may have been cut short";
  }
  return std::nullopt;
}

}  // namespace billow::cli
