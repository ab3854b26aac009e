#pragma once

#include <string>

#include "billow/error.hpp"
#include "billow/ir.hpp"

namespace billow {

/// "file.cpp:41", with no directories.
std::string short_location(const Location& where);

/// Throws the error for a broken invariant of Billow's own.
[[noreturn]] void fail_internal(const std::string& what);

}  // namespace billow
