#include "backends/cuda/disk_cache.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>
#include <map>
#include <random>
#include <sstream>

namespace billow::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t hash_digits = 32;
constexpr const char* suffix = ".billow-kernel";

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

void drop_oldest(const fs::path& folder) {
  std::error_code ignored;
  std::multimap<fs::file_time_type, fs::path> entries;
  for (fs::directory_iterator entry(folder, ignored); entry != fs::directory_iterator();
       entry.increment(ignored)) {
    if (entry->path().extension() == suffix) {
      entries.emplace(entry->last_write_time(ignored), entry->path());
    }
  }
  for (; entries.size() > DiskCache::max_entries; entries.erase(entries.begin())) {
    fs::remove(entries.begin()->second, ignored);
  }
}

}  // namespace

fs::path DiskCache::default_folder() {
  if (const char* own = std::getenv("BILLOW_CACHE")) {
    return own;
  }
  if (const char* all = std::getenv("XDG_CACHE_HOME"); all != nullptr && *all == '/') {
    return fs::path(all) / "billow";
  }
  const char* home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / ".cache" / "billow" : "";
}

/// An entry is named for its key, and holds the hash of that name and its bytes, and then the
/// bytes.
std::string DiskCache::get(const std::string& key, const std::function<std::string()>& make) const {
  if (folder_.empty()) {
    return make();
  }
  const std::string name = hash_of(key) + suffix;
  std::ostringstream file;
  file << std::ifstream(folder_ / name, std::ios::binary).rdbuf();
  const std::string entry = std::move(file).str();
  std::string bytes = entry.substr(std::min(hash_digits, entry.size()));
  if (!entry.starts_with(hash_of(name + bytes))) {
    bytes = make();
    store(folder_ / name, hash_of(name + bytes) + bytes);
  }
  return bytes;
}

void DiskCache::store(const fs::path& path, const std::string& bytes) const {
  std::error_code problem;
  fs::create_directories(folder_, problem);
  std::random_device random;
  const fs::path temporary = folder_ / fmt::format("new-{:x}{:x}{}", random(), random(), suffix);
  std::ofstream file(temporary, std::ios::binary);
  file << bytes;
  file.close();
  if (file) {
    fs::rename(temporary, path, problem);
  }
  fs::remove(temporary, problem);
  drop_oldest(folder_);
}

}  // namespace billow::cuda
