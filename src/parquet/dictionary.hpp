#pragma once

/// A column that stays a dictionary is first written with all of its chunks' dictionaries one after
/// another, and with the values of pages that used none. This makes one dictionary of those.

#include "parquet/batch.hpp"

namespace billow::parquet {

/// Keeps the first of each value, in order. Indices get `index_width` bytes if that is enough, and
/// otherwise 4.
void unify_dictionary(const Device& device, Column& column, u32 index_width, const Budget& budget);

std::vector<Kernel> dictionary_kernels();

}  // namespace billow::parquet
