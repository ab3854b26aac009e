#pragma once

#include "runtime/backend.hpp"

namespace billow::reference {

/// The interpreter as a device.
runtime::Candidate find_device(const ReferenceOptions& options = {});

}  // namespace billow::reference
