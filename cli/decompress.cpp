#include <fmt/format.h>

#include "conversions.hpp"
#include "size_table.hpp"
#include "small_files.hpp"
#include "write_behind.hpp"

namespace billow::cli {
namespace {

class Decompressor {
 public:
  Decompressor(const host::Chooser& chooser, const DecompressArguments& arguments)
      : chooser_(chooser),
        arguments_(arguments),
        writes_(!arguments.test && !arguments.list),
        table_(arguments.quiet),
        conversions_(arguments),
        inputs_(list_inputs()),
        small_files_(chooser, arguments.decoding, inputs_) {}

  int run() {
    const int status = conversions_.run(inputs_, arguments_.decoding.dictionary_file,
                                        std::bind_front(&Decompressor::decompress, this));
    table_.finish();
    return status;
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
        conversions_.warn(operand, "it has no known suffix, and was left alone", exit_warning);
      } else {
        inputs.push_back(operand);
      }
    }
    return inputs;
  }

  void decompress(const Conversion& conversion) {
    if (conversion.input.is_terminal() && !arguments_.force) {
      throw Error(ErrorCode::invalid_argument, "it is a terminal", "name a file, or pipe data in");
    }
    if (!writes_) {
      decode_and_report(conversion, nullptr);
      return;
    }
    const fs::path& path = conversion.path;
    conversions_.make_output(conversion, without_suffix(path).value_or(path.string() + ".out"),
                             [&](const OutputFile& output, bool /*removes*/) {
                               return decode_and_report(conversion, &output);
                             });
  }

  /// Returns whether all of the input was decoded.
  bool decode_and_report(const Conversion& conversion, const OutputFile* output) {
    const auto& [number, path, name, input] = conversion;
    const auto start = std::chrono::steady_clock::now();
    const auto [summary, engines] = decode_to(output, conversion);
    if (arguments_.list) {
      table_.add(summary.input_bytes + summary.trailing_bytes, summary.output_bytes,
                 path == "-" ? "stdout" : without_suffix(path).value_or(path));
    }
    if (arguments_.verbose) {
      tell(fmt::format("{}: {}, {} bytes {}", name,
                       summary.format == Format::automatic ? "plain" : name_of(summary.format),
                       summary.output_bytes,
                       describe_cost(chooser_, engines, std::chrono::steady_clock::now() - start)));
    }
    if (const std::optional<std::string> warning = warning_for(summary)) {
      conversions_.warn(name, *warning, summary.stray_bytes ? exit_warning : exit_ok);
    }
    return summary.trailing_bytes == 0;
  }

  Decoded decode_to(const OutputFile* output, const Conversion& conversion) {
    const InputFile& input = conversion.input;
    DecompressOptions options = arguments_.decoding.for_file(conversion.path);
    options.allow_plain = output != nullptr && output->is_standard_output() &&
                          arguments_.pass_through.value_or(arguments_.force);
    if (arguments_.range) {
      return decode_range(chooser_, input, options, *arguments_.range, arguments_.seeking,
                          [output](std::span<const std::byte> bytes) {
                            if (output != nullptr) {
                              output->write(bytes);
                            }
                          });
    }
    if (!arguments_.seeking.index.empty()) {  // All of a file needs none, but it must fit.
      host::open_seekable(chooser_, input.seekable(), options, arguments_.seeking);
    }
    if (const SmallFiles::File* const file = small_files_.find(conversion.number, input)) {
      if (output != nullptr) {
        output->write(file->output);
      }
      return file->decoded;
    }
    Consumer consumer{.host_sink = [](std::span<const std::byte>) {},
                      .after_read = conversions_.progress_of(conversion, output)};
    if (output == nullptr) {
      consumer.device_sink = [](const Buffer<std::byte>&) {};
      return decode(chooser_, input, options, consumer);
    }
    WriteBehind writer(*output);
    consumer.host_sink = std::bind_front(&WriteBehind::write, &writer);
    consumer.on_hand_over = [&](const Device&) {
      writer.finish();  // A stream has threads of its own.
      return 0;
    };
    const Decoded decoded = decode(chooser_, input, options, consumer);
    writer.finish();
    return decoded;
  }

  const host::Chooser& chooser_;
  const DecompressArguments& arguments_;
  bool writes_;
  SizeTable table_;
  Conversions conversions_;
  std::vector<fs::path> inputs_;
  SmallFiles small_files_;
};

}  // namespace

int decompress_files(const host::Chooser& chooser, DecompressArguments arguments) {
  if (arguments.files.empty()) {
    arguments.files.emplace_back("-");
  }
  // A part of a file never gets the name of the whole.
  arguments.to_stdout =
      arguments.to_stdout || arguments.list || (arguments.range && arguments.output.empty());
  if (arguments.range && arguments.remove && !arguments.to_stdout) {
    throw Error(ErrorCode::invalid_argument, "--rm would lose what is outside the range",
                "leave it out, or pass -k");
  }
  arguments.decoding.read_dictionary();
  return Decompressor(chooser, arguments).run();
}

}  // namespace billow::cli
