#include "codec/stream/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "billow/threads.hpp"
#include "codec/stream/faults.hpp"
#include "codec/stream/parsed_slabs.hpp"

namespace billow::codec {

StreamDecoder::StreamDecoder(const Device& device, const FormatRow* format,
                             const DecompressOptions& options, Destination destination)
    : device_(device),
      format_(format),
      options_(options),
      dictionary_(options.dictionary.begin(), options.dictionary.end()),
      name_(options.name),
      destination_(std::move(destination)),
      sizes_(options.memory, device.info(), !destination_.device_sink),
      input_(device, sizes_.piece_bytes()) {
  options_.dictionary = dictionary_;
  options_.name = name_;
}

void StreamDecoder::commit(u64 bytes) {
  input_.commit(bytes);
  input_state_ = InputState::flowing;
  needs_more_input_ = false;
}

void StreamDecoder::write(const Buffer<std::byte>& bytes) {
  input_.borrow(bytes);
  commit(0);
  advance();
  input_.release();
}

bool StreamDecoder::has_enough_input() const {
  const u64 wanted = slabs_ ? slabs_->wanted_input() : head_bytes;
  return input_state_ == InputState::ended || input_.size() >= wanted ||
         (input_state_ == InputState::paused && input_.size() > 0 && !needs_more_input_);
}

bool StreamDecoder::step() {
  if (fault_) {
    drain();  // A checksum on the host may fail before it.
    std::rethrow_exception(fault_);
  }
  if (has_finished_) {
    return pass_over_trailing_bytes();
  }
  if (!has_enough_input()) {
    return false;
  }
  if (!slabs_) {
    return start();
  }
  if (std::exchange(is_in_flight_, false)) {
    pass_on(slabs_->collect());
  } else {
    launch();
  }
  return true;
}

void StreamDecoder::launch() {
  slabs_->launch(input_state_ == InputState::ended);
  is_in_flight_ = true;
}

void StreamDecoder::advance() {
  while (step()) {
  }
}

void StreamDecoder::drain() {
  if (download_) {
    download_->drain();
  }
}

StreamSummary StreamDecoder::finish() {
  end_input();
  advance();
  drain();
  return summary_;
}

std::optional<Staging> StreamDecoder::take_piece() {
  return download_ ? download_->take() : std::nullopt;
}

Trial StreamDecoder::trial_of(Head head) const {
  return [this, head](const FormatRow& format) {
    try {
      StreamDecoder trial(device_, &format, {.dictionary = dictionary_, .memory = options_.memory},
                          {.device_sink = [](const Buffer<std::byte>&) {}});
      parallel_copy(trial.space(), head);
      trial.commit(head.size());
      head.size() < head_bytes ? trial.end_input() : trial.pause_input();
      trial.advance();
      trial.drain();
      return true;
    } catch (const DataError&) {
      return false;
    }
  };
}

/// Drops what has come of the skippable frame that the input is in or starts with, if there is one.
bool StreamDecoder::pass_over_skippable_frame(Head head) {
  if (to_skip_ == 0) {
    to_skip_ = skippable_size(head).value_or(0);
  }
  if (to_skip_ > 0 && input_.size() == 0) {
    std::rethrow_exception(error_for(Stop::truncated, identify_after_skippable_frames({}).info.name,
                                     Side::input, summary_.input_bytes));
  }
  const u64 bytes = std::min(to_skip_, input_.size());
  input_.drop(bytes);
  to_skip_ -= bytes;
  summary_.input_bytes += bytes;
  return bytes > 0;
}

/// Settles the format, or passes over some of the skippable frames that hide it.
bool StreamDecoder::start() {
  const bool needs_head = format_ == nullptr || format_->has_end_marker != nullptr;
  const std::vector<std::byte> head =
      needs_head ? input_.peek(head_bytes) : std::vector<std::byte>();
  if (needs_head && input_state_ == InputState::paused && is_too_short_to_tell(head)) {
    return false;
  }
  if (format_ == nullptr) {
    if (pass_over_skippable_frame(head)) {
      return true;
    }
    const bool has_skipped = summary_.input_bytes > 0;
    format_ = has_skipped ? &identify_after_skippable_frames(head)
                          : identify(head, options_, trial_of(head));
  }
  std::optional<FrameHasher> hasher;
  if (format_ == nullptr) {
    slabs_ = plain_slabs(device_, input_, sizes_);
  } else if (format_->wrapper != nullptr) {
    slabs_ = wrapped_slabs(device_, *format_, options_, input_);
  } else {
    slabs_ =
        std::make_unique<ParsedSlabs>(Decoder(device_, *format_, dictionary_, options_.verify),
                                      input_, sizes_, summary_.input_bytes, destination_.observer);
    needs_end_marker_ = format_->has_end_marker != nullptr && format_->has_end_marker(head);
    if (const SerialChecksum* checksum = host_checksum_of(*format_, options_.verify)) {
      hasher.emplace(*checksum, format_->info.name);
    }
  }
  summary_.format = format_ != nullptr ? format_->info.format : Format::automatic;
  download_ = std::make_unique<Download>(device_, std::move(hasher), destination_);
  return true;
}

void StreamDecoder::pass_on(SlabOutput output) {
  if (const u64 allowed = options_.max_output - summary_.output_bytes;
      output.bytes.size() > allowed) {
    output.bytes = output.bytes.slice(0, allowed);
    output.fault = std::make_exception_ptr(OutputLimitError(options_.max_output));
  }
  fault_ = output.fault;
  summary_.input_bytes += output.consumed;
  summary_.output_bytes += output.bytes.size();
  summary_.stray_bytes = output.stop == Stop::finished_before_stray_bytes;
  has_finished_ = output.stop == Stop::finished || summary_.stray_bytes;
  summary_.lacks_end_marker = has_finished_ && needs_end_marker_ && !output.last_frame_is_empty;
  needs_more_input_ = output.needs_more_input;
  if (has_finished_ && destination_.observer != nullptr) {
    destination_.observer->end();
  }
  // The device then has work while the host sets up the way back.
  if (!has_finished_ && !fault_ && has_enough_input()) {
    launch();
  }
  download_->push(output.bytes, std::move(output.frames), sizes_.piece_bytes(), sizes_.pieces());
  if (destination_.device_sink && output.bytes.size() > 0) {
    destination_.device_sink(output.bytes);
  }
}

/// Counts the input that follows the compressed data, and looks at how it begins.
bool StreamDecoder::pass_over_trailing_bytes() {
  const bool is_first = summary_.trailing_bytes == 0;
  const bool can_tell = input_state_ == InputState::ended || input_.size() >= head_bytes;
  if (input_.size() == 0 || (is_first && !can_tell)) {
    return false;
  }
  if (is_first) {
    const std::vector<std::byte> head = input_.peek(head_bytes);
    summary_.another_stream_follows = begins_as(*format_, head, trial_of(head));
  }
  summary_.trailing_bytes += input_.size();
  input_.drop(input_.size());
  return true;
}

void refuse_stray_bytes(const StreamSummary& summary) {
  if (summary.stray_bytes || summary.another_stream_follows) {
    throw DataError(
        ChunkStatus::stray_bytes,
        fmt::format("the {} data ends at byte {}, and {} more bytes follow, which {}",
                    name_of(summary.format), summary.input_bytes, summary.trailing_bytes,
                    summary.stray_bytes ? "may be a damaged member" : "begin another stream"),
        "decompress those apart, or set `allow_stray_bytes` to leave them out");
  }
}

}  // namespace billow::codec
