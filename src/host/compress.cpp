/// Collects a stream's input into rounds for its format's encoder.

#include "host/encoder.hpp"
#include "host/input.hpp"

namespace billow::host {

using Next = Encoder::Next;

class CompressStream::State {
 public:
  State(const CompressOptions& options, Sink sink)
      : encoder_(encoder_for(options)),
        sink_(std::move(sink)),
        round_bytes_(encoder_->round_bytes()) {}

  /// After an exception, each call throws it again.
  void use(const std::function<void()>& work) {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    try {
      detail::with_host_memory(work);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  void write_from(const Source& read) {
    while (const std::size_t bytes = read(space())) {
      waiting_ += bytes;
      if (waiting_ == round_bytes_) {
        encode(Next::more);
      }
    }
  }

  void flush() {
    if (round_bytes_ != Encoder::all_input) {
      encode(Next::flush);
    }
  }

  u64 finish() {
    encode(Next::end);
    failure_ = std::make_exception_ptr(
        Error(ErrorCode::invalid_argument, "the stream has been finished", "make a new one"));
    return output_bytes_;
  }

 private:
  /// It grows with the input, so that a small one takes little.
  std::span<std::byte> space() {
    if (waiting_ == input_.all().size()) {
      input_.reserve(std::min(std::max(8 * waiting_, piece_bytes), round_bytes_), waiting_);
    }
    return input_.all().subspan(waiting_);
  }

  void encode(Next next) {
    encoder_->encode(input_.all().first(std::exchange(waiting_, 0)), next, [&](View bytes) {
      output_bytes_ += bytes.size();
      if (!bytes.empty()) {
        sink_(bytes);
      }
    });
  }

  std::unique_ptr<Encoder> encoder_;
  Sink sink_;
  u64 round_bytes_;
  Space input_;
  u64 waiting_ = 0;  ///< The bytes of `input_` that have yet to be encoded.
  u64 output_bytes_ = 0;
  std::exception_ptr failure_;
};

CompressStream::CompressStream(const CompressOptions& options, Sink sink)
    : state_(std::make_unique<State>(options, std::move(sink))) {}
CompressStream::CompressStream(CompressStream&&) noexcept = default;
CompressStream& CompressStream::operator=(CompressStream&&) noexcept = default;
CompressStream::~CompressStream() = default;

void CompressStream::write(View input) {
  write_from(source_of(input));
}

void CompressStream::write_from(const Source& read) {
  state_->use([&] { state_->write_from(read); });
}

void CompressStream::flush() {
  state_->use([&] { state_->flush(); });
}

u64 CompressStream::finish() {
  u64 size = 0;
  state_->use([&] { size = state_->finish(); });
  return size;
}

Data compress(View input, const CompressOptions& options) {
  return detail::with_host_memory([&] {
    Data output;
    encoder_for(options)->encode(input, Next::end, [&](View bytes) { append(output, bytes); });
    return output;
  });
}

}  // namespace billow::host
