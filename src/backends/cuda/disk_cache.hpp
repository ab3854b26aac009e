#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace billow::cuda {

/// Compiled kernels, which threads and processes share. Nothing that goes wrong with it is an
/// error: an entry that is missing, damaged or cannot be written is made again.
class DiskCache {
 public:
  static constexpr std::size_t max_entries = 1024;

  /// `BILLOW_CACHE`, or `billow` in the user's cache folder, or none.
  static std::filesystem::path default_folder();

  /// With an empty path, it keeps nothing.
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// `key` must hold all that the result of `make` depends on.
  std::string get(const std::string& key, const std::function<std::string()>& make) const;

 private:
  void store(const std::filesystem::path& path, const std::string& bytes) const;

  std::filesystem::path folder_;
};

}  // namespace billow::cuda
