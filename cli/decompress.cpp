#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <optional>

#include "commands.hpp"
#include "files.hpp"
#include "progress.hpp"

namespace billow::cli {
namespace {

namespace fs = std::filesystem;

class Decompressor {
 public:
  Decompressor(DeviceOptions device, const DecompressArguments& arguments)
      : device_options_(std::move(device)),
        arguments_(arguments),
        options_(arguments.options),
        is_watched_(!arguments.quiet && isatty(STDERR_FILENO) != 0) {
    if (!arguments.dictionary.empty()) {
      dictionary_ = read_whole("the dictionary", arguments.dictionary);
      options_.dictionary = dictionary_;
    }
  }

  /// Reports any failure that concerns this file alone.
  int run(const fs::path& path) {
    const std::string name = path == "-" ? "standard input" : path.string();
    try {
      return decompress(path, name);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::no_device || error.code() == ErrorCode::uncertified) {
        throw;
      }
      fmt::print(stderr, "billow: {}: {}\n", name, error.what());
      return exit_error;
    }
  }

 private:
  /// It opens on first use, so that a mistake in the arguments is reported at once.
  const Device& device() {
    if (!device_) {
      device_ = open_device(device_options_, arguments_.quiet);
    }
    return *device_;
  }

  fs::path output_path(const fs::path& input) const {
    fs::path path = !arguments_.output.empty()             ? arguments_.output
                    : arguments_.to_stdout || input == "-" ? "-"
                                                           : output_name(input);
    std::error_code ignored;
    if (path != "-" && input != "-" && fs::equivalent(input, path, ignored)) {
      throw Error(ErrorCode::invalid_argument, "the output would replace the input",
                  "choose another name with -o");
    }
    return path;
  }

  StreamSummary decode(const InputFile& input, const std::string& name, const OutputFile* output) {
    Stream stream =
        output != nullptr
            ? Stream(device(), options_,
                     [output](std::span<const std::byte> bytes) { output->write(bytes); })
            : Stream(device(), options_, [](const Buffer<std::byte>&) {});
    const bool shows_progress =
        is_watched_ && input.is_regular() &&
        (output == nullptr || output->is_kept() || isatty(STDOUT_FILENO) == 0);
    Progress progress(name, input.status().st_size);
    u64 done = 0;
    stream.write_from([&](std::span<std::byte> space) {
      const std::size_t bytes = input.read(space);
      done += bytes;
      if (shows_progress) {
        progress.show(done);
      }
      return bytes;
    });
    return stream.finish();
  }

  int decompress(const fs::path& path, const std::string& name) {
    const InputFile input(path);
    if (input.is_terminal() && !arguments_.force) {
      throw Error(ErrorCode::invalid_argument, "it is a terminal", "name a file, or pipe data in");
    }
    std::optional<OutputFile> output;
    if (!arguments_.test) {
      output.emplace(output_path(path), arguments_.force);
    }
    device();
    const auto start = std::chrono::steady_clock::now();
    const StreamSummary summary = decode(input, name, output ? &*output : nullptr);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

    // Stray bytes are not in the output, so the input has to stay.
    const bool is_file = path != "-" && input.is_regular();
    const bool removes =
        arguments_.remove && is_file && output && output->is_kept() && !summary.stray_bytes;
    if (output) {
      output->commit(is_file ? std::optional(input.status()) : std::nullopt, removes);
    }
    if (std::error_code problem; removes && !fs::remove(path, problem)) {
      throw Error(ErrorCode::invalid_argument,
                  "the output is whole, but the input cannot be removed: " + problem.message(),
                  "remove it yourself");
    }
    if (arguments_.verbose) {
      rusage usage{};
      getrusage(RUSAGE_SELF, &usage);
      fmt::print(
          stderr,
          "{}: {}, {} bytes in {:.3f} s on {}; at most {} MiB on the device and {} on the host\n",
          name, name_of(summary.format), summary.output_bytes, took.count(), device().info().name,
          device().statistics().peak_device_bytes >> 20, usage.ru_maxrss >> 10);
    }
    if (summary.stray_bytes && !arguments_.quiet) {
      fmt::print(stderr,
                 "billow: {}: the output is whole, and bytes after the gzip data were ignored\n",
                 name);
    }
    return summary.stray_bytes ? exit_warning : exit_ok;
  }

  DeviceOptions device_options_;
  const DecompressArguments& arguments_;
  DecompressOptions options_;
  std::vector<std::byte> dictionary_;
  bool is_watched_;
  std::optional<Device> device_;
};

}  // namespace

int decompress_files(const DeviceOptions& device, const DecompressArguments& arguments) {
  if (!arguments.output.empty() && arguments.files.size() > 1) {
    throw Error(ErrorCode::invalid_argument, "-o names one output for several files",
                "join them with -c and redirect that");
  }
  Decompressor decompressor(device, arguments);
  int status = exit_ok;
  for (const std::string& path :
       arguments.files.empty() ? std::vector<std::string>{"-"} : arguments.files) {
    const int of_file = decompressor.run(path);
    status = status == exit_error || of_file == exit_ok ? status : of_file;
  }
  return status;
}

}  // namespace billow::cli
