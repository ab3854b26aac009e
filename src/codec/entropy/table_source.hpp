#pragma once

#include "billow/billow.hpp"

namespace billow::codec {

/// Where the description of an entropy table lies, so that the table can be built again by another
/// workgroup or in a later slab. `at` is a byte of the input, or of the context if its bit
/// `in_context` is set. `detail` is the format's own.
BILLOW_STRUCT(TableSource, (u32, at), (u32, detail));
inline constexpr u32 in_context = 1U << 31;

/// The context starts with room for this many descriptions, each of at most this size.
inline constexpr u32 max_saved_tables = 4;
inline constexpr u32 saved_table_bytes = 1024;

/// A word of whichever buffer holds a description.
inline Val<u32> description_word(const Val<TableSource>& source, const In<u32>& input,
                                 const In<u32>& context, const Val<u32>& index) {
  Var<u32> word;
  if_((source.at & in_context) != 0, [&] { word = context[index]; }).else_([&] {
    word = input[index];
  });
  return word;
}

}  // namespace billow::codec
