#pragma once

#include "codec/formats/detect.hpp"
#include "codec/stream/download.hpp"
#include "codec/stream/slabs.hpp"

namespace billow::codec {

/// Decodes one stream. It keeps one slab on the device while the input for the next arrives and the
/// output of the last one leaves. Its owner gives it input, and calls `step` until that has no more
/// to do. After an exception it can only be destroyed.
class StreamDecoder {
 public:
  /// With no `format`, the input tells it. The format in the options is not used.
  StreamDecoder(const Device& device, const FormatRow* format, const DecompressOptions& options,
                Destination destination);

  /// Host memory for more input, and then how much of it was filled.
  std::span<std::byte> space() { return input_.space(); }
  void commit(u64 bytes);
  /// Takes input from the caller's buffer, and does all that can be done with it.
  void write(const Buffer<std::byte>& bytes);
  /// No input will come for a while, so later steps decode what there is without waiting for more.
  void pause_input() { input_state_ = InputState::paused; }
  void end_input() { input_state_ = InputState::ended; }

  /// Does the next thing that does not hold up the input. Returns false if there is none.
  bool step();
  /// Takes steps until there are none.
  void advance();
  /// Waits until the destination has had all of the output so far.
  void drain();
  /// Ends the input, and does all that is left.
  StreamSummary finish();
  /// For a destination that is pulled from: the next piece of output, if one is on its way.
  std::optional<Staging> take_piece();

  const StreamSummary& summary() const { return summary_; }

 private:
  enum class InputState : std::uint8_t { flowing, paused, ended };

  bool has_enough_input() const;
  bool pass_over_skippable_frame(Head head);
  bool start();
  void launch();
  Trial trial_of(Head head) const;
  void pass_on(SlabOutput output);
  bool pass_over_trailing_bytes();

  Device device_;
  const FormatRow* format_;  ///< Null until it is known, and for plain input.
  DecompressOptions options_;
  std::vector<std::byte> dictionary_;
  std::string name_;
  Destination destination_;
  SlabSizes sizes_;
  InputQueue input_;
  InputState input_state_ = InputState::flowing;
  StreamSummary summary_;
  std::unique_ptr<Slabs> slabs_;
  std::unique_ptr<Download> download_;
  u64 to_skip_ = 0;
  bool is_in_flight_ = false;
  bool needs_end_marker_ = false;
  bool needs_more_input_ = true;  ///< All that the input so far holds has been decoded.
  bool has_finished_ = false;
  std::exception_ptr fault_;  ///< It is thrown once the output before it has been delivered.
};

/// Throws if the bytes that a stream left undecoded may hold more data.
void refuse_stray_bytes(const StreamSummary& summary);

}  // namespace billow::codec
