#include "parquet/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "parallel/sizes.hpp"

namespace billow::parquet {
namespace {

using parallel::parts_of;

/// One of a batch's sizes. An element takes `bound_bytes` of one binding, and `scratch_bytes` of
/// all buffers together. The budget has `budget_bytes` for each element that a batch may hold.
struct Share {
  u64 Sizes::* count;
  u64 bound_bytes;
  u64 scratch_bytes;
  u64 budget_bytes;
};

constexpr u64 page_bytes = sizeof(DevicePage) + (page_parts * sizeof(Part));

/// Together they take at most half of the budget. Larger batches of bytes would be no faster: their
/// codec needs several times as much, and would take them in two goes.
constexpr std::array shares{
    Share{&Sizes::pages, page_bytes, 2 * page_bytes, 64 << 10},
    Share{&Sizes::stored, 1, 2, 20},  // The next batch is uploaded meanwhile.
    Share{&Sizes::decompressed, 1, 1, 7},
    Share{&Sizes::words, sizeof(u32), 0, 256},
    Share{&Sizes::bits, 2 * sizeof(u32), 2 * sizeof(u32), 256},
    Share{&Sizes::marks, sizeof(Mark), sizeof(Mark), 256},
    Share{&Sizes::sums, sizeof(Count64), 2 * sizeof(Count64), 384},
    Share{&Sizes::texts, sizeof(Text), sizeof(Text), 256},
    Share{&Sizes::ends, sizeof(Count64), sizeof(Count64) + sizeof(u32), 256},
    Share{&Sizes::output, 1, 0, 1},
};

/// The first sum and the first end are zero, so that every other has one before it. The last rank
/// is the total.
constexpr Sizes empty_batch{.bits = 1, .sums = 1, .ends = 1};
constexpr u64 slot_alignment = 16;

u32 claim(u64& used, u64 count) {
  return static_cast<u32>(std::exchange(used, used + count));
}

/// Lays out one page after those that have taken `used`, and adds it to that.
class PageLayout {
 public:
  PageLayout(const Leaf& leaf, const Page& page, u64 raw_start, Sizes& used)
      : leaf_(leaf), page_(page), header_(page.header), used_(used) {
    place_bytes(raw_start);
    parts[repetition_part] = levels(leaf.max_repetition, header_.repetition_level_encoding, 0,
                                    header_.repetition_levels_byte_length);
    parts[definition_part] =
        levels(leaf.max_definition, header_.definition_level_encoding,
               header_.repetition_levels_byte_length, header_.definition_levels_byte_length);
    parts[prefix_part] =
        part(header_.encoding == Encoding::delta_byte_array ? Coding::deltas : Coding::constant);
    parts[value_part] = values();
    const bool has_own_levels = header_.type == PageType::data_page_v2;
    parts[has_own_levels ? prefix_part : repetition_part].begin = static_cast<u32>(data_.offset);
    if (!page.is_stored() && page.chunk->constant) {
      parts[definition_part].step = leaf.max_definition;
      parts[value_part].step = *page.chunk->constant;
    }
    place_entries();
  }

  PagePlace place;
  DevicePage on_device;
  std::array<Part, page_parts> parts;

 private:
  void place_bytes(u64 raw_start) {
    place.body = {used_.stored + header_.header_bytes, header_.compressed_page_size};
    used_.stored = place.body.offset + place.body.size;
    levels_start_ = raw_start + place.body.offset;
    const u64 levels = header_.level_bytes();
    data_ = {levels_start_ + levels, place.body.size - levels};
    if (page_.is_compressed()) {
      data_ = {used_.decompressed, header_.uncompressed_page_size - levels};
      used_.decompressed += parts_of(data_.size, slot_alignment) * slot_alignment;
      place.compressed = {{place.body.offset + levels, place.body.size - levels}, data_};
    }
  }

  void place_entries() {
    const Field& field = *leaf_.field;
    const bool has_entries = !page_.is_dictionary() || field.layout == Layout::dictionary;
    const u32 entries = has_entries ? header_.num_values : 0;
    const u64 words = parts_of(entries, word_entries * strip_words) * strip_words;
    const PageRole data_role = page_.starts_chunk ? PageRole::first_of_chunk : PageRole::data;
    on_device = {.first_word = claim(used_.words, words),
                 .entries = entries,
                 .role = page_.is_dictionary() ? PageRole::dictionary : data_role,
                 .dictionary = nothing,
                 .first_end = claim(used_.ends, leaf_.text_test != nothing ? entries : 0)};
    used_.pages += 1;
    used_.bits += words * leaf_.tests.size();
    const bool has_offsets = leaf_.max_repetition > 0 || leaf_.text_test != nothing;
    const u32 widest = field.has_views ? view_bytes : field.width;
    used_.output += u64{entries} * std::max(widest, has_offsets ? 8U : 1U);
  }

  Part part(Coding coding, u32 width = 0) {
    const u64 count = header_.num_values;
    const bool has_sums = coding == Coding::deltas || coding == Coding::lengths;
    const bool has_marks = has_sums || coding == Coding::runs || coding == Coding::sized_runs ||
                           coding == Coding::index_runs;
    // A PLAIN byte array takes at least the 4 bytes of its length.
    const u64 plain_texts = coding == Coding::texts ? std::min(count, data_.size / 4) : 0;
    return {.coding = coding,
            .begin = nothing,
            .end = static_cast<u32>(data_.offset + data_.size),
            .count = header_.num_values,
            .width = width,
            .first_mark = claim(used_.marks, has_marks ? parts_of(count, mark_values) : 0),
            .first_sum = claim(used_.sums, has_sums ? count : 0),
            .first_text = claim(used_.texts, coding == Coding::lengths ? count : plain_texts)};
  }

  /// `offset` and `bytes` place the levels of a page of version 2.
  Part levels(u32 most, Encoding encoding, u32 offset, u32 bytes) {
    if (most == 0 || page_.is_dictionary() || !page_.is_stored()) {
      return part(Coding::constant);
    }
    const auto width = static_cast<u32>(std::bit_width(most));
    if (header_.type == PageType::data_page) {
      return part(encoding == Encoding::rle ? Coding::sized_runs : Coding::reversed_bits, width);
    }
    Part runs = part(Coding::runs, width);
    runs.begin = static_cast<u32>(levels_start_ + offset);
    runs.end = runs.begin + bytes;
    return runs;
  }

  Part values() {
    if (!page_.is_stored()) {
      return part(Coding::constant);
    }
    if (page_.dictionary != nothing) {
      return part(Coding::index_runs);
    }
    switch (header_.encoding) {
      case Encoding::rle:
        return part(Coding::sized_runs, 1);
      case Encoding::delta_binary_packed:
        return part(Coding::deltas);
      case Encoding::delta_length_byte_array:
      case Encoding::delta_byte_array:
        return part(Coding::lengths);
      case Encoding::byte_stream_split:
        return part(Coding::split, leaf_.value_bytes());
      default:
        if (leaf_.field->type == PhysicalType::boolean) {
          return part(Coding::bits, 1);
        }
        return part(leaf_.value_bytes() > 0 ? Coding::fixed : Coding::texts, leaf_.value_bytes());
    }
  }

  const Leaf& leaf_;
  const Page& page_;
  const PageHeader& header_;
  Sizes& used_;
  u64 levels_start_ = 0;
  Extent data_;  ///< All but the levels of version 2, once it is decompressed.
};

class Planner {
 public:
  Planner(const Files& files, const Budget& budget) : files_(files), budget_(budget) {}

  void add(const Leaf& leaf, const Page& page) {
    const Page* dictionary = page.dictionary != nothing ? &leaf.pages[page.dictionary] : nullptr;
    if (!batches.empty() && try_to_add(leaf, page, dictionary)) {
      return;
    }
    batches.push_back({.sizes = empty_batch});
    last_dictionary_ = nullptr;
    if (!try_to_add(leaf, page, dictionary)) {
      throw Error(
          ErrorCode::limit_exceeded,
          fmt::format("{}, page {}: it needs more than the {} bytes that the device binds",
                      files_.place_of(leaf, *page.chunk), page.number, budget_.binding_bytes),
          "write the file with smaller pages");
    }
  }

  std::vector<Batch> batches;

 private:
  bool try_to_add(const Leaf& leaf, const Page& page, const Page* dictionary) {
    Batch& batch = batches.back();
    const bool is_first = batch.pages.empty();
    const bool adds_dictionary = dictionary != nullptr && dictionary != last_dictionary_;
    Sizes sizes = batch.sizes;
    if (adds_dictionary) {
      std::ignore = PageLayout(leaf, *dictionary, 0, sizes);
    }
    if (is_first) {
      // Or a large dictionary would be read again for each of its pages.
      most_ = usual_sizes(budget_);
      for (const Share& share : shares) {
        most_.*share.count = std::max(most_.*share.count, 2 * (sizes.*share.count));
      }
    }
    std::ignore = PageLayout(leaf, page, 0, sizes);
    const bool has_raw_bytes = batch.has_raw_bytes || is_partly_raw(page);
    const auto fits = [&](const Share& share) {
      return sizes.*share.count * share.bound_bytes <= budget_.binding_bytes &&
             (is_first || sizes.*share.count <= most_.*share.count);
    };
    if (!std::ranges::all_of(shares, fits) ||
        sizes.decompressed + (has_raw_bytes ? sizes.stored : 0) > budget_.binding_bytes) {
      return false;
    }
    if (adds_dictionary) {
      batch.pages.push_back({&leaf, last_dictionary_ = dictionary});
    }
    batch.pages.push_back({&leaf, &page});
    batch.sizes = sizes;
    batch.has_raw_bytes = has_raw_bytes;
    return true;
  }

  static bool is_partly_raw(const Page& page) {
    return page.is_stored() && (!page.is_compressed() || page.header.level_bytes() > 0);
  }

  const Files& files_;
  const Budget& budget_;
  Sizes most_;
  const Page* last_dictionary_ = nullptr;
};

}  // namespace

Budget Budget::of(const Device& device, u64 memory) {
  // Below 2 GiB, no sum of two positions wraps. The margin leaves room to align a binding.
  constexpr u64 margin = 4096;
  // Above this, a page's number in its batch could crowd out the kind of a fault.
  constexpr u64 most_memory = u64{64} << 30;
  return {std::min(memory, most_memory),
          std::min(device.info().limits.binding_bytes, u64{1} << 31) - margin};
}

void Sizes::grow_to(const Sizes& other) {
  for (const Share& share : shares) {
    this->*share.count = std::max(this->*share.count, other.*share.count);
  }
}

u64 Sizes::scratch_bytes() const {
  u64 bytes = 0;
  for (const Share& share : shares) {
    bytes += this->*share.count * share.scratch_bytes;
  }
  return bytes;
}

std::vector<SourceRange> Batch::ranges() const {
  std::vector<SourceRange> all;
  for (const auto& [leaf, page] : pages) {
    if (page->is_stored()) {
      all.push_back({page->chunk->range.source, page->offset,
                     u64{page->header.header_bytes} + page->header.compressed_page_size});
    }
  }
  return all;
}

Sizes usual_sizes(const Budget& budget) {
  Sizes sizes;
  for (const Share& share : shares) {
    sizes.*share.count = budget.memory / share.budget_bytes;
  }
  return sizes;
}

std::vector<Batch> plan_batches(const Files& files, std::span<const LeafPage> pages,
                                const Budget& budget) {
  Planner planner(files, budget);
  for (const auto& [leaf, page] : pages) {
    planner.add(*leaf, *page);
  }
  return std::move(planner.batches);
}

BatchLayout::BatchLayout(const Batch& batch) {
  Sizes used = empty_batch;
  u32 dictionary = nothing;
  for (const auto& [leaf, page] : batch.pages) {
    if (segments.empty() || segments.back().leaf != leaf) {
      const DeviceSegment start{.first_word = static_cast<u32>(used.words),
                                .first_bits = static_cast<u32>(used.bits - empty_batch.bits),
                                .first_test = static_cast<u32>(tests.size()),
                                .tests = static_cast<u32>(leaf->tests.size()),
                                .value_test = leaf->value_test,
                                .text_test = leaf->text_test,
                                .max_repetition = leaf->max_repetition,
                                .max_definition = leaf->max_definition};
      segments.push_back({leaf, start, {used.pages, 0}, {used.ends, 0}});
      tests.insert(tests.end(), leaf->tests.begin(), leaf->tests.end());
    }
    PageLayout layout(*leaf, *page, batch.sizes.decompressed, used);
    dictionary = page->is_dictionary() ? static_cast<u32>(pages.size()) : dictionary;
    layout.on_device.dictionary = page->dictionary != nothing ? dictionary : nothing;
    places.push_back(layout.place);
    pages.push_back(layout.on_device);
    parts.insert(parts.end(), layout.parts.begin(), layout.parts.end());

    Segment& segment = segments.back();
    segment.on_device.words = static_cast<u32>(used.words) - segment.on_device.first_word;
    segment.pages.size += 1;
    segment.ends.size = used.ends - segment.ends.offset;
  }
  for (const Segment& segment : segments) {
    for (DevicePage& page : std::span(pages).subspan(segment.pages.offset, segment.pages.size)) {
      page.segment = segment.on_device;
    }
  }
}

}  // namespace billow::parquet
