#pragma once

#include "codec/stream/download.hpp"
#include "codec/stream/slabs.hpp"

namespace billow::codec {

/// Keeps one slab on the device while the input for the next arrives and the output of the last one
/// leaves. `Stream` describes its calls.
class StreamDecoder {
 public:
  StreamDecoder(const Device& device, const DecompressOptions& options, Destination destination);

  void write(std::span<const std::byte> bytes);
  void write(const Buffer<std::byte>& bytes);
  void write_from(const std::function<std::size_t(std::span<std::byte>)>& read);
  StreamSummary finish();

 private:
  void guarded(const std::function<void()>& work);
  bool has_input_for(u64 slabs) const;
  void advance();
  void start();
  void pass_on_plain();
  void pass_on(SlabOutput output);

  Device device_;
  DecompressOptions options_;
  std::vector<std::byte> dictionary_;
  Destination destination_;
  SlabSizes sizes_;
  InputQueue input_;
  StreamSummary summary_;
  std::unique_ptr<Slabs> slabs_;
  std::unique_ptr<Download> download_;
  u64 to_skip_ = 0;
  u64 skipped_ = 0;
  bool input_has_ended_ = false;
  bool has_finished_ = false;
  std::exception_ptr failure_;
};

}  // namespace billow::codec
