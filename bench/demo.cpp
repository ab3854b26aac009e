/// Compresses real data with the stock tools, decompresses it with Billow's kernels and with its
/// host engine, and compares.

#include <fmt/format.h>

#include <billow/host.hpp>
#include <chrono>

#include "stock/process.hpp"
#include "stock/stock.hpp"

namespace billow::stock {
namespace {

namespace fs = std::filesystem;

/// The headers of Billow's own dependencies, which every build has.
Data sample(u64 bytes) {
  Data data;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(BILLOW_SAMPLE_FOLDER)) {
    if (entry.is_regular_file() && data.size() < bytes) {
      append(data, read_file(entry));
    }
  }
  return data;
}

int run() {
  const Device device = Device::open();
  const bool is_gpu = device.info().kind == DeviceKind::gpu;
  const Data original = sample(is_gpu ? 256 << 20 : 8 << 20);
  const TemporaryFolder folder;
  write_file(folder / "sample", original);
  fmt::print("{:.1f} MB of C and C++ headers, on {}\n", static_cast<double>(original.size()) / 1e6,
             device.info().name);
  if (!is_gpu) {
    fmt::print("This device runs the GPU kernels on the CPU, so its speed means little.\n");
  }
  fmt::print("\n{:6} {:>14} {:>14} {:>11}  {}\n", "tool", "compressed MB", "kernels, MB/s",
             "host, MB/s", "output");
  bool all_match = true;
  for (const std::string tool : {"gzip", "zstd", "lz4"}) {
    if (Process({tool, "-c"}, {.in = folder / "sample", .out = folder / tool}).wait() != 0) {
      throw std::runtime_error(
          fmt::format("`{}` did not run. Fix: install it, or use ./dev demo", tool));
    }
    const Data compressed = read_file(folder / tool);
    decompress(device, compressed);  // Compiles the kernels.
    bool is_same = true;
    const auto speed_of = [&](const std::function<Data()>& decode) {
      const auto start = std::chrono::steady_clock::now();
      const Data output = decode();
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
      is_same = is_same && output == original;
      return static_cast<double>(output.size()) / 1e6 / took.count();
    };
    const double on_kernels = speed_of([&] { return decompress(device, compressed); });
    const double on_host = speed_of([&] { return host::decompress(compressed); });
    all_match = all_match && is_same;
    fmt::print("{:6} {:14.2f} {:14.0f} {:11.0f}  {}\n", tool,
               static_cast<double>(compressed.size()) / 1e6, on_kernels, on_host,
               is_same ? "identical" : "DIFFERENT");
  }
  return all_match ? 0 : 1;
}

}  // namespace
}  // namespace billow::stock

int main() try { return billow::stock::run(); } catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  std::fputc('\n', stderr);
  return 1;
}
