#include "codec/stream/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "billow/threads.hpp"
#include "codec/driver/formats.hpp"
#include "codec/stream/faults.hpp"

namespace billow::codec {
namespace {

/// Whether `head`, the first bytes of some input, is valid data of this format as far as it goes.
bool decodes_as(const Device& device, DecompressOptions options, Format format,
                std::span<const std::byte> head) {
  options.format = format;
  options.max_output = DecompressOptions{}.max_output;
  try {
    StreamDecoder trial(device, options, {.device_sink = [](const Buffer<std::byte>&) {}});
    parallel_copy(trial.space(), head);
    trial.commit(head.size());
    head.size() < telling_bytes ? trial.end_input() : trial.pause_input();
    trial.advance();
    trial.drain();
    return true;
  } catch (const DataError&) {
    return false;
  }
}

}  // namespace

StreamDecoder::StreamDecoder(const Device& device, const DecompressOptions& options,
                             Destination destination)
    : device_(device),
      options_(options),
      dictionary_(options.dictionary.begin(), options.dictionary.end()),
      name_(options.name),
      destination_(std::move(destination)),
      sizes_(options.memory, device.info()),
      input_(device, sizes_.piece_bytes()),
      summary_{.format = options.format} {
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

bool StreamDecoder::has_input_for(u64 slabs) const {
  return input_state_ == InputState::ended || input_.size() >= slabs * sizes_.input_bytes() ||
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
  const bool is_in_flight = slabs_ && slabs_->is_in_flight();
  if (!has_input_for(is_in_flight ? 2 : 1)) {
    return false;
  }
  if (!download_) {
    return start();
  }
  if (!slabs_) {
    pass_on_plain();
  } else if (is_in_flight) {
    pass_on(slabs_->collect());
  } else {
    slabs_->launch(input_state_ == InputState::ended);
  }
  return true;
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

std::optional<Staging> StreamDecoder::take_piece() {
  return download_ ? download_->take() : std::nullopt;
}

/// Settles the format, or passes over some of the skippable frames that hide it.
bool StreamDecoder::start() {
  const u64 skipped = summary_.input_bytes;
  if (to_skip_ > 0) {
    if (input_.size() == 0) {
      std::rethrow_exception(error_for(Stop::truncated, Format::zstd, Side::input, skipped));
    }
    const u64 bytes = std::min(to_skip_, input_.size());
    input_.drop(bytes);
    to_skip_ -= bytes;
    summary_.input_bytes += bytes;
    return true;
  }
  const std::vector<std::byte> head = input_.peek(telling_bytes);
  if (input_state_ == InputState::paused && is_too_short_to_tell(head)) {
    return false;
  }
  if (summary_.format == Format::automatic) {
    to_skip_ = skippable_size(head).value_or(0);
    if (to_skip_ > 0) {
      return true;
    }
    summary_.format = skipped > 0 ? format_after_skippable_frame(head)
                                  : identify(head, options_, [&](Format candidate) {
                                      return decodes_as(device_, options_, candidate, head);
                                    });
  }
  const Format format = summary_.format;
  if (format != Format::automatic) {
    slabs_ = std::make_unique<Slabs>(Codec(device_, format, dictionary_, options_.verify), input_,
                                     sizes_, options_.memory, skipped);
    needs_end_marker_ = format == Format::gzip && is_bgzf(head);
  }
  download_ = std::make_unique<Download>(device_, format, options_.verify && !is_deflate(format),
                                         destination_);
  return true;
}

void StreamDecoder::pass_on_plain() {
  const u64 bytes = std::min(input_.size(), sizes_.input_bytes());
  const Buffer<std::byte> output = temporary(device_, bytes);
  Commands commands = device_.commands();
  record_copy(commands, output, input_.front(commands, bytes));
  commands.submit();
  input_.drop(bytes);
  const bool is_last = input_state_ == InputState::ended && input_.size() == 0;
  pass_on(
      {.bytes = output, .stop = is_last ? Stop::finished : Stop::needs_input, .consumed = bytes});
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
  // The device then has work while the host sets up the way back.
  if (slabs_ && !has_finished_ && !fault_ && has_input_for(1)) {
    slabs_->launch(input_state_ == InputState::ended);
  }
  download_->push(output.bytes, std::move(output.frames), sizes_.piece_bytes(), sizes_.pieces());
  if (destination_.device_sink && output.bytes.size() > 0) {
    destination_.device_sink(output.bytes);
  }
}

/// Counts the input that follows the compressed data, and looks at how it begins.
bool StreamDecoder::pass_over_trailing_bytes() {
  const bool is_first = summary_.trailing_bytes == 0;
  const bool can_tell = input_state_ == InputState::ended || input_.size() >= telling_bytes;
  if (input_.size() == 0 || (is_first && !can_tell)) {
    return false;
  }
  if (is_first) {
    const std::vector<std::byte> head = input_.peek(telling_bytes);
    summary_.another_stream_follows = begins_as(summary_.format, head, [&](Format format) {
      return decodes_as(device_, options_, format, head);
    });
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
