#pragma once

/// The names of files, and telling when two names are one file.

#include <sys/stat.h>

#include <compare>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace billow::cli {

namespace fs = std::filesystem;

/// What all the names and descriptors of one file have in common.
struct FileId {
  explicit FileId(const struct stat& status) : device(status.st_dev), inode(status.st_ino) {}
  auto operator<=>(const FileId&) const = default;

  dev_t device;
  ino_t inode;
};

/// Of the file that `path` leads to, if there is one.
std::optional<FileId> id_of(const fs::path& path);
/// Of an open file, if it is a regular one: only that gives back what was written to it.
std::optional<FileId> id_of_regular(int descriptor);

/// Whether both are of one file, which was not written to between them.
bool is_same_version(const struct stat& one, const struct stat& other);

/// The descriptor that a name such as /dev/stdout or /dev/fd/3 stands for, through any links.
std::optional<int> descriptor_named(fs::path path);

/// In lower case, and with its dot.
std::string suffix_of(const fs::path& path);
/// `a.txt` for `a.txt.gz`, and `a.tar` for `a.tgz`. Nothing, if no format has the suffix.
std::optional<fs::path> decompressed_name(const fs::path& input);

struct WalkOptions {
  bool follows_links = false;                 ///< Otherwise they are left out.
  std::vector<std::string> excluded_folders;  ///< Globs.
};

/// The regular files at any depth of `folder`, by name. What cannot be listed or examined is among
/// them, so that opening it reports why. An empty `folder` is the current one, with no `./`.
std::vector<fs::path> files_under(const fs::path& folder, const WalkOptions& options = {});

/// Whether `path`, or its last part, matches a shell's glob.
bool matches_glob(const fs::path& path, const std::string& glob);

}  // namespace billow::cli
