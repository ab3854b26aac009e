#pragma once

#include "billow/compress.hpp"
#include "host/bytes.hpp"

namespace billow::host {

/// What a format's library has to do to write a stream.
class Encoder {
 public:
  using Sink = billow::CompressStream::Sink;
  /// What follows some input.
  enum class Next : std::uint8_t { more, flush, end };
  /// The `round_bytes` of a format that is one raw block.
  static constexpr u64 all_input = ~u64{0};

  virtual ~Encoder() = default;

  /// The input to collect for a call of `encode`, which keeps all of its threads busy.
  virtual u64 round_bytes() const = 0;
  virtual void encode(View input, Next next, const Sink& sink) = 0;
};

/// An encoder that cuts its input into blocks, encodes those on many threads, and puts them in
/// order.
///
///     header, block, block, ..., trailer
class BlockwiseEncoder : public Encoder {
 public:
  u64 round_bytes() const final;
  void encode(View input, Next next, const Sink& sink) final;

 protected:
  /// With blocks of `all_input`, even an empty input makes one.
  BlockwiseEncoder(const CompressOptions& given, u64 block_bytes)
      : options(given), block_bytes_(block_bytes) {}

  virtual Data header() const { return {}; }
  /// Any thread may call it. `history` is up to 32 KiB of the input just before the block.
  virtual Data encode_block(View block, View history) const = 0;
  /// Called for each block in order, to keep a checksum or a table.
  virtual void note(View /*block*/, View /*encoded*/) {}
  virtual Data trailer() const { return {}; }

  const CompressOptions options;

 private:
  u64 block_bytes_;
  Data history_;
  bool has_begun_ = false;
};

/// It refuses the options that a device would.
std::unique_ptr<Encoder> encoder_for(const CompressOptions& options);

/// Throws if a library that cannot count further would get more than `limit` bytes as one block.
void require_block_within(u64 bytes, u64 limit);

}  // namespace billow::host
