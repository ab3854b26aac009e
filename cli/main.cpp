#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "commands.hpp"
#include "files.hpp"

namespace billow::cli {
namespace {

CLI::Validator size_in_bytes() {
  return CLI::AsSizeValue(false).description("");
}

/// CLI11 takes a word such as "[a,b]" for a list, and "++" for the end of a subcommand. This ends
/// each such word with a zero, which no argument can hold, and has every option take that off
/// again.
void keep_as_text(CLI::App& app, std::vector<std::string>& words) {
  for (std::string& word : words) {
    word.append(word.ends_with(']') || word == "++" ? 1 : 0, '\0');
  }
  std::vector<CLI::App*> commands = app.get_subcommands({});
  commands.push_back(&app);
  for (CLI::App* command : commands) {
    for (CLI::Option* option : command->get_options()) {
      option->transform([](const std::string& word) { return word.substr(0, word.find('\0')); });
    }
  }
}

/// At `--`, CLI11 leaves a subcommand that has had an operand, and reads what follows as options
/// again. It stays while one is missing, and this one always is: those before it take every word.
void stay_after_dashes(CLI::App& command) {
  command.add_option("NOTHING")->group("");
}

void add_decompress_options(CLI::App& app, DecompressArguments& arguments) {
  std::map<std::string, Format> formats;
  for (const Format format : {Format::automatic, Format::gzip, Format::zlib, Format::deflate,
                              Format::zstd, Format::lz4, Format::lz4_block}) {
    formats.emplace(name_of(format), format);
  }
  app.add_option("FILE", arguments.files,
                 "With none, or -, standard input goes to standard output");
  stay_after_dashes(app);
  CLI::Option* to_stdout =
      app.add_flag("-c,--stdout", arguments.to_stdout, "Write to standard output");
  CLI::Option* output =
      app.add_option("-o,--output", arguments.output, "Write to this file")->excludes(to_stdout);
  app.add_flag("-f,--force", arguments.force, "Replace an output that exists");
  app.add_flag("--rm,!-k,!--keep", arguments.remove,
               "Remove each input once its output is whole, or keep it (the default)");
  app.add_flag("-t,--test", arguments.test, "Check the input, and write nothing")->excludes(output);
  app.add_flag("-q,--quiet", arguments.quiet, "Show errors only");
  app.add_flag("-v,--verbose", arguments.verbose, "Show each file's size, time and memory");
  app.add_option_function<std::string>(
         "--format",
         [&arguments, formats](const std::string& name) {
           arguments.options.format = formats.at(name);
         },
         "The content decides, unless it is raw")
      ->transform(CLI::IsMember(formats, CLI::ignore_case));
  app.add_option("--dictionary", arguments.dictionary, "For zstd, zlib, deflate or lz4-block");
  app.add_option("--max-output", arguments.options.max_output, "Fail on a file that gives more")
      ->transform(size_in_bytes())
      ->type_name("SIZE");
  app.add_option("--memory", arguments.options.memory, "Working memory, such as 256M (default 1G)")
      ->transform(size_in_bytes())
      ->type_name("SIZE");
  app.add_flag("!--no-verify", arguments.options.verify, "Skip checksums");
}

void add_grep_options(CLI::App& app, GrepArguments& arguments) {
  app.add_option("-e,--regexp", arguments.texts, "A text to search for")->allow_extra_args(false);
  app.add_option("-f,--file", arguments.pattern_files, "A file with one text on each line")
      ->allow_extra_args(false)
      ->type_name("FILE");
  app.add_option("FILE", arguments.files,
                 "After the text, if there is no -e or -f; - is standard input");
  stay_after_dashes(app);
  app.add_flag("-c,--count", arguments.count, "Print the number of matching lines");
  app.add_flag("-n,--line-number", arguments.numbers, "Print each line's number");
  app.add_flag("-i,--ignore-case", arguments.ignore_case, "Of ASCII letters");
  app.add_flag("!--no-verify", arguments.verify, "Skip checksums");
  app.add_flag("-F,--fixed-strings,-a,--text")->group("");
}

/// `billow -d` is `billow decompress`, also among other short flags, as in `-dc`.
std::vector<std::string> with_subcommand(const CLI::App& app, std::vector<std::string> words) {
  const auto is_subcommand = [&](const std::string& word) {
    return !app.get_subcommands([&](const CLI::App* sub) { return sub->check_name(word); }).empty();
  };
  const auto is_decompress_flag = [](const std::string& word) {
    const std::string flags = word.substr(0, word.find('o'));  // A name may follow `-o`.
    return word == "--decompress" ||
           (flags.starts_with('-') && flags.find_first_not_of("cdfkqtv", 1) == std::string::npos &&
            flags.find('d') != std::string::npos);
  };
  if (std::ranges::find_if(words, is_decompress_flag) <
      std::ranges::find_if(words, is_subcommand)) {
    words.insert(words.begin(), "decompress");
  }
  return words;
}

int run(std::vector<std::string> words) {
  CLI::App app("Decompresses and searches gzip, zlib, deflate, zstd and LZ4 data on a GPU.",
               "billow");
  app.set_version_flag("-V,--version", "billow " BILLOW_VERSION);
  app.require_subcommand(1)->fallthrough();
  app.get_formatter()->enable_default_flag_values(false);
  DeviceOptions device;
  app.add_option("--device", device.select,
                 "auto, cuda, wgpu, reference, an index or part of a name (or set BILLOW_DEVICE)");
  app.add_option_function<std::string>(
         "--certificate",
         [&](const std::string& path) {
           // An empty file must not pass for no certificate.
           device.certificate = read_text("the certificate", path) + "\n";
         },
         "Run only ops that passed in this output of `certify --json`")
      ->type_name("FILE");

  CLI::App* decompress = app.add_subcommand("decompress", "Decompress files; -d for short");
  DecompressArguments arguments;
  decompress->add_flag("-d,--decompress")->group("");
  add_decompress_options(*decompress, arguments);

  CLI::App* grep = app.add_subcommand("grep", "Search files, compressed or not, as grep -F does");
  GrepArguments search;
  add_grep_options(*grep, search);

  CLI::App* devices = app.add_subcommand("devices", "List the devices, best first");
  bool as_json = false;
  devices->add_flag("--json", as_json, "As JSON");

  CLI::App* certify =
      app.add_subcommand("certify", "Test each op of the device against the reference");
  certify->add_flag("--json", as_json, "As a certificate");

  CLI::App* explain = app.add_subcommand("explain", "Show a built-in kernel");
  std::string kernel;
  std::string form = "wgsl";
  const std::map<std::string, Listing> listings{
      {"ir", Listing::ir}, {"wgsl", Listing::wgsl}, {"cuda", Listing::cuda}};
  explain->add_option("KERNEL", kernel, "With none, list them");
  explain->add_option("--emit", form, "The form to show")->check(CLI::IsMember(listings));

  CLI::App* wgsl =
      app.add_subcommand("wgsl", "Run a WGSL shader; its result goes to standard output");
  WgslArguments shader;
  wgsl->add_option("SHADER", shader.shader, "Its entry point is `main`")->required();
  wgsl->add_option("--input", shader.input, "The bytes of binding 0; - is standard input")
      ->required();
  wgsl->add_option("--output-size", shader.output_size, "The size of binding 1")
      ->required()
      ->transform(size_in_bytes())
      ->type_name("SIZE");
  wgsl->add_option("--workgroup-size", shader.workgroup_size,
                   "Needed unless the shader states it as a number");

  try {
    words = with_subcommand(app, std::move(words));
    keep_as_text(app, words);
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_ok : grep->parsed() ? grep_error : exit_error;
  }
  if (decompress->parsed()) {
    return decompress_files(device, arguments);
  }
  if (grep->parsed()) {
    try {
      return grep_files(device, search);
    } catch (const std::exception& error) {
      fmt::print(stderr, "billow: {}\n", error.what());
      return grep_error;
    }
  }
  if (certify->parsed()) {
    return certify_device(device, as_json);
  }
  if (wgsl->parsed()) {
    return run_wgsl(device, shader);
  }
  return devices->parsed() ? list_devices(as_json) : explain_kernel(kernel, listings.at(form));
}

}  // namespace
}  // namespace billow::cli

int main(int count, char** words) try {
  return billow::cli::run({words + 1, words + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "billow: %s\n",
               error.what());  // NOLINT(modernize-use-std-print): it must not throw.
  return billow::cli::exit_error;
}
