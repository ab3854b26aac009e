#pragma once

/// Finding out what a device really computes.

#include <string>
#include <string_view>
#include <vector>

#include "billow/device.hpp"

namespace billow {

/// A test of one op, such as `sin.f32`, `convert.f32.i32` or `barrier`. A name such as `loop/long`
/// is a further test of the op before the slash.
struct ProbeInfo {
  std::string name;
  std::vector<ir::Type> operands;
  ir::Type result = ir::Type::u32;
};

/// Those that a device with these limits can run.
std::vector<ProbeInfo> probes(const Limits& limits);

/// Runs the op with no optimisation, for any number of cases in one dispatch. Each case has its
/// operands one after another, and gives one result. Values travel as their bits.
std::vector<u64> probe(const Device& device, std::string_view name, std::span<const u64> operands);
/// The same for an op on floats, whose name may leave out the `.f32`.
std::vector<f32> probe(const Device& device, std::string_view name, std::span<const f32> operands);

/// The case in which a device was furthest from the reference.
struct Deviation {
  /// In steps of an `f32`. For other types it is infinite if the result differs at all.
  double ulps = 0;
  double absolute = 0;
  std::string input;  ///< Empty if no case differed.
};

struct Finding {
  std::string name;  ///< Of the probe.
  bool passed = false;
  std::string bound;
  Deviation worst;    ///< Among the cases that the bound covers, measured against that bound.
  Deviation outside;  ///< Among the others, which cannot fail.
};

/// What one device, with one driver, did with one version of Billow's ops.
struct Certificate {
  bool passed() const;
  /// What `DeviceOptions::certificate` takes.
  std::string json() const;

  DeviceInfo device;
  std::vector<Finding> findings;
};

/// Runs each probe on edge values and on seeded random ones, and compares it with the reference.
Certificate certify(const Device& device);

}  // namespace billow
