#pragma once

#include "codec/stream/slabs.hpp"
#include "codec/stream/window.hpp"
#include "codec/wave/decoder.hpp"

namespace billow::codec {

/// All that is needed to resume a stream between two slabs, as a plain value on the host. A
/// checksum that is left to the host's hasher is no part of it.
struct Checkpoint {
  u64 input_bytes = 0;   ///< That come before it.
  u64 output_bytes = 0;  ///< That came from those.
  Cursor cursor;
  std::vector<std::byte> saved_tables;  ///< The descriptions that the cursor's state points at.
  u64 frame_bytes = 0;                  ///< What the open frame has produced.
  u32 checksum = 0;                     ///< Of that.
  std::vector<std::byte> window;        ///< The last of that.
};

/// The slabs of a format with a parser. Each is a wave of one job.
class ParsedSlabs final : public Slabs {
 public:
  /// The queue's input starts at the checkpoint.
  ParsedSlabs(Decoder decoder, InputQueue& input, SlabSizes& sizes, const Checkpoint& start);

  u64 wanted_input() const override;
  void launch(bool input_has_ended) override;
  SlabOutput collect() override;

  /// Where the last slab that was collected has ended.
  Checkpoint checkpoint() const;

 private:
  struct Flight {
    Buffer<std::byte> input;
    Buffer<std::byte> output;
    Buffer<FrameEnd> frames;
    Job job;
    Outcome outcome;
    Verdict verdict;
    Submission submission;
  };

  void cut_at_any_fault(const Flight& flight, SlabOutput& output);
  std::vector<FrameEnd> frames_of(const Flight& flight) const;
  void save_tables(Commands& commands, const Flight& flight, FormatState& state) const;
  void carry_over(const Flight& flight);
  Buffer<std::byte> saved_tables() const;

  Decoder decoder_;
  InputQueue& input_;
  SlabSizes& sizes_;
  Window window_;
  Setup setup_;
  u64 consumed_;
  u64 produced_;
  std::unique_ptr<Flight> flight_;
};

/// The checksum that a stream of this format must verify on the host, if any.
const SerialChecksum* host_checksum_of(const FormatRow& format, bool verify);

}  // namespace billow::codec
