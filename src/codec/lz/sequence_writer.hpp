#pragma once

#include "codec/lz/sequence.hpp"

namespace billow::codec {

/// One lane writes a run of sequences, far from those of other lanes. A sequence is half of a GPU's
/// sector of 32 bytes, and its cache is slow to take the halves at different times. So they are
/// written in pairs.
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
