#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

#include "billow/array_writer.hpp"
#include "billow/threads.hpp"

namespace billow {
namespace {

/// A file under a temporary name, which is removed unless it gets its real one.
class PartialFile {
 public:
  PartialFile(const std::string& path, u64 tag)
      : path_(path), temporary_(fmt::format("{}.{:016x}.partial", path, tag)) {
    if (!create() && errno == ENOENT) {
      std::error_code ignored;  // The second try tells what is wrong.
      std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
      create();
    }
    require(descriptor_ >= 0);
  }
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    if (descriptor_ >= 0) {
      close(descriptor_);
    }
    if (!is_committed_) {
      unlink(temporary_.c_str());
    }
  }

  void append(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
      require(count >= 0 || errno == EINTR);
      bytes = bytes.subspan(std::max<ssize_t>(count, 0));
    }
  }

  void commit() {
    require(close(std::exchange(descriptor_, -1)) == 0);
    require(rename(temporary_.c_str(), path_.c_str()) == 0);
    is_committed_ = true;
  }

 private:
  bool create() {
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor_ >= 0;
  }

  void require(bool has_succeeded) const {
    if (!has_succeeded) {
      const std::string cause = std::generic_category().message(errno);
      throw Error(ErrorCode::invalid_argument, fmt::format("cannot write {}: {}", path_, cause),
                  "check the folder's permissions and its free space");
    }
  }

  const std::string& path_;
  std::string temporary_;
  int descriptor_ = -1;
  bool is_committed_ = false;
};

}  // namespace

void write_files(std::span<const NewFile> files) {
  std::random_device random;  // Other processes and machines may write to the same folder.
  const u64 tag = u64{random()} << 32 | random();
  parallel_for(files.size(), [&](std::size_t number) {
    PartialFile file(files[number].path, tag + number);
    for (const std::span<const std::byte> piece : files[number].pieces) {
      file.append(piece);
    }
    file.commit();
  });
}

}  // namespace billow
