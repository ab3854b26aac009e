#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>
#include <thread>

#include "cases.hpp"

namespace billow::bench {
namespace {

double rounded(double value) {
  return std::round(value * 1000) / 1000;
}

nlohmann::ordered_json results(const Bench& bench) {
  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
  for (const Row& row : bench.rows) {
    auto& entry = rows.emplace_back(nlohmann::ordered_json{{"case", row.name},
                                                           {"format", row.format},
                                                           {"engine", row.engine},
                                                           {"mode", row.mode},
                                                           {"verify", row.verify},
                                                           {"gbps", rounded(row.gbps)}});
    for (const auto& [name, figure] : row.figures) {
      entry[name] = rounded(figure);
    }
    for (const auto& [kernel, time] : row.kernel_ms) {
      entry["kernel_ms"][kernel] = rounded(time);
    }
  }
  return {{"device", bench.device.info().name},
          {"driver", bench.device.info().driver},
          {"threads", std::thread::hardware_concurrency()},
          {"rows", rows}};
}

/// The best device, and if that is CUDA by no one's choice, the same GPU through wgpu.
std::vector<Device> open_devices() {
  std::vector devices{Device::open()};
  if (devices[0].info().backend == "cuda" && std::getenv("BILLOW_DEVICE") == nullptr) {
    devices.push_back(Device::open({.select = "wgpu"}));
  }
  return devices;
}

int run(int count, char** words) {
  CLI::App app("Times Billow beside its peers.");
  Bench bench{.devices = open_devices(), .command = BILLOW_COMMAND};
  std::filesystem::path corpus;
  std::filesystem::path json;
  app.add_option("--corpus", corpus, "A .tar.zst of files, or any other file")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--json", json, "Where to write the results");
  app.add_option("--cases", bench.cases)
      ->delimiter(',')
      ->check(CLI::IsMember({"small-chunks",  "tiny-chunks",  "large-chunks", "few-chunks",
                             "shuffled",      "runs",         "noise",        "files",
                             "stream",        "awkward",      "slow",         "slow-batch",
                             "command",       "runtime",      "algorithms",   "search",
                             "grep",          "encode-small", "encode-large", "encode-tiny",
                             "encode-levels", "encode-stream"}));
  app.add_option("--formats", bench.formats)
      ->delimiter(',')
      ->check(CLI::IsMember({"lz4", "deflate", "zstd", "snappy"}));
  app.add_option("--shrink", bench.shrink, "Divide each size by this, for a slow device")
      ->check(CLI::Range(1, 4096));
  app.add_option("--repeats", bench.repeats)->check(CLI::PositiveNumber);
  app.add_option("--memory", bench.memory, "Billow's budget")->transform(CLI::AsSizeValue(false));
  app.add_option("--command", bench.command, "The billow command to time");
  app.add_flag("!--no-peers", bench.has_peers, "Time Billow alone");
  CLI11_PARSE(app, count, words);

  // After each row, so that a run which is cut short keeps what it has.
  bench.on_row = [&] {
    if (!json.empty()) {
      stock::write_file(json, stock::bytes_of(results(bench).dump(1) + "\n"));
    }
  };
  bench.files = load_corpus(corpus);
  for (const auto& [name, contents] : bench.files) {
    stock::append(bench.corpus, contents);
  }
  if (bench.corpus.empty()) {
    throw std::runtime_error("the corpus is empty");
  }
  for (const auto run_cases :
       {run_runtime, run_batches, run_streams, run_awkward_streams, run_slow_inputs, run_commands,
        run_encoders, run_algorithms, run_searches}) {
    run_cases(bench);
  }
  return 0;
}

}  // namespace
}  // namespace billow::bench

int main(int count, char** words) try {
  return billow::bench::run(count, words);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
