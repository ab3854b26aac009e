#include "decoding.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace billow::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Writes the rest of `input` to `stream`. A stream waits for megabytes before it decodes, so this
/// flushes it whenever input from a pipe has waited for a fraction of a second.
void feed(Stream& stream, const InputFile& input, const Consumer& consumer) {
  constexpr std::chrono::milliseconds longest_wait(200);
  u64 next_flush = consumer.may_stop_early ? 256 << 10 : std::numeric_limits<u64>::max();
  u64 size = 0;
  bool has_ended = false;
  while (true) {
    std::optional<Clock::time_point> deadline;
    stream.write_from([&](std::span<std::byte> space) -> std::size_t {
      if (size == next_flush || (deadline && !input.is_ready_before(*deadline))) {
        return 0;
      }
      const std::size_t bytes = input.read(space.first(std::min(space.size(), next_flush - size)));
      if (!deadline && !input.is_regular()) {
        deadline = Clock::now() + longest_wait;
      }
      has_ended = bytes == 0;
      size += bytes;
      consumer.after_read(size);
      return bytes;
    });
    if (has_ended) {
      return;
    }
    stream.flush();
    consumer.after_flush();
    next_flush *= size == next_flush ? 8 : 1;
  }
}

/// One whose sink drops its first `skipped` bytes.
Stream stream_for(const Device& device, const DecompressOptions& options, const Consumer& consumer,
                  u64 skipped) {
  const auto drop = [skipped](u64 size) mutable {
    const u64 dropped = std::min(skipped, size);
    skipped -= dropped;
    return dropped;
  };
  if (consumer.device_sink) {
    return {device, options, [&consumer, drop = drop](const Buffer<std::byte>& slab) mutable {
              if (const u64 dropped = drop(slab.size()); dropped < slab.size()) {
                consumer.device_sink(slab.slice(dropped, slab.size() - dropped));
              }
            }};
  }
  return {device, options, [&consumer, drop = drop](std::span<const std::byte> piece) mutable {
            consumer.host_sink(piece.subspan(drop(piece.size())));
          }};
}

}  // namespace

void Decoding::read_dictionary() {
  if (!dictionary_file.empty()) {
    dictionary = read_whole("the dictionary", dictionary_file);
  }
}

DecompressOptions Decoding::for_file(const fs::path& path) const {
  DecompressOptions for_it = options;
  for_it.dictionary = dictionary;
  for_it.name = path.native();
  for_it.allow_stray_bytes = true;  // They get a warning.
  return for_it;
}

Decoded decode(const host::Chooser& chooser, const InputFile& input,
               const DecompressOptions& options, const Consumer& consumer) {
  u64 size = 0;
  const auto read = [&](std::span<std::byte> space) {
    const std::size_t bytes = input.read(space);
    consumer.after_read(size += bytes);
    return bytes;
  };
  std::optional<host::HeadStart> start(std::in_place, chooser, options, read, input.size(),
                                       consumer.slab_work);
  for (auto piece = start->next(); !piece.empty(); piece = start->next()) {
    const Clock::time_point before = Clock::now();
    consumer.host_sink(piece);
    if (consumer.slab_work) {
      start->add_work(Clock::now() - before);
    }
  }
  const std::optional<Device> device = start->successor();
  if (!device) {
    return {start->summary()};
  }

  const u64 done = start->summary().output_bytes;
  Stream stream = stream_for(*device, options, consumer, done - consumer.on_hand_over(*device));
  if (input.size()) {
    input.rewind();
  } else if (!start->kept_input().empty()) {
    stream.write(start->kept_input());
    stream.flush();  // The pipe may have paused.
    consumer.after_flush();
  }
  start.reset();
  feed(stream, input, consumer);
  return {stream.finish(), {.host = done > 0, .device = device}};
}

std::optional<std::string> warning_for(const StreamSummary& summary) {
  if (summary.trailing_bytes > 0) {
    return fmt::format("{} bytes after the {} data were ignored{}", summary.trailing_bytes,
                       name_of(summary.format),
                       summary.another_stream_follows ? "; they begin with another stream" : "");
  }
  if (summary.lacks_end_marker) {
    return "the BGZF data has no end marker, so it may have been cut short";
  }
  return std::nullopt;
}

}  // namespace billow::cli
