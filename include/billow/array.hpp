#pragma once

/// Reads arrays of any rank onto a device, from the forms that Zarr, HDF5 and NumPy store. The
/// container's own library says where the bytes are and what they mean.

#include "billow/decompress.hpp"
#include "billow/files.hpp"

namespace billow {

/// The `count` indices `start`, `start + step` and so on, along one axis.
struct Slice {
  u64 start = 0;
  u64 count = 0;
  std::int64_t step = 1;
};

/// How an array's elements lie in a chunk, once that has been decoded.
struct ArrayLayout {
  std::vector<u64> shape;
  u32 element_bytes = 1;  ///< 1, 2, 4, 8 or 16.
  /// For big-endian data, the size of each number in an element: half of it, if that is complex.
  u32 swapped_bytes = 0;
  /// The axes from the slowest to the fastest. Left empty, that is C order.
  std::vector<u32> axis_order;
};

/// Later releases may add to the list.
enum class CodecKind : u32 {
  compression,   ///< In `Codec::format`.
  byte_shuffle,  ///< Of the whole chunk.
  /// HDF5's filter 32008. Its blocks are compressed if `Codec::format` is `lz4_block` or `zstd`.
  bit_shuffle,
  hdf5_lz4,  ///< HDF5's filter 32004.
  crc32c,    ///< Four bytes after the data, as is the next.
  fletcher32,
};

/// One step of a chunk's encoding.
struct Codec {
  CodecKind kind = CodecKind::compression;
  Format format = Format::automatic;
  u32 element_bytes = 1;   ///< For a shuffle.
  u32 block_elements = 0;  ///< For a bit shuffle with no compression. Zero is its default.
};

/// How an array is cut into chunks. Those at its edges are stored whole.
struct Chunking {
  std::vector<u64> shape;
  std::vector<Codec> codecs;    ///< In the order of encoding.
  std::vector<std::byte> fill;  ///< The element of absent chunks, little-endian. Empty means zero.
};

struct StoredChunk {
  /// As the `size` of `range`: all of the source. If that file does not exist, the chunk is absent.
  static constexpr u64 whole_source = ~u64{0};
  /// As the `source` of `range`: the chunk was never written.
  static constexpr u64 absent = ~u64{0};

  u64 number = 0;  ///< Its place in the grid of `touched_chunks`, in C order.
  SourceRange range;
  u64 skipped_codecs = 0;  ///< Bit i is set if codec i was not applied to it.
};

/// An array that is stored in one piece, as in a `.npy` file or a member of a zip file.
struct StoredArray {
  Source source;
  Extent extent;
  /// With either of these two, all of it is read, and the selection must be all of it.
  std::optional<Format> format;
  std::optional<u32> crc32;  ///< Of all that it decodes to.
  u64 header_bytes = 0;      ///< What it decodes to before the elements.
};

/// Where a selection is read to: its elements in C order, little-endian.
struct ArrayTarget {
  std::vector<Slice> selection;  ///< One for each axis.
  Buffer<std::byte> output;      ///< It starts at a multiple of an element's size, or of 4.
  bool verify = true;            ///< Whether checksums are verified.
  u64 memory = u64{1} << 30;     ///< The device memory to stay under, beside the output.
};

/// The error for a damaged chunk.
class ChunkError : public DataError {
 public:
  ChunkError(u64 number, ChunkStatus status);

  /// Its `StoredChunk::number`.
  u64 number() const noexcept { return number_; }

 private:
  u64 number_;
};

/// For each axis, the coordinates of the chunks that a selection touches, in its own order.
std::vector<std::vector<u64>> touched_chunks(std::span<const u64> chunk_shape,
                                             std::span<const Slice> selection);

/// Decodes these chunks, puts what is selected of them in the target, and waits for that. It leaves
/// the rest of the output alone, so a selection's chunks may be spread over several calls.
void read_chunks(const Device& device, const ArrayLayout& layout, const Chunking& chunking,
                 std::span<const Source> sources, std::span<const StoredChunk> chunks,
                 const ArrayTarget& target);

/// The same for an array that has no chunks. Bad input is a `DataError`.
void read_array(const Device& device, const ArrayLayout& layout, const StoredArray& stored,
                const ArrayTarget& target);

}  // namespace billow
