#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <map>
#include <set>

#include "commands.hpp"
#include "input.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "size_table.hpp"

namespace billow::cli {
namespace {

class Decompressor {
 public:
  Decompressor(DeviceOptions device, const DecompressArguments& arguments)
      : device_options_(std::move(device)),
        arguments_(arguments),
        writes_(!arguments.test && !arguments.list),
        table_(arguments.quiet) {}

  int run() {
    const std::vector<fs::path> inputs = list_inputs();
    if (!arguments_.output.empty() && inputs.size() > 1) {
      throw Error(ErrorCode::invalid_argument, "-o names one output for several files",
                  "join them with -c and redirect that");
    }
    std::vector<std::optional<FileId>> ids(inputs.size());
    std::ranges::transform(inputs, ids.begin(), [](const fs::path& input) {
      return input == "-" ? id_of_regular(STDIN_FILENO) : id_of(input);
    });
    needed_.insert(ids.begin(), ids.end());
    needed_.insert(id_of(arguments_.decoding.dictionary_file));
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      try_to_decompress(inputs[at]);
      needed_.erase(needed_.find(ids[at]));
    }
    table_.finish();
    return status_;
  }

 private:
  std::optional<fs::path> without_suffix(const fs::path& input) const {
    const std::string name = input.filename();
    const std::string& suffix = arguments_.suffix;
    if (!suffix.empty() && name.size() > suffix.size() && name.ends_with(suffix)) {
      return input.parent_path() / name.substr(0, name.size() - suffix.size());
    }
    return decompressed_name(input);
  }

  std::vector<fs::path> list_inputs() {
    const bool makes_files = writes_ && !arguments_.to_stdout;
    std::vector<fs::path> inputs;
    for (const fs::path operand : arguments_.files) {
      std::error_code ignored;
      const fs::path with_gz = operand.string() + ".gz";
      if (operand == "-") {
        inputs.push_back(operand);
        continue;
      }
      if (arguments_.recursive && fs::is_directory(operand, ignored)) {
        std::ranges::copy_if(files_under(operand), std::back_inserter(inputs),
                             [&](const fs::path& file) {
                               return (writes_ && arguments_.to_stdout) || without_suffix(file) ||
                                      fs::is_directory(file, ignored);
                             });
      } else if (!id_of(operand) && id_of(with_gz)) {
        inputs.push_back(with_gz);
      } else if (arguments_.needs_suffix && makes_files && arguments_.output.empty() &&
                 id_of(operand) && !without_suffix(operand)) {
        warn(operand, "it has no known suffix, and was left alone", exit_warning);
      } else {
        inputs.push_back(operand);
      }
    }
    return inputs;
  }

  /// Reports any failure that concerns this file alone.
  void try_to_decompress(const fs::path& path) {
    const std::string name = path == "-" ? "standard input" : path.string();
    try {
      decompress(path, name);
    } catch (const Error& error) {
      const bool has_lost_stdout = dynamic_cast<const WriteError*>(&error) != nullptr &&
                                   (arguments_.to_stdout || arguments_.list);
      if (has_lost_stdout || error.code() == ErrorCode::no_device ||
          error.code() == ErrorCode::uncertified) {
        throw;
      }
      complain(name, error.what());
      status_ = exit_error;
    }
  }

  void warn(const std::string& name, std::string_view message, int status) {
    if (!arguments_.quiet) {
      complain(name, message);
    }
    status_ = status_ == exit_ok ? status : status_;
  }

  /// It opens on first use, so that a mistake in the arguments is reported at once.
  const Device& device() {
    if (!device_) {
      device_ = open_device(device_options_, arguments_.quiet);
    }
    return *device_;
  }

  fs::path default_output(const fs::path& input) const {
    return input == "-" ? input : without_suffix(input).value_or(input.string() + ".out");
  }

  /// Not even `-f` lets an output take the place of an input or of another input's output.
  void require_expendable(const fs::path& output, const fs::path& input) const {
    const std::optional<FileId> id = output == "-" ? id_of_regular(STDOUT_FILENO) : id_of(output);
    if (!id || (output != "-" && !fs::is_regular_file(output))) {
      return;
    }
    const std::string name = output == "-" ? "standard output" : output.string();
    if (needed_.contains(id)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("the output would replace an input, which {} also is", name),
                  "write to another file");
    }
    if (const auto earlier = written_.find(id);
        earlier != written_.end() && earlier->second != input) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{} is the output of {}", name, earlier->second.string()),
                  "decompress this file on its own, with -o");
    }
  }

  void decompress(const fs::path& path, const std::string& name) {
    const InputFile input(path);
    if (input.is_terminal() && !arguments_.force) {
      throw Error(ErrorCode::invalid_argument, "it is a terminal", "name a file, or pipe data in");
    }
    if (!writes_) {
      decode(input, path, name, nullptr);
      return;
    }
    const fs::path destination = !arguments_.output.empty() ? arguments_.output
                                 : arguments_.to_stdout     ? "-"
                                                            : default_output(path);
    require_expendable(destination, path);
    OutputFile output(destination, arguments_.force);
    const bool has_read_all = decode(input, path, name, &output);

    const bool is_file = path != "-" && input.is_regular();
    const bool removes =
        arguments_.remove && is_file && output.is_new_file() && !descriptor_named(path);
    output.commit(is_file ? std::optional(input.status()) : std::nullopt, removes);
    if (output.is_new_file()) {
      written_[id_of(destination)] = path;
    }
    if (!removes) {
      return;
    }
    if (!has_read_all) {
      warn(name, "it was kept, because those bytes are not in the output", exit_warning);
    } else if (input.has_changed()) {
      warn(name, "it was kept, because it changed while it was read", exit_warning);
    } else if (std::error_code problem; !fs::remove(path, problem)) {
      throw Error(ErrorCode::invalid_argument,
                  "the output is whole, but the input cannot be removed: " + problem.message(),
                  "remove it yourself");
    }
  }

  /// Returns whether all of the input was decoded.
  bool decode(const InputFile& input, const fs::path& path, const std::string& name,
              const OutputFile* output) {
    DecompressOptions options = arguments_.decoding.for_file(path);
    options.allow_plain = output != nullptr && output->is_standard_output() &&
                          arguments_.pass_through.value_or(arguments_.force);
    Stream stream =
        output != nullptr
            ? Stream(device(), options,
                     [output](std::span<const std::byte> bytes) { output->write(bytes); })
            : Stream(device(), options, [](const Buffer<std::byte>&) {});
    const auto start = std::chrono::steady_clock::now();
    std::optional<Progress> progress;
    FeedOptions feeding;
    if (arguments_.shows_progress && !arguments_.quiet && isatty(STDERR_FILENO) != 0 &&
        input.is_regular() && (output == nullptr || !output->is_terminal())) {
      progress.emplace(name, input.status().st_size);
      feeding.after_read = std::bind_front(&Progress::show, &*progress);
    }
    feed(stream, input, feeding);
    const StreamSummary summary = stream.finish();
    progress.reset();

    if (arguments_.list) {
      table_.add(summary.input_bytes + summary.trailing_bytes, summary.output_bytes,
                 path == "-" ? "stdout" : without_suffix(path).value_or(path));
    }
    if (arguments_.verbose) {
      tell_cost(name, summary, std::chrono::steady_clock::now() - start);
    }
    if (const std::optional<std::string> warning = warning_for(summary)) {
      warn(name, *warning, summary.stray_bytes ? exit_warning : exit_ok);
    }
    return summary.trailing_bytes == 0;
  }

  void tell_cost(const std::string& name, const StreamSummary& summary,
                 std::chrono::duration<double> took) {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    tell(fmt::format(
        "{}: {}, {} bytes in {:.3f} s on {}; at most {} MiB on the device and {} on the host", name,
        summary.format == Format::automatic ? "plain" : name_of(summary.format),
        summary.output_bytes, took.count(), device().info().name,
        device().statistics().peak_device_bytes >> 20, usage.ru_maxrss >> 10));
  }

  DeviceOptions device_options_;
  const DecompressArguments& arguments_;
  bool writes_;
  SizeTable table_;
  std::optional<Device> device_;
  /// The dictionary, and the inputs that have yet to be read.
  std::multiset<std::optional<FileId>> needed_;
  /// Each output so far, and its input.
  std::map<std::optional<FileId>, fs::path> written_;
  int status_ = exit_ok;
};

}  // namespace

int decompress_files(const DeviceOptions& device, DecompressArguments arguments) {
  if (arguments.files.empty()) {
    arguments.files.emplace_back("-");
  }
  arguments.decoding.read_dictionary();
  return Decompressor(device, arguments).run();
}

}  // namespace billow::cli
