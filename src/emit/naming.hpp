#pragma once

/// What every emitter needs to write text that a person can read.

#include <string>
#include <string_view>
#include <vector>

#include "ir/program.hpp"

namespace billow::emit {

/// A user's name reduced to letters, digits and inner underscores, or `fallback` if none are left.
/// Callers add a suffix, which keeps the result clear of the target's reserved words.
std::string identifier(std::string_view name, std::string_view fallback);

/// A user's text made safe for a one-line comment.
std::string comment_text(std::string_view text);

/// Which values may be written where they are used: those with one use and no effect in between.
std::vector<bool> find_inlinable(const ir::Program& program);

}  // namespace billow::emit
