/// The slabs of a wrapper. Its inner chunks may lie in any order, so each slab is one whole chunk,
/// decoded as a batch.

#include <fmt/format.h>

#include "codec/formats/detect.hpp"
#include "codec/stream/faults.hpp"
#include "codec/stream/slabs.hpp"
#include "codec/wrapper.hpp"

namespace billow::codec {
namespace {

/// A header that claims more output than both this and the given multiple of its input is not taken
/// at its word: the chunk is measured before anything is allocated for it.
constexpr u64 trusted_output = 8 << 20;
constexpr u64 trusted_ratio = 16;

class WrappedSlabs final : public Slabs {
 public:
  WrappedSlabs(const Device& device, const FormatRow& format, const DecompressOptions& options,
               InputQueue& input)
      : device_(device),
        format_(format),
        batches_(device, {.format = format.info.format,
                          .dictionary = options.dictionary,
                          .verify = options.verify,
                          .memory = options.memory}),
        max_output_(options.max_output),
        input_(input),
        wanted_(format.wrapper->header_bytes) {}

  u64 wanted_input() const override { return wanted_; }
  void launch(bool input_has_ended) override { input_has_ended_ = input_has_ended; }

  SlabOutput collect() override {
    SlabOutput output{.bytes = device_.allocate<std::byte>(0), .stop = Stop::needs_input};
    try {
      take_chunk(output);
    } catch (const Error&) {
      output.fault = std::current_exception();
    }
    return output;
  }

 private:
  void take_chunk(SlabOutput& output) {
    const std::vector<std::byte> head = input_.peek(head_bytes);
    if (head.empty() && input_has_ended_ && consumed_ > 0) {
      output.stop = Stop::finished;
      return;
    }
    const bool has_header = head.size() >= format_.wrapper->header_bytes;
    const std::optional<WrappedSizes> sizes =
        has_header ? format_.wrapper->stated_sizes(head) : std::nullopt;
    if (!sizes && (has_header || (head.empty() && input_has_ended_))) {
      consumed_ > 0 ? fail(Stop::bytes_after_frame, 0) : reject_unknown(head, format_.info.format);
    }
    if (!sizes || input_.size() < sizes->input_bytes) {
      if (input_has_ended_) {
        fail(Stop::truncated, input_.size());
      }
      wanted_ = sizes ? require_one_binding(sizes->input_bytes) : wanted_;
      output.needs_more_input = true;
      return;
    }
    output.bytes = decode(*sizes);
    output.consumed = sizes->input_bytes;
    input_.drop(output.consumed);
    consumed_ += output.consumed;
    produced_ += output.bytes.size();
    wanted_ = format_.wrapper->header_bytes;
  }

  Buffer<std::byte> decode(const WrappedSizes& sizes) {
    if (sizes.output_bytes > max_output_ - produced_) {
      throw OutputLimitError(max_output_);
    }
    Commands commands = device_.commands();
    const Buffer<std::byte> input = input_.front(commands, require_one_binding(sizes.input_bytes));
    commands.submit();
    const Chunk chunk{{0, input.size()}, {0, sizes.output_bytes}};
    if (sizes.output_bytes > std::max(trusted_output, trusted_ratio * input.size())) {
      require_ok(batches_.sizes(input, std::span(&chunk.input, 1)).front());
    }
    Buffer<std::byte> output =
        device_.allocate<std::byte>(require_one_binding(sizes.output_bytes), Contents::undefined);
    require_ok(batches_.run(input, std::span(&chunk, 1), output).front());
    return output;
  }

  u64 require_one_binding(u64 bytes) const {
    if (const u64 most = WaveLimits(device_.info()).output - 4; bytes > most) {
      throw Error(ErrorCode::limit_exceeded,
                  fmt::format("a {} chunk has {} bytes, and this device takes at most {} at once",
                              format_.info.name, bytes, most),
                  "use a device with larger bindings, or the format's own library");
    }
    return bytes;
  }

  void require_ok(const ChunkResult& result) const {
    if (result.status != ChunkStatus::ok) {
      const auto known =
          std::ranges::find(statuses, result.status, &std::pair<Stop, ChunkStatus>::second);
      fail(known != statuses.end() ? known->first : Stop::bad_symbols, 0);
    }
  }

  /// `offset` counts from the start of the chunk.
  [[noreturn]] void fail(Stop fault, u64 offset) const {
    std::rethrow_exception(error_for(fault, format_.info.name, Side::input, consumed_ + offset));
  }

  Device device_;
  const FormatRow& format_;
  BatchDecoder batches_;
  u64 max_output_;
  InputQueue& input_;
  u64 wanted_;
  u64 consumed_ = 0;
  u64 produced_ = 0;
  bool input_has_ended_ = false;
};

}  // namespace

std::unique_ptr<Slabs> wrapped_slabs(const Device& device, const FormatRow& format,
                                     const DecompressOptions& options, InputQueue& input) {
  return std::make_unique<WrappedSlabs>(device, format, options, input);
}

}  // namespace billow::codec
