#include <unistd.h>

#include <algorithm>

#include "commands.hpp"
#include "input.hpp"
#include "line_printer.hpp"
#include "output.hpp"
#include "patterns.hpp"

namespace billow::cli {
namespace {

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
  bool may_warn = isatty(STDERR_FILENO) != 0 && !arguments.whole_lines && !arguments.whole_words;
  for (const std::string& path : arguments.pattern_files) {
    std::vector<std::string> listed = patterns_of_file(read_text("the pattern file", path));
    if (std::ranges::find(listed, "") != listed.end() && std::exchange(may_warn, false)) {
      complain(path, "it has a blank line, which matches everything");
    }
    std::ranges::move(listed, std::back_inserter(patterns));
  }
  return patterns;
}

/// The last filter that matches decides. If none does, a file is left out if the first includes.
bool passes(const std::vector<NameFilter>& filters, const fs::path& path) {
  bool is_included = filters.empty() || !filters.front().includes;
  for (const NameFilter& filter : filters) {
    is_included = matches_glob(path, filter.glob) ? filter.includes : is_included;
  }
  return is_included;
}

/// Returns the files to search, and settles whether their names are printed.
std::vector<fs::path> take_files(GrepArguments& arguments) {
  bool has_several = arguments.files.size() > 1;
  std::vector<fs::path> files;
  const auto add_folder = [&](const fs::path& folder) {
    std::ranges::move(files_under(folder, arguments.walk), std::back_inserter(files));
    has_several = true;
  };
  std::error_code ignored;
  for (const std::string& operand : arguments.files) {
    if (arguments.recursive && operand != "-" && fs::is_directory(operand, ignored)) {
      add_folder(operand);
    } else {
      files.emplace_back(operand);
    }
  }
  if (arguments.files.empty() && arguments.recursive) {
    add_folder({});
  } else if (arguments.files.empty()) {
    files.emplace_back("-");
  }
  std::erase_if(files, [&](const fs::path& path) {
    return path != "-" && !passes(arguments.filters, path) && fs::is_regular_file(path, ignored);
  });
  arguments.names = arguments.names.value_or(has_several);
  return files;
}

/// Whether grep knows that no line is selected, and so prints nothing, not even a count.
bool selects_nothing(const GrepArguments& arguments, const std::vector<std::string>& patterns) {
  const bool match_all = std::ranges::all_of(patterns, &std::string::empty) &&
                         !arguments.whole_words && !arguments.whole_lines;
  return arguments.max_count == 0 ||
         (patterns.empty() ? !arguments.invert : arguments.invert && match_all);
}

/// The least that the flags can do with.
Detail detail_for(const GrepArguments& arguments) {
  const bool prints_lines = arguments.report == GrepReport::lines;
  const bool looks_around = arguments.whole_words || arguments.whole_lines;
  if (!prints_lines && !looks_around && !arguments.max_count) {
    return Detail::count;
  }
  if (arguments.invert || (prints_lines && (arguments.before > 0 || arguments.after > 0))) {
    return Detail::all_lines;
  }
  if (looks_around ||
      (prints_lines && (arguments.only_matching || arguments.color || arguments.offsets))) {
    return Detail::places;
  }
  return prints_lines ? Detail::text : Detail::numbers;
}

/// Thrown through a stream, to stop it, when the rest of its file cannot change the result.
struct SeenEnough : std::exception {};

class Grep {
 public:
  Grep(const Query& query, const GrepArguments& arguments)
      : query_(query), arguments_(arguments), detail_(detail_for(arguments)), printer_(arguments) {}

  int run(const std::vector<fs::path>& files) {
    for (const fs::path& path : files) {
      name_ = path == "-" ? arguments_.label : path.string();
      printer_.start_file(name_);
      try_to_search(path);
      if (has_found_ && arguments_.report == GrepReport::nothing) {
        return exit_ok;
      }
    }
    return has_failed_ ? grep_error : has_found_ ? exit_ok : grep_no_match;
  }

 private:
  void try_to_search(const fs::path& path) {
    try {
      search(path);
    } catch (const WriteError&) {
      throw;
    } catch (const Error& error) {
      if (std::error_code ignored;
          arguments_.report == GrepReport::count && fs::is_directory(path, ignored)) {
        printer_.print_count(0);
      }
      printer_.end_line();
      printer_.flush();
      if (!arguments_.hides_read_errors || dynamic_cast<const ReadError*>(&error) == nullptr) {
        complain(name_, error.what());
      }
      has_failed_ = true;
    }
  }

  /// As with a pipe from `zcat`, what comes before a fault is searched, and then it is thrown.
  void search(const fs::path& path) {
    const InputFile input(path);
    if (arguments_.report == GrepReport::lines && arguments_.max_count != 1 &&
        input.is_standard_output()) {
      throw ReadError("it is also the output", "write to another file");
    }
    LineSelector selector(arguments_, printer_);
    LineFinder finder(query_, detail_, std::bind_front(&LineSelector::take, &selector));
    std::optional<LineCounter> all_lines;
    if (detail_ == Detail::count && arguments_.invert) {
      all_lines.emplace(query_.device);
    }
    const auto pass_on = [&] {
      printer_.flush();
      if (selector.is_done()) {
        throw SeenEnough();
      }
    };
    const auto search_slab = [&](const Buffer<std::byte>& slab) {
      finder.write(slab);
      if (all_lines) {
        all_lines->write(slab);
      }
      pass_on();
    };
    const auto catch_up = [&] {
      finder.flush();
      pass_on();
    };

    DecompressOptions options = arguments_.decoding.for_file(path);
    options.allow_plain = true;
    std::optional<std::string> warning;
    std::exception_ptr fault;
    try {
      Stream stream(query_.device, options, search_slab);
      feed(stream, input,
           {.after_flush = catch_up, .may_stop_early = arguments_.max_count.has_value()});
      warning = warning_for(stream.finish());
    } catch (const SeenEnough&) {
      report(selector.count(), true);
      return;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_data) {
        throw;
      }
      fault = std::current_exception();
    }
    const u64 matching = finder.finish();
    report(all_lines                  ? all_lines->finish() - matching
           : detail_ == Detail::count ? matching
                                      : selector.count(),
           !fault);
    if (selector.is_done()) {
      return;  // What follows in the file is no more its concern than if it had not been read.
    }
    if (fault) {
      std::rethrow_exception(fault);
    }
    if (warning) {
      complain(name_, *warning);
    }
  }

  /// A file that could not be decoded is not known to have no match.
  void report(u64 selected, bool is_certain) {
    printer_.end_line();
    if (arguments_.report == GrepReport::count) {
      printer_.print_count(selected);
    } else if (selected > 0 ? arguments_.report == GrepReport::name_if_match
                            : arguments_.report == GrepReport::name_if_no_match && is_certain) {
      printer_.print_name();
    }
    printer_.flush();
    has_found_ = has_found_ || selected > 0;
  }

  Query query_;
  const GrepArguments& arguments_;
  Detail detail_;
  LinePrinter printer_;
  std::string name_;
  bool has_found_ = false;
  bool has_failed_ = false;
};

}  // namespace

int grep_files(const DeviceOptions& device_options, GrepArguments arguments) {
  const std::vector<std::string> texts = take_patterns(arguments);
  if (selects_nothing(arguments, texts) && arguments.report != GrepReport::name_if_no_match) {
    return grep_no_match;
  }
  if (arguments.report != GrepReport::lines && arguments.report != GrepReport::count) {
    arguments.max_count = std::min<u64>(arguments.max_count.value_or(1), 1);  // One line tells.
  }
  arguments.decoding.read_dictionary();
  const std::vector<fs::path> files = take_files(arguments);
  const Device device = open_device(device_options, arguments.report == GrepReport::nothing);
  const Patterns patterns(device, texts, {.ignore_case = arguments.ignore_case});
  const Query query{
      device, patterns, texts, arguments.ignore_case, arguments.whole_words, arguments.whole_lines};
  return Grep(query, arguments).run(files);
}

}  // namespace billow::cli
