#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <billow/array.hpp>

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

  /// The number and the status of the first bad chunk, if there is one.
  std::optional<std::tuple<u64, u32>> chunks(const PyChunking& given, const nb::list& sources,
                                             const ChunkTable& table) const {
    const Chunking chunking = to_chunking(given);
    const Sources held(sources);
    std::vector<StoredChunk> stored;
    stored.reserve(table.shape(0));
    for (std::size_t row = 0; row < table.shape(0); ++row) {
      stored.push_back(
          {table(row, 0), {table(row, 1), table(row, 2), table(row, 3)}, table(row, 4)});
    }
    try {
      const WithoutGil released;
      read_chunks(output_->device, layout_, chunking, held.list(), stored, target());
    } catch (const ChunkError& error) {
      return std::tuple(error.number(), static_cast<u32>(error.status()));
    }
    return std::nullopt;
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
}

}  // namespace billow::python
