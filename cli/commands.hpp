#pragma once

/// The subcommands. Each returns the exit status.

#include <billow/billow.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "decoding.hpp"

namespace billow::cli {

/// As gzip's.
inline constexpr int exit_ok = 0;
inline constexpr int exit_error = 1;
inline constexpr int exit_warning = 2;

/// As grep's.
inline constexpr int grep_no_match = 1;
inline constexpr int grep_error = 2;

/// What `compress` and `decompress` both take.
struct FileArguments {
  std::vector<std::string> files;
  std::filesystem::path output;
  std::string suffix;  ///< One to put on, or to take off besides the formats' own.
  bool to_stdout = false;
  bool force = false;
  bool remove = false;
  bool recursive = false;
  bool quiet = false;
  bool verbose = false;
  bool shows_progress = true;
};

struct DecompressArguments : FileArguments {
  Decoding decoding;
  std::optional<bool> pass_through;  ///< Of plain input. If it is not set, `force` decides.
  bool test = false;
  bool list = false;
  bool needs_suffix = false;    ///< As for gunzip: a file with no known suffix is left alone.
  std::optional<Extent> range;  ///< Of the output.
  SeekOptions seeking;
};

int decompress_files(const host::Chooser& chooser, DecompressArguments arguments);

/// Gives `sink` the range of one file's output.
Decoded decode_range(const host::Chooser& chooser, const InputFile& input,
                     const DecompressOptions& options, const Extent& range,
                     const SeekOptions& seeking, const Stream::HostSink& sink);

struct IndexArguments : FileArguments {
  DecompressOptions options{.allow_stray_bytes = true};  ///< They get a warning.
  SeekOptions seeking;
};

int index_files(const host::Chooser& chooser, const IndexArguments& arguments);

struct CompressArguments : FileArguments {
  CompressOptions options{.format = Format::automatic};  ///< The output's suffix then decides.
  bool reproducible = false;
};

int compress_files(const host::Chooser& chooser, CompressArguments arguments);

/// What `grep` prints of each file.
enum class GrepReport { lines, count, name_if_match, name_if_no_match, nothing };

/// One `--include` or `--exclude`.
struct NameFilter {
  std::string glob;
  bool includes = false;
};

struct GrepArguments {
  std::vector<std::string> files;  ///< Perhaps after the pattern.
  std::vector<std::string> texts;
  std::vector<std::string> pattern_files;
  Decoding decoding;
  bool recursive = false;
  WalkOptions walk;
  std::vector<NameFilter> filters;
  bool hides_read_errors = false;

  bool ignore_case = false;
  bool whole_words = false;
  bool whole_lines = false;
  bool invert = false;
  std::optional<u64> max_count;

  GrepReport report = GrepReport::lines;
  std::optional<bool> names;  ///< If it is not set, they are printed for several files.
  std::string label = "(standard input)";
  bool null_after_name = false;
  bool numbers = false;
  bool offsets = false;
  bool only_matching = false;
  bool color = false;
  u64 before = 0;
  u64 after = 0;
  std::optional<std::string> group_separator;  ///< Goes between lines that are not neighbours.
};

int grep_files(const host::Chooser& chooser, GrepArguments arguments);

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
