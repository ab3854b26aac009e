#include <fmt/format.h>

#include <thread>

#include "cases.hpp"
#include "stock/process.hpp"

namespace billow::bench {
namespace {

using Words = std::vector<std::string>;

/// Each command verifies its checksum, so an exit of zero means the right output.
void measure_command(Bench& bench, Row row, const Words& command, u64 output_bytes) {
  stock::Process::Exit exit{};
  const double seconds =
      bench.seconds({.run = [&] { exit = stock::Process(command, {}).wait(); },
                     .is_right = [&] { return exit.status == 0 || exit.status == 127; }});
  if (exit.status == 0) {
    row.gbps = static_cast<double>(output_bytes) / seconds / 1e9;
    row.figures["seconds"] = seconds;
    bench.add(row);
  }
}

}  // namespace

Words rapidgzip_command(const std::filesystem::path& file) {
  return {"rapidgzip",
          "-d",
          "-c",
          "-f",
          "--verify",
          "-P",
          std::to_string(std::thread::hardware_concurrency()),
          file};
}

void run_commands(Bench& bench) {
  const u32 repeats = std::exchange(bench.repeats, std::min(bench.repeats, 3U));
  for (const auto& [name, format] : stream_formats) {
    if (!bench.wants("command", name)) {
      continue;
    }
    const stock::TemporaryFolder folder;
    const std::filesystem::path file = folder / "input";
    for (const u64 mib : {256, 1024, 8192}) {
      // gzip's is one member, whose length field wraps. The others are frames of 1 GiB.
      const u64 copies = std::max<u64>(mib / 1024, 1);
      const Data data = repeat_to(bench.corpus, (mib << 20) / copies / bench.shrink);
      const Data one =
          format == Format::gzip ? gzip_member(data, copies) : make_stream(format, data);
      stock::write_file(file, format == Format::gzip ? one : repeat_to(one, copies * one.size()));

      Row row{.name = fmt::format("command-{}M", mib),
              .format = name,
              .engine = "billow-" + bench.device.info().backend,
              .mode = "command",
              .verify = true};
      measure_command(bench, row,
                      {bench.command, "-dc", "--memory", std::to_string(bench.memory), file},
                      copies * data.size());
      if (bench.has_peers) {
        row.engine = format == Format::gzip ? "rapidgzip" : "cpu";
        measure_command(bench, row,
                        format == Format::gzip ? rapidgzip_command(file) : Words{name, "-dc", file},
                        copies * data.size());
      }
    }
  }
  bench.repeats = repeats;
}

}  // namespace billow::bench
