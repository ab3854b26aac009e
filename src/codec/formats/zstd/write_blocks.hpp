#pragma once

/// The kernels that write the two sections of a compressed block (RFC 8878, 3.1.1.3). A block uses
/// no table and no repeat offset of an earlier one, so all are written at once.

#include "codec/encode/block_format.hpp"

namespace billow::codec::zstd {

void record_literal_sections(const BodyStage& stage);
std::vector<Kernel> literal_section_kernels();

/// Appends to what the first wrote.
void record_sequence_sections(const BodyStage& stage);
Kernel sequence_section_kernel();

}  // namespace billow::codec::zstd
