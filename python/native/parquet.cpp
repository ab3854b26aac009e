#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <billow/parquet.hpp>

#include "objects.hpp"

namespace billow::python {
namespace {

using parquet::Column;
using parquet::ColumnChunk;
using parquet::Field;

/// Each is the tuple of the same name in billow/_parquet_fields.py.
using PyChunk = std::tuple<std::optional<u64>, u64, u64, u64, u64, u32, u32, std::optional<u32>>;
using PyField = std::tuple<std::string, u32, bool, u32, std::optional<u32>, bool, nb::list, u32,
                           u32, std::vector<PyChunk>>;

std::vector<Field> to_fields(const nb::list& given) {
  std::vector<Field> fields;
  for (const nb::handle item : given) {
    const auto [name, layout, is_nullable, width, list_size, has_views, children, type, type_length,
                chunks] = nb::cast<PyField>(item);
    fields.push_back({name, parquet::Layout{layout}, is_nullable, width, list_size, has_views,
                      to_fields(children), parquet::PhysicalType{type}, type_length});
    for (const auto& [source, offset, size, rows, values, codec, row_group, constant] : chunks) {
      fields.back().chunks.push_back({{source.value_or(ColumnChunk::absent), offset, size},
                                      rows,
                                      values,
                                      parquet::Compression{codec},
                                      row_group,
                                      constant});
    }
  }
  return fields;
}

/// Each is a `ReadColumn` of billow/_native.pyi.
nb::list to_tuples(const Device& device, std::span<const Column> columns) {
  const auto held = [&](const Buffer<std::byte>& bytes) {
    return bytes.region().storage ? std::optional(PyBuffer({device, bytes})) : std::nullopt;
  };
  nb::list tuples;
  for (const Column& column : columns) {
    tuples.append(nb::make_tuple(column.length, column.null_count, column.width,
                                 held(column.validity), held(column.offsets), held(column.values),
                                 held(column.views), to_tuples(device, column.children)));
  }
  return tuples;
}

nb::list read_columns(const PyDecoder& decoder, const nb::list& sources,
                      const std::vector<std::string>& names, const nb::list& given) {
  const Sources held(sources);
  const std::vector<Field> fields = to_fields(given);
  std::vector<Column> columns;
  {
    const WithoutGil released;
    columns = parquet::read(decoder->device, held.list(), fields,
                            {decoder->options.verify, decoder->options.memory, names});
  }
  return to_tuples(decoder->device, columns);
}

PyBuffer fill_nulls(const PyBuffer& values, const std::optional<PyBuffer>& validity, u64 length,
                    u32 width, u64 fill) {
  const Column column{.length = length,
                      .null_count = validity ? length : 0,
                      .width = width,
                      .validity = validity ? (*validity)->bytes : Buffer<std::byte>(),
                      .values = values->bytes};
  return PyBuffer({values->device, parquet::fill_nulls(values->device, column, fill)});
}

}  // namespace

void bind_parquet(nb::module_& module) {
  module.def("read_parquet_columns", read_columns);
  module.def("fill_nulls", fill_nulls, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
             nb::call_guard<WithoutGil>());
  module.def("upload", [](const PyDevice& device, nb::handle data) {
    const HostBytes bytes(data);
    const WithoutGil released;
    return PyBuffer({*device, device->upload(bytes.span())});
  });
}

}  // namespace billow::python
