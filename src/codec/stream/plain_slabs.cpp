#include "codec/bits/buffers.hpp"
#include "codec/stream/slabs.hpp"

namespace billow::codec {
namespace {

class PlainSlabs final : public Slabs {
 public:
  PlainSlabs(Device device, InputQueue& input, const SlabSizes& sizes)
      : device_(std::move(device)), input_(input), slab_bytes_(sizes.input_bytes()) {}

  u64 wanted_input() const override { return slab_bytes_; }
  void launch(bool input_has_ended) override { input_has_ended_ = input_has_ended; }

  SlabOutput collect() override {
    const u64 bytes = std::min(input_.size(), slab_bytes_);
    const Buffer<std::byte> output = temporary(device_, bytes);
    Commands commands = device_.commands();
    record_copy(commands, output, input_.front(commands, bytes));
    commands.submit();
    input_.drop(bytes);
    const bool is_last = input_has_ended_ && input_.size() == 0;
    return {
        .bytes = output, .stop = is_last ? Stop::finished : Stop::needs_input, .consumed = bytes};
  }

 private:
  Device device_;
  InputQueue& input_;
  u64 slab_bytes_;
  bool input_has_ended_ = false;
};

}  // namespace

std::unique_ptr<Slabs> plain_slabs(Device device, InputQueue& input, const SlabSizes& sizes) {
  return std::make_unique<PlainSlabs>(std::move(device), input, sizes);
}

}  // namespace billow::codec
