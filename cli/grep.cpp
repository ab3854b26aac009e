#include <fmt/format.h>

#include "commands.hpp"
#include "files.hpp"
#include "patterns.hpp"

namespace billow::cli {
namespace {

namespace fs = std::filesystem;

/// Writes one file's matching lines, or their count.
class Printer {
 public:
  Printer(std::string prefix, bool numbers) : prefix_(std::move(prefix)), numbers_(numbers) {}

  void print_line(u64 number, std::span<const std::byte> part) {
    if (!is_in_a_line_) {
      pending_ += numbers_ ? fmt::format("{}{}:", prefix_, number) : prefix_;
    }
    pending_.append(reinterpret_cast<const char*>(part.data()), part.size());
    is_in_a_line_ = !pending_.ends_with('\n');
    if (pending_.size() >= 1 << 18) {
      flush();
    }
  }

  void print_count(u64 count) { pending_ += fmt::format("{}{}\n", prefix_, count); }

  void finish() {
    pending_ += is_in_a_line_ ? "\n" : "";
    flush();
  }

 private:
  void flush() {
    output_.write(std::as_bytes(std::span(pending_)));
    pending_.clear();
  }

  OutputFile output_{"-", false};
  std::string prefix_;
  bool numbers_;
  std::string pending_;
  bool is_in_a_line_ = false;
};

/// As with a pipe from `zcat`, what comes before a fault is searched, and then the fault is thrown.
bool has_match(const Device& device, const Patterns& patterns, const GrepArguments& arguments,
               const fs::path& path, const std::string& name) {
  const InputFile input(path);
  Printer printer(arguments.files.size() > 1 ? name + ":" : "", arguments.numbers);
  SearchSinks sinks;
  if (!arguments.count) {
    sinks.lines = std::bind_front(&Printer::print_line, &printer);
  }
  Search search(patterns, sinks);
  std::optional<Error> fault;
  try {
    Stream stream(device, {.verify = arguments.verify, .allow_plain = true},
                  [&](const Buffer<std::byte>& slab) { search.write(slab); });
    stream.write_from(std::bind_front(&InputFile::read, &input));
    if (stream.finish().stray_bytes) {
      fmt::print(stderr, "billow: {}: bytes after the gzip data were ignored\n", name);
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_data) {
      throw;
    }
    fault = error;
  }
  const u64 lines = search.finish().matching_lines;
  if (arguments.count) {
    printer.print_count(lines);
  }
  printer.finish();
  if (fault) {
    throw Error(*fault);
  }
  return lines > 0;
}

/// With no other, the first operand is the pattern.
std::vector<std::string> take_patterns(GrepArguments& arguments) {
  if (arguments.texts.empty() && arguments.pattern_files.empty()) {
    if (arguments.files.empty()) {
      throw Error(ErrorCode::invalid_argument, "there is no text to search for",
                  "give it before the files, or with -e or -f");
    }
    arguments.texts.push_back(arguments.files.front());
    arguments.files.erase(arguments.files.begin());
  }
  std::vector<std::string> patterns;
  for (const std::string& text : arguments.texts) {
    std::ranges::move(patterns_of_argument(text), std::back_inserter(patterns));
  }
  for (const std::string& path : arguments.pattern_files) {
    std::ranges::move(patterns_of_file(read_text("the pattern file", path)),
                      std::back_inserter(patterns));
  }
  return patterns;
}

}  // namespace

int grep_files(const DeviceOptions& device_options, GrepArguments arguments) {
  const std::vector<std::string> texts = take_patterns(arguments);
  if (texts.empty()) {
    return grep_no_match;
  }
  if (arguments.files.empty()) {
    arguments.files.emplace_back("-");
  }
  const Device device = open_device(device_options, false);
  const Patterns patterns(device, texts, {.ignore_case = arguments.ignore_case});
  bool has_failed = false;
  bool has_found = false;
  for (const std::string& path : arguments.files) {
    const std::string name = path == "-" ? "(standard input)" : path;
    try {
      has_found = has_match(device, patterns, arguments, path, name) || has_found;
    } catch (const Error& error) {
      fmt::print(stderr, "billow: {}: {}\n", name, error.what());
      has_failed = true;
    }
  }
  return has_failed ? grep_error : has_found ? exit_ok : grep_no_match;
}

}  // namespace billow::cli
