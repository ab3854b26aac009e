#include "backends/cuda/nvrtc_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

namespace billow::cuda {
namespace {

namespace fs = std::filesystem;

/// The entries of `folder` whose names start with `prefix`, in sorted order.
std::vector<fs::path> entries_of(const fs::path& folder, std::string_view prefix) {
  std::vector<fs::path> entries;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable); entry != fs::directory_iterator();
       entry.increment(unreadable)) {
    if (entry->path().filename().string().starts_with(prefix)) {
      entries.push_back(entry->path());
    }
  }
  std::ranges::sort(entries);
  return entries;
}

/// The package folders of the Python environment that this program is installed in. A wheel keeps
/// the command in `PACKAGES/billow/bin`, and other installations in `PREFIX/bin`.
std::vector<fs::path> package_folders_of_program() {
  std::error_code unknown;
  const fs::path home = fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path();
  if (home.empty()) {
    return {};
  }
  std::vector<fs::path> folders;
  if (home.filename() == "billow") {
    folders.push_back(home.parent_path());
  }
  for (const fs::path& python : entries_of(home / "lib", "python3")) {
    folders.push_back(python / "site-packages");
  }
  return folders;
}

std::vector<fs::path> toolkit_folders() {
  std::vector<fs::path> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* const value = std::getenv(variable); value != nullptr && *value != '\0') {
      folders.emplace_back(value);
    }
  }
  // `cuda` is the default toolkit, and sorts before those that are named like `cuda-12.4`.
  std::ranges::copy(entries_of("/usr/local", "cuda"), std::back_inserter(folders));
  return folders;
}

}  // namespace

std::vector<std::string> nvrtc_files(const std::vector<std::string>& python_path) {
  const std::array<std::string, 2> names{"libnvrtc.so.13", "libnvrtc.so.12"};
  std::vector<std::string> files(names.begin(), names.end());
  std::vector<fs::path> package_folders(python_path.begin(), python_path.end());
  std::ranges::copy(package_folders_of_program(), std::back_inserter(package_folders));
  for (const fs::path& packages : package_folders) {
    files.push_back(packages / "nvidia/cu13/lib" / names[0]);
    files.push_back(packages / "nvidia/cuda_nvrtc/lib" / names[1]);
  }
  for (const fs::path& toolkit : toolkit_folders()) {
    // The name with no version is for other releases, but not every installation has it.
    for (const std::string& name : {names[0], names[1], std::string("libnvrtc.so")}) {
      files.push_back(toolkit / "lib64" / name);
    }
  }
  return files;
}

}  // namespace billow::cuda
