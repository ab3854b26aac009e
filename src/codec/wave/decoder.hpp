#pragma once

#include <memory_resource>

#include "codec/format.hpp"

namespace billow::codec {

/// A format and a dictionary, made ready on a device.
struct Decoder {
  Decoder(Device on, const FormatRow& format, std::span<const std::byte> dictionary, bool verify);

  const Parser& parser() const { return *row->parser; }

  Device device;
  const FormatRow* row;
  /// For a job that starts at the start of its input and has all of it.
  Setup setup;
  /// The table descriptions that a stream carries from slab to slab, and then the dictionary.
  Buffer<u32> context;
  /// For lists of jobs. Fresh pages from the system would take longer than the planning does.
  std::shared_ptr<std::pmr::memory_resource> host_memory =
      std::make_shared<std::pmr::synchronized_pool_resource>(std::pmr::pool_options{
          .max_blocks_per_chunk = 4, .largest_required_pool_block = 4 << 20});
};

/// The part of `dictionary` that this format uses. Throws if it takes none, or none so large.
std::span<const std::byte> usable_dictionary(const FormatRow& format,
                                             std::span<const std::byte> dictionary);

}  // namespace billow::codec
