#include "files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <billow/decompress.hpp>

namespace billow::cli {
namespace {

bool is_known_suffix(std::string_view suffix) {
  // gzip takes off `.z` too, though that names no one format.
  return suffix == ".z" || std::ranges::any_of(formats(), [&](const FormatInfo& format) {
           return std::ranges::find(format.suffixes, suffix) != format.suffixes.end();
         });
}

/// `ancestors` has the folders above this one, to which a link may lead back.
void add_files(const fs::path& folder, const WalkOptions& options,
               std::vector<std::optional<FileId>> ancestors, std::vector<fs::path>& files) {
  const fs::path listed = folder.empty() ? "." : folder;
  const std::optional<FileId> id = id_of(listed);
  if (std::ranges::find(ancestors, id) != ancestors.end()) {
    return;
  }
  ancestors.push_back(id);

  std::vector<fs::path> entries;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(listed)) {
      entries.push_back(folder / entry.path().filename());
    }
  } catch (const fs::filesystem_error&) {
    files.push_back(listed);
  }
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    std::error_code problem;
    const fs::file_status status =
        options.follows_links ? fs::status(entry, problem) : fs::symlink_status(entry, problem);
    const auto excludes = [&](const std::string& glob) { return matches_glob(entry, glob); };
    if (problem || fs::is_regular_file(status)) {
      files.push_back(entry);
    } else if (fs::is_directory(status) &&
               std::ranges::none_of(options.excluded_folders, excludes)) {
      add_files(entry, options, ancestors, files);
    }
  }
}

}  // namespace

std::optional<FileId> id_of(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(FileId(status)) : std::nullopt;
}

std::optional<FileId> id_of_regular(int descriptor) {
  struct stat status{};
  const bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  return is_regular ? std::optional(FileId(status)) : std::nullopt;
}

bool is_same_version(const struct stat& one, const struct stat& other) {
  return FileId(one) == FileId(other) && one.st_size == other.st_size &&
         one.st_mtim.tv_sec == other.st_mtim.tv_sec && one.st_mtim.tv_nsec == other.st_mtim.tv_nsec;
}

std::optional<int> descriptor_named(fs::path path) {
  constexpr int most_links = 40;  // As Linux follows.
  std::error_code problem;
  for (int links = 0; links < most_links && fs::is_symlink(path, problem); ++links) {
    if (fs::equivalent(path.parent_path(), "/proc/self/fd", problem)) {
      return std::stoi(path.filename());
    }
    path = path.parent_path() / fs::read_symlink(path, problem);
  }
  return std::nullopt;
}

std::string suffix_of(const fs::path& path) {
  std::string suffix = path.extension().string();
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char c) { return std::tolower(c); });
  return suffix;
}

std::optional<fs::path> decompressed_name(const fs::path& input) {
  const std::string suffix = suffix_of(input);
  if (suffix.starts_with(".t") && is_known_suffix("." + suffix.substr(2))) {
    return fs::path(input).replace_extension(".tar");
  }
  return is_known_suffix(suffix) ? std::optional(fs::path(input).replace_extension())
                                 : std::nullopt;
}

std::vector<fs::path> files_under(const fs::path& folder, const WalkOptions& options) {
  std::vector<fs::path> files;
  add_files(folder, options, {}, files);
  // A file of this name is not standard input.
  std::ranges::replace(files, fs::path("-"), fs::path("./-"));
  return files;
}

bool matches_glob(const fs::path& path, const std::string& glob) {
  return fnmatch(glob.c_str(), path.c_str(), 0) == 0 ||
         fnmatch(glob.c_str(), path.filename().c_str(), 0) == 0;
}

}  // namespace billow::cli
