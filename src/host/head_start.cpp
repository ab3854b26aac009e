/// Watches the host decode a stream, and asks the chooser whether a GPU should take over.

#include <fmt/format.h>

#include "host/input.hpp"
#include "host/pace.hpp"

namespace billow::host {
namespace {

/// The start of the input, which a rehearsal decodes.
constexpr u64 sample_bytes = piece_bytes;
constexpr u64 most_kept_bytes = 512 << 20;
/// A job of unknown size is taken to go on for this many times what it has had.
constexpr double unknown_rest = 1;

struct Rehearsal {
  void operator()(const Device& device) {
    constexpr u64 enough_output = 64 << 20;
    require_free_memory(device, options.memory);
    options.dictionary = dictionary;
    options.name = {};
    options.max_output = enough_output;
    try {
      Stream stream(device, options, Stream::DeviceSink([&](const Buffer<std::byte>& slab) {
                      if (slab_work) {
                        slab_work(device, slab);
                      }
                    }));
      stream.write(sample);
      stream.flush();
    } catch (const Error& error) {
      // Whatever is wrong with the input, the job itself will say.
      if (error.code() != ErrorCode::invalid_data && error.code() != ErrorCode::limit_exceeded) {
        throw;
      }
    }
  }

  DecompressOptions options;
  Data dictionary;
  Data sample;
  HeadStart::SlabWork slab_work;
};

}  // namespace

class HeadStart::State {
 public:
  State(Chooser chooser, const DecompressOptions& options, Source source, std::optional<u64> size,
        SlabWork slab_work, codec::Observer* observer)
      : successor(chooser.named_device()),
        chooser_(std::move(chooser)),
        source_(std::move(source)),
        size_(size),
        rehearsal_{.options = options, .slab_work = std::move(slab_work)},
        may_hand_over_(chooser_.may_hand_over()),
        reader_(options, std::bind_front(&State::read, this), observer) {
    if (may_hand_over_) {
      append(rehearsal_.dictionary, options.dictionary);
    }
  }

  View next() {
    if (may_hand_over_ && !successor && reader_.summary().output_bytes > 0) {
      successor = ask_for_gpu();
    }
    if (successor) {
      return {};
    }
    const Stopwatch timed(pace.working);
    const View piece = reader_.next();
    may_hand_over_ = may_hand_over_ && !piece.empty();
    return piece;
  }

  StreamSummary summary() const { return reader_.summary(); }
  View kept_input() const { return kept_.all().first(size_ ? 0 : kept_bytes_); }

  std::optional<Device> successor;
  Pace pace;

 private:
  u64 room_to_keep() const {
    return size_ ? sample_bytes : std::min(rehearsal_.options.memory / 2, most_kept_bytes);
  }

  std::size_t read(std::span<std::byte> space) {
    const Stopwatch timed(pace.waiting);
    const std::size_t bytes = source_(space);
    if (may_hand_over_ && bytes > 0 && (!size_ || kept_bytes_ < sample_bytes)) {
      keep(space.first(bytes));
    }
    return bytes;
  }

  void keep(View bytes) {
    const u64 needed = kept_bytes_ + bytes.size();
    if (!size_ && needed > room_to_keep()) {
      stay_on_host();
      return;
    }
    if (needed > kept_.all().size()) {
      kept_.reserve(needed <= sample_bytes ? needed : std::max(needed, room_to_keep()),
                    kept_bytes_);
    }
    std::ranges::copy(bytes, kept_.all().subspan(kept_bytes_).begin());
    kept_bytes_ = needed;
  }

  void stay_on_host() {
    may_hand_over_ = false;
    kept_ = {};
    kept_bytes_ = 0;
  }

  std::optional<Device> ask_for_gpu() {
    if (!chooser_.may_hand_over()) {
      stay_on_host();
      return std::nullopt;
    }
    const StreamSummary so_far = reader_.summary();
    const auto consumed = static_cast<double>(std::max<u64>(so_far.input_bytes, 1));
    const double left =
        size_ ? std::max((static_cast<double>(*size_) / consumed) - 1, 0.0) : unknown_rest;
    const Task task{
        fmt::format("{} {}", rehearsal_.slab_work ? "use" : "decompress", name_of(so_far.format)),
        [&] { return rehearsal(so_far.format); }};
    // Soon the start of a pipe is lost, and with it the last chance.
    if (!size_ && kept_bytes_ > room_to_keep() / 8 * 7) {
      chooser_.wait();
    }
    return chooser_.choose(task, pace.saving(so_far.output_bytes, left, true));
  }

  Task::Rehearsal rehearsal(Format format) const {
    Rehearsal made = rehearsal_;
    made.options.format = format;
    append(made.sample, kept_.all().first(std::min(kept_bytes_, sample_bytes)));
    return made;
  }

  Chooser chooser_;
  Source source_;
  std::optional<u64> size_;
  Rehearsal rehearsal_;  ///< Without its sample.
  bool may_hand_over_;
  Space kept_;
  u64 kept_bytes_ = 0;
  StreamReader reader_;
};

HeadStart::HeadStart(Chooser chooser, const DecompressOptions& options, Source source,
                     std::optional<u64> size, SlabWork slab_work, codec::Observer* observer)
    : state_(std::make_unique<State>(std::move(chooser), options, std::move(source), size,
                                     std::move(slab_work), observer)) {}
HeadStart::~HeadStart() = default;

View HeadStart::next() {
  return state_->next();
}

StreamSummary HeadStart::summary() const {
  return state_->summary();
}

void HeadStart::add_work(Seconds time) {
  state_->pace.working += time;
}

const std::optional<Device>& HeadStart::successor() const {
  return state_->successor;
}

View HeadStart::kept_input() const {
  return state_->kept_input();
}

}  // namespace billow::host
