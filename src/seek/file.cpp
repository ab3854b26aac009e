#include "seek/file.hpp"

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

class OpenFile {
 public:
  /// It takes over the result of a call that opens a descriptor.
  OpenFile(int descriptor, const std::string& path)
      : descriptor_(descriptor), name_(path.empty() ? "the file" : path) {
    require(descriptor_ >= 0);
    origin_ = std::max<off_t>(lseek(descriptor_, 0, SEEK_CUR), 0);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  u64 size() const {
    struct stat status{};
    require(fstat(descriptor_, &status) == 0);
    if (!S_ISREG(status.st_mode)) {
      throw Error(ErrorCode::invalid_argument, fmt::format("{} is not a regular file", name_),
                  "pass one that is; a pipe can be read as a stream");
    }
    return std::max<off_t>(status.st_size - origin_, 0);
  }

  /// One core reads the page cache more slowly than a GPU decodes.
  std::size_t read(u64 offset, std::span<std::byte> to) const {
    constexpr std::size_t part_bytes = 512 << 10;
    std::vector<std::size_t> counts((to.size() + part_bytes - 1) / part_bytes);
    parallel_for(counts.size(), [&](std::size_t part) {
      const std::size_t at = part * part_bytes;
      counts[part] = read_part(offset + at, to.subspan(at, std::min(part_bytes, to.size() - at)));
    });
    std::size_t whole = 0;
    for (std::size_t part = 0; part < counts.size() && whole == part * part_bytes; ++part) {
      whole += counts[part];
    }
    return whole;
  }

 private:
  std::size_t read_part(u64 offset, std::span<std::byte> to) const {
    std::size_t done = 0;
    for (ssize_t count = -1; count != 0 && done < to.size(); done += std::max<ssize_t>(count, 0)) {
      count = pread(descriptor_, &to[done], to.size() - done,
                    origin_ + static_cast<off_t>(offset + done));
      require(count >= 0 || errno == EINTR);
    }
    return done;
  }

  void require(bool has_succeeded) const {
    if (!has_succeeded) {
      const std::string cause = std::generic_category().message(errno);
      throw Error(ErrorCode::invalid_argument, fmt::format("cannot read {}: {}", name_, cause),
                  "check the path and its permissions");
    }
  }

  int descriptor_;
  std::string name_;
  off_t origin_ = 0;
};

SeekableFile owning(int descriptor, std::string path) {
  const auto file = std::make_shared<const OpenFile>(descriptor, path);
  file->size();  // It refuses all but a regular file.
  return {.read = std::bind_front(&OpenFile::read, file),
          .size = std::bind_front(&OpenFile::size, file),
          .path = std::move(path),
          .allows_threads = true};
}

}  // namespace

SeekableFile SeekableFile::open(const std::string& path) {
  return owning(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), path);
}

SeekableFile SeekableFile::of_descriptor(int descriptor, std::string path) {
  return owning(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), std::move(path));
}

namespace seek {

u64 File::size() {
  if (!size_) {
    size_ = file_.size();
  }
  return *size_;
}

u64 File::number(u64 offset, u32 bytes) {
  if (offset >= size()) {
    return 0;
  }
  if (!page_offset_ || offset < *page_offset_ || offset + bytes > *page_offset_ + page_.size()) {
    page_offset_.reset();
    std::fill(page_.begin() + read(offset, page_), page_.end(), std::byte{0});
    page_offset_ = offset;
  }
  return codec::little_endian(View(page_).subspan(offset - *page_offset_, bytes));
}

}  // namespace seek
}  // namespace billow
