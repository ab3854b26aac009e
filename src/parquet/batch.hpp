#pragma once

/// Cuts a read into batches of pages, and lays each one out. All of it is plain values.
///
/// Batches go through one leaf after another. So a batch has few leaves, and most leaves of a wide
/// table lie in one batch, whose counts then give the exact sizes of their buffers.

#include "parquet/leaf.hpp"

namespace billow::parquet {

/// What a read keeps to.
struct Budget {
  u64 memory = 0;
  u64 binding_bytes = 0;
  /// The most that an offset of 4 bytes may be.
  u64 max_small_offset = std::numeric_limits<i32>::max();

  static Budget of(const Device& device, u64 memory);
};

/// The elements that pages need of each of a batch's buffers.
struct Sizes {
  u64 pages = 0;
  u64 stored = 0;        ///< Bytes, as in the file.
  u64 decompressed = 0;  ///< Bytes.
  u64 words = 0;         ///< Of entries.
  u64 bits = 0;          ///< Words, for all tests.
  u64 marks = 0;
  u64 sums = 0;
  u64 texts = 0;
  u64 ends = 0;
  u64 output = 0;  ///< Bytes of each leaf's widest buffer, apart from text.

  void grow_to(const Sizes& other);
  /// The device memory that they take, apart from a codec's and from a copy of the stored bytes.
  u64 scratch_bytes() const;
};

struct LeafPage {
  const Leaf* leaf;
  const Page* page;
};

struct Batch {
  /// A dictionary is in each batch that has a page which needs it.
  std::vector<LeafPage> pages;
  Sizes sizes;
  /// Whether some bytes are used as they are stored. Those then follow the decompressed ones.
  bool has_raw_bytes = false;

  std::vector<SourceRange> ranges() const;
};

/// The most that a batch holds, unless it is one page and its dictionary.
Sizes usual_sizes(const Budget& budget);

/// `pages` are data pages, in the order of their leaves and then in their own.
std::vector<Batch> plan_batches(const Files& files, std::span<const LeafPage> pages,
                                const Budget& budget);

/// One leaf's pages in one batch.
struct Segment {
  const Leaf* leaf = nullptr;
  DeviceSegment on_device;
  Extent pages;  ///< Among the batch's.
  Extent ends;
};

/// Where a page lies in a batch's stored bytes, and what of it is to be decompressed to where.
struct PagePlace {
  Extent body;
  Chunk compressed;
};

struct BatchLayout {
  explicit BatchLayout(const Batch& batch);

  std::vector<Segment> segments;
  std::vector<PagePlace> places;
  std::vector<DevicePage> pages;
  std::vector<Part> parts;
  std::vector<LevelTest> tests;
};

}  // namespace billow::parquet
