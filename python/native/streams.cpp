/// Decodes a stream on the caller's thread: to the host as the caller asks for output, or to slabs.

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <bit>
#include <deque>

#include "objects.hpp"

namespace billow::python {
namespace {

/// All the output that is left. Its size is not known until the end, so it is collected in blocks.
nb::bytes read_all(StreamReader& reader) {
  constexpr std::size_t block_bytes = 8 << 20;
  std::deque<std::unique_ptr<std::byte[]>> blocks;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t size = 0;
  for (bool has_ended = false; !has_ended;) {
    const WithoutGil released;
    check_signals();
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would fill the block with zeros first.
    blocks.push_back(std::make_unique_for_overwrite<std::byte[]>(block_bytes));
    for (std::span space(blocks.back().get(), block_bytes); !space.empty() && !has_ended;) {
      const std::size_t count = reader.read(space);
      has_ended = count == 0;
      space = space.subspan(count);
      size += count;
    }
  }

  const auto whole =
      nb::steal<nb::bytes>(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  if (!whole.is_valid()) {
    throw nb::python_error();
  }
  std::span rest(reinterpret_cast<std::byte*>(PyBytes_AsString(whole.ptr())), size);
  {
    const WithoutGil released;
    for (; !rest.empty(); blocks.pop_front()) {
      const std::size_t count = std::min(rest.size(), block_bytes);
      parallel_copy(rest, {blocks.front().get(), count});
      rest = rest.subspan(count);
    }
  }
  return whole;
}

/// A stream whose input comes from `fill`, a Python function that puts bytes in a memoryview and
/// returns their number. Each call brings its `fill`, so none can be used once that call is over.
class PulledStream {
 public:
  PulledStream(const PyDecoder& decoder, const nb::bytes& name)
      : decoder_(decoder),
        name_(name.c_str(), name.size()),
        reader_(StreamReader(decoder->device, named_options(),
                             [this](std::span<std::byte> space) { return call_fill(space); })) {}
  PulledStream(const PulledStream&) = delete;
  PulledStream& operator=(const PulledStream&) = delete;

  std::size_t read_into(nb::handle output, nb::handle fill) {
    const HostBytes space(output, true);
    fill_ = fill;
    const WithoutGil released;
    return reader_->read(space.span());
  }

  nb::bytes read_rest(nb::handle fill) {
    fill_ = fill;
    return read_all(*reader_);
  }

  bool lacks_end_marker() { return reader_->summary().lacks_end_marker; }
  std::string format() { return std::string(name_of(reader_->summary().format)); }

 private:
  DecompressOptions named_options() const {
    DecompressOptions options = decoder_->options;
    options.name = name_;
    return options;
  }

  std::size_t call_fill(std::span<std::byte> space) const {
    const WithGil held;
    const nb::object view = nb::steal(PyMemoryView_FromMemory(
        reinterpret_cast<char*>(space.data()), static_cast<Py_ssize_t>(space.size()), PyBUF_WRITE));
    return nb::cast<std::size_t>(call(fill_, view));
  }

  PyDecoder decoder_;
  std::string name_;
  nb::handle fill_;
  OfThisProcess<StreamReader> reader_;
};

/// Gives each slab of a file's output to `sink`. Returns whether some input was not decoded, and
/// whether the file is BGZF that lacks its end marker.
std::tuple<bool, bool> decode_slabs(const PyDecoder& decoder, const nb::bytes& path,
                                    nb::handle sink) {
  const Sources source(nb::make_tuple(path));
  const WithoutGil released;
  const Device& device = decoder->device;
  DecompressOptions options = decoder->options;
  options.name = std::get<std::string>(source.list().front());
  const u64 piece_bytes = std::clamp<u64>(std::bit_floor(options.memory / 16), 4096, 64 << 20);
  options.memory -= options.memory / 16;
  Stream stream(device, options, Stream::DeviceSink([&](const Buffer<std::byte>& slab) {
                  device.commands().submit().wait();  // A `DeviceBuffer` is always complete.
                  const WithGil held;
                  call(sink, nb::cast(PyBuffer({device, slab})));
                }));
  upload_in_pieces(
      device, source.list(), whole_ranges(source.list()), piece_bytes,
      [&](std::size_t /*piece*/, const Buffer<std::byte>& bytes) { stream.write(bytes); });
  const StreamSummary summary = stream.finish();
  return {summary.stray_bytes || summary.another_stream_follows, summary.lacks_end_marker};
}

}  // namespace

std::tuple<nb::bytes, bool> to_bytes(const PyDecoder& decoder, nb::handle data) {
  const HostBytes input(data);
  std::span<const std::byte> unread = input.span();
  StreamReader reader(decoder->device, decoder->options, [&](std::span<std::byte> space) {
    const std::size_t count = std::min(space.size(), unread.size());
    parallel_copy(space, unread.first(count));
    unread = unread.subspan(count);
    return count;
  });
  const nb::bytes output = read_all(reader);
  return {output, reader.summary().lacks_end_marker};
}

void bind_streams(nb::module_& module) {
  module.def("decode_slabs", decode_slabs);
  nb::class_<PulledStream>(module, "Stream")
      .def(nb::init<const PyDecoder&, const nb::bytes&>())
      .def("read_into", &PulledStream::read_into)
      .def("read_all", &PulledStream::read_rest)
      .def("format", &PulledStream::format)
      .def("lacks_end_marker", &PulledStream::lacks_end_marker);
}

}  // namespace billow::python
