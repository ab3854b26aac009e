#pragma once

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
};

/// The part of `dictionary` that this format uses. Throws if it takes none, or none so large.
std::span<const std::byte> usable_dictionary(const FormatRow& format,
                                             std::span<const std::byte> dictionary);

}  // namespace billow::codec
