#pragma once

#include "conform/probe.hpp"

namespace billow::conform {

/// The operands that a certificate tries: edge values, and then seeded random ones.
std::vector<u64> cases_for(const Probe& probe);

}  // namespace billow::conform
