/// The public calls that compress a batch, and the checks of the options.

#include <fmt/format.h>

#include "codec/batch/extents.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/encode/encoder.hpp"
#include "codec/format.hpp"

namespace billow {

using namespace codec;

bool can_compress(Format format) {
  return format != Format::automatic && row_of(format).encoder != nullptr;
}

std::unique_ptr<Encoder> codec::make_encoder(const CompressOptions& options) {
  if (!can_compress(options.format)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("Billow does not write the format {}", name_of(options.format)),
                "choose another, such as zstd");
  }
  if (options.level < 1 || options.level > 9) {
    throw Error(ErrorCode::invalid_argument, fmt::format("there is no level {}", options.level),
                "choose one from 1 to 9");
  }
  const FormatRow& row = row_of(options.format);
  if (options.seekable && row.seekable_encoder == nullptr) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the format {} has no seekable form", row.info.name),
                "choose zstd or gzip");
  }
  return (options.seekable ? row.seekable_encoder : row.encoder)(options);
}

u64 codec::max_bound_bytes(const Limits& limits) {
  return std::min(limits.binding_bytes, u64{1} << 31) - BoundBytes::alignment;
}

u64 codec::max_chunk_input(const Limits& limits) {
  return max_bound_bytes(limits) / 64 * 63;
}

struct BatchEncoder::State {
  void check(std::span<const Extent> chunks, u64 input_bytes) const {
    const u64 limit = max_chunk_input(device.info().limits);
    for (std::size_t number = 0; number < chunks.size(); ++number) {
      const auto [offset, size] = chunks[number];
      if (offset > input_bytes || size > input_bytes - offset) {
        throw Error(ErrorCode::invalid_argument,
                    fmt::format("chunk {} has {} bytes at {}, past the end of {} bytes", number,
                                size, offset, input_bytes),
                    "correct its offset or its size");
      }
      if (size > limit) {
        throw Error(
            ErrorCode::limit_exceeded,
            fmt::format("chunk {} has {} bytes, and this device compresses at most {} as one",
                        number, size, limit),
            "use smaller chunks, or a stream of zstd, gzip or LZ4 frames");
      }
    }
  }

  u64 bound(std::span<const Extent> chunks) const {
    u64 total = 0;
    for (const Extent& chunk : chunks) {
      total += encoder->bound(chunk.size);
    }
    return total;
  }

  void require_room(std::span<const Extent> chunks, u64 room) const {
    if (const u64 needed = bound(chunks); room < needed) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("the output has {} bytes, and these chunks may need {}", room, needed),
          "allocate as many as `bound` says");
    }
  }

  /// The first chunks whose bounds fit in `most_bytes` and in a binding, and at least one.
  std::span<const Extent> first_group(std::span<const Extent> chunks, u64 most_bytes) const {
    const u64 limit = std::min(most_bytes, max_bound_bytes(device.info().limits));
    std::size_t count = 1;
    for (u64 total = encoder->bound(chunks[0].size); count < chunks.size(); ++count) {
      total += encoder->bound(chunks[count].size);
      if (total > limit) {
        break;
      }
    }
    return chunks.first(count);
  }

  /// Compresses a group to the start of `output`. Its results are appended to the earlier ones, as
  /// if it followed them. Returns their size.
  u64 run_group(const Encoder& with, const Buffer<std::byte>& input, std::span<const Extent> group,
                const Buffer<std::byte>& output, std::vector<Extent>& results) const {
    const Buffer<u32> on_device = temporary<u32>(device, group.size() + 1);
    std::vector<u32> offsets(on_device.size());
    Commands commands = device.commands();
    with.record(commands, {.input = input,
                           .chunks = group,
                           .output = output.slice(0, bound(group)),
                           .offsets = on_device,
                           .may_submit = true});
    commands.read(offsets, on_device);
    commands.submit().wait();
    const u64 begin = results.empty() ? 0 : end_of(results.back());
    for (std::size_t number = 0; number < group.size(); ++number) {
      results.push_back({begin + offsets[number], offsets[number + 1] - offsets[number]});
    }
    return offsets.back();
  }

  Device device;
  CompressOptions options;
  std::unique_ptr<Encoder> encoder;
};

BatchEncoder::BatchEncoder(const Device& device, const CompressOptions& options)
    : state_(std::make_shared<State>(device, options, make_encoder(options))) {
  if (options.seekable) {
    throw Error(ErrorCode::invalid_argument, "a batch has no seekable form",
                "compress each chunk by a call of its own");
  }
}

u64 BatchEncoder::bound(std::span<const Extent> chunks) const {
  return state_->bound(chunks);
}

void BatchEncoder::record(Commands& commands, const Buffer<std::byte>& input,
                          std::span<const Extent> chunks, const Buffer<std::byte>& output,
                          const Buffer<u32>& offsets) const {
  state_->check(chunks, input.size());
  state_->require_room(chunks, output.size());
  const u64 needed = bound(chunks);
  if (const u64 limit = max_bound_bytes(state_->device.info().limits); needed > limit) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("these chunks may need {} bytes, and the device binds at most {}",
                            needed, limit),
                "record fewer at a time, or call `run`");
  }
  if (offsets.size() <= chunks.size()) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("{} offsets cannot hold those of {} chunks", offsets.size(), chunks.size()),
        "allocate one for each chunk, and one more");
  }
  if (chunks.empty()) {
    commands.clear(offsets.slice(0, 1));
    return;
  }
  state_->encoder->record(
      commands, {input, chunks, output.slice(0, needed), offsets.slice(0, chunks.size() + 1)});
}

std::vector<Extent> BatchEncoder::run(const Buffer<std::byte>& input,
                                      std::span<const Extent> chunks,
                                      const Buffer<std::byte>& output) const {
  state_->check(chunks, input.size());
  state_->require_room(chunks, output.size());
  std::vector<Extent> results;
  results.reserve(chunks.size());
  for (u64 written = 0; results.size() < chunks.size();) {
    const std::span group = state_->first_group(chunks.subspan(results.size()), output.size());
    written += state_->run_group(*state_->encoder, input, group,
                                 output.slice(written, output.size() - written), results);
  }
  return results;
}

std::vector<Extent> BatchEncoder::run(std::span<const std::byte> input,
                                      std::span<const Extent> chunks,
                                      std::span<std::byte> output) const {
  state_->check(chunks, input.size());
  const Device& device = state_->device;
  // A group's input and its output each get an eighth of the budget.
  const u64 share = state_->options.memory / 8;
  CompressOptions for_scratch = state_->options;
  for_scratch.memory = 5 * share;
  const std::unique_ptr<Encoder> encoder = make_encoder(for_scratch);

  std::vector<Extent> results;
  results.reserve(chunks.size());
  for (u64 written = 0; results.size() < chunks.size();) {
    std::vector<std::span<const std::byte>> parts;
    std::vector<Extent> gathered;
    for (const Extent& chunk : state_->first_group(chunks.subspan(results.size()), share)) {
      parts.push_back(input.subspan(chunk.offset, chunk.size));
      gathered.push_back({gathered.empty() ? 0 : end_of(gathered.back()), chunk.size});
    }
    const auto packed = device.allocate<std::byte>(bound(gathered), Contents::undefined);
    const u64 bytes = state_->run_group(*encoder, device.gather(parts), gathered, packed, results);
    if (bytes > output.size() - written) {
      throw Error(ErrorCode::limit_exceeded,
                  fmt::format("the compressed chunks do not fit in {} bytes", output.size()),
                  "allocate as many as `bound` says");
    }
    device.read(output.subspan(written, bytes), packed.slice(0, bytes));
    written += bytes;
  }
  return results;
}

}  // namespace billow
