#pragma once

#include "codec/lz/sequence.hpp"

namespace billow::codec {

/// Writes one lane's run of sequences, two at a time. A GPU's cache works in sectors of 32 bytes,
/// which hold two sequences, and is slow if a sector's halves are written at different times.
class SequenceWriter {
 public:
  SequenceWriter(const InOut<PackedSequence>& list, const Val<u32>& begin)
      : list_(list), begin_(begin), at_(begin) {}

  void put(const Sequence& sequence) {
    if_(at_ % 2 == 1, [&] {
      write_previous();
      list_.unchecked(at_) = sequence.pack();
    });
    previous_ = sequence.pack();
    at_ += 1;
  }

  /// Writes what `put` has held back.
  void finish() const {
    if_(at_ % 2 == 1, [&] { write_previous(); });
  }

 private:
  void write_previous() const {
    if_(at_ != begin_, [&] { list_.unchecked(at_ - 1) = previous_; });
  }

  InOut<PackedSequence> list_;
  Val<u32> begin_;
  Var<u32> at_;
  Var<PackedSequence> previous_;
};

}  // namespace billow::codec
