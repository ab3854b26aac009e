#pragma once

/// Work on whole arrays of Arrow's, which may be larger than one binding. A `width` is the bytes of
/// an element, or zero for a bit.

#include "parquet/batch.hpp"

namespace billow::parquet {

/// A word full of the highest bit of this one.
inline Val<u32> sign_of(const Val<u32>& word) {
  return 0 - (word >> 31);
}

/// Cuts the number to `width`, or extends its sign. A bit can only be set.
void store_number(const InOut<u32>& to, const Val<u32>& width, const Val<u32>& index,
                  const Val<Count64>& number);

u64 array_bytes(u64 length, u32 width);

/// It is padded as Arrow advises, and only bits start at zero.
Buffer<std::byte> allocate_array(const Device& device, u64 length, u32 width);

/// Some elements of such an array as a kernel binds them: from an aligned start, to whole vectors.
struct Window {
  Window(const Buffer<std::byte>& array, u32 width, u64 first_element, u64 count);

  Buffer<u32> words;
  u32 first;  ///< The element of `words` at which they start.
};

/// Calls `visit(first, count)` for pieces that each fit a binding. Their windows start at zero.
void in_pieces(u64 length, u32 width, const Budget& budget,
               const std::function<void(u64, u64)>& visit);

/// A validity bitmap with no nulls.
Buffer<std::byte> all_valid(Commands& commands, u64 length, const Budget& budget);

/// The differences of a list column's offsets.
Buffer<std::byte> list_sizes(Commands& commands, const Column& lists, const Budget& budget);

std::vector<Kernel> array_kernels();

}  // namespace billow::parquet
