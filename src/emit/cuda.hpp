#pragma once

#include <string>

#include "ir/verify.hpp"

namespace billow::emit {

/// A program that was lowered for CUDA, as CUDA C++ that includes no header.
///
/// The entry point takes the number of workgroups, the parameters, a pointer for each binding, and
/// then the number of elements in each. With `BILLOW_INDIRECT` defined, the first is a pointer to
/// that number, and the grid may be of any size.
std::string cuda(const ir::Verified& lowered);

/// The name of that entry point.
std::string cuda_entry(const ir::Program& program);

}  // namespace billow::emit
