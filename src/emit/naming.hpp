#pragma once

/// What every emitter needs to write text that a person can read.

#include <string>
#include <string_view>

#include "ir/program.hpp"

namespace billow::emit {

/// A user's name reduced to letters, digits and inner underscores, or `fallback` if none are left.
/// Callers add a suffix, which keeps the result clear of the target's reserved words.
std::string identifier(std::string_view name, std::string_view fallback);

/// A user's text made safe for a one-line comment.
std::string comment_text(std::string_view text);

std::string memory_name(const ir::Program& program, u32 memory);
/// What follows an element to pick one of its fields; nothing for a scalar.
std::string member_name(const ir::Element& element, u32 field);
std::string parameter_name(const ir::Program& program, u64 number);

}  // namespace billow::emit
