#pragma once

/// The stages around the decoding of a wrapper's inner chunks:
///
///     unwrap -> the inner chunks of each codec, as batches -> finish: check, copy, filter
///               input -> `decoded`                            `decoded` -> output

#include "codec/batch/engine.hpp"
#include "codec/wrapper.hpp"

namespace billow::codec {

/// Some chunks of a wrapper, whose status is `deferred`.
struct OuterChunks {
  BatchBuffers buffers;
  Buffer<DeviceChunk> table;
  DeviceResults results;
  u64 slot_bytes = 0;  ///< At least the sum of their slots' sizes.
  u64 largest_slot = 0;
};

class InnerChunks {
 public:
  /// Records their listing, in a table with room for `capacity`. `output_per_inner_chunk` is as in
  /// `UnwrapArguments`.
  InnerChunks(Commands& commands, const Device& device, const Wrapper& wrapper, OuterChunks outer,
              u64 capacity, u32 output_per_inner_chunk);

  /// Records the marking of those of one codec as `deferred`.
  void defer(Commands& commands, u32 codec) const;
  /// Records the rest, once each that is compressed has its result.
  void finish(Commands& commands) const;

  Buffer<InnerCounts> counts;
  Buffer<DeviceChunk> table;
  Buffer<InnerRole> roles;
  DeviceResults results;
  BatchBuffers buffers;  ///< The outer chunks' input, and the buffer `decoded`.

 private:
  OuterChunks outer_;
  Buffer<FilterJob> filters_;
};

std::vector<Kernel> inner_chunk_kernels();

}  // namespace billow::codec
