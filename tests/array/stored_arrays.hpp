#pragma once

#include "billow/device.hpp"

namespace billow::test {

/// Reads and writes small arrays that between them need every kernel of src/array, and checks them.
void read_small_arrays(const Device& device);

}  // namespace billow::test
