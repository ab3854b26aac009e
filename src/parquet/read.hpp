#pragma once

#include "parquet/batch.hpp"

namespace billow::parquet {

/// The public `read`, with limits that a test can lower.
std::vector<Column> read(const Device& device, const Files& files, std::span<const Field> fields,
                         const Budget& budget, bool verify);

/// The kernels that it and `fill_nulls` are made of.
std::vector<Kernel> all_kernels();

}  // namespace billow::parquet
