#pragma once

/// Decoding the chunks of a table that is on the device, where the host cannot see their sizes.
///
/// The host knows only how many chunks there are and how large the buffers are, which bounds the
/// scratch that all of them could need. It records as many rounds as that bound takes. In each, a
/// kernel makes a job of each chunk that is still `deferred`, for as long as the scratch lasts.

#include "codec/batch/engine.hpp"
#include "codec/wave/decoder.hpp"

namespace billow::codec {

/// Scratch is claimed in units: room for one sequence and three literals, and a share of a frame.
struct TablePlan {
  u32 units_per_frame = 0;
  u32 units = 0;  ///< In each round.
  u32 most_chunk_units = 0;
  u32 rounds = 0;
};

struct TableSizes {
  u64 chunks = 0;
  u64 input_bytes = 0;
  u64 output_bytes = 0;
};

TablePlan plan_table(const Expansion& expansion, const DeviceInfo& device, u64 memory,
                     const TableSizes& sizes);

/// Gives each chunk of a caller's table the status `deferred`, or `out_of_range`. Throws if the
/// buffers are too large for a table on the device.
void record_table_check(Commands& commands, const Device& device, const BatchBuffers& buffers,
                        const Buffer<DeviceChunk>& chunks, const DeviceResults& results);

/// Decodes the chunks whose status is `deferred`.
void record_device_table(Commands& commands, const Decoder& decoder, u64 memory,
                         const BatchBuffers& buffers, const Buffer<DeviceChunk>& chunks,
                         const DeviceResults& results);

std::vector<Kernel> device_table_kernels();

}  // namespace billow::codec
