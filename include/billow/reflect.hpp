#pragma once

/// What a kernel takes, and what it becomes.

#include <optional>

#include "billow/kernel.hpp"

namespace billow {

enum class Access : std::uint8_t { read, read_write };
enum class MemoryKind : std::uint8_t { storage, uniform, workgroup };

/// Memory that a kernel's invocations share.
struct BindingInfo {
  /// Where WebGPU binds it. Workgroup memory has neither.
  std::optional<u32> group;
  std::optional<u32> slot;
  std::string name;
  Access access = Access::read;
  MemoryKind memory = MemoryKind::storage;
  Hints hints;
  ir::Element element;
  std::optional<u32> count;     ///< Absent if each run sets it.
  bool is_output = false;       ///< The caller gets what the kernel writes.
  bool keeps_contents = false;  ///< It starts with the caller's bytes, even if they are borrowed.
  bool is_internal = false;     ///< The caller passes nothing for it.
};

struct TrapInfo {
  std::string tag;
  u32 code = 0;
  bool operator==(const TrapInfo&) const = default;
};

struct Reflection {
  /// The scalar arguments, and the names of all arguments in the order that they are passed.
  std::vector<ir::Field> parameters;
  std::vector<std::string> arguments;
  /// The caller's come first, in that order.
  std::vector<BindingInfo> bindings;
  std::vector<TrapInfo> traps;
  /// A hash of each slot's access, kind, field types and count. It ignores names and hints, and is
  /// the same in every run and release.
  u64 fingerprint = 0;
};

/// Records the kernel for a device with these limits, and describes it.
Reflection reflect(const Kernel& kernel, const Limits& target = {});

/// The forms in which a kernel can be shown.
enum class Listing : std::uint8_t {
  ir,    ///< As recorded and verified.
  wgsl,  ///< As a WebGPU device gets it.
  cuda,  ///< As NVRTC gets it.
};

/// The kernel as text, recorded for a device with these limits.
std::string explain(const Kernel& kernel, Listing listing, const Limits& target = {});

}  // namespace billow
