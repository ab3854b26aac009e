#include <fmt/format.h>

#include <string_view>

#include "ir/fail.hpp"

namespace billow {
namespace {
constexpr std::string_view fix_label = ". Fix: ";
}

Error::Error(ErrorCode code, const std::string& message, const std::string& fix)
    : std::runtime_error(fmt::format("{}{}{}", message, fix_label, fix)),
      code_(code),
      message_size_(message.size()) {}

std::string Error::message() const {
  return {what(), message_size_};
}

std::string Error::fix() const {
  return what() + message_size_ + fix_label.size();
}

std::string short_location(const Location& where) {
  const std::string_view path = where.file_name();
  return fmt::format("{}:{}", path.substr(path.find_last_of("/\\") + 1), where.line());
}

void fail_internal(const std::string& what) {
  throw Error(ErrorCode::internal, what, "this is a bug in Billow; please report it");
}

}  // namespace billow
