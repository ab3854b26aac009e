#include "options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <map>

namespace billow::cli {
namespace {

/// The group of options that the help leaves out.
constexpr const char* hidden = "";

/// At `--`, CLI11 leaves a subcommand that has had an operand, and reads what follows as options
/// again. It stays while one is missing, and this one always is: those before it take every word.
void add_files(CLI::App& app, std::vector<std::string>& files, const std::string& help) {
  app.add_option("FILE", files, help)->take_all();
  app.add_option("NOTHING")->group(hidden);
}

/// A flag that sets `target` where it stands, so that of several the last one holds.
template <class Target, class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& names, Target& target, Value value,
                        const std::string& help = "") {
  return app.add_flag_callback(
                names, [&target, value] { target = value; }, help)
      ->trigger_on_parse();
}

/// A flag of the other tool that Billow cannot honour.
void refuse(CLI::App& app, const std::string& names, const std::string& reason,
            const std::string& fix) {
  app.add_flag_callback(names, [=] { throw Error(ErrorCode::invalid_argument, reason, fix); })
      ->trigger_on_parse()
      ->group(hidden);
}

std::map<std::string, Format> formats_by_name() {
  std::map<std::string, Format> by_name{{"auto", Format::automatic}, {"bgzf", Format::gzip}};
  for (const FormatInfo& format : formats()) {
    by_name.emplace(format.name, format.format);
  }
  return by_name;
}

void add_memory_option(CLI::App& app, const std::string& names, u64& memory) {
  app.add_option(names, memory, "Working memory, such as 256M (default 1G)")
      ->transform(size_in_bytes())
      ->type_name("SIZE");
}

/// What `compress` and `decompress` both take. Returns `-o`.
CLI::Option* add_conversion_options(CLI::App& app, FileArguments& arguments) {
  app.option_defaults()->take_last();
  add_files(app, arguments.files, "With none, or -, standard input goes to standard output");
  CLI::Option* to_stdout =
      app.add_flag("-c,--stdout,--to-stdout", arguments.to_stdout, "Write to standard output");
  CLI::Option* output =
      app.add_option("-o,--output", arguments.output, "Write to this file")->excludes(to_stdout);
  app.add_flag("--rm,!-k,!--keep", arguments.remove,
               "Remove each input once its output is whole, or keep it (the default)");
  app.add_flag("-q,--quiet", arguments.quiet, "Show errors only");
  app.add_flag("-v,--verbose", arguments.verbose,
               "Show each file's size, time and memory, and what ran and why");
  app.add_flag("--progress,!--no-progress", arguments.shows_progress)->group(hidden);

  // These tune other tools' use of a CPU, or leave out a name that Billow never stores.
  app.validate_optional_arguments();
  app.add_option("-T,--threads,-p,--processes")
      ->expected(0, 1)
      ->check(CLI::NonNegativeNumber)
      ->group(hidden);
  app.add_flag("-n,--no-name,--single-thread,--asyncio,--no-asyncio")->group(hidden);
  return output;
}

/// Digits add up, so that zstd's `-19` is refused and not taken for `-9`.
void add_level_options(CLI::App& app, u32& level) {
  const auto digits = std::make_shared<u32>();
  for (u32 digit = 0; digit < 10; ++digit) {
    app.add_flag_callback(
           fmt::format("-{}", digit), [=, &level] { level = *digits = (10 * *digits) + digit; },
           digit == 1 ? "The fastest level" : "The smallest output; the default is -3")
        ->trigger_on_parse()
        ->group(digit == 1 || digit == 9 ? "OPTIONS" : hidden);
  }
  add_choice(app, "--fast", level, 1U)->group(hidden);
  add_choice(app, "--best", level, 9U)->group(hidden);
}

void add_decoding_options(CLI::App& app, Decoding& decoding, const std::string& dictionary_names,
                          const std::string& memory_names) {
  const std::map<std::string, Format> by_name = formats_by_name();
  app.add_option_function<std::string>(
         "--format",
         [&decoding, by_name](const std::string& name) {
           decoding.options.format = by_name.at(name);
         },
         "The content decides, unless it is raw")
      ->transform(CLI::IsMember(by_name, CLI::ignore_case));
  app.add_option(dictionary_names, decoding.dictionary_file,
                 "The one that the data was compressed with")
      ->type_name("FILE");
  app.add_option("--max-output", decoding.options.max_output, "Fail on a file that gives more")
      ->transform(size_in_bytes())
      ->type_name("SIZE");
  add_memory_option(app, memory_names, decoding.options.memory);
  app.add_flag("!--no-verify", decoding.options.verify, "Skip checksums");
}

/// `START:SIZE`. With no size, it goes to the end.
Extent parse_range(const std::string& text) {
  const auto size_of = [](std::string word) {
    u64 size = 0;
    return size_in_bytes()(word).empty() && CLI::detail::lexical_cast(word, size)
               ? std::optional(size)
               : std::nullopt;
  };
  const std::size_t colon = std::min(text.find(':'), text.size());
  const std::optional<u64> start = size_of(text.substr(0, colon));
  const std::optional<u64> size =
      colon + 1 < text.size() ? size_of(text.substr(colon + 1)) : ~u64{0};
  if (colon == text.size() || !start || !size) {
    throw CLI::ValidationError("--range",
                               fmt::format("`{}` is not START:SIZE, such as 10G:64K", text));
  }
  return {*start, *size};
}

/// What gzip and zstd take when they decompress, beyond what Billow would need of its own.
void add_borrowed_options(CLI::App& app, DecompressArguments& arguments) {
  const auto make_room_for_window = [&app, &arguments](u32 window_log) {
    u64& memory = arguments.decoding.options.memory;
    if (app.count("--memory") == 0) {
      memory = std::max(memory, u64{2} << window_log);
    }
  };
  app.add_flag("--long{27}", "With =N, raise the memory so that a zstd window of 2^N bytes fits")
      ->check(CLI::Range(10, 31).description(""))
      ->each([=](const std::string& window_log) { make_room_for_window(std::stoi(window_log)); });
  app.add_flag("--pass-through,!--no-pass-through", arguments.pass_through)->group(hidden);
  app.add_flag("--check,!--no-check", arguments.decoding.options.verify)->group(hidden);
  refuse(app, "-N,--name", "-N takes the output's name from the data, which Billow never does",
         "leave it out, or name the output with -o");

  // These are a compressor's, and change no output. `tar -I` passes them on.
  app.add_flag(
         "-0,-1,-2,-3,-4,-5,-6,-7,-8,-9,--fast,--best,--ultra,--rsyncable,--seekable,"
         "--reproducible,--sparse,--no-sparse")
      ->group(hidden);
}

void add_pattern_options(CLI::App& app, GrepArguments& arguments) {
  app.add_option("-e,--regexp", arguments.texts, "A text to search for")
      ->take_all()
      ->allow_extra_args(false);
  app.add_option("-f,--file", arguments.pattern_files, "A file with one text on each line")
      ->take_all()
      ->allow_extra_args(false)
      ->type_name("FILE");
  app.add_flag("-i,--ignore-case,!--no-ignore-case", arguments.ignore_case, "Of ASCII letters");
  app.add_flag("-w,--word-regexp", arguments.whole_words, "Match whole words only");
  app.add_flag("-x,--line-regexp", arguments.whole_lines, "Match whole lines only");
  app.add_flag("-v,--invert-match", arguments.invert, "Select the lines that do not match");
  app.add_option_function<std::int64_t>(
         "-m,--max-count",
         [&](std::int64_t count) {
           arguments.max_count = count < 0 ? std::nullopt : std::optional<u64>(count);
         },
         "Stop reading a file after this many selected lines")
      ->type_name("NUM");
  app.add_flag("-F,--fixed-strings,-a,--text,-U,--binary,--line-buffered")->group(hidden);
  for (const char* names : {"-E,--extended-regexp", "-G,--basic-regexp", "-P,--perl-regexp"}) {
    refuse(app, names,
           fmt::format("{:.2} asks for regular expressions, and Billow finds fixed strings only",
                       names),
           "give each string with -e, or pipe `billow -dcf` into grep");
  }
}

void add_file_options(CLI::App& app, GrepArguments& arguments) {
  app.add_flag("-r,--recursive", arguments.recursive,
               "Search all files under each folder, or under the current one");
  app.add_flag_callback(
      "-R,--dereference-recursive",
      [&] { arguments.recursive = arguments.walk.follows_links = true; },
      "The same, and follow links");
  for (const bool includes : {true, false}) {
    app.add_option_function<std::string>(
           includes ? "--include" : "--exclude",
           [&arguments, includes](const std::string& glob) {
             arguments.filters.push_back({glob, includes});
           },
           includes ? "Search only files of such names" : "Skip files of such names")
        ->trigger_on_parse()
        ->type_name("GLOB");
  }
  app.add_option("--exclude-dir", arguments.walk.excluded_folders, "Skip folders of such names")
      ->take_all()
      ->allow_extra_args(false)
      ->type_name("GLOB");
  app.add_flag("-s,--no-messages", arguments.hides_read_errors,
               "Say nothing of files that cannot be read");
}

bool shows_colors() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && terminal != nullptr && terminal != std::string_view("dumb");
}

/// Wherever they stand, `-q` holds over `-l` and `-L`, and those over `-c`.
void add_report_options(CLI::App& app, GrepArguments& arguments) {
  app.add_flag_callback(
      "-c,--count",
      [&] {
        if (arguments.report == GrepReport::lines) {
          arguments.report = GrepReport::count;
        }
      },
      "Print the number of selected lines");
  add_choice(app, "-l,--files-with-matches", arguments.report, GrepReport::name_if_match,
             "Print the name of each file that has one");
  add_choice(app, "-L,--files-without-match", arguments.report, GrepReport::name_if_no_match,
             "Print the name of each file that has none");
  app.add_flag_callback(
      "-q,--quiet,--silent", [&] { arguments.report = GrepReport::nothing; },
      "Print nothing, and stop at the first");
}

void add_line_options(CLI::App& app, GrepArguments& arguments) {
  app.add_flag("-o,--only-matching", arguments.only_matching, "Print each match, not its line");
  app.add_flag("-n,--line-number", arguments.numbers, "Print each line's number");
  app.add_flag("-b,--byte-offset", arguments.offsets, "Print its offset in the decompressed text");
  add_choice(app, "-H,--with-filename", arguments.names, true, "Print its file's name");
  add_choice(app, "-h,--no-filename", arguments.names, false, "Do not, even for several files");
  app.add_option("--label", arguments.label, "The name of standard input");
  app.add_flag("-Z,--null", arguments.null_after_name, "End each name with a zero byte");
  app.add_flag("--color{auto},--colour{auto}", "Mark matches; takes =auto, =always or =never")
      ->check(CLI::IsMember({"auto", "always", "never"}).description(""))
      ->each([&](const std::string& when) {
        arguments.color = when == "always" || (when == "auto" && shows_colors());
      });
}

/// Wherever they stand, `-A` and `-B` hold over `-C`.
void add_context_options(CLI::App& app, GrepArguments& arguments) {
  struct Given {
    std::optional<u64> after;
    std::optional<u64> before;
    std::optional<u64> both;
    std::optional<std::string> separator = "--";
  };
  const auto given = std::make_shared<Given>();
  const auto add_count = [&](const char* names, std::optional<u64>& count, const char* help) {
    app.add_option(names, count, help)
        ->check(CLI::NonNegativeNumber.description(""))
        ->type_name("NUM");
  };
  add_count("-A,--after-context", given->after, "Print this many lines after each selected one");
  add_count("-B,--before-context", given->before, "Or before it");
  add_count("-C,--context", given->both, "Or both; -NUM for short");
  for (u64 digit = 0; digit < 10; ++digit) {
    app.add_flag_callback(fmt::format("-{}", digit),
                          [=] { given->both = (10 * given->both.value_or(0)) + digit; })
        ->trigger_on_parse()
        ->group(hidden);
  }
  app.add_option_function<std::string>(
         "--group-separator", [=](const std::string& text) { given->separator = text; },
         "The line between groups, in place of --")
      ->trigger_on_parse();
  add_choice(app, "--no-group-separator", given->separator, std::nullopt, "Print no such line");
  app.callback([given, &arguments] {
    arguments.after = given->after.value_or(given->both.value_or(0));
    arguments.before = given->before.value_or(given->both.value_or(0));
    if (given->after || given->before || given->both) {
      arguments.group_separator = given->separator;
    }
  });
}

}  // namespace

CLI::Validator size_in_bytes() {
  return CLI::AsSizeValue(false).description("");
}

void add_decompress_options(CLI::App& app, DecompressArguments& arguments) {
  CLI::Option* output = add_conversion_options(app, arguments);
  app.add_flag("-d,--decompress,--uncompress")->group(hidden);
  app.add_flag("-f,--force", arguments.force,
               "Replace an output that exists; with -c, copy input that is not compressed");
  app.add_flag("-t,--test", arguments.test, "Check the input, and write nothing")->excludes(output);
  app.add_flag("-l,--list", arguments.list, "Check it, and list its sizes")->excludes(output);
  app.add_flag("-r,--recursive", arguments.recursive,
               "Take the compressed files under each folder");
  app.add_option("-S,--suffix", arguments.suffix, "Take this suffix off too");
  app.add_option_function<std::string>(
         "--range", [&](const std::string& text) { arguments.range = parse_range(text); },
         "Write only these bytes of the output, to standard output unless there is -o")
      ->type_name("START:SIZE")
      ->excludes("--list");
  app.add_option("--index", arguments.seeking.index,
                 "For --range; by default FILE.gzidx or FILE.gzi")
      ->type_name("FILE");
  app.add_flag("--needs-suffix", arguments.needs_suffix)->group(hidden);
  add_decoding_options(app, arguments.decoding, "-D,--dictionary", "-M,--memory,--memlimit");
  add_borrowed_options(app, arguments);
}

void add_compress_options(CLI::App& app, CompressArguments& arguments) {
  CompressOptions& options = arguments.options;
  add_conversion_options(app, arguments);
  app.add_flag("-f,--force", arguments.force,
               "Replace an output that exists, and write to a terminal");
  app.add_flag("-r,--recursive", arguments.recursive, "Take the files under each folder");
  app.add_option("-S,--suffix", arguments.suffix, "Put this suffix on, in place of the format's");
  add_level_options(app, options.level);
  std::map<std::string, Format> by_name = formats_by_name();
  std::erase_if(by_name, [](const auto& entry) { return !can_compress(entry.second); });
  app.add_option_function<std::string>(
         "--format",
         [&options, by_name](const std::string& name) {
           options.format = by_name.at(name);
           options.seekable = options.seekable || name == "bgzf";
         },
         "By default the suffix of -o decides, or else it is zstd")
      ->transform(CLI::IsMember(by_name, CLI::ignore_case));
  app.add_flag_callback(
      "--seekable", [&] { options.seekable = true; }, "Write seekable zstd, or gzip as BGZF");
  app.add_flag("--reproducible", arguments.reproducible,
               "Use the kernels, whose bytes are the same on every device");
  app.add_flag("--check,!--no-check", options.checksum,
               "Give zstd and LZ4 a checksum (the default), or none");
  add_memory_option(app, "-M,--memory", options.memory);
}

void add_index_options(CLI::App& app, IndexArguments& arguments) {
  app.option_defaults()->take_last();
  add_files(app, arguments.files, "gzip files; each gets FILE.gzidx, or if it is BGZF, FILE.gzi");
  app.get_option("FILE")->required();
  app.add_option("-o,--output", arguments.output,
                 "Write to this file; either suffix picks its format");
  app.add_option("--spacing", arguments.seeking.spacing,
                 "The output between seek points (default 4M)")
      ->transform(size_in_bytes())
      ->type_name("SIZE");
  app.add_flag("-f,--force", arguments.force, "Replace an index that exists");
  app.add_flag("-q,--quiet", arguments.quiet, "Show errors only");
  app.add_flag("-v,--verbose", arguments.verbose, "Show each index's size, and what ran and why");
  add_memory_option(app, "-M,--memory", arguments.options.memory);
}

void add_grep_options(CLI::App& app, GrepArguments& arguments) {
  app.set_help_flag("--help", "Print this help message and exit");
  app.option_defaults()->take_last();
  add_files(app, arguments.files, "After the text, if there is no -e or -f; - is standard input");
  add_pattern_options(app, arguments);
  add_report_options(app, arguments);
  add_line_options(app, arguments);
  add_context_options(app, arguments);
  add_file_options(app, arguments);
  add_decoding_options(app, arguments.decoding, "--dictionary", "--memory");
}

}  // namespace billow::cli
