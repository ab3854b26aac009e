#pragma once

/// Writes Arrow's buffers for the arrays on one leaf's path, a segment at a time.

#include "parquet/decoder.hpp"

namespace billow::parquet {

class LeafBuilder {
 public:
  /// With no `capacity`, the first segment is the only one.
  LeafBuilder(const Device& device, const Files& files, const Budget& budget, const Leaf& leaf,
              std::optional<Counts> capacity)
      : device_(device),
        files_(files),
        budget_(budget),
        leaf_(leaf),
        capacity_(std::move(capacity)),
        done_(leaf) {}

  void append(Commands& commands, const DecodedSegment& decoded);
  /// The leaves of a column must finish in their order.
  void finish(Commands& commands);

 private:
  void check_counts(const DecodedSegment& decoded);
  void allocate(const Counts& capacity);
  void write_validity(Commands& commands, const DecodedSegment& decoded, const Node& node) const;
  void write_list_offsets(Commands& commands, const DecodedSegment& decoded,
                          const Node& node) const;
  void write_text(Commands& commands, const DecodedSegment& decoded, const Node& node) const;
  void write_values(Commands& commands, const DecodedSegment& decoded, const Node& node) const;
  /// The part of a buffer that a segment writes. A `width` of zero is a bit.
  TargetArguments target(const DecodedSegment& decoded, const Node& node,
                         const Buffer<std::byte>& buffer, u32 width) const;
  [[noreturn]] void reject(std::string_view problem) const;

  const Device& device_;
  const Files& files_;
  const Budget& budget_;
  const Leaf& leaf_;
  std::optional<Counts> capacity_;
  Counts done_;
  bool is_allocated_ = false;
  u64 rows_in_chunk_ = 0;
};

}  // namespace billow::parquet
