/// The public reader, and the engine of a device.

#include "billow/threads.hpp"
#include "codec/stream/drivers.hpp"
#include "seek/formats/gzip.hpp"
#include "seek/reader.hpp"

namespace billow {
namespace {

class DevicePieces final : public seek::Pieces {
 public:
  explicit DevicePieces(codec::PulledStream stream) : stream_(std::move(stream)) {}

  seek::View next() override { return stream_.next(); }
  StreamSummary summary() const override { return stream_.summary(); }

 private:
  codec::PulledStream stream_;
};

}  // namespace

seek::Engine seek::engine_of(const Device& device) {
  return [device](const DecompressOptions& options, const Feed& feed, codec::Observer& observer) {
    auto pieces =
        std::make_unique<DevicePieces>(codec::PulledStream(device, options, feed.read, &observer));
    pieces->device = device;
    return pieces;
  };
}

SeekableReader::SeekableReader(const Device& device, SeekableFile file,
                               const DecompressOptions& options, const SeekOptions& seeking)
    : reader_(std::make_unique<seek::Reader>(seek::engine_of(device), std::move(file), options,
                                             seeking)) {}
SeekableReader::SeekableReader(std::unique_ptr<seek::Reader> reader) : reader_(std::move(reader)) {}
SeekableReader::SeekableReader(SeekableReader&&) noexcept = default;
SeekableReader& SeekableReader::operator=(SeekableReader&&) noexcept = default;
SeekableReader::~SeekableReader() = default;

std::size_t SeekableReader::read(std::span<std::byte> output) {
  const seek::View bytes = reader_->take(output.size());
  parallel_copy(output, bytes);
  return bytes.size();
}

std::span<const std::byte> SeekableReader::next() {
  return reader_->take(seek::unbounded);
}

u64 SeekableReader::seek(u64 offset) {
  return reader_->seek(offset);
}

u64 SeekableReader::tell() const {
  return reader_->tell();
}

StreamSummary SeekableReader::summary() const {
  return reader_->summary();
}

const std::optional<Device>& SeekableReader::device() const {
  return reader_->device();
}

std::string SeekableReader::index_suffix() {
  return seek::is_bgzf(reader_->gzip_file()) ? ".gzi" : ".gzidx";
}

void SeekableReader::write_index(std::string_view name, const Sink& sink) {
  if (name.ends_with(".gzi") || (index_suffix() == ".gzi" && !name.ends_with(".gzidx"))) {
    seek::write_gzi(reader_->gzip_file(), sink);
  } else {
    reader_->write_gzidx(sink);
  }
}

}  // namespace billow
