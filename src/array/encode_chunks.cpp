/// Writes a chunked array, a group of chunks at a time:
///
///     stored chunk or fill value --> chunk <-- selected values
///                                      '--> codecs --> host

#include <algorithm>
#include <bit>

#include "array/checksums.hpp"
#include "array/chunk_decoder.hpp"
#include "array/filled.hpp"
#include "array/place.hpp"
#include "billow/array_writer.hpp"

namespace billow {
namespace {

using namespace array;

/// Applies a list of codecs.
class ChunkEncoder {
 public:
  ChunkEncoder(Device device, std::span<const Codec> codecs, CompressOptions options)
      : device_(std::move(device)) {
    for (const Codec& codec : codecs) {
      check_codec(codec);
      require(codec.kind != CodecKind::bit_shuffle && codec.kind != CodecKind::hdf5_lz4,
              "Billow does not write HDF5's own filters", "use the format's own library");
      options.format = codec.format;
      steps_.push_back({codec, codec.kind == CodecKind::compression
                                   ? std::optional(BatchEncoder(device_, options))
                                   : std::nullopt});
    }
  }

  /// It leaves the chunks end to end.
  void encode(ChunkGroup& group) const {
    for (const auto& [codec, compressor] : steps_) {
      if (compressor) {
        const auto output = allocate(compressor->bound(group.extents));
        group.extents = compressor->run(group.bytes, group.extents, output);
        group.bytes = output;
      } else if (codec.kind == CodecKind::byte_shuffle) {
        shuffle(codec.element_bytes, group);
      } else {
        append_checksums(codec.kind, group);
      }
    }
    if (steps_.empty()) {
      repack(group, 0, {});
    }
  }

 private:
  struct Step {
    Codec codec;
    std::optional<BatchEncoder> compressor;
  };

  Buffer<std::byte> allocate(u64 bytes) const {
    return device_.allocate<std::byte>(bytes, Contents::undefined);
  }

  /// Moves the chunks to a new buffer, with `spare` more bytes after each. `shuffle_for` may give
  /// the shuffle to undo on the way, by a chunk's size.
  void repack(ChunkGroup& group, u64 spare,
              const std::function<codec::Shuffle(u32)>& shuffle_for) const {
    std::vector<codec::FilterJob> jobs;
    u64 end = 0;
    for (Extent& extent : group.extents) {
      jobs.push_back(job_for(extent.offset, end, extent.size));
      jobs.back().shuffle = shuffle_for ? shuffle_for(jobs.back().bytes) : codec::Shuffle{};
      extent = {end, extent.size + spare};
      end += extent.size;
    }
    const auto output = allocate(end);
    run_filter(device_, std::move(jobs), group.bytes, output);
    group.bytes = output;
  }

  /// A shuffle transposes a matrix of bytes. So does undoing one whose elements are its planes.
  void shuffle(u32 element_bytes, ChunkGroup& group) const {
    repack(group, 0, [&](u32 bytes) {
      require(bytes % element_bytes == 0, "a chunk to be shuffled ends inside an element",
              "give the shuffle the size of the array's elements");
      return codec::Shuffle{codec::ShuffleKind::bytes, bytes / element_bytes, bytes};
    });
  }

  void append_checksums(CodecKind kind, ChunkGroup& group) const {
    const Checksum checksum = kind == CodecKind::crc32c ? Checksum::crc32c : Checksum::fletcher32;
    std::vector<u32> words;
    for (const Summed& sum : checksums_of(device_, checksum, group.bytes, group.extents)) {
      words.push_back(sum.checksum);
    }
    repack(group, checksum_bytes, {});
    std::vector<codec::FilterJob> jobs;
    jobs.reserve(words.size());
    for (const auto& [offset, size] : group.extents) {
      jobs.push_back(
          job_for(jobs.size() * checksum_bytes, offset + size - checksum_bytes, checksum_bytes));
    }
    run_filter(device_, std::move(jobs), device_.upload(words).as<std::byte>(), group.bytes);
  }

  Device device_;
  std::vector<Step> steps_;
};

/// The fill value as a chunk holds it.
std::vector<std::byte> stored_fill(const ArrayLayout& layout, const Chunking& chunking) {
  require_fill_of(layout, chunking);
  std::vector<std::byte> element = chunking.fill;
  element.resize(layout.element_bytes);
  for (u32 at = 0; layout.swapped_bytes > 1 && at < element.size(); at += layout.swapped_bytes) {
    std::ranges::reverse(std::span(element).subspan(at, layout.swapped_bytes));
  }
  return element;
}

/// Returns them as a box has them.
std::vector<u64> checked_strides(const ArrayValues& values, u32 element_bytes) {
  require(values.strides.size() == values.selection.size(),
          "the strides and the selection differ in rank", "give each the same axes");
  const std::vector<u64> strides(values.strides.begin(), values.strides.end());
  std::vector<u64> counts;
  bool fits = true;
  for (const Slice& slice : values.selection) {
    const u64 stride = magnitude(strides[counts.size()]);
    counts.push_back(std::max<u64>(slice.count, 1));
    fits = fits && (stride == 0 || counts.back() - 1 <= values.input.size() / stride);
  }
  const auto [offset, size] = extent_of(values.first, counts, strides, element_bytes);
  require(fits && offset <= values.input.size() && size <= values.input.size() - offset,
          "the values reach outside the input", "correct their start or their strides");
  return strides;
}

/// Makes the chunks' elements, before any codec.
class ChunkBuilder {
 public:
  ChunkBuilder(const Device& device, const ArrayLayout& layout, const Chunking& chunking,
               const ChunkGrid& grid, const ArrayValues& values, const EncodeOptions& options)
      : device_(device),
        layout_(layout),
        grid_(grid),
        values_(values),
        value_strides_(checked_strides(values, layout.element_bytes)),
        fill_(stored_fill(layout, chunking)),
        decoder_(device, chunking.codecs, grid.chunk_bytes(), options.verify,
                 options.compression.memory / 4) {}

  std::span<const std::byte> fill() const { return fill_; }

  /// The group's numbers are places in `chunks`.
  ChunkGroup build(std::span<const Source> sources, std::span<const StoredChunk> chunks) const {
    const u64 slot = slot_for(grid_.chunk_bytes());
    const u64 elements = grid_.chunk_bytes() / layout_.element_bytes;
    ChunkGroup group{device_.allocate<std::byte>(chunks.size() * slot, Contents::undefined)};
    std::vector<Box> selected;
    std::vector<Box> filled;
    std::vector<StoredChunk> stored;
    std::vector<u64> stored_slots;
    for (const StoredChunk& chunk : chunks) {
      const u64 offset = group.extents.size() * slot;
      group.numbers.push_back(group.extents.size());
      group.extents.push_back({offset, grid_.chunk_bytes()});
      selected.push_back(box_of(chunk.number, offset));
      if (chunk.range.source != StoredChunk::absent) {
        require(chunk.skipped_codecs == 0, "a chunk that is to be changed has skipped a codec",
                "use the format's own library");
        stored.push_back(chunk);
        stored_slots.push_back(offset);
      } else if (bytes_of(selected.back().counts, 1) < elements) {
        filled.push_back({0, offset, {elements}});
      }
    }
    const std::array<u64, 1> one_element{layout_.element_bytes};
    fill_boxes(device_, fill_, {group.bytes, one_element}, std::move(filled));
    restore(sources, stored, stored_slots, group.bytes);
    move_boxes(device_, layout_, {values_.input, value_strides_},
               {group.bytes, grid_.from_strides()}, std::move(selected));
    return group;
  }

 private:
  /// From the values to a chunk at this offset.
  Box box_of(u64 number, u64 offset) const {
    Box box = grid_.box_of(number, offset);
    box.to = std::exchange(box.from, values_.first);
    const std::vector<AxisPart> parts = grid_.parts_of(number);
    for (std::size_t axis = 0; axis < parts.size(); ++axis) {
      box.from += parts[axis].first_in_output * value_strides_[axis];
    }
    return box;
  }

  void restore(std::span<const Source> sources, std::span<const StoredChunk> chunks,
               std::span<const u64> offsets, const Buffer<std::byte>& to) const {
    if (chunks.empty()) {
      return;
    }
    std::vector<SourceRange> ranges(chunks.size());
    std::ranges::transform(chunks, ranges.begin(), &StoredChunk::range);
    ChunkGroup group = group_of(chunks, upload_ranges(device_, sources, ranges));
    decoder_.decode(group);
    std::vector<codec::FilterJob> jobs;
    jobs.reserve(chunks.size());
    for (const auto& [offset, size] : group.extents) {
      jobs.push_back(job_for(offset, offsets[jobs.size()], size));
    }
    run_filter(device_, std::move(jobs), group.bytes, to);
  }

  const Device& device_;
  const ArrayLayout& layout_;
  const ChunkGrid& grid_;
  const ArrayValues& values_;
  std::vector<u64> value_strides_;
  std::vector<std::byte> fill_;
  ChunkDecoder decoder_;
};

/// Gives `sink` a group that began with `count` chunks.
void deliver(const Device& device, const ChunkGroup& group, std::size_t count,
             const ChunkSink& sink) {
  std::vector<Extent> extents(count);
  u64 end = 0;
  for (std::size_t index = 0; index < group.extents.size(); ++index) {
    extents[group.numbers[index]] = group.extents[index];
    end = group.extents[index].offset + group.extents[index].size;
  }
  // Few sizes, for the pool to keep.
  const Staging bytes =
      device.staging(std::bit_ceil(std::max<u64>(end, 4)), Direction::download).slice(0, end);
  Commands commands = device.commands();
  commands.copy(bytes, group.bytes.slice(0, end));
  commands.submit().wait();
  sink(extents, bytes);
}

}  // namespace

void encode_chunks(const Device& device, const ArrayLayout& layout, const Chunking& chunking,
                   std::span<const Source> sources, std::span<const StoredChunk> chunks,
                   const ArrayValues& values, const EncodeOptions& options, const ChunkSink& sink) {
  const ChunkGrid grid(layout, chunking.shape, values.selection);
  const std::vector<StoredChunk> sized = with_sizes(grid, sources, chunks);
  if (sized.empty()) {
    return;
  }
  require_bindable(device, grid.chunk_bytes());
  const ChunkBuilder builder(device, layout, chunking, grid, values, options);
  CompressOptions compression = options.compression;
  compression.memory /= 2;
  const ChunkEncoder encoder(device, chunking.codecs, compression);

  // Half a binding leaves room for chunks that grow.
  const u64 group_bytes =
      std::min(options.compression.memory / buffer_share, most_bound_bytes(device) / 2);
  for (std::span<const StoredChunk> rest = sized; !rest.empty();) {
    std::size_t count = 0;
    for (u64 used = 0; count < rest.size(); ++count) {
      const bool is_stored = rest[count].range.source != StoredChunk::absent;
      used += std::max({is_stored ? rest[count].range.size : 0, slot_for(grid.chunk_bytes()),
                        least_chunk_bytes});
      if (count > 0 && used > group_bytes) {
        break;
      }
    }
    ChunkGroup group = builder.build(sources, rest.first(count));
    if (options.omits_filled) {
      drop_filled(device, group, builder.fill());
    }
    if (!group.extents.empty()) {
      encoder.encode(group);
    }
    deliver(device, group, count, sink);
    rest = rest.subspan(count);
  }
}

}  // namespace billow
