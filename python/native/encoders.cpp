/// Compression: one call, a batch, and a stream whose output Python writes to a file.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "bytes_builder.hpp"
#include "objects.hpp"

namespace billow::python {
namespace {

using Data = std::vector<std::byte>;

nb::bytes to_python(const Data& data) {
  return nb::bytes(data.data(), data.size());
}

/// The name and the suffixes of each format that Billow writes.
std::vector<std::tuple<std::string, std::vector<std::string>>> written_formats() {
  std::vector<std::tuple<std::string, std::vector<std::string>>> all;
  for (const FormatInfo& info : formats()) {
    if (can_compress(info.format)) {
      all.emplace_back(info.name,
                       std::vector<std::string>(info.suffixes.begin(), info.suffixes.end()));
    }
  }
  return all;
}

void construct(CompressOptions* self, const std::string& format, std::optional<u32> level,
               bool checksum, bool seekable, std::optional<u64> memory, const std::string& codec,
               std::uint8_t shuffle, u32 element_bytes) {
  new (self) CompressOptions{
      .format = format_named(format),
      .level = level.value_or(CompressOptions::default_level),
      .checksum = checksum,
      .seekable = seekable,
      .memory = memory.value_or(CompressOptions{}.memory),
      .blosc = {format_named(codec), static_cast<BloscOptions::Shuffle>(shuffle), element_bytes}};
  compress_bound(0, *self);  // It refuses wrong options before any file is touched.
}

nb::bytes compress_bytes(const CompressOptions& options, const PyChooser& chooser,
                         nb::handle data) {
  const HostBytes held(data);
  const std::span<const std::byte> input = held.span();
  std::optional<Device> device;
  Data from_host;
  {
    const WithoutGil released;
    device = host::device_to_compress(*chooser, input, input.size(), options);
    from_host = device ? Data() : host::compress(input, options);
  }
  if (!device) {
    return to_python(from_host);
  }
  BytesBuilder output;
  const u64 bound = compress_bound(input.size(), options);
  output.reserve(bound, bound);
  {
    const WithoutGil released;
    output.commit(compress(*device, input, output.space(), options));
  }
  return output.finish();
}

nb::bytes compress_resident(const CompressOptions& options, const PyBuffer& input) {
  Data output;
  {
    const WithoutGil released;
    output = compress(input->device, input->bytes, options);
  }
  return to_python(output);
}

/// The output, and each chunk's offset and size in it.
using Packed = std::tuple<PyBuffer, std::vector<u64>, std::vector<u64>>;

Packed resident_batch(const CompressOptions& options, const PyBuffer& input,
                      const std::vector<std::tuple<u64, u64>>& places) {
  const WithoutGil released;
  const Device& device = input->device;
  const std::vector<Extent> chunks = to_extents(places);
  const BatchEncoder encoder(device, options);
  const auto output = device.allocate<std::byte>(encoder.bound(chunks), Contents::undefined);
  std::vector<u64> offsets;
  std::vector<u64> sizes;
  u64 end = 0;
  for (const Extent& result : encoder.run(input->bytes, chunks, output)) {
    offsets.push_back(result.offset);
    sizes.push_back(result.size);
    end = result.offset + result.size;
  }
  return {PyBuffer({device, output.slice(0, end)}), offsets, sizes};
}

/// A stream, each of whose calls returns the output that has come since the last.
class Writer {
 public:
  Writer(const PyChooser& chooser, const CompressOptions& options)
      : stream_(std::make_unique<host::AutoCompressStream>(
            *chooser, options, std::bind_front(&Writer::collect, this), std::nullopt)) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() {
    if (process_ != getpid()) {
      std::ignore = stream_.release();  // Its threads are not here to be waited for.
    }
  }

  nb::bytes write(nb::handle data) {
    const HostBytes input(data);
    return after([&] { stream_->write(input.span()); });
  }
  nb::bytes flush() {
    return after([&] { stream_->flush(); });
  }
  nb::bytes finish() {
    return after([&] { stream_->finish(); });
  }

 private:
  void collect(std::span<const std::byte> bytes) {
    const std::scoped_lock lock(mutex_);
    output_.insert(output_.end(), bytes.begin(), bytes.end());
  }

  nb::bytes after(const std::function<void()>& work) {
    if (process_ != getpid()) {
      throw Error(ErrorCode::invalid_argument, "the file was opened by another process",
                  "open it after the fork");
    }
    {
      const WithoutGil released;
      work();
    }
    const std::scoped_lock lock(mutex_);
    const nb::bytes taken = to_python(output_);
    output_.clear();
    return taken;
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  Data output_;
  std::unique_ptr<host::AutoCompressStream> stream_;
};

}  // namespace

void bind_encoders(nb::module_& module) {
  using nb::arg;
  module.def("written_formats", written_formats);
  module.def("format_by_magic", [](nb::handle head) {
    return std::string(name_of(host::format_by_magic(HostBytes(head).span())));
  });
  nb::class_<CompressOptions>(module, "Encoder")
      .def("__init__", construct, arg("format"), arg("level").none(), arg("checksum"),
           arg("seekable"), arg("memory").none(), arg("codec"), arg("shuffle"),
           arg("element_bytes"))
      .def("can_append", host::can_append)
      .def("compress", compress_bytes, arg(), arg().none())
      .def("compress_resident", compress_resident)
      .def("resident_batch", resident_batch);
  nb::class_<Writer>(module, "Writer")
      .def(nb::init<const PyChooser&, const CompressOptions&>(), nb::call_guard<WithoutGil>())
      .def("write", &Writer::write)
      .def("flush", &Writer::flush)
      .def("finish", &Writer::finish);
}

}  // namespace billow::python
