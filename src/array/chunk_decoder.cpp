#include "array/chunk_decoder.hpp"

#include <algorithm>

#include "array/blocks.hpp"
#include "array/checksums.hpp"
#include "array/grid.hpp"

namespace billow::array {
namespace {

using codec::FilterJob;
using codec::ShuffleKind;

/// More than any of the compressors makes of this many bytes.
u64 most_compressed(u64 bytes) {
  return bytes + (bytes / 4) + 1024;
}

/// Bitshuffle's default is as many whole groups as fit 8 KiB, and at least 128 elements.
u32 bit_block_bytes(const Codec& codec) {
  const u32 usual = std::max(8192 / codec.element_bytes / bit_group * bit_group, 128U);
  return (codec.block_elements != 0 ? codec.block_elements : usual) * codec.element_bytes;
}

/// A chunk that holds too much, or has bytes after it, is as corrupt as any other.
void require_ok(u64 number, ChunkStatus status) {
  if (status != ChunkStatus::ok) {
    const bool is_long = status == ChunkStatus::too_big || status == ChunkStatus::stray_bytes;
    throw ChunkError(number, is_long ? ChunkStatus::corrupt : status);
  }
}

/// HDF5 before 1.6.3 wrote each half of the checksum with its bytes swapped, and still accepts
/// that.
u32 with_swapped_pairs(u32 word) {
  return ((word & 0x00FF00FF) << 8) | ((word >> 8) & 0x00FF00FF);
}

}  // namespace

ChunkDecoder::ChunkDecoder(Device device, std::span<const Codec> codecs, u64 chunk_bytes,
                           bool verify, u64 memory)
    : device_(std::move(device)), chunk_bytes_(chunk_bytes), verify_(verify) {
  u64 room = chunk_bytes;
  for (const Codec& codec : codecs) {
    check_codec(codec);
    Step step{codec, room};
    const bool has_blocks =
        codec.kind == CodecKind::bit_shuffle && codec.format != Format::automatic;
    if (codec.kind == CodecKind::compression || codec.kind == CodecKind::hdf5_lz4 || has_blocks) {
      const Format format = codec.kind == CodecKind::hdf5_lz4 ? Format::lz4_block : codec.format;
      step.decompressor.emplace(
          device_, DecompressOptions{.format = format, .verify = verify, .memory = memory});
      room = most_compressed(room);
    } else if (codec.kind == CodecKind::crc32c || codec.kind == CodecKind::fletcher32) {
      room += checksum_bytes;
    }
    steps_.insert(steps_.begin(), std::move(step));
  }
}

u64 ChunkDecoder::slot_bytes() const {
  return slot_for(steps_.empty() ? chunk_bytes_ : steps_.front().room);
}

void ChunkDecoder::decode(ChunkGroup& group) const {
  for (const Step& step : steps_) {
    const Codec& codec = step.codec;
    if (step.decompressor && codec.kind == CodecKind::compression) {
      decompress(step, *step.decompressor, group);
    } else if (step.decompressor) {
      decompress_blocks(step, *step.decompressor, group);
    } else if (codec.kind == CodecKind::bit_shuffle) {
      unshuffle(step, std::vector(group.extents.size(), bit_block_bytes(codec)), group);
    } else if (codec.kind == CodecKind::byte_shuffle) {
      unshuffle(step, {}, group);
    } else {
      strip_checksums(step, group);
    }
  }
  for (std::size_t index = 0; index < group.extents.size(); ++index) {
    if (const u64 size = group.extents[index].size; size != chunk_bytes_) {
      throw ChunkError(group.numbers[index],
                       size < chunk_bytes_ ? ChunkStatus::truncated : ChunkStatus::corrupt);
    }
  }
}

void ChunkDecoder::decompress(const Step& step, const BatchDecoder& decompressor,
                              ChunkGroup& group) const {
  const u64 slot = slot_for(step.room);
  std::vector<Chunk> chunks;
  chunks.reserve(group.extents.size());
  for (const Extent& extent : group.extents) {
    chunks.push_back({extent, {chunks.size() * slot, step.room}});
  }
  const auto output = device_.allocate<std::byte>(chunks.size() * slot, Contents::undefined);
  const std::vector<ChunkResult> results = decompressor.run(group.bytes, chunks, output);
  for (std::size_t index = 0; index < chunks.size(); ++index) {
    require_ok(group.numbers[index], results[index].status);
    group.extents[index] = {index * slot, results[index].size};
  }
  group.bytes = output;
}

void ChunkDecoder::decompress_blocks(const Step& step, const BatchDecoder& decompressor,
                                     ChunkGroup& group) const {
  const bool is_shuffled = step.codec.kind == CodecKind::bit_shuffle;
  const u32 granule = is_shuffled ? bit_group * step.codec.element_bytes : 1;
  const BlockList list =
      list_blocks(device_, group.bytes, group.extents, granule, static_cast<u32>(step.room));
  for (std::size_t index = 0; index < list.chunks.size(); ++index) {
    require_ok(group.numbers[index], list.chunks[index].status);
  }

  const u64 slot = slot_for(step.room);
  std::vector<Chunk> compressed;
  std::vector<FilterJob> copied;
  std::vector<u32> block_sizes;
  auto block = list.blocks.begin();
  for (std::size_t index = 0; index < list.chunks.size(); ++index) {
    const BlockedChunk& chunk = list.chunks[index];
    const u64 tail = chunk.decoded_bytes % granule;
    const u64 end = (index * slot) + chunk.decoded_bytes - tail;
    for (u64 at = index * slot; at < end; at += chunk.block_bytes, ++block) {
      const u64 size = std::min<u64>(chunk.block_bytes, end - at);
      if (!is_shuffled && block->size == size) {  // The LZ4 filter stores what it cannot shrink.
        copied.push_back(job_for(block->offset, at, size));
      } else {
        compressed.push_back({{block->offset, block->size}, {at, size}});
      }
    }
    if (tail > 0) {
      copied.push_back(job_for(chunk.tail_offset, end, tail));
    }
    block_sizes.push_back(chunk.block_bytes);
    group.extents[index] = {index * slot, chunk.decoded_bytes};
  }

  const auto output = device_.allocate<std::byte>(list.chunks.size() * slot);
  const std::vector<ChunkResult> results = decompressor.run(group.bytes, compressed, output);
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Extent& place = compressed[index].slot;
    const u64 number = group.numbers[place.offset / slot];
    require_ok(number, results[index].status);
    require_ok(number, results[index].size == place.size ? ChunkStatus::ok : ChunkStatus::corrupt);
  }
  run_filter(device_, std::move(copied), group.bytes, output);
  group.bytes = output;
  if (is_shuffled) {
    unshuffle(step, block_sizes, group);
  }
}

/// `block_bytes` has an element for each chunk if the shuffle is of bits.
void ChunkDecoder::unshuffle(const Step& step, std::span<const u32> block_bytes,
                             ChunkGroup& group) const {
  const u64 slot = slot_for(step.room);
  const u32 element = step.codec.element_bytes;
  std::vector<FilterJob> jobs;
  for (std::size_t index = 0; index < group.extents.size(); ++index) {
    const auto [from, size] = group.extents[index];
    require_ok(group.numbers[index], size <= step.room ? ChunkStatus::ok : ChunkStatus::corrupt);
    const u64 to = index * slot;
    if (block_bytes.empty()) {
      jobs.push_back(
          job_for(from, to, size, {ShuffleKind::bytes, element, static_cast<u32>(size)}));
    } else {
      const u64 shuffled = size - (size % (bit_group * element));
      jobs.push_back(job_for(from, to, shuffled, {ShuffleKind::bits, element, block_bytes[index]}));
      jobs.push_back(job_for(from + shuffled, to + shuffled, size - shuffled));
    }
    group.extents[index].offset = to;
  }
  const auto output = device_.allocate<std::byte>(group.extents.size() * slot, Contents::undefined);
  run_filter(device_, std::move(jobs), group.bytes, output);
  group.bytes = output;
}

void ChunkDecoder::strip_checksums(const Step& step, ChunkGroup& group) const {
  for (std::size_t index = 0; index < group.extents.size(); ++index) {
    if (group.extents[index].size < checksum_bytes) {
      throw ChunkError(group.numbers[index], ChunkStatus::truncated);
    }
    group.extents[index].size -= checksum_bytes;
  }
  if (!verify_) {
    return;
  }
  const bool is_fletcher = step.codec.kind == CodecKind::fletcher32;
  const std::vector<Summed> sums = checksums_of(
      device_, is_fletcher ? Checksum::fletcher32 : Checksum::crc32c, group.bytes, group.extents);
  for (std::size_t index = 0; index < sums.size(); ++index) {
    const auto [checksum, stated] = sums[index];
    if (stated != checksum && !(is_fletcher && stated == with_swapped_pairs(checksum))) {
      throw ChunkError(group.numbers[index], ChunkStatus::bad_checksum);
    }
  }
}

}  // namespace billow::array
