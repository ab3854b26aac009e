#pragma once

/// The way back from an array on a device to the chunks that Zarr stores.

#include "billow/array.hpp"
#include "billow/compress.hpp"

namespace billow {

/// The values for a selection, little-endian.
struct ArrayValues {
  std::vector<Slice> selection;  ///< One for each axis.
  Buffer<std::byte> input;
  u64 first = 0;  ///< The byte of the input at which the value for the first element starts.
  /// For each axis, the bytes from one value to the next. They may be zero or negative.
  std::vector<std::int64_t> strides;
};

struct EncodeOptions {
  /// Each codec takes all but its format from these. `memory` is the budget of the whole call.
  CompressOptions compression;
  /// Whether a chunk that holds only the fill value, bit for bit, is left out.
  bool omits_filled = true;
  bool verify = true;  ///< Whether the checksums of the chunks that are read are verified.
};

/// Gets the next few chunks, in host memory that it may keep. One that was left out has no bytes.
using ChunkSink = std::function<void(std::span<const Extent> chunks, const Staging& bytes)>;

/// Puts the values in these chunks, encodes them, and gives them to `sink` in order, on this
/// thread. Whatever the selection leaves of a chunk comes from its stored bytes, or if it is
/// absent, from the fill value. So a chunk that is replaced whole is best passed as absent. HDF5's
/// own codecs are not written.
void encode_chunks(const Device& device, const ArrayLayout& layout, const Chunking& chunking,
                   std::span<const Source> sources, std::span<const StoredChunk> chunks,
                   const ArrayValues& values, const EncodeOptions& options, const ChunkSink& sink);

/// A file that is to hold these pieces, one after another.
struct NewFile {
  std::string path;
  std::vector<std::span<const std::byte>> pieces;
};

/// Writes the files on many threads, and makes their folders. Each is written under another name
/// and then renamed, so it appears whole or not at all. It does not wait for the disk.
void write_files(std::span<const NewFile> files);

}  // namespace billow
