#include <unistd.h>

#include <algorithm>

#include "commands.hpp"
#include "host_line_finder.hpp"
#include "line_printer.hpp"
#include "output.hpp"
#include "patterns.hpp"
#include "small_files.hpp"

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

/// One file's text on a device, from some line on.
class DeviceText {
 public:
  DeviceText(const Query& query, const Device& device, const Patterns& patterns, Detail detail,
             LineSelector& selector, TextPlace start, bool counts_all_lines)
      : finder_(query, device, patterns, detail, std::bind_front(&LineSelector::take, &selector),
                start) {
    if (counts_all_lines) {
      all_lines_.emplace(device);
    }
  }

  void write(const Buffer<std::byte>& slab) {
    finder_.write(slab);
    if (all_lines_) {
      all_lines_->write(slab);
    }
  }
  void flush() { finder_.flush(); }
  /// Returns the lines that hold a pattern, or if it counts all lines, those that do not.
  u64 finish() {
    const u64 matching = finder_.finish();
    return all_lines_ ? all_lines_->finish() - matching : matching;
  }

 private:
  LineFinder finder_;
  std::optional<LineCounter> all_lines_;
};

/// Searches a slab as the real search will, so that a device has its kernels.
host::HeadStart::SlabWork rehearsal_of(std::shared_ptr<const Query> query, Detail detail) {
  return [query = std::move(query), detail](const Device& device, const Buffer<std::byte>& slab) {
    const Patterns patterns(device, query->texts, {.ignore_case = query->ignore_case});
    LineFinder finder(*query, device, patterns, detail, [](const Line&) {});
    finder.write(slab);
    finder.finish();
  };
}

class Grep {
 public:
  Grep(const host::Chooser& chooser, Query query, const GrepArguments& arguments,
       std::span<const fs::path> files)
      : chooser_(chooser),
        query_(std::make_shared<const Query>(std::move(query))),
        arguments_(arguments),
        files_(files),
        detail_(detail_for(arguments)),
        printer_(arguments),
        small_files_(chooser, arguments.decoding, files),
        named_device_(chooser.named_device()),
        host_patterns_(named_device_ ? std::span<const std::string>() : query_->texts,
                       {.ignore_case = query_->ignore_case}) {
    if (named_device_) {
      patterns_on(*named_device_);
    }
  }

  int run() {
    for (std::size_t number = 0; number < files_.size(); ++number) {
      name_ = files_[number] == "-" ? arguments_.label : files_[number].string();
      printer_.start_file(name_);
      try_to_search(number, files_[number]);
      if (has_found_ && arguments_.report == GrepReport::nothing) {
        return exit_ok;
      }
    }
    return has_failed_ ? grep_error : has_found_ ? exit_ok : grep_no_match;
  }

 private:
  const Patterns& patterns_on(const Device& device) {
    if (!device_patterns_) {
      device_patterns_.emplace(device, query_->texts, PatternOptions{query_->ignore_case});
    }
    return *device_patterns_;
  }

  void try_to_search(std::size_t number, const fs::path& path) {
    try {
      search(number, path);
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
  void search(std::size_t number, const fs::path& path) {
    const InputFile input(path);
    if (arguments_.report == GrepReport::lines && arguments_.max_count != 1 &&
        input.is_standard_output()) {
      throw ReadError("it is also the output", "write to another file");
    }
    LineSelector selector(arguments_, printer_);
    HostLineFinder on_host(*query_, host_patterns_, detail_,
                           std::bind_front(&LineSelector::take, &selector));
    std::optional<DeviceText> on_device;
    std::optional<std::string> warning;
    std::exception_ptr fault;
    try {
      warning = warning_for(decode_for(consumer_for(selector, on_host, on_device), number, input));
    } catch (const SeenEnough&) {
      report(selector.count(), true);
      return;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_data) {
        throw;
      }
      fault = std::current_exception();
    }
    if (!on_device) {
      on_host.finish();
    }
    const u64 matching = on_host.matching_lines();
    const u64 counted = (arguments_.invert ? on_host.place().lines - matching : matching) +
                        (on_device ? on_device->finish() : 0);
    report(detail_ == Detail::count ? counted : selector.count(), !fault);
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

  /// A device that takes over starts with the line that the host has not finished.
  Consumer consumer_for(LineSelector& selector, HostLineFinder& on_host,
                        std::optional<DeviceText>& on_device) {
    const auto pass_on = [&] {
      printer_.flush();
      if (selector.is_done()) {
        throw SeenEnough();
      }
    };
    return {.host_sink =
                [&, pass_on](std::span<const std::byte> text) {
                  on_host.write({reinterpret_cast<const char*>(text.data()), text.size()});
                  pass_on();
                },
            .device_sink =
                [&, pass_on](const Buffer<std::byte>& slab) {
                  on_device->write(slab);
                  pass_on();
                },
            .on_hand_over =
                [&](const Device& device) {
                  on_device.emplace(*query_, device, patterns_on(device), detail_, selector,
                                    on_host.place(), detail_ == Detail::count && arguments_.invert);
                  return on_host.unfinished_bytes();
                },
            .slab_work = rehearsal_of(query_, detail_),
            .after_flush =
                [&, pass_on] {
                  on_device->flush();
                  pass_on();
                },
            .may_stop_early = arguments_.max_count.has_value()};
  }

  StreamSummary decode_for(const Consumer& consumer, std::size_t number, const InputFile& input) {
    const SmallFiles::File* const file = small_files_.find(number, input);
    if (file == nullptr) {
      DecompressOptions options = arguments_.decoding.for_file(files_[number]);
      options.allow_plain = true;
      return decode(chooser_, input, options, consumer).summary;
    }
    if (named_device_) {
      consumer.on_hand_over(*named_device_);
      consumer.device_sink(named_device_->upload(file->output));
    } else {
      consumer.host_sink(file->output);
    }
    return file->decoded.summary;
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

  const host::Chooser& chooser_;
  std::shared_ptr<const Query> query_;  ///< A rehearsal may outlast the search.
  const GrepArguments& arguments_;
  std::span<const fs::path> files_;
  Detail detail_;
  LinePrinter printer_;
  SmallFiles small_files_;
  std::optional<Device> named_device_;
  host::Patterns host_patterns_;
  std::optional<Patterns> device_patterns_;
  std::string name_;
  bool has_found_ = false;
  bool has_failed_ = false;
};

}  // namespace

int grep_files(const host::Chooser& chooser, GrepArguments arguments) {
  const std::vector<std::string> texts = take_patterns(arguments);
  if (selects_nothing(arguments, texts) && arguments.report != GrepReport::name_if_no_match) {
    return grep_no_match;
  }
  if (arguments.report != GrepReport::lines && arguments.report != GrepReport::count) {
    arguments.max_count = std::min<u64>(arguments.max_count.value_or(1), 1);  // One line tells.
  }
  arguments.decoding.read_dictionary();
  const std::vector<fs::path> files = take_files(arguments);
  const Query query{texts, arguments.ignore_case, arguments.whole_words, arguments.whole_lines};
  return Grep(chooser, query, arguments, files).run();
}

}  // namespace billow::cli
