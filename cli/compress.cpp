#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "conversions.hpp"

namespace billow::cli {
namespace {

/// The first format with a file's suffix, which for `.lz4` and `.snappy` is not Hadoop's.
std::optional<Format> format_of_name(const fs::path& path) {
  const std::string suffix = suffix_of(path);
  const auto found = std::ranges::find_if(formats(), [&](const FormatInfo& info) {
    return std::ranges::count(info.suffixes, suffix) > 0;
  });
  return found != formats().end() ? std::optional(found->format) : std::nullopt;
}

std::string usual_suffix(Format format) {
  return std::string(std::ranges::find(formats(), format, &FormatInfo::format)->suffixes.front());
}

CompressOptions options_of(const CompressArguments& arguments) {
  CompressOptions options = arguments.options;
  if (options.format == Format::automatic) {
    options.format = format_of_name(arguments.output).value_or(Format::zstd);
    if (options.format == Format::lz4_sized &&
        suffix_of(arguments.output) != usual_suffix(options.format)) {
      throw Error(ErrorCode::invalid_argument,
                  "the output has one of Firefox's suffixes, and Billow only reads its files",
                  "choose another suffix, or pass --format");
    }
    options.seekable = options.seekable || suffix_of(arguments.output) == ".bgz";
  }
  compress_bound(0, options);  // It refuses wrong options before any file is touched.
  return options;
}

class Compressor {
 public:
  Compressor(const host::Chooser& chooser, const CompressArguments& arguments)
      : chooser_(chooser),
        arguments_(arguments),
        options_(options_of(arguments)),
        suffix_(arguments.suffix.empty() ? usual_suffix(options_.format) : arguments.suffix),
        conversions_(arguments) {}

  int run() {
    return conversions_.run(list_inputs(), {}, std::bind_front(&Compressor::compress, this));
  }

 private:
  bool has_own_suffix(const fs::path& path) const {
    return path.string().ends_with(suffix_) || format_of_name(path) == options_.format;
  }

  std::vector<fs::path> list_inputs() {
    const bool skips = !arguments_.force && !arguments_.to_stdout && arguments_.output.empty();
    std::vector<fs::path> inputs;
    for (const fs::path operand : arguments_.files) {
      if (std::error_code ignored;
          arguments_.recursive && operand != "-" && fs::is_directory(operand, ignored)) {
        std::ranges::copy_if(files_under(operand), std::back_inserter(inputs),
                             [&](const fs::path& file) { return !skips || !has_own_suffix(file); });
      } else if (skips && has_own_suffix(operand) && id_of(operand)) {
        conversions_.warn(operand, "it has the format's suffix already, and was left alone",
                          exit_warning);
      } else {
        inputs.push_back(operand);
      }
    }
    return inputs;
  }

  void compress(const Conversion& conversion) {
    conversions_.make_output(conversion, conversion.path.string() + suffix_,
                             [&](const OutputFile& output, bool removes) {
                               if (output.is_terminal() && !arguments_.force) {
                                 throw Error(ErrorCode::invalid_argument,
                                             "the output is a terminal", "redirect it, or pass -f");
                               }
                               encode(conversion, output);
                               // One that has changed is kept whatever the output holds.
                               if (removes && !conversion.input.has_changed()) {
                                 require_same(conversion, output);
                               }
                               return true;
                             });
  }

  void encode(const Conversion& conversion, const OutputFile& output) {
    const auto start = std::chrono::steady_clock::now();
    host::AutoCompressStream stream(
        chooser_, options_, std::bind_front(&OutputFile::write, &output), conversion.input.size());
    u64 size = 0;
    stream.write_from([&, show = conversions_.progress_of(conversion, &output)](auto space) {
      const std::size_t bytes = conversion.input.read(space);
      show(size += bytes);
      return bytes;
    });
    const u64 compressed = stream.finish();
    if (arguments_.verbose) {
      const Engines engines{.host = !stream.device() || host::can_append(options_),
                            .device = stream.device()};
      tell(fmt::format("{}: {}, {} bytes to {} {}", conversion.name, name_of(options_.format), size,
                       compressed,
                       describe_cost(chooser_, engines, std::chrono::steady_clock::now() - start)));
    }
  }

  /// Decodes what was written, and compares it with the input.
  void require_same(const Conversion& conversion, const OutputFile& output) const {
    const InputFile& input = conversion.input;
    const auto require = [](bool holds) {
      if (!holds) {
        throw Error(ErrorCode::internal,
                    "the output does not decode to the input, and was thrown away",
                    "try again; if nothing else is writing to the input, report this");
      }
    };
    input.rewind();
    std::vector<std::byte> expected(1);
    const auto compare = [&](std::span<const std::byte> decoded) {
      expected.resize(std::max(expected.size(), decoded.size()));
      require(input.read(std::span(expected).first(decoded.size())) == decoded.size() &&
              std::memcmp(expected.data(), decoded.data(), decoded.size()) == 0);
    };
    const Decoded decoded =
        decode(chooser_, InputFile(output.temporary_name()),
               {.format = options_.format, .memory = options_.memory}, {.host_sink = compare});
    require(decoded.summary.trailing_bytes == 0 && input.read(expected) == 0);
  }

  const host::Chooser& chooser_;
  const CompressArguments& arguments_;
  CompressOptions options_;
  std::string suffix_;
  Conversions conversions_;
};

}  // namespace

int compress_files(const host::Chooser& chooser, CompressArguments arguments) {
  if (arguments.files.empty()) {
    arguments.files.emplace_back("-");
  }
  return Compressor(chooser, arguments).run();
}

}  // namespace billow::cli
