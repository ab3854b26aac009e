/// `--range`, and the subcommand `index`.

#include <fmt/format.h>

#include "conversions.hpp"

namespace billow::cli {
namespace {

/// Passes on what lies in a range of the bytes that it is given.
class Cutter {
 public:
  Cutter(const Extent& range, const Stream::HostSink& sink) : left_(range), sink_(sink) {}

  void take(std::span<const std::byte> bytes) {
    const u64 skipped = std::min(left_.offset, bytes.size());
    const u64 count = std::min(left_.size, bytes.size() - skipped);
    sink_(bytes.subspan(skipped, count));
    left_ = {left_.offset - skipped, left_.size - count};
    given_ += count;
  }
  bool is_done() const { return left_.size == 0; }
  u64 given() const { return given_; }

 private:
  Extent left_;
  const Stream::HostSink& sink_;
  u64 given_ = 0;
};

/// A pipe is decoded from its start, and left once the range has passed.
Decoded decode_range_of_pipe(const host::Chooser& chooser, const InputFile& input,
                             const DecompressOptions& options, Cutter cutter) {
  struct Enough : std::exception {};
  Decoded decoded{{.format = options.format}};
  const Consumer consumer{.host_sink =
                              [&](std::span<const std::byte> bytes) {
                                cutter.take(bytes);
                                if (cutter.is_done()) {
                                  throw Enough();
                                }
                              },
                          .on_hand_over =
                              [&](const Device& device) {
                                decoded.engines = {chooser.is_automatic(), device};
                                return 0;
                              },
                          .may_stop_early = true};
  try {
    decoded = decode(chooser, input, options, consumer);
  } catch (const Enough&) {  // NOLINT(bugprone-empty-catch): it only ends the decoding.
  }
  decoded.summary.output_bytes = cutter.given();
  return decoded;
}

Engines engines_of(const host::Chooser& chooser, const SeekableReader& reader) {
  return {!reader.device() || chooser.is_automatic(), reader.device()};
}

}  // namespace

Decoded decode_range(const host::Chooser& chooser, const InputFile& input,
                     const DecompressOptions& options, const Extent& range,
                     const SeekOptions& seeking, const Stream::HostSink& sink) {
  if (!input.is_regular() && seeking.index.empty()) {
    return decode_range_of_pipe(chooser, input, options, {range, sink});
  }
  SeekableReader reader = host::open_seekable(chooser, input.seekable(), options, seeking);
  reader.seek(range.offset);
  Cutter cutter({0, range.size}, sink);
  for (bool has_ended = false; !has_ended && !cutter.is_done();) {
    const std::span<const std::byte> bytes = reader.next();
    cutter.take(bytes);
    has_ended = bytes.empty();
  }
  StreamSummary summary =
      cutter.is_done() ? StreamSummary{reader.summary().format} : reader.summary();
  summary.output_bytes = cutter.given();
  return {summary, engines_of(chooser, reader)};
}

int index_files(const host::Chooser& chooser, const IndexArguments& arguments) {
  Conversions conversions(arguments);
  const auto index = [&](const Conversion& conversion) {
    const auto start = std::chrono::steady_clock::now();
    SeekableFile file = conversion.input.seekable();
    file.read = [read = file.read, show = conversions.progress_of(conversion, nullptr)](
                    u64 offset, std::span<std::byte> to) {
      show(offset);
      return read(offset, to);
    };
    SeekableReader reader =
        host::open_seekable(chooser, std::move(file), arguments.options, arguments.seeking);
    const fs::path usual_name = conversion.path.string() + reader.index_suffix();
    u64 size = 0;
    conversions.make_output(conversion, usual_name, [&](const OutputFile& output, bool) {
      reader.write_index(arguments.output.native(), [&](std::span<const std::byte> bytes) {
        output.write(bytes);
        size += bytes.size();
      });
      return true;
    });
    if (arguments.verbose) {
      tell(fmt::format("{}: an index of {} bytes {}", conversion.name, size,
                       describe_cost(chooser, engines_of(chooser, reader),
                                     std::chrono::steady_clock::now() - start)));
    }
    if (const std::optional<std::string> warning = warning_for(reader.summary())) {
      conversions.warn(conversion.name, *warning,
                       reader.summary().stray_bytes ? exit_warning : exit_ok);
    }
  };
  const std::vector<fs::path> inputs(arguments.files.begin(), arguments.files.end());
  return conversions.run(inputs, {}, index);
}

}  // namespace billow::cli
