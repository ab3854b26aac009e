#include "io/read.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "billow/threads.hpp"

namespace billow {
namespace {

/// One thread's task ends at either of these, so that large and small reads both spread evenly.
constexpr u64 task_bytes = 1 << 20;
constexpr std::size_t task_reads = 16;

/// For a call that has just set `errno`.
[[noreturn]] void fail_to_read(const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(ErrorCode::invalid_argument, fmt::format("cannot read {}: {}", path, cause),
              "check the path and its permissions");
}

[[noreturn]] void fail_for_end(std::string_view name, u64 end) {
  throw Error(ErrorCode::invalid_data, fmt::format("{} ends before byte {}", name, end),
              "get an intact copy of it, or correct the range");
}

class File {
 public:
  explicit File(const std::string& path)
      : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) {
      fail_to_read(path);
    }
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  bool is(const std::string& path) const { return &path == &path_; }

  void read(u64 offset, std::span<std::byte> to) const {
    while (!to.empty()) {
      const ssize_t count = pread(descriptor_, to.data(), to.size(), static_cast<off_t>(offset));
      if (count > 0) {
        offset += count;
        to = to.subspan(count);
      } else if (count == 0) {
        fail_for_end(path_, offset + to.size());
      } else if (errno != EINTR) {
        fail_to_read(path_);
      }
    }
  }

 private:
  const std::string& path_;
  int descriptor_;
};

struct Read {
  SourceRange from;
  u64 to = 0;
};

/// Joins neighbours, and cuts what is longer than a task.
std::vector<Read> reads_for(std::span<const SourceRange> ranges) {
  std::vector<Read> reads;
  u64 to = 0;
  for (SourceRange rest : ranges) {
    while (rest.size > 0) {
      const auto can_grow = [&](const SourceRange& last) {
        return last.source == rest.source && last.offset + last.size == rest.offset &&
               last.size < task_bytes;
      };
      if (reads.empty() || !can_grow(reads.back().from)) {
        reads.push_back({{rest.source, rest.offset, 0}, to});
      }
      const u64 bytes = std::min(rest.size, task_bytes - reads.back().from.size);
      reads.back().from.size += bytes;
      rest.offset += bytes;
      rest.size -= bytes;
      to += bytes;
    }
  }
  return reads;
}

std::vector<std::span<const Read>> tasks_for(std::span<const Read> reads) {
  std::vector<std::span<const Read>> tasks;
  while (!reads.empty()) {
    std::size_t count = 1;
    while (count < std::min(reads.size(), task_reads) &&
           reads[count].to - reads.front().to < task_bytes) {
      ++count;
    }
    tasks.push_back(reads.first(count));
    reads = reads.subspan(count);
  }
  return tasks;
}

void run_task(std::span<const Source> sources, std::span<const Read> reads,
              std::span<std::byte> to) {
  std::optional<File> file;
  for (const auto& [from, at] : reads) {
    if (from.source >= sources.size()) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("a range is of source {}, in a list of {}", from.source, sources.size()),
          "correct its number");
    }
    if (const auto* path = std::get_if<std::string>(&sources[from.source])) {
      if (!file || !file->is(*path)) {
        file.emplace(*path);
      }
      file->read(from.offset, to.subspan(at, from.size));
      continue;
    }
    const auto memory = std::get<std::span<const std::byte>>(sources[from.source]);
    if (from.offset > memory.size() || from.size > memory.size() - from.offset) {
      fail_for_end("the input", from.offset + from.size);
    }
    std::ranges::copy(memory.subspan(from.offset, from.size), to.subspan(at).begin());
  }
}

std::optional<u64> size_of(const Source& source) {
  const auto* path = std::get_if<std::string>(&source);
  if (path == nullptr) {
    return std::get<std::span<const std::byte>>(source).size();
  }
  struct stat status{};
  if (stat(path->c_str(), &status) != 0) {
    if (errno == ENOENT) {
      return std::nullopt;
    }
    fail_to_read(*path);
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{} is not a regular file", *path),
                "pass the path of one; a pipe can be read as a stream");
  }
  return status.st_size;
}

}  // namespace

void io::read_ranges(std::span<const Source> sources, std::span<const SourceRange> ranges,
                     std::span<std::byte> to) {
  const std::vector<Read> reads = reads_for(ranges);
  const std::vector<std::span<const Read>> tasks = tasks_for(reads);
  parallel_for(tasks.size(), [&](std::size_t task) { run_task(sources, tasks[task], to); });
}

io::SourceReader io::reader_of(const Source& source) {
  if (const auto* path = std::get_if<std::string>(&source)) {
    return std::bind_front(&File::read, std::make_shared<File>(*path));
  }
  return [&source](u64 offset, std::span<std::byte> to) {
    run_task({&source, 1}, std::array{Read{{0, offset, to.size()}}}, to);
  };
}

std::vector<std::optional<u64>> source_sizes(std::span<const Source> sources) {
  std::vector<std::optional<u64>> sizes(sources.size());
  parallel_for((sources.size() + task_reads - 1) / task_reads, [&](std::size_t task) {
    const std::size_t end = std::min((task + 1) * task_reads, sources.size());
    for (std::size_t number = task * task_reads; number < end; ++number) {
      sizes[number] = size_of(sources[number]);
    }
  });
  return sizes;
}

}  // namespace billow
