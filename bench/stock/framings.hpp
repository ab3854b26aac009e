#pragma once

/// Parts of `encode` and `decode`.

#include "stock/stock.hpp"

namespace billow::stock {

Data encode_snappy(View data);
Data encode_snappy_framed(View data, const Settings& settings);
Data encode_hadoop(Format inner, View data, const Settings& settings);
Data encode_lz4_sized(View data, const Settings& settings);
Data encode_blosc(View data, const Settings& settings);

std::optional<u64> decode_snappy(View input, std::span<std::byte> output);
std::optional<u64> decode_snappy_framed(View input, std::span<std::byte> output);
/// `on_chunk` gets each raw block.
std::optional<u64> decode_hadoop(
    Format inner, View input, std::span<std::byte> output,
    const std::function<void(View)>& on_chunk = [](View) {});
std::optional<u64> decode_lz4_sized(View input, std::span<std::byte> output);
std::optional<u64> decode_blosc(View input, std::span<std::byte> output);

}  // namespace billow::stock
