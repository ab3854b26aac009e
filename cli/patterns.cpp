#include "patterns.hpp"

#include <billow/error.hpp>
#include <filesystem>

namespace billow::cli {
namespace {

std::string from_utf16(std::string_view bytes) try {
  const std::size_t high = bytes.starts_with('\xFF') ? 1 : 0;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes.at(at)); };
  std::u16string wide;
  for (std::size_t at = 2; at < bytes.size(); at += 2) {
    wide += static_cast<char16_t>(byte(at + high) << 8 | byte(at + 1 - high));
  }
  return std::filesystem::path(wide).string();
} catch (const std::exception&) {
  throw Error(ErrorCode::invalid_argument,
              "the pattern file starts as UTF-16, and does not go on so", "save it as UTF-8");
}

}  // namespace

std::vector<std::string> patterns_of_argument(std::string_view text) {
  std::vector<std::string> patterns(1);
  for (const char letter : text) {
    if (letter == '\n') {
      patterns.emplace_back();
    } else {
      patterns.back() += letter;
    }
  }
  return patterns;
}

std::vector<std::string> patterns_of_file(std::string contents) {
  if (contents.starts_with("\xFF\xFE") || contents.starts_with("\xFE\xFF")) {
    contents = from_utf16(contents);
  } else if (contents.starts_with("\xEF\xBB\xBF")) {
    contents.erase(0, 3);
  }
  std::vector<std::string> patterns = patterns_of_argument(contents);
  if (patterns.back().empty()) {
    patterns.pop_back();
  }
  for (std::string& pattern : patterns) {
    pattern.resize(pattern.size() - (pattern.ends_with('\r') ? 1 : 0));
  }
  return patterns;
}

}  // namespace billow::cli
