#include "parquet/leaf.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace billow::parquet {
namespace {

/// A level is read in one piece of at most this many bits.
constexpr u32 max_level = 0xFFFF;
constexpr u32 max_type_length = 1 << 26;

bool is_among(u32 width, std::initializer_list<u32> widths) {
  return std::ranges::find(widths, width) != widths.end();
}

bool can_be_fixed_width(const Field& field) {
  switch (field.type) {
    case PhysicalType::boolean:
      return field.width == 0;
    case PhysicalType::int32:
      return is_among(field.width, {1, 2, 4});
    case PhysicalType::int64:
      return is_among(field.width, {1, 2, 4, 8});
    case PhysicalType::float32:
      return field.width == 4;
    case PhysicalType::int96:
    case PhysicalType::float64:
      return field.width == 8;
    case PhysicalType::fixed_len_byte_array:
      return field.width == field.type_length;
    default:
      return false;
  }
}

bool is_consistent(const Field& field) {
  const bool is_text = field.type == PhysicalType::byte_array;
  const bool has_length = field.type == PhysicalType::fixed_len_byte_array;
  if (field.has_views &&
      (field.list_size || (field.layout != Layout::list && field.layout != Layout::text))) {
    return false;
  }
  if (field.layout == Layout::structure) {
    return !field.children.empty();
  }
  if (field.layout == Layout::list) {
    return field.children.size() == 1 && is_among(field.width, {4, 8});
  }
  if (!field.children.empty() || field.type > PhysicalType::fixed_len_byte_array ||
      (has_length && (field.type_length == 0 || field.type_length > max_type_length))) {
    return false;
  }
  switch (field.layout) {
    case Layout::null:
      return true;
    case Layout::fixed_width:
      return can_be_fixed_width(field);
    case Layout::decimal:
      return is_among(field.width, {4, 8, 16, 32}) &&
             (is_text || has_length || field.type == PhysicalType::int32 ||
              field.type == PhysicalType::int64);
    case Layout::text:
      return is_text && is_among(field.width, {4, 8});
    case Layout::dictionary:
      return is_text && is_among(field.width, {1, 2, 4, 8});
    default:
      return false;
  }
}

u32 add_test(Leaf& leaf, TestKind kind) {
  leaf.tests.push_back({kind, leaf.max_repetition, leaf.max_definition});
  return static_cast<u32>(leaf.tests.size() - 1);
}

/// `path` is the part of a leaf that lies above `field`, whose elements pass `slot_test`.
void add_leaves(const Field& field, Column& column, Leaf path, u32 slot_test,
                std::vector<Leaf>& leaves) {
  path.name += path.nodes.empty() ? field.name : "." + field.name;
  if (!is_consistent(field) || path.max_definition + 2 > max_level) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("the layout of field {} does not suit its type, width or children", path.name),
        "describe it as billow/parquet.hpp says");
  }
  Node node{&field, &column, field.layout, field.width, true, slot_test, slot_test};
  if (field.is_nullable) {
    path.max_definition += 1;
    node.valid_test = add_test(path, TestKind::valid);
  }
  // The last test is always the one for the highest levels so far.
  path.value_test = static_cast<u32>(path.tests.size() - 1);
  if (field.layout == Layout::list) {
    path.max_definition += 1;
    path.max_repetition += 1;
    slot_test = node.child_test = add_test(path, TestKind::slots);
  } else if (field.layout == Layout::dictionary) {
    node.width = sizeof(u32);
    path.text_test = node.child_test = add_test(path, TestKind::dictionary_entries);
  } else if (field.layout == Layout::text) {
    path.text_test = path.value_test;
  }
  path.nodes.push_back(node);

  column.children.resize(field.layout == Layout::dictionary ? 1 : field.children.size());
  if (field.layout == Layout::dictionary) {
    path.nodes.push_back({&field, column.children.data(), Layout::text, sizeof(u32), true,
                          node.child_test, node.child_test});
  }
  for (std::size_t child = 0; child < field.children.size(); ++child) {
    add_leaves(field.children[child], column.children[child], path, slot_test, leaves);
    for (Node& above : path.nodes) {
      above.is_owned = false;
    }
  }
  if (field.children.empty()) {
    path.field = &field;
    leaves.push_back(std::move(path));
  }
}

}  // namespace

u32 Leaf::value_bytes() const {
  switch (field->type) {
    case PhysicalType::int32:
    case PhysicalType::float32:
      return 4;
    case PhysicalType::int64:
    case PhysicalType::float64:
      return 8;
    case PhysicalType::int96:
      return 12;
    case PhysicalType::fixed_len_byte_array:
      return field->type_length;
    default:
      return 0;
  }
}

u64 Leaf::rows() const {
  u64 rows = 0;
  for (const ColumnChunk& chunk : field->chunks) {
    rows += chunk.rows;
  }
  return rows;
}

std::vector<Leaf> leaves_of(std::span<const Field> fields, std::span<Column> columns) {
  std::vector<Leaf> leaves;
  for (std::size_t number = 0; number < fields.size(); ++number) {
    add_leaves(fields[number], columns[number], {.tests = {{TestKind::slots}}}, row_test, leaves);
  }
  return leaves;
}

std::string Files::place_of(const Leaf& leaf, const ColumnChunk& chunk) const {
  const u64 source = chunk.range.source;
  std::string file;
  if (source < names.size()) {
    file = names[source] + ": ";
  } else if (source < sources.size()) {
    const auto* path = std::get_if<std::string>(&sources[source]);
    file = path != nullptr ? *path + ": " : fmt::format("source {}: ", source);
  }
  return fmt::format("{}column {}, row group {}", file, leaf.name, chunk.row_group);
}

void Files::reject(const Leaf& leaf, const Page& page, std::string_view problem,
                   ChunkStatus status) const {
  throw DataError(
      status, fmt::format("{}, page {}: {}", place_of(leaf, *page.chunk), page.number, problem),
      status == ChunkStatus::unsupported ? "write the file again with another codec or encoding"
                                         : "get an intact copy of the file");
}

}  // namespace billow::parquet
