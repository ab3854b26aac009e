/// Walks the page headers of every column chunk before anything is allocated or uploaded. So a
/// batch can end at any page, and each count in a header has been compared with the footer's.

#include <fmt/format.h>

#include <algorithm>

#include "billow/threads.hpp"
#include "io/read.hpp"
#include "parquet/leaf.hpp"

namespace billow::parquet {
namespace {

/// Statistics can make a header long.
constexpr u64 usual_header_bytes = 512;
constexpr u64 max_header_bytes = 16 << 20;
/// After a page this small, one read is likely to bring many headers.
constexpr u64 small_page_bytes = 4 << 10;
constexpr u64 many_headers_bytes = 64 << 10;
constexpr u64 constant_page_rows = 1 << 16;

bool suits(Encoding encoding, PhysicalType type) {
  const bool is_integer = type == PhysicalType::int32 || type == PhysicalType::int64;
  switch (encoding) {
    case Encoding::plain:
    case Encoding::plain_dictionary:
    case Encoding::rle_dictionary:
      return true;
    case Encoding::rle:
      return type == PhysicalType::boolean;
    case Encoding::delta_binary_packed:
      return is_integer;
    case Encoding::delta_length_byte_array:
      return type == PhysicalType::byte_array;
    case Encoding::delta_byte_array:
      return type == PhysicalType::byte_array || type == PhysicalType::fixed_len_byte_array;
    case Encoding::byte_stream_split:
      return is_integer || type == PhysicalType::float32 || type == PhysicalType::float64 ||
             type == PhysicalType::fixed_len_byte_array;
    default:
      return false;
  }
}

class ChunkWalker {
 public:
  ChunkWalker(const Files& files, const Leaf& leaf, const ColumnChunk& chunk, u64 source_bytes)
      : files_(files),
        leaf_(leaf),
        chunk_(chunk),
        read_(io::reader_of(files.sources[chunk.range.source])),
        page_{.chunk = &chunk, .offset = chunk.range.offset},
        source_bytes_(source_bytes) {
    end_ = page_.offset +
           std::min(chunk.range.size, source_bytes - std::min(source_bytes, page_.offset));
  }

  /// A dictionary is the first of them, and `Page::dictionary` counts from there.
  std::vector<Page> walk() {
    check_chunk();
    for (u64 values = 0; values < chunk_.values; ++page_.number) {
      page_.header = next_header();
      const PageHeader& header = page_.header;
      const u64 bytes = u64{header.header_bytes} + header.compressed_page_size;
      if (bytes > end_ - page_.offset) {
        reject_as_cut();
      }
      if (page_.is_dictionary()) {
        add_dictionary_page();
      } else if (header.type == PageType::data_page || header.type == PageType::data_page_v2) {
        require(header.num_values <= chunk_.values - values,
                "it has more values than the footer gives its chunk");
        page_.starts_chunk = values == 0;
        values += header.num_values;
        page_.ends_chunk = values == chunk_.values;
        add_data_page();
      }
      page_.offset += bytes;
      read_bytes_ = bytes < small_page_bytes ? many_headers_bytes : usual_header_bytes;
    }
    return std::move(pages_);
  }

 private:
  void require(bool holds, std::string_view problem) const {
    if (!holds) {
      files_.reject(leaf_, page_, problem);
    }
  }

  [[noreturn]] void refuse(std::string_view what) const {
    files_.reject(leaf_, page_, fmt::format("Billow does not read {}", what),
                  ChunkStatus::unsupported);
  }

  [[noreturn]] void reject_as_cut() const {
    if (end_ >= source_bytes_) {
      files_.reject(leaf_, page_, "it passes the end of the input", ChunkStatus::truncated);
    }
    files_.reject(leaf_, page_, "it passes the end of its column chunk");
  }

  void check_chunk() const {
    const bool rows_agree = leaf_.max_repetition == 0 || chunk_.rows == 0
                                ? chunk_.rows == chunk_.values
                                : chunk_.rows <= chunk_.values;
    require(rows_agree, "the footer's counts of rows and of values disagree");
    if (chunk_.compression == Compression::brotli) {
      refuse("Brotli");
    } else if (chunk_.compression == Compression::lzo) {
      refuse("LZO");
    } else if (chunk_.compression > Compression::lz4_raw) {
      refuse(fmt::format("codec {}", static_cast<u32>(chunk_.compression)));
    }
  }

  std::optional<PageHeader> header_in_window() const try {
    const u64 skipped = std::min<u64>(page_.offset - window_offset_, window_.size());
    return parse_page_header(std::span(window_).subspan(skipped));
  } catch (const DataError& error) {
    files_.reject(leaf_, page_, error.message());
  }

  PageHeader next_header() {
    std::optional<PageHeader> header = header_in_window();
    for (u64 bytes = read_bytes_; !header; bytes *= 8) {
      if (page_.offset == end_ || window_offset_ + window_.size() == end_) {
        reject_as_cut();
      }
      require(bytes <= max_header_bytes, "its header is too long");
      window_offset_ = page_.offset;
      window_.resize(std::min(bytes, end_ - page_.offset));
      read_(window_offset_, window_);
      header = header_in_window();
    }
    return *header;
  }

  void add_dictionary_page() {
    const PageHeader& header = page_.header;
    require(pages_.empty(), "it is a dictionary that is not its chunk's first page");
    if (header.encoding != Encoding::plain && header.encoding != Encoding::plain_dictionary) {
      refuse(fmt::format("a dictionary in encoding {}", static_cast<u32>(header.encoding)));
    }
    const bool is_text = leaf_.field->type == PhysicalType::byte_array;
    const u64 least_bits = is_text ? 32 : std::max<u64>(u64{8} * leaf_.value_bytes(), 1);
    require(header.num_values * least_bits <= u64{8} * page_.bytes(),
            "it is too short for its values");
    pages_.push_back(page_);
  }

  void add_data_page() {
    const PageHeader& header = page_.header;
    if (header.num_values == 0) {
      return;
    }
    if (!suits(header.encoding, leaf_.field->type)) {
      refuse(fmt::format("encoding {} for this type", static_cast<u32>(header.encoding)));
    }
    for (const auto& [most, encoding] :
         {std::pair(leaf_.max_repetition, header.repetition_level_encoding),
          std::pair(leaf_.max_definition, header.definition_level_encoding)}) {
      if (most > 0 && encoding != Encoding::rle && encoding != Encoding::bit_packed) {
        refuse(fmt::format("levels in encoding {}", static_cast<u32>(encoding)));
      }
    }
    const bool has_indices = header.encoding == Encoding::plain_dictionary ||
                             header.encoding == Encoding::rle_dictionary;
    require(!has_indices || (!pages_.empty() && pages_.front().is_dictionary()),
            "it needs a dictionary, and its chunk has none");
    pages_.push_back(page_);
    pages_.back().dictionary = has_indices ? 0 : nothing;
  }

  const Files& files_;
  const Leaf& leaf_;
  const ColumnChunk& chunk_;
  io::SourceReader read_;
  Page page_;
  u64 source_bytes_;
  u64 end_;
  std::vector<std::byte> window_;
  u64 window_offset_ = 0;
  u64 read_bytes_ = usual_header_bytes;
  std::vector<Page> pages_;
};

[[noreturn]] void reject_chunk(const Files& files, const Leaf& leaf, const ColumnChunk& chunk,
                               std::string_view problem, const std::string& fix) {
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{}: {}", files.place_of(leaf, chunk), problem), fix);
}

std::vector<Page> constant_pages(const Files& files, const Leaf& leaf, const ColumnChunk& chunk) {
  if (chunk.constant ? leaf.max_repetition > 0 || leaf.field->type != PhysicalType::int32
                     : !leaf.nodes.front().field->is_nullable) {
    reject_chunk(files, leaf, chunk, "the chunk is absent",
                 "make the column nullable, or give a constant if it is of int32");
  }
  std::vector<Page> pages;
  for (u64 row = 0; row < chunk.rows; row += constant_page_rows) {
    const u64 rows = std::min(constant_page_rows, chunk.rows - row);
    pages.push_back({.header = {.num_values = static_cast<u32>(rows), .is_compressed = false},
                     .chunk = &chunk,
                     .starts_chunk = row == 0,
                     .ends_chunk = row + rows == chunk.rows});
  }
  return pages;
}

}  // namespace

void list_pages(const Files& files, std::span<Leaf> leaves) {
  struct Walk {
    Leaf* leaf;
    const ColumnChunk* chunk;
    std::vector<Page> pages;
  };
  std::vector<Walk> walks;
  for (Leaf& leaf : leaves) {
    for (const ColumnChunk& chunk : leaf.field->chunks) {
      walks.push_back({&leaf, &chunk});
    }
  }
  const std::vector<std::optional<u64>> sizes = source_sizes(files.sources);
  parallel_for(walks.size(), [&](std::size_t number) {
    auto& [leaf, chunk, pages] = walks[number];
    const u64 source = chunk->range.source;
    if (source == ColumnChunk::absent) {
      pages = constant_pages(files, *leaf, *chunk);
    } else if (source < sizes.size()) {
      pages = ChunkWalker(files, *leaf, *chunk, sizes[source].value_or(0)).walk();
    } else {
      reject_chunk(files, *leaf, *chunk, "its source is not in the list", "correct its number");
    }
  });
  for (auto& [leaf, chunk, pages] : walks) {
    const auto first = static_cast<u32>(leaf->pages.size());
    for (Page& page : std::exchange(pages, {})) {
      page.dictionary = page.dictionary == nothing ? nothing : first;
      leaf->pages.push_back(page);
    }
  }
}

}  // namespace billow::parquet
