#include <nlohmann/json.hpp>

#include "billow/profile.hpp"

namespace billow {

std::string chrome_trace(std::span<const KernelTime> profile) {
  nlohmann::json events = nlohmann::json::array();
  for (const KernelTime& run : profile) {
    events.push_back({{"name", run.kernel},
                      {"ph", "X"},
                      {"ts", 1e6 * run.start},
                      {"dur", 1e6 * run.seconds},
                      {"pid", 1},
                      {"tid", 1}});
  }
  return nlohmann::json{{"traceEvents", events}}.dump(-1, ' ', false,
                                                      nlohmann::json::error_handler_t::replace);
}

}  // namespace billow
