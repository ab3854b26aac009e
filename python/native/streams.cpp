/// Decodes a stream: to the host as the caller asks for output, or to slabs on a device.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <bit>

#include "reader.hpp"

namespace billow::python {
namespace {

/// All of the output, and whether the input is BGZF that lacks its end marker.
std::tuple<nb::bytes, bool> to_bytes(const PyChooser& chooser, const Settings& settings,
                                     nb::handle data) {
  const HostBytes held(data);
  const auto read_at = [input = held.span()](u64 offset, std::span<std::byte> space) {
    const std::size_t count = std::min(space.size(), input.size() - offset);
    parallel_copy(space, input.subspan(offset, count));
    return count;
  };
  constexpr u64 no_seeks = 1 << 30;  // The widest spacing, since no seek point will be used.
  const u64 size = held.span().size();
  SeekableReader seekable = host::open_seekable(
      *chooser, {.read = read_at, .size = [size] { return size; }, .allows_threads = true},
      settings.options, {.spacing = no_seeks, .while_waiting = check_signals});
  Reader reader(seekable, settings.options, size);
  const nb::bytes output = reader.read_all();
  return {output, reader.summary().lacks_end_marker};
}

/// A stream from a `billow._source.Source` that need not seek. Each call brings that source, so
/// none can be used once the call is over.
class PulledStream {
 public:
  PulledStream(const PyChooser& chooser, Settings settings, const nb::bytes& name)
      : settings_(std::move(settings)),
        name_(name.c_str(), name.size()),
        reader_(*chooser, named_options(), python_input()) {}

  std::size_t read_into(nb::handle output, nb::handle source) {
    const HostBytes space(output, true);
    source_ = source;
    const WithoutGil released;
    return reader_.read(space.span());
  }

  nb::bytes read_all(nb::handle source) {
    source_ = source;
    return reader_.read_all();
  }

  bool lacks_end_marker() { return reader_.summary().lacks_end_marker; }
  std::string format() { return std::string(name_of(reader_.summary().format)); }

 private:
  DecompressOptions named_options() const {
    DecompressOptions options = settings_.options;
    options.name = name_;
    return options;
  }

  host::Source python_input() const {
    return [this](std::span<std::byte> space) {
      const WithGil held;
      const nb::object view =
          nb::steal(PyMemoryView_FromMemory(reinterpret_cast<char*>(space.data()),
                                            static_cast<Py_ssize_t>(space.size()), PyBUF_WRITE));
      return nb::cast<std::size_t>(call(source_.attr("fill"), view));
    };
  }

  Settings settings_;
  std::string name_;
  nb::handle source_;
  Reader reader_;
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
  options.memory -= options.memory / 8;  // For two pieces.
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

void bind_streams(nb::module_& module) {
  using nb::arg;
  module.def("to_bytes", to_bytes, arg(), arg(), arg().none());
  module.def("decode_slabs", decode_slabs);
  nb::class_<PulledStream>(module, "Stream")
      .def(nb::init<const PyChooser&, Settings, const nb::bytes&>())
      .def("read_into", &PulledStream::read_into)
      .def("read_all", &PulledStream::read_all)
      .def("format", &PulledStream::format)
      .def("lacks_end_marker", &PulledStream::lacks_end_marker);
}

}  // namespace billow::python
