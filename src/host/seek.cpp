/// Seeking, on the engines that a chooser picks.

#include "billow/chooser.hpp"
#include "seek/reader.hpp"

namespace billow::host {
namespace {

/// The host's pieces, and then those of the device that takes over.
class ChosenPieces final : public seek::Pieces {
 public:
  ChosenPieces(const Chooser& chooser, const DecompressOptions& options, const seek::Feed& feed,
               codec::Observer& observer)
      : options_(options),
        feed_(feed),
        observer_(observer),
        on_host_(std::make_unique<HeadStart>(chooser, options, feed.read, feed.size, nullptr,
                                             &observer)) {}

  seek::View next() override {
    if (on_host_) {
      const seek::View piece = on_host_->next();
      device = on_host_->successor();
      if (!device) {
        return piece;
      }
      given_ = on_host_->summary().output_bytes;
      on_host_.reset();
      feed_.rewind();
      on_device_ = seek::engine_of(*device)(options_, feed_, observer_);
    }
    seek::View piece = on_device_->next();
    for (; !piece.empty() && piece.size() <= given_; piece = on_device_->next()) {
      given_ -= piece.size();
    }
    return piece.subspan(std::min(std::exchange(given_, 0), piece.size()));
  }

  StreamSummary summary() const override {
    return on_host_ ? on_host_->summary() : on_device_->summary();
  }

 private:
  const DecompressOptions& options_;
  const seek::Feed& feed_;
  codec::Observer& observer_;
  std::unique_ptr<HeadStart> on_host_;
  std::unique_ptr<seek::Pieces> on_device_;
  u64 given_ = 0;  ///< The device's output that the host has already given.
};

}  // namespace

SeekableReader open_seekable(const Chooser& chooser, SeekableFile file,
                             const DecompressOptions& options, const SeekOptions& seeking) {
  const auto engine = [chooser](const DecompressOptions& of_stream, const seek::Feed& feed,
                                codec::Observer& observer) {
    return std::make_unique<ChosenPieces>(chooser, of_stream, feed, observer);
  };
  return SeekableReader(std::make_unique<seek::Reader>(engine, std::move(file), options, seeking));
}

}  // namespace billow::host
