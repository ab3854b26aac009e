#pragma once

#include "codec/stream/observer.hpp"
#include "codec/stream/slabs.hpp"
#include "codec/stream/window.hpp"
#include "codec/wave/decoder.hpp"

namespace billow::codec {

/// The slabs of a format with a parser. Each is a wave of one job.
class ParsedSlabs final : public Slabs {
 public:
  /// The queue's input comes after `skipped` bytes of skippable frames. `observer` may be null.
  ParsedSlabs(Decoder decoder, InputQueue& input, SlabSizes& sizes, u64 skipped,
              Observer* observer);

  u64 wanted_input() const override;
  void launch(bool input_has_ended) override;
  SlabOutput collect() override;

 private:
  struct Flight {
    Buffer<std::byte> input;
    Buffer<std::byte> output;
    Buffer<FrameEnd> frames;
    Job job;
    Outcome outcome;
    Verdict verdict;
    std::vector<SpanStart> starts;  ///< Only if the observer may want one of them.
    Submission submission;
  };

  void cut_at_any_fault(const Flight& flight, SlabOutput& output);
  std::vector<FrameEnd> frames_of(const Flight& flight) const;
  void report_boundaries(const Flight& flight) const;
  void save_tables(Commands& commands, const Flight& flight, FormatState& state) const;
  void carry_over(const Flight& flight);
  Buffer<std::byte> saved_tables() const;

  Decoder decoder_;
  InputQueue& input_;
  SlabSizes& sizes_;
  Window window_;
  Setup setup_;
  u64 consumed_;
  u64 produced_ = 0;
  Observer* observer_;
  std::unique_ptr<Flight> flight_;
};

/// The checksum that a stream of this format must verify on the host, if any.
const SerialChecksum* host_checksum_of(const FormatRow& format, bool verify);

}  // namespace billow::codec
