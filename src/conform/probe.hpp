#pragma once

/// A probe is a kernel that runs one op, with a workgroup or more for each case.

#include <functional>

#include "billow/bytes.hpp"
#include "billow/certify.hpp"
#include "billow/collective.hpp"
#include "ir/op_table.hpp"

namespace billow::conform {

/// What a probe's body has while it is recorded.
struct Case {
  Val<u32> operand(std::size_t which) const { return Val<u32>(operands.at(which)); }
  /// Sets the result, or its upper word, to the value that the last lane has.
  void give(const Val<u32>& value, u32 word = 0) const;

  std::vector<ir::Value> operands;
  Val<u32> number;
  Val<u32> count;  ///< Of cases, as a parameter.
  /// Two words for each case, which start at zero.
  Out<u32> results;
};

struct Probe {
  ProbeInfo info;
  std::function<void(const Case&)> body;
  /// Every device puts four lanes in one subgroup.
  u32 lanes = 4;
  u32 groups = 1;
  u32 random_cases = 256;
  /// Whether its inputs must be small whole numbers, whose sums are exact in any order.
  bool is_reordered = false;
  ir::Accuracy accuracy{};
};

/// Sets the result to a value of any type.
void give_any(const Case& of, ir::Value value);

/// Those that the op table describes fully: arithmetic, atomics and subgroup ops, for each type.
void add_table_probes(std::vector<Probe>& probes, const Limits& limits);
/// Those of built-in values, memory, barriers and control flow.
void add_structure_probes(std::vector<Probe>& probes, const Limits& limits);
/// Those of narrow elements, of access by bytes, and of sums that must not be reordered.
void add_data_probes(std::vector<Probe>& probes, const Limits& limits);
std::vector<Probe> all_probes(const Limits& limits);

/// The tag of the one trap that a probe expects to fail.
inline constexpr const char* expected_trap = "probed";
/// What each case of the probe of `print` prints.
inline constexpr std::string_view expected_line = "probed 42";

std::vector<u64> run(const Device& device, const Probe& probe, std::span<const u64> operands);
/// Runs a probe on its cases, and compares the results with the reference's.
Finding judge(const Device& device, const Probe& probe);

}  // namespace billow::conform
