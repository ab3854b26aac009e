#pragma once

/// What a device has done.

#include <span>
#include <string>

#include "billow/ir.hpp"

namespace billow {

/// A miss makes a new object.
struct CacheStatistics {
  u64 hits = 0;
  u64 misses = 0;
  u64 entries = 0;
};

/// Counts since the device was opened.
struct Statistics {
  u64 device_bytes = 0;       ///< Held now, in use or in the pool.
  u64 peak_device_bytes = 0;  ///< The most held since the last `trim`.
  u64 staging_bytes = 0;      ///< Host memory held for transfers.
  u64 uploaded_bytes = 0;
  u64 downloaded_bytes = 0;
  CacheStatistics pool;  ///< Of buffers; the entries are those that are idle.
  CacheStatistics pipelines;
  CacheStatistics layouts;  ///< WebGPU alone has these two.
  CacheStatistics bind_groups;
};

/// One run of a kernel, by the device's clock.
struct KernelTime {
  std::string kernel;
  double seconds = 0;
  double start = 0;  ///< Seconds after the start of the profile's first run.
};

/// A profile as JSON, which Perfetto and `chrome://tracing` open.
std::string chrome_trace(std::span<const KernelTime> profile);

}  // namespace billow
