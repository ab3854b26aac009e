#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "commands.hpp"
#include "input.hpp"
#include "options.hpp"
#include "output.hpp"

namespace billow::cli {
namespace {

using Words = std::vector<std::string>;

/// CLI11 takes a word such as "[a,b]" for a list, "++" for the end of a subcommand, and "--label="
/// for an option whose value is the next word. This ends each such word with a zero, which no
/// argument can hold, and has every option take that off again.
void keep_as_text(CLI::App& app, Words& words) {
  for (std::string& word : words) {
    if (word.ends_with(']') || word.ends_with('=') || word == "++") {
      word += '\0';
    }
  }
  std::vector<CLI::App*> commands = app.get_subcommands({});
  commands.push_back(&app);
  for (CLI::App* command : commands) {
    for (CLI::Option* option : command->get_options()) {
      option->transform([](const std::string& word) { return word.substr(0, word.find('\0')); });
    }
  }
}

/// What the program stands for when it is run through a link of another tool's name.
Words words_for_name(const fs::path& program) {
  const std::map<std::string, Words> tools{
      {"gunzip", {"decompress", "--rm", "--needs-suffix"}},
      {"zcat", {"decompress", "-c"}},
      {"gzcat", {"decompress", "-c"}},
      {"unzstd", {"decompress"}},
      {"zstdcat", {"decompress", "-cf"}},
      {"lz4cat", {"decompress", "-cf"}},
      {"zfgrep", {"grep"}},
  };
  const auto tool = tools.find(program.filename());
  return tool != tools.end() ? tool->second : Words{};
}

/// Whether it is `-d`, `-t` or `-l`, also among other short flags, as in `-dc`.
bool asks_to_decompress(const std::string& word) {
  if (word.starts_with("--")) {
    return word == "--decompress" || word == "--uncompress" || word == "--test" || word == "--list";
  }
  const std::string flags = word.substr(0, word.find_first_of("oDMST"));  // A value may follow.
  return flags.starts_with('-') && flags.find_first_of("dtl") != std::string::npos;
}

bool asks_for_help(const std::string& word) {
  return word == "-h" || word == "--help" || word == "-V" || word == "--version";
}

/// Adds the subcommand that the flags imply. Returns whether that is to compress a pipe, which is
/// what `tar -I billow` asks for by giving no word at all.
bool add_implied_subcommand(const CLI::App& app, Words& words) {
  const auto subcommand = std::ranges::find_if(words, [&](const std::string& word) {
    return !app.get_subcommands([&](const CLI::App* sub) { return sub->check_name(word); }).empty();
  });
  const auto flag = std::ranges::find_if(words, asks_to_decompress);
  if (flag < subcommand) {
    words.insert(words.begin(), "decompress");
  } else if (subcommand != words.end()) {
    // `tar -I 'billow compress'` extracts by adding `-d`.
    if (*subcommand == "compress" && flag < std::ranges::find(words, "--") && *flag == "-d") {
      *subcommand = "decompress";
    }
  } else if (isatty(STDIN_FILENO) == 0 && isatty(STDOUT_FILENO) == 0 &&
             std::ranges::none_of(words, asks_for_help)) {
    words.insert(words.begin(), "compress");
    return true;
  }
  return false;
}

void add_device_options(CLI::App& app, DeviceOptions& device) {
  app.add_option("--device", device.select,
                 "auto, host, cuda, cuda:N, wgpu, reference, an index or part of a name; auto:NAME "
                 "says which GPU auto may use (or set BILLOW_DEVICE)");
  app.add_option_function<std::string>(
         "--certificate",
         [&](const std::string& path) {
           // An empty file must not pass for no certificate.
           device.certificate = read_text("the certificate", path) + "\n";
         },
         "Run only ops that passed in this output of `certify --json`")
      ->type_name("FILE");
  app.add_option_function<double>(
         "--timeout",
         [&](double seconds) {
           device.timeout =
               std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
         },
         "Fail once the device has made no progress for this long (default 30)")
      ->check(CLI::Range(0.001, 1e9).description(""))
      ->type_name("SECONDS");
}

/// It leaves its `chooser` to the caller, since that may still be opening a GPU.
int run(Words words, std::optional<host::Chooser>& chooser) {
  CLI::App app("Compresses, decompresses and searches data, on a GPU where that is faster.",
               "billow");
  app.set_version_flag("-V,--version", "billow " BILLOW_VERSION);
  app.require_subcommand(0, 1)->fallthrough();
  app.get_formatter()->enable_default_flag_values(false);
  DeviceOptions device;
  add_device_options(app, device);

  CLI::App* decompress = app.add_subcommand("decompress", "Decompress files; -d for short");
  DecompressArguments arguments;
  add_decompress_options(*decompress, arguments);

  CLI::App* compress = app.add_subcommand("compress", "Compress files");
  CompressArguments compression;
  add_compress_options(*compress, compression);

  CLI::App* index = app.add_subcommand("index", "Index gzip files, so that --range can jump");
  IndexArguments indexing;
  add_index_options(*index, indexing);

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

  const bool compresses_a_pipe = add_implied_subcommand(app, words);
  const auto choose = [&](bool is_quiet, bool needs_kernels = false) -> const host::Chooser& {
    return chooser.emplace(make_chooser(device, is_quiet, needs_kernels));
  };
  const auto run_subcommand = [&] {
    if (compresses_a_pipe && !compression.files.empty()) {
      // A mistyped subcommand must not compress the files after it.
      throw CLI::ValidationError(
          fmt::format("`{}` is not a subcommand. To compress it, run `billow compress`",
                      compression.files.front()));
    }
    if (compress->parsed()) {
      return compress_files(choose(compression.quiet, compression.reproducible), compression);
    }
    if (decompress->parsed()) {
      return decompress_files(choose(arguments.quiet), arguments);
    }
    if (index->parsed()) {
      return index_files(choose(indexing.quiet), indexing);
    }
    if (grep->parsed()) {
      return grep_files(choose(search.report == GrepReport::nothing), search);
    }
    if (certify->parsed()) {
      return certify_device(device, as_json);
    }
    if (wgsl->parsed()) {
      return run_wgsl(device, shader);
    }
    return devices->parsed() ? list_devices(as_json) : explain_kernel(kernel, listings.at(form));
  };
  const auto parse_and_run = [&] {
    try {
      app.parse(words);
    } catch (const CLI::Success& request) {
      std::ostringstream help_or_version;
      app.exit(request, help_or_version);
      print(help_or_version.view());
      return exit_ok;
    }
    if (app.get_subcommands().empty()) {
      throw CLI::RequiredError("A subcommand, or -d,");
    }
    return run_subcommand();
  };

  keep_as_text(app, words);
  std::ranges::reverse(words);
  try {
    const int status = parse_and_run();
    finish_standard_output();
    return status;
  } catch (const CLI::ParseError& error) {
    const std::string_view message = error.what();  // Some begin with the program's name.
    tell(fmt::format("{}{}\nRun with --help for more information.",
                     message.starts_with("billow: ") ? "" : "billow: ", message));
  } catch (const std::exception& error) {
    tell(fmt::format("billow: {}", error.what()));
  }
  return grep->parsed() ? grep_error : exit_error;
}

}  // namespace
}  // namespace billow::cli

int main(int count, char** given) try {
  billow::cli::prepare_to_write();
  std::vector<std::string> words = billow::cli::words_for_name(given[0]);
  words.insert(words.end(), given + 1, given + count);
  std::optional<billow::host::Chooser> chooser;
  const int status = billow::cli::run(std::move(words), chooser);
  if (chooser && chooser->is_busy()) {
    std::_Exit(status);  // The host has finished before the GPU was ready.
  }
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "billow: %s\n",
               error.what());  // NOLINT(modernize-use-std-print): it must not throw.
  return billow::cli::exit_error;
}
