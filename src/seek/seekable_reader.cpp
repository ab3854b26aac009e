#include "billow/threads.hpp"
#include "seek/formats/gzip.hpp"
#include "seek/reader.hpp"

namespace billow {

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
