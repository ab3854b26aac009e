#include <fmt/format.h>

#include <regex>
#include <thread>

#include "cases.hpp"
#include "stock/process.hpp"

namespace billow::bench {
namespace {

using Words = std::vector<std::string>;

/// Ten of these pass 8 GiB.
constexpr u64 unit_mib = 820;

/// Each command verifies its checksum, so an exit of zero means the right output.
void measure_command(Bench& bench, Row row, Words command, u64 output_bytes) {
  // A process inherits the peak memory of the one that starts it, so a small one does.
  command.insert(command.begin(), {"sh", "-c", "\"$@\"; exit $?", "sh"});
  const stock::TemporaryFolder folder;
  int status = 0;
  const double seconds = bench.seconds(
      {.run = [&] { status = stock::Process(command, {.error = folder / "log"}).wait(); },
       .is_right = [&] { return status == 0 || status == stock::Process::not_found; }});
  if (status != 0) {
    return;
  }
  row.gbps = static_cast<double>(output_bytes) / seconds / 1e9;
  row.figures["seconds"] = seconds;
  const Data log = stock::read_file(folder / "log");
  const std::string text(stock::text_of(log));
  if (std::smatch peaks;
      std::regex_search(text, peaks, std::regex(R"((\d+) MiB on the device and (\d+))"))) {
    row.figures["device_mib"] = std::stod(peaks[1]);
    row.figures["host_mib"] = std::stod(peaks[2]);
  }
  bench.add(row);
}

}  // namespace

Words rapidgzip_command(const std::filesystem::path& file) {
  const std::string threads = std::to_string(std::thread::hardware_concurrency());
  return {"rapidgzip", "-d", "-c", "-f", "--verify", "-P", threads, file};
}

void run_commands(Bench& bench) {
  const u32 repeats = std::exchange(bench.repeats, std::min(bench.repeats, 3U));
  for (const auto& [name, format] : stream_formats) {
    if (!bench.wants("command", name)) {
      continue;
    }
    const stock::TemporaryFolder folder;
    const std::filesystem::path file = folder / "input";
    const Data data = repeat_to(bench.corpus, (unit_mib << 20) / bench.shrink);
    const Data unit = make_stream(format, data);
    for (const u64 copies : {1, 10}) {
      // gzip's is one member, whose length field wraps. The others have a frame for each copy.
      stock::write_file(file, format == Format::gzip && copies > 1
                                  ? gzip_member(data, copies)
                                  : repeat_to(unit, copies * unit.size()));
      Row row{.name = fmt::format("command-{}M", copies * unit_mib),
              .format = name,
              .mode = "command",
              .verify = true};
      bench.on_each_device([&] {
        row.engine = bench.engine();
        measure_command(bench, row,
                        {bench.command, "-dcv", "--memory", std::to_string(bench.memory),
                         "--device", bench.device.info().backend, file},
                        copies * data.size());
      });
      if (bench.has_peers) {
        row.engine = format == Format::gzip ? "rapidgzip" : "cpu";
        const u32 usual =
            std::exchange(bench.repeats, copies > 1 && format != Format::gzip ? 1 : bench.repeats);
        measure_command(bench, row,
                        format == Format::gzip ? rapidgzip_command(file) : Words{name, "-dc", file},
                        copies * data.size());
        bench.repeats = usual;
      }
    }
  }
  bench.repeats = repeats;
}

}  // namespace billow::bench
