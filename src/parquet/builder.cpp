#include "parquet/builder.hpp"

#include <fmt/format.h>

#include "parquet/arrays.hpp"
#include "parquet/capacity.hpp"

namespace billow::parquet {

void LeafBuilder::append(Commands& commands, const DecodedSegment& decoded) {
  check_counts(decoded);
  if (!is_allocated_) {
    allocate(capacity_.value_or(decoded.counts));
  }
  for (const Node& node : leaf_.nodes) {
    if (!node.is_owned || node.layout == Layout::null) {
      continue;
    }
    write_validity(commands, decoded, node);
    if (node.layout == Layout::list) {
      write_list_offsets(commands, decoded, node);
    } else if (node.layout == Layout::text) {
      write_text(commands, decoded, node);
    } else if (node.layout != Layout::structure) {
      write_values(commands, decoded, node);
    }
  }
  done_ += decoded.counts;
}

void LeafBuilder::check_counts(const DecodedSegment& decoded) {
  auto rows = decoded.rows.begin();
  for (const LeafPage& one : decoded.pages()) {
    const Page& page = *one.page;
    rows_in_chunk_ += *rows++;
    if (rows_in_chunk_ > page.chunk->rows ||
        (page.ends_chunk && std::exchange(rows_in_chunk_, 0) < page.chunk->rows)) {
      files_.reject(leaf_, page, "its levels do not give the rows that the footer states");
    }
  }
  Counts after = done_;
  after += decoded.counts;
  if (capacity_ && (after.text_bytes > capacity_->text_bytes ||
                    !std::ranges::equal(after.passing, capacity_->passing, std::less_equal{}))) {
    throw Outgrown(decoded.pages().front());
  }
}

void LeafBuilder::allocate(const Counts& capacity) {
  for (const Node& node : leaf_.nodes) {
    if (!node.is_owned) {
      continue;
    }
    Column& column = *node.column;
    const bool is_text = node.layout == Layout::text;
    column.length = capacity.passing[node.slot_test];
    column.width = node.width;
    if (is_text || (node.layout == Layout::list && !node.field->list_size)) {
      const u64 last = is_text ? capacity.text_bytes : capacity.passing[node.child_test];
      column.width = last > budget_.max_small_offset ? sizeof(u64) : node.width;
      column.offsets = allocate_array(device_, column.length + 1, column.width);
    }
    if (is_text) {
      column.values = allocate_array(device_, capacity.text_bytes, 1);
      if (node.field->has_views) {
        column.views = allocate_array(device_, column.length, view_bytes);
      }
    } else if (node.layout > Layout::null) {
      column.values = allocate_array(device_, column.length, column.width);
    }
  }
  is_allocated_ = true;
}

TargetArguments LeafBuilder::target(const DecodedSegment& decoded, const Node& node,
                                    const Buffer<std::byte>& buffer, u32 width) const {
  const Window window(buffer, width, done_.passing[node.slot_test],
                      decoded.counts.passing[node.slot_test]);
  return {decoded.strips(), decoded.ranks(), node.slot_test, window.first, width, window.words};
}

void LeafBuilder::write_validity(Commands& commands, const DecodedSegment& decoded,
                                 const Node& node) const {
  Column& column = *node.column;
  const u64 nulls =
      decoded.counts.passing[node.slot_test] - decoded.counts.passing[node.valid_test];
  if (nulls == 0) {
    return;
  }
  if (column.null_count == 0) {
    column.validity = all_valid(commands, column.length, budget_);
  }
  column.null_count += nulls;
  commands.run(mark_nulls(), threads(decoded.segment.on_device.words),
               {target(decoded, node, column.validity, 0), node.valid_test});
}

void LeafBuilder::write_list_offsets(Commands& commands, const DecodedSegment& decoded,
                                     const Node& node) const {
  const std::optional<u32> list_size = node.field->list_size;
  const TargetArguments to = list_size
                                 ? TargetArguments{decoded.strips(),
                                                   decoded.ranks(),
                                                   node.slot_test,
                                                   static_cast<u32>(done_.passing[node.slot_test]),
                                                   0,
                                                   device_.allocate<u32>(0)}
                                 : target(decoded, node, node.column->offsets, node.column->width);
  const Count64 base = codec::to_count64(done_.passing[node.child_test]);
  commands.run(write_offsets(), decoded.each_strip(),
               {.target = to,
                .child_test = node.child_test,
                .list_size = list_size.value_or(nothing),
                .first_end = 0,
                .base_low = base.low,
                .base_high = base.high,
                .ends = decoded.scratch.ends});
}

void LeafBuilder::write_text(Commands& commands, const DecodedSegment& decoded,
                             const Node& node) const {
  const Column& column = *node.column;
  const Scratch& scratch = decoded.scratch;
  const Extent own_ends = decoded.segment.ends;
  const Buffer<Count64> ends = scratch.ends.slice(0, own_ends.offset + own_ends.size);
  const Count64 base = codec::to_count64(done_.text_bytes);
  commands.run(write_offsets(), decoded.each_strip(),
               {.target = target(decoded, node, column.offsets, column.width),
                .child_test = nothing,
                .list_size = nothing,
                .first_end = own_ends.offset,
                .base_low = base.low,
                .base_high = base.high,
                .ends = ends});
  if (node.field->has_views) {
    commands.run(write_views(), decoded.each_strip(),
                 {target(decoded, node, column.views, view_bytes), own_ends.offset, base.low,
                  base.high, scratch.data, scratch.texts, ends, scratch.origins});
  }
  in_pieces(decoded.counts.text_bytes, 1, budget_, [&](u64 first, u64 bytes) {
    const Window window(column.values, 1, done_.text_bytes + first, bytes);
    const Count64 start = codec::to_count64(decoded.text_start + first);
    commands.run(copy_texts(), threads((bytes / sizeof(Vec4<u32>)) + 2),
                 {window.first, window.first + bytes, start.low, start.high, scratch.data,
                  scratch.texts, ends, scratch.origins, window.words.as<Vec4<u32>>()});
  });
}

void LeafBuilder::write_values(Commands& commands, const DecodedSegment& decoded,
                               const Node& node) const {
  const TargetArguments to = target(decoded, node, node.column->values, node.column->width);
  const bool keeps_indices = node.layout == Layout::dictionary;
  if (node.field->type >= PhysicalType::byte_array && !keeps_indices) {
    commands.run(
        write_binaries(), decoded.each_strip(),
        {to, decoded.coded(), node.layout == Layout::decimal ? 1 : 0, decoded.scratch.texts});
    return;
  }
  commands.run(write_numbers(), decoded.each_strip(),
               {.target = to,
                .coded = decoded.coded(),
                .stored_bytes = leaf_.value_bytes(),
                .first_index = keeps_indices ? done_.passing[node.child_test] : nothing,
                .sums = decoded.scratch.sums});
}

void LeafBuilder::reject(std::string_view problem) const {
  throw DataError(
      ChunkStatus::corrupt,
      fmt::format("{}: {}", files_.place_of(leaf_, leaf_.field->chunks.back()), problem),
      "get an intact copy of the file");
}

void LeafBuilder::finish(Commands& commands) {
  if (!is_allocated_) {
    allocate(done_);
  }
  for (const Node& node : leaf_.nodes) {
    Column& column = *node.column;
    const u64 length = done_.passing[node.slot_test];
    const u64 last =
        node.layout == Layout::text ? done_.text_bytes : done_.passing[node.child_test];
    if (!node.is_owned) {
      if (length != column.length) {
        reject("its levels disagree with those of the column's first leaf");
      }
      continue;
    }
    column.length = length;
    if (node.layout == Layout::null) {
      column.null_count = length;
    }
    if (const std::optional<u32> size = node.field->list_size; size && last != length * *size) {
      reject("its last list has another size than the fixed one, or is null");
    }
    if (column.offsets.size() > 0) {
      const std::span<const std::byte> offset = std::as_bytes(std::span(&last, 1));
      commands.write(column.offsets.slice(length * column.width, column.width),
                     offset.first(column.width));
    }
    const auto cut = [](Buffer<std::byte>& buffer, u64 bytes) {
      buffer = buffer.slice(0, std::min(buffer.size(), bytes));
    };
    cut(column.validity, array_bytes(length, 0));
    cut(column.offsets, array_bytes(length + 1, column.width));
    cut(column.views, array_bytes(length, view_bytes));
    cut(column.values, node.layout == Layout::text ? last : array_bytes(length, column.width));
    if (node.layout == Layout::list && node.field->has_views) {
      column.views = list_sizes(commands, column, budget_);
    }
  }
}

}  // namespace billow::parquet
