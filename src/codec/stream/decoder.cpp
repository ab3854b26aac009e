#include "codec/stream/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codec/driver/formats.hpp"
#include "codec/stream/faults.hpp"

namespace billow::codec {
namespace {

/// One core copies more slowly than a GPU decodes, so a large copy takes a few.
void copy_quickly(std::span<std::byte> to, std::span<const std::byte> from) {
  constexpr std::size_t part_bytes = 2 << 20;
  std::vector<std::future<void>> helpers;
  for (; from.size() >= 2 * part_bytes;
       from = from.subspan(part_bytes), to = to.subspan(part_bytes)) {
    helpers.push_back(std::async(std::launch::async,
                                 [=] { std::ranges::copy(from.first(part_bytes), to.begin()); }));
  }
  std::ranges::copy(from, to.begin());
}

}  // namespace

StreamDecoder::StreamDecoder(const Device& device, const DecompressOptions& options,
                             Destination destination)
    : device_(device),
      options_(options),
      dictionary_(options.dictionary.begin(), options.dictionary.end()),
      destination_(std::move(destination)),
      sizes_(options.memory, device.info().limits),
      input_(device, sizes_.piece_bytes()),
      summary_{.format = options.format} {}

void StreamDecoder::write(std::span<const std::byte> bytes) {
  write_from([&](std::span<std::byte> space) {
    const std::size_t count = std::min(space.size(), bytes.size());
    copy_quickly(space, bytes.first(count));
    bytes = bytes.subspan(count);
    return count;
  });
}

void StreamDecoder::write(const Buffer<std::byte>& bytes) {
  guarded([&] {
    input_.borrow(bytes);
    advance();
    input_.release();
  });
}

void StreamDecoder::write_from(const std::function<std::size_t(std::span<std::byte>)>& read) {
  guarded([&] {
    while (const std::size_t bytes = read(input_.space())) {
      input_.commit(bytes);
      advance();
    }
  });
}

StreamSummary StreamDecoder::finish() {
  guarded([&] {
    input_has_ended_ = true;
    advance();
    if (download_) {
      download_->drain();
    }
  });
  failure_ = std::make_exception_ptr(
      Error(ErrorCode::invalid_argument, "the stream has been finished", "make a new one"));
  return summary_;
}

void StreamDecoder::guarded(const std::function<void()>& work) {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  try {
    work();
  } catch (...) {
    failure_ = std::current_exception();
    // The sink gets the output that came before the failure, and no more calls.
    download_.reset();
    throw;
  }
}

bool StreamDecoder::has_input_for(u64 slabs) const {
  return input_has_ended_ || input_.size() >= slabs * sizes_.input_bytes();
}

/// Does all that can be done without holding up the input.
void StreamDecoder::advance() {
  while (!has_finished_ && has_input_for(slabs_ && slabs_->is_in_flight() ? 2 : 1)) {
    if (!download_) {
      start();
    } else if (!slabs_) {
      pass_on_plain();
    } else if (slabs_->is_in_flight()) {
      pass_on(slabs_->collect());
    } else {
      slabs_->launch(input_has_ended_);
    }
  }
  if (has_finished_) {
    input_.drop(input_.size());
  }
}

/// Settles the format, or passes over some of the skippable frames that hide it.
void StreamDecoder::start() {
  if (to_skip_ > 0) {
    if (input_.size() == 0) {
      throw error_for(Stop::truncated, Format::zstd, Side::input, skipped_);
    }
    const u64 bytes = std::min(to_skip_, input_.size());
    input_.drop(bytes);
    to_skip_ -= bytes;
    skipped_ += bytes;
    return;
  }
  if (summary_.format == Format::automatic) {
    const std::vector<std::byte> head = input_.peek(telling_bytes);
    to_skip_ = skippable_size(head).value_or(0);
    if (to_skip_ > 0) {
      return;
    }
    // After a skippable frame, what is not LZ4 is for zstd to accept or refuse.
    std::optional<Format> found =
        skipped_ == 0 || detect(head) == Format::lz4 ? detect(head) : Format::zstd;
    // Text such as "80" passes for the header of zlib data that needs a dictionary.
    constexpr std::byte needs_dictionary{0x20};
    if (options_.allow_plain && found == Format::zlib && dictionary_.empty() &&
        (head[1] & needs_dictionary) != std::byte{}) {
      found.reset();
    }
    if (!found && (!options_.allow_plain || is_foreign(head))) {
      reject_unknown(head, Format::automatic);
    }
    summary_.format = found.value_or(Format::automatic);
  }
  const Format format = summary_.format;
  if (format != Format::automatic) {
    slabs_ = std::make_unique<Slabs>(Codec(device_, format, dictionary_, options_.verify), input_,
                                     sizes_, options_.memory, skipped_);
  }
  download_ = std::make_unique<Download>(device_, format, options_.verify && !is_deflate(format),
                                         destination_);
}

void StreamDecoder::pass_on_plain() {
  const u64 bytes = std::min(input_.size(), sizes_.input_bytes());
  const Buffer<std::byte> output = temporary(device_, bytes);
  Commands commands = device_.commands();
  record_copy(commands, output, input_.front(commands, bytes));
  commands.submit();
  input_.drop(bytes);
  pass_on({output, {}, input_has_ended_ && input_.size() == 0 ? Stop::finished : Stop::starved});
}

void StreamDecoder::pass_on(SlabOutput output) {
  if (const u64 allowed = options_.max_output - summary_.output_bytes;
      output.bytes.size() > allowed) {
    output.bytes = output.bytes.slice(0, allowed);
    output.fault = Fault(
        Error(ErrorCode::limit_exceeded,
              fmt::format("the output is larger than the limit of {} bytes", options_.max_output),
              "raise the limit, if you trust the input"),
        Stop::too_big);
  }
  summary_.output_bytes += output.bytes.size();
  summary_.stray_bytes = output.stop == Stop::finished_before_junk;
  has_finished_ = output.stop == Stop::finished || summary_.stray_bytes;
  // The device then has work while the host sets up the way back.
  if (slabs_ && !has_finished_ && !output.fault && has_input_for(1)) {
    slabs_->launch(input_has_ended_);
  }
  download_->push(output.bytes, std::move(output.frames), sizes_.piece_bytes(), sizes_.pieces());
  if (destination_.device_sink && output.bytes.size() > 0) {
    destination_.device_sink(output.bytes);
  }
  if (output.fault) {
    download_->drain();  // A checksum on the host may fail before it.
    throw Fault(*output.fault);
  }
}

}  // namespace billow::codec
