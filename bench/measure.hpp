#pragma once

/// Timing, and the rows of results.

#include <map>

#include "stock/stock.hpp"

namespace billow::bench {

using stock::Data;
using stock::View;

inline constexpr std::byte poison{0xA5};

struct Row {
  std::string name;  ///< Of the case.
  std::string format;
  std::string engine;
  std::string mode;
  bool verify = false;
  double gbps = 0;
  std::map<std::string, double> figures;
  std::map<std::string, double> kernel_ms;
};

inline std::map<std::string, double> sizes_of(View input, View output) {
  return {{"input_mib", input.size() >> 20}, {"output_mib", output.size() >> 20}};
}

/// One way to do a case.
struct Trial {
  u64 output_bytes = 0;
  std::function<void()> prepare = [] {};  ///< Poisons the output, outside the timing.
  std::function<void()> run;
  std::function<bool()> is_right = [] { return true; };
  bool prepares_each_run = false;  ///< And not just the last, because a run changes its input.
};

struct Bench {
  std::string engine() const { return "billow-" + device.info().backend; }
  void warm_up(const Trial& trial) const;
  /// Returns the median time. Throws unless the last run's output is right.
  double seconds(const Trial& trial) const;
  void measure(Row row, const Trial& trial);
  /// The same for Billow, with its time per kernel and its peak of memory.
  void measure_billow(Row row, const Trial& trial);
  void add(const Row& row);

  bool wants(const std::string& name, const std::string& format) const;

  /// Calls `work` with each of `devices` as the `device`.
  void on_each_device(const std::function<void()>& work);

  std::vector<Device> devices;
  Device device = devices.at(0);
  std::map<std::string, Data> files;
  Data corpus;     ///< The files, joined.
  u64 shrink = 1;  ///< Divides the size of each case.
  u32 repeats = 5;
  u64 memory = DecompressOptions{}.memory;
  std::string command;
  std::vector<std::string> cases;
  std::vector<std::string> formats;
  bool has_peers = true;
  std::vector<Row> rows;
  std::function<void()> on_row;
};

/// Calls `work` for each number below `count`, on all cores.
void on_all_cores(u64 count, const std::function<void(u64)>& work);

/// These two use all cores, since one would take far longer than the runs that are timed.
void fill_with_poison(std::span<std::byte> output);
bool are_equal(View one, View other);

}  // namespace billow::bench
