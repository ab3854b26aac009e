#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <billow/array_writer.hpp>
#include <bit>

#include "objects.hpp"

namespace billow::python {
namespace {

/// Each is the tuple of the same name in billow/_layout.py.
using PySlice = std::tuple<u64, u64, std::int64_t>;
using PyLayout = std::tuple<std::vector<u64>, u32, u32, std::vector<u32>>;
using PyCodec = std::tuple<u32, std::string, u32, u32>;
using PyChunking = std::tuple<std::vector<u64>, std::vector<PyCodec>, nb::bytes>;
using PyStoredArray =
    std::tuple<nb::object, u64, u64, std::optional<std::string>, std::optional<u32>, u64>;
using PyValues = std::tuple<PyBuffer, u64, std::vector<std::int64_t>>;
using PyCompression = std::tuple<u32, bool, std::string, u32, u32>;
/// A row for each chunk, with the fields of a `StoredChunk`.
using ChunkTable = nb::ndarray<const u64, nb::shape<-1, 5>, nb::c_contig, nb::device::cpu>;

std::vector<Slice> to_selection(const std::vector<PySlice>& slices) {
  std::vector<Slice> selection;
  selection.reserve(slices.size());
  for (const auto& [start, count, step] : slices) {
    selection.push_back({start, count, step});
  }
  return selection;
}

Chunking to_chunking(const PyChunking& given) {
  const auto& [shape, codecs, fill] = given;
  const HostBytes element(fill);
  Chunking chunking{.shape = shape, .fill = {element.span().begin(), element.span().end()}};
  for (const auto& [kind, format, element_bytes, block_elements] : codecs) {
    chunking.codecs.push_back(
        {static_cast<CodecKind>(kind), format_named(format), element_bytes, block_elements});
  }
  return chunking;
}

std::vector<StoredChunk> to_chunks(const ChunkTable& table) {
  std::vector<StoredChunk> chunks;
  chunks.reserve(table.shape(0));
  for (std::size_t row = 0; row < table.shape(0); ++row) {
    chunks.push_back({table(row, 0), {table(row, 1), table(row, 2), table(row, 3)}, table(row, 4)});
  }
  return chunks;
}

/// The number and the status of the first bad chunk, if there is one.
using Fault = std::optional<std::tuple<u64, u32>>;

Fault first_fault(const std::function<void()>& work) try {
  const WithoutGil released;
  work();
  return std::nullopt;
} catch (const ChunkError& error) {
  return std::tuple(error.number(), static_cast<u32>(error.status()));
}

/// One selection of one array, and the buffer that it is read to.
class ArrayReader {
 public:
  ArrayReader(const PyDecoder& decoder, const PyLayout& layout,
              const std::vector<PySlice>& selection, PyBuffer output)
      : output_(std::move(output)),
        layout_(std::make_from_tuple<ArrayLayout>(layout)),
        selection_(to_selection(selection)),
        verify_(decoder->options.verify),
        memory_(decoder->options.memory) {}

  Fault chunks(const PyChunking& given, const nb::list& sources, const ChunkTable& table) const {
    const Chunking chunking = to_chunking(given);
    const Sources held(sources);
    return first_fault([&] {
      read_chunks(output_->device, layout_, chunking, held.list(), to_chunks(table), target());
    });
  }

  void whole(const PyStoredArray& given) const {
    const auto& [source, offset, size, format, crc32, header_bytes] = given;
    const Sources held(nb::make_tuple(source));
    const StoredArray stored{held.list().front(),
                             {offset, size},
                             format ? std::optional(format_named(*format)) : std::nullopt,
                             crc32,
                             header_bytes};
    const WithoutGil released;
    read_array(output_->device, layout_, stored, target());
  }

 private:
  ArrayTarget target() const { return {selection_, output_->bytes, verify_, memory_}; }

  PyBuffer output_;
  ArrayLayout layout_;
  std::vector<Slice> selection_;
  bool verify_;
  u64 memory_;
};

/// A NumPy array over memory that `owner` keeps alive.
template <class Element, class Owner>
nb::object view_of(Owner owner, const void* elements, std::initializer_list<std::size_t> shape) {
  const nb::capsule keeper(new OfThisProcess(std::move(owner)), [](void* held) noexcept {
    delete static_cast<OfThisProcess<Owner>*>(held);
  });
  return nb::cast(nb::ndarray<nb::numpy, const Element>(elements, shape, keeper));
}

/// What all blocks of a write to one array share.
class ArrayWriter {
 public:
  ArrayWriter(const PyDecoder& decoder, const PyLayout& layout, const PyChunking& chunking,
              const PyCompression& compression, bool omits_filled)
      : layout_(std::make_from_tuple<ArrayLayout>(layout)), chunking_(to_chunking(chunking)) {
    const auto& [level, checksum, blosc_codec, shuffle, element_bytes] = compression;
    options_ = {
        .compression = {.level = level,
                        .checksum = checksum,
                        .memory = decoder->options.memory,
                        .blosc = {format_named(blosc_codec),
                                  static_cast<BloscOptions::Shuffle>(shuffle), element_bytes}},
        .omits_filled = omits_filled,
        .verify = decoder->options.verify};
  }

  /// `sink` gets pairs: an offset and a size for each of some chunks, and their bytes.
  Fault encode(const std::vector<PySlice>& selection, const PyValues& given,
               const nb::list& sources, const ChunkTable& table, nb::handle sink) const {
    const auto& [input, first, strides] = given;
    const ArrayValues values{to_selection(selection), input->bytes, first, strides};
    const Sources held(sources);
    const auto deliver = [&](std::span<const Extent> chunks, const Staging& bytes) {
      std::vector<Extent> extents(chunks.begin(), chunks.end());
      const Extent* const rows = extents.data();
      const WithGil with_gil;
      call(sink, nb::make_tuple(view_of<u64>(std::move(extents), rows, {chunks.size(), 2}),
                                view_of<u8>(bytes, bytes.bytes().data(), {bytes.size()})));
    };
    return first_fault([&] {
      encode_chunks(input->device, layout_, chunking_, held.list(), to_chunks(table), values,
                    options_, deliver);
    });
  }

 private:
  ArrayLayout layout_;
  Chunking chunking_;
  EncodeOptions options_;
};

/// Each is a path, and a list of the buffers that it is to hold.
void write_all(const std::vector<std::tuple<nb::bytes, nb::list>>& given) {
  std::vector<HostBytes> held;
  std::vector<NewFile> files;
  for (const auto& [path, pieces] : given) {
    files.push_back({std::string(path.c_str(), path.size())});
    for (const nb::handle piece : pieces) {
      files.back().pieces.emplace_back(held.emplace_back(piece).span());
    }
  }
  const WithoutGil released;
  write_files(files);
}

/// Takes over a DLPack capsule. Gives an owner of the array, its address, its shape, its strides in
/// elements, and the code and bits of its dtype.
auto take_strided(const nb::ndarray<nb::ro>& array) {
  return std::tuple(view_of<u8>(array, "", {0}), std::bit_cast<std::uintptr_t>(array.data()),
                    std::vector(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                    std::vector(array.stride_ptr(), array.stride_ptr() + array.ndim()),
                    array.dtype().code, array.dtype().bits);
}

}  // namespace

void bind_arrays(nb::module_& module) {
  module.def("touched_chunks",
             [](const std::vector<u64>& chunk_shape, const std::vector<PySlice>& selection) {
               return touched_chunks(chunk_shape, to_selection(selection));
             });
  nb::class_<ArrayReader>(module, "ArrayReader")
      .def(nb::init<const PyDecoder&, const PyLayout&, const std::vector<PySlice>&,
                    const PyBuffer&>())
      .def("read_chunks", &ArrayReader::chunks)
      .def("read_array", &ArrayReader::whole);
  nb::class_<ArrayWriter>(module, "ArrayWriter")
      .def(nb::init<const PyDecoder&, const PyLayout&, const PyChunking&, const PyCompression&,
                    bool>())
      .def("encode", &ArrayWriter::encode);
  module.def("write_files", write_all);
  module.def("take_strided", take_strided, nb::arg().noconvert());
}

}  // namespace billow::python
