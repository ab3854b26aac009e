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

struct DecompressArguments {
  std::vector<std::filesystem::path> files;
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
