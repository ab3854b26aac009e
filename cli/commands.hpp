#pragma once

/// The subcommands. Each returns the exit status.

#include <billow/billow.hpp>
#include <filesystem>
#include <string>
#include <vector>

namespace billow::cli {

/// As gzip's.
inline constexpr int exit_ok = 0;
inline constexpr int exit_error = 1;
inline constexpr int exit_warning = 2;

/// As grep's.
inline constexpr int grep_no_match = 1;
inline constexpr int grep_error = 2;

/// On a terminal, it warns of a device that is not a GPU.
Device open_device(const DeviceOptions& options, bool is_quiet);

struct DecompressArguments {
  std::vector<std::string> files;
  std::filesystem::path output;
  std::filesystem::path dictionary;
  DecompressOptions options;
  bool to_stdout = false;
  bool force = false;
  bool remove = false;
  bool test = false;
  bool quiet = false;
  bool verbose = false;
};

int decompress_files(const DeviceOptions& device, const DecompressArguments& arguments);
struct GrepArguments {
  std::vector<std::string> files;  ///< Perhaps after the pattern.
  std::vector<std::string> texts;
  std::vector<std::string> pattern_files;
  bool count = false;
  bool numbers = false;
  bool ignore_case = false;
  bool verify = true;
};

int grep_files(const DeviceOptions& device, GrepArguments arguments);

struct WgslArguments {
  std::filesystem::path shader;
  std::filesystem::path input;
  u64 output_size = 0;
  std::optional<u32> workgroup_size;
};

int run_wgsl(DeviceOptions device, const WgslArguments& arguments);
int certify_device(const DeviceOptions& device, bool as_json);
int list_devices(bool as_json);
/// With no name, it lists the kernels.
int explain_kernel(const std::string& name, Listing listing);

}  // namespace billow::cli
