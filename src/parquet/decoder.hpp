#pragma once

/// Takes batches from the files to where their entries can be written: uploaded, decompressed,
/// indexed, tested and counted.

#include "parquet/decompressor.hpp"
#include "parquet/kernels.hpp"

namespace billow::parquet {

/// The device memory of a batch. All batches of a read share one, sized for the largest.
struct Scratch {
  Scratch(const Device& device, const Sizes& sizes, u64 data_bytes);

  Buffer<std::byte> data;  ///< What was decompressed, and then the stored bytes if any are needed.
  Buffer<DevicePage> pages;
  Buffer<Part> parts;
  Buffer<Mark> marks;
  Buffer<Count64> sums;
  Buffer<Count64> sums_of_sums;
  Buffer<Text> texts;
  u64 first_rank;
  Buffer<u32> bits;
  Buffer<Count64> ends;
  Buffer<u32> origins;
  Buffer<u32> fault;
};

/// A segment whose entries are ready to be written.
struct DecodedSegment {
  const Scratch& scratch;
  const Batch& batch;
  const Segment& segment;
  Counts counts;
  u64 text_start = 0;     ///< As the batch's `ends` count.
  std::vector<u32> rows;  ///< Those that start in each of its pages.

  std::span<const LeafPage> pages() const {
    return std::span(batch.pages).subspan(segment.pages.offset, segment.pages.size);
  }
  Grid each_strip() const { return groups(segment.on_device.words / strip_words); }
  StripArguments strips() const {
    return {segment.on_device.first_word, scratch.pages.slice(0, batch.sizes.pages), scratch.fault};
  }
  RankArguments ranks() const { return {scratch.first_rank, scratch.bits}; }
  CodedArguments coded() const { return {scratch.data, scratch.parts, scratch.marks}; }
};

using SegmentSink = std::function<void(Commands& commands, const DecodedSegment& segment)>;

/// Gives `sink` each segment in order, and runs what it records. `memory` is for scratch and
/// codecs.
void decode_batches(const Device& device, const Files& files, std::span<const Batch> batches,
                    const Budget& budget, u64 memory, bool verify, const SegmentSink& sink);

}  // namespace billow::parquet
