#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace billow::cli {

/// The patterns of an argument, which has one on each line.
std::vector<std::string> patterns_of_argument(std::string_view text);

/// Those of a file, however it was saved: with CRLF, a byte-order mark, or as UTF-16.
std::vector<std::string> patterns_of_file(std::string contents);

}  // namespace billow::cli
