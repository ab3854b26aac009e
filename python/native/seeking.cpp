/// A compressed file that can seek.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "reader.hpp"

namespace billow::python {
namespace {

std::string string_of(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

/// It reads a regular file's descriptor, or else a `billow._source.Source`. Each call brings that
/// source, so none can be used once the call is over.
class SeekableStream {
 public:
  SeekableStream(const PyChooser& chooser, Settings settings, const nb::bytes& name,
                 const nb::bytes& path, std::optional<u64> size, std::optional<int> descriptor,
                 const nb::bytes& index, u64 spacing, nb::handle source)
      : settings_(std::move(settings)), size_(size), source_(source) {
    SeekableFile file = descriptor ? SeekableFile::of_descriptor(*descriptor) : python_file();
    file.path = string_of(path);
    const std::string own_name = string_of(name);
    const SeekOptions seeking{string_of(index), spacing, check_signals};
    DecompressOptions options = settings_.options;
    options.name = own_name;
    const WithoutGil released;
    (*chooser).named_device();  // One that cannot be opened is an error at once.
    seekable_ = std::make_unique<SeekableReader>(
        host::open_seekable(*chooser, std::move(file), options, seeking));
  }
  SeekableStream(const SeekableStream&) = delete;
  SeekableStream& operator=(const SeekableStream&) = delete;
  ~SeekableStream() {
    if (is_forked() != was_forked_) {
      std::ignore = seekable_.release();  // Its threads and its device are the parent's.
    }
  }

  std::size_t read_into(nb::handle output, nb::handle source) {
    const HostBytes space(output, true);
    Reader& reader = reader_for(source);
    const WithoutGil released;
    return reader.read(space.span());
  }

  nb::bytes read_all(nb::handle source) { return reader_for(source).read_all(); }

  u64 seek(u64 offset, nb::handle source) {
    SeekableReader& seekable = use(source);
    reader_.reset();
    const WithoutGil released;
    return seekable.seek(offset);
  }

  bool lacks_end_marker() const { return seekable_->summary().lacks_end_marker; }

  std::string index_suffix(nb::handle source) {
    SeekableReader& seekable = use(source);
    const WithoutGil released;
    return seekable.index_suffix();
  }

  void write_index(const nb::bytes& name, nb::handle write, nb::handle source) {
    SeekableReader& seekable = use(source);
    const std::string own_name = string_of(name);
    reader_.reset();
    const WithoutGil released;
    seekable.write_index(own_name, [&](std::span<const std::byte> bytes) {
      const WithGil held;
      call(write, nb::bytes(bytes.data(), bytes.size()));
    });
  }

 private:
  SeekableReader& use(nb::handle source) {
    if (!was_forked_) {
      require_usable_drivers();
    }
    source_ = source;
    return *seekable_;
  }

  Reader& reader_for(nb::handle source) {
    SeekableReader& seekable = use(source);
    return reader_ ? *reader_ : reader_.emplace(seekable, settings_.options, size_);
  }

  SeekableFile python_file() const {
    const auto read = [this](u64 offset, std::span<std::byte> to) {
      const WithGil held;
      const nb::object view = nb::steal(PyMemoryView_FromMemory(
          reinterpret_cast<char*>(to.data()), static_cast<Py_ssize_t>(to.size()), PyBUF_WRITE));
      return nb::cast<std::size_t>(call(source_.attr("fill_from"), nb::make_tuple(offset, view)));
    };
    const auto size = [this] {
      const WithGil held;
      return nb::cast<u64>(call(nb::handle(source_.type()).attr("find_size"), source_));
    };
    return {.read = read, .size = size, .has_quick_size = size_.has_value()};
  }

  Settings settings_;
  std::optional<u64> size_;
  nb::handle source_;
  bool was_forked_ = is_forked();
  std::unique_ptr<SeekableReader> seekable_;
  std::optional<Reader> reader_;  ///< For the reads since the last seek.
};

}  // namespace

void bind_seeking(nb::module_& module) {
  using nb::arg;
  nb::class_<SeekableStream>(module, "SeekableStream")
      .def(nb::init<const PyChooser&, Settings, const nb::bytes&, const nb::bytes&,
                    std::optional<u64>, std::optional<int>, const nb::bytes&, u64, nb::handle>(),
           arg(), arg(), arg(), arg(), arg().none(), arg().none(), arg(), arg(), arg())
      .def("read_into", &SeekableStream::read_into)
      .def("read_all", &SeekableStream::read_all)
      .def("seek", &SeekableStream::seek)
      .def("lacks_end_marker", &SeekableStream::lacks_end_marker)
      .def("index_suffix", &SeekableStream::index_suffix)
      .def("write_index", &SeekableStream::write_index);
}

}  // namespace billow::python
