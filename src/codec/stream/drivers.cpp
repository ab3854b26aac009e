#include "codec/stream/drivers.hpp"

#include "billow/threads.hpp"

namespace billow::codec {

GuardedDecoder::GuardedDecoder(const Device& device, const DecompressOptions& options,
                               Destination destination)
    : decoder_(std::make_unique<StreamDecoder>(
          device, options.format == Format::automatic ? nullptr : &row_of(options.format), options,
          std::move(destination))) {}

void GuardedDecoder::use(const std::function<void(StreamDecoder&)>& work) {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  try {
    work(*decoder_);
  } catch (...) {
    // The sink gets the output that came before the failure, and no more calls.
    close(std::current_exception());
    throw;
  }
}

void GuardedDecoder::write_from(const StreamReader::Source& read) {
  use([&](StreamDecoder& decoder) {
    while (const std::size_t bytes = read(decoder.space())) {
      decoder.commit(bytes);
      decoder.advance();
    }
  });
}

void GuardedDecoder::write(std::span<const std::byte> bytes) {
  write_from([&](std::span<std::byte> space) {
    const std::size_t count = std::min(space.size(), bytes.size());
    parallel_copy(space, bytes.first(count));
    bytes = bytes.subspan(count);
    return count;
  });
}

StreamSummary GuardedDecoder::finish() {
  StreamSummary summary;
  use([&](StreamDecoder& decoder) { summary = decoder.finish(); });
  close(std::make_exception_ptr(
      Error(ErrorCode::invalid_argument, "the stream has been finished", "make a new one")));
  return summary;
}

void GuardedDecoder::close(std::exception_ptr failure) {
  failure_ = std::move(failure);
  decoder_.reset();
}

PulledStream::PulledStream(const Device& device, const DecompressOptions& options,
                           StreamReader::Source source, Observer* observer)
    : decoder_(device, options, {.is_pulled = true, .observer = observer}),
      source_(std::move(source)),
      allows_stray_bytes_(options.allow_stray_bytes) {}

std::span<const std::byte> PulledStream::next() {
  std::span<const std::byte> bytes;
  piece_ = {};
  decoder_.use([&](StreamDecoder& decoder) { bytes = fetch_piece(decoder); });
  return bytes;
}

std::span<const std::byte> PulledStream::fetch_piece(StreamDecoder& decoder) {
  for (;;) {
    if (const std::optional<Staging> piece = decoder.take_piece()) {
      piece_ = *piece;
      if (piece_.size() > 0) {
        return piece_.bytes();
      }
    } else if (decoder.step()) {
      summary_ = decoder.summary();
    } else if (!source_has_ended_) {
      feed(decoder);
    } else {
      if (!allows_stray_bytes_) {
        refuse_stray_bytes(summary_);
      }
      return {};
    }
  }
}

void PulledStream::feed(StreamDecoder& decoder) {
  const std::span<std::byte> space = decoder.space();
  const std::size_t bytes = source_(space);
  decoder.commit(bytes);
  source_has_ended_ = bytes == 0;
  if (source_has_ended_) {
    decoder.end_input();
  } else if (bytes < space.size()) {
    decoder.pause_input();
  }
}

}  // namespace billow::codec
