#include "measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <thread>

namespace billow::bench {

namespace {

/// An idle GPU takes a while to raise its clocks for Vulkan. CUDA keeps them up.
constexpr std::chrono::milliseconds gpu_warm_up{300};

void in_parts(u64 bytes, const std::function<void(u64 at, u64 bytes)>& work) {
  constexpr u64 part_bytes = 8 << 20;
  on_all_cores((bytes + part_bytes - 1) / part_bytes, [&](u64 part) {
    work(part * part_bytes, std::min(part_bytes, bytes - (part * part_bytes)));
  });
}

}  // namespace

void Bench::warm_up(const Trial& trial) const {
  trial.run();  // Compiles and allocates.
  const auto end = std::chrono::steady_clock::now() + gpu_warm_up;
  const bool is_slow_to_start =
      device.info().kind == DeviceKind::gpu && device.info().backend == "wgpu";
  while (is_slow_to_start && std::chrono::steady_clock::now() < end) {
    trial.run();
  }
}

double Bench::seconds(const Trial& trial) const {
  std::vector<double> times;
  for (u32 repeat = 0; repeat < repeats; ++repeat) {
    if (trial.prepares_each_run || repeat + 1 == repeats) {
      trial.prepare();
    }
    const auto start = std::chrono::steady_clock::now();
    trial.run();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  if (!trial.is_right()) {
    throw std::runtime_error("the next case gave the wrong output");
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void Bench::measure(Row row, const Trial& trial) {
  if (row.mode == "resident") {
    trial.run();
  }
  row.gbps = static_cast<double>(trial.output_bytes) / seconds(trial) / 1e9;
  add(row);
}

void Bench::measure_billow(Row row, const Trial& trial) {
  device.trim();
  const u64 held = device.statistics().device_bytes;
  warm_up(trial);
  if (row.mode == "resident") {
    for (const KernelTime& time : device.profile(trial.run)) {
      row.kernel_ms[time.kernel] += 1e3 * time.seconds;
    }
  }
  row.engine = engine();
  row.gbps = static_cast<double>(trial.output_bytes) / seconds(trial) / 1e9;
  row.figures["scratch_mib"] =
      static_cast<double>((device.statistics().peak_device_bytes - held) >> 20);
  add(row);
}

void Bench::add(const Row& row) {
  fmt::print("{:16} {:7} {:11} {:8} {:6} {:7.2f} GB/s", row.name, row.format, row.engine, row.mode,
             row.verify ? "verify" : "", row.gbps);
  for (const auto& [name, figure] : row.figures) {
    fmt::print("  {} {:.4g}", name, figure);
  }
  double total = 0;
  for (const auto& [kernel, time] : row.kernel_ms) {
    total += time;
  }
  for (const auto& [kernel, time] : row.kernel_ms) {
    if (time > total / 40) {
      fmt::print("  {} {:.1f}", kernel, time);
    }
  }
  fmt::print("\n");
  std::fflush(stdout);
  rows.push_back(row);
  on_row();
}

void Bench::on_each_device(const std::function<void()>& work) {
  for (const Device& each : devices) {
    device = each;
    work();
    device.trim();
  }
}

bool Bench::wants(const std::string& name, const std::string& format) const {
  const auto allows = [](const std::vector<std::string>& chosen, const std::string& word) {
    return chosen.empty() || std::ranges::count(chosen, word) > 0;
  };
  return allows(cases, name) && (format.empty() || allows(formats, format));
}

void on_all_cores(u64 count, const std::function<void(u64)>& work) {
  std::atomic<u64> next = 0;
  std::vector<std::future<void>> threads;
  for (u64 thread = 0; thread < std::min<u64>(count, std::thread::hardware_concurrency());
       ++thread) {
    threads.push_back(std::async(std::launch::async, [&] {
      for (u64 number = next++; number < count; number = next++) {
        work(number);
      }
    }));
  }
  for (std::future<void>& thread : threads) {
    thread.get();
  }
}

void fill_with_poison(std::span<std::byte> output) {
  in_parts(output.size(),
           [&](u64 at, u64 bytes) { std::ranges::fill(output.subspan(at, bytes), poison); });
}

bool are_equal(View one, View other) {
  std::atomic<bool> is_same = one.size() == other.size();
  in_parts(is_same ? one.size() : 0, [&](u64 at, u64 bytes) {
    if (stock::text_of(one.subspan(at, bytes)) != stock::text_of(other.subspan(at, bytes))) {
      is_same = false;
    }
  });
  return is_same;
}

}  // namespace billow::bench
