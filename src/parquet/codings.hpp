#pragma once

/// Parquet's encodings as the device reads them ("Encodings" in its specification).

#include "parquet/records.hpp"

namespace billow::parquet {

using PageBytes = Bytes<In<u32>>;

/// A number, and where the bytes after it start.
template <class T>
struct Parsed {
  Val<T> value;
  Val<u32> next;
};

/// ULEB-128, of at most 5 bytes.
Parsed<u32> read_varint(const PageBytes& data, const Val<u32>& at);
/// The same in zigzag form, of at most 10.
Parsed<Count64> read_zigzag(const PageBytes& data, const Val<u32>& at);

/// How many values of `width` bits fit in `bytes`. It saturates.
Val<u32> values_in(const Val<u32>& bytes, const Val<u32>& width);

/// Value `index` of those that are packed from `begin` on, each in `width` bits, at most 64.
Val<Count64> unpack(const PageBytes& data, const Val<u32>& begin, const Val<u32>& index,
                    const Val<u32>& width);

/// A run of the hybrid encoding, as its header states it. Its values lie from `at` to `next`.
BILLOW_STRUCT(Run, (u32, at), (u32, next), (u32, values), (bool, is_packed));

Val<Run> read_run(const PageBytes& data, const Val<u32>& header, const Val<u32>& width);

/// The values from one position to the end of its run, in a part that holds levels, indices or
/// booleans. A part that has no runs counts as one. The position must be below the part's `count`.
class RestOfRun {
 public:
  RestOfRun(const PageBytes& data, const In<Mark>& marks, const Val<Part>& part,
            const Val<u32>& position);

  Val<u32> size() const { return run_.values - skipped_; }
  Val<bool> is_repeated() const { return !run_.is_packed; }
  Val<u32> operator[](const Val<u32>& index) const;

 private:
  PageBytes data_;
  Val<Part> part_;
  Var<Run> run_;
  Var<u32> skipped_;
};

/// A miniblock of DELTA_BINARY_PACKED.
struct Miniblock {
  Val<Count64> min_delta;
  Val<u32> at;
  Val<u32> width;
};

inline Val<u32> miniblock_bytes(const Val<Part>& part, const Val<u32>& width) {
  return part.step / 8 * width;
}

/// The one that holds delta `index` of the block at `block`.
Miniblock find_miniblock(const PageBytes& data, const Val<Part>& part, const Val<u32>& block,
                         const Val<u32>& index);

/// The texts that `Text::least_prefix` covers, which end with text `number`.
inline Val<u32> tree_span(const Val<u32>& number) {
  return (number + 1) & ~number;
}

/// Bytes of a text that are stored together.
BILLOW_STRUCT(Piece, (u32, at), (u32, size));

/// The piece that starts at byte `offset` of text `number`, which must have that byte.
Val<Piece> find_piece(const In<Text>& texts, const Val<u32>& number, const Val<u32>& offset);

}  // namespace billow::parquet
