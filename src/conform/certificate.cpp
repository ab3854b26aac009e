/// The stored form of a certificate, which docs/semantics.md describes.

#include "conform/certificate.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "ir/fail.hpp"
#include "ir/op_table.hpp"

namespace billow {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;
constexpr const char* certify_again = "make a new one with `billow certify --json`";

std::string op_table_hash() {
  std::string text;
  for (const ir::OpInfo& op : ir::all_ops()) {
    const auto [ulps, per_unit, absolute, near, domain] = op.accuracy;
    text += fmt::format("{} {} {} {} {} {} {} {} {} {};", op.name, op.signature, op.types, ulps,
                        per_unit, absolute, near.low, near.high, domain.low, domain.high);
  }
  return fmt::format("{:016x}", XXH64(text.data(), text.size(), 0));
}

/// JSON has no infinity, and writes null for it.
Json to_json(const Deviation& deviation) {
  return {{"ulps", deviation.ulps}, {"absolute", deviation.absolute}, {"input", deviation.input}};
}

}  // namespace

bool Certificate::passed() const {
  return std::ranges::all_of(findings, &Finding::passed);
}

std::string Certificate::json() const {
  Json ops = Json::array();
  for (const Finding& finding : findings) {
    Json& entry = ops.emplace_back(
        Json{{"name", finding.name}, {"passed", finding.passed}, {"bound", finding.bound}});
    for (const auto& [key, deviation] :
         {std::pair{"worst", finding.worst}, {"outside", finding.outside}}) {
      if (!deviation.input.empty()) {
        entry[key] = to_json(deviation);
      }
    }
  }
  const Json all{{"version", format_version},
                 {"adapter", device.name},
                 {"backend", device.backend},
                 {"driver", device.driver},
                 {"op_table", op_table_hash()},
                 {"passed", passed()},
                 {"ops", ops}};
  return all.dump(1, ' ', false, Json::error_handler_t::replace);
}

namespace conform {

Permit::Permit(const std::string& json) try {
  const Json all = Json::parse(json);
  if (all.at("version") != format_version) {
    throw Error(ErrorCode::uncertified,
                fmt::format("the certificate has version {}, and this Billow reads {}",
                            all.at("version").dump(), format_version),
                certify_again);
  }
  if (all.at("op_table") != op_table_hash()) {
    throw Error(ErrorCode::uncertified, "the certificate is for a Billow with other ops",
                certify_again);
  }
  device_ = {.name = all.at("adapter"), .backend = all.at("backend"), .driver = all.at("driver")};
  for (const Json& entry : all.at("ops")) {
    const std::string name = entry.at("name");
    const std::string op = name.substr(0, name.find('/'));
    if (!entry.at("passed").get<bool>()) {
      failed_.insert(op);
    } else if (op == name) {
      passed_.insert(op);
    }
  }
} catch (const Json::exception& error) {
  throw Error(ErrorCode::uncertified,
              fmt::format("the certificate cannot be read: {}", error.what()), certify_again);
}

void Permit::require(const DeviceInfo& device) const {
  const auto describe = [](const DeviceInfo& info) {
    return fmt::format("{} ({}, {})", info.name, info.backend, info.driver);
  };
  if (describe(device) != describe(device_)) {
    throw Error(
        ErrorCode::uncertified,
        fmt::format("the certificate is for {}, not {}", describe(device_), describe(device)),
        certify_again);
  }
}

void Permit::require(const ir::Program& program) const {
  for (const ir::Instruction& instruction : program.code) {
    const std::string op =
        typed_name(ir::info(instruction.op), generic_type(program, instruction), instruction.type);
    if (failed_.contains(op) || !passed_.contains(op)) {
      throw Error(ErrorCode::uncertified,
                  fmt::format("kernel `{}`, {}: `{}` {} this device's certificate", program.name,
                              short_location(instruction.where), op,
                              failed_.contains(op) ? "failed in" : "is missing from"),
                  "do without that op, or use another device or driver");
    }
  }
}

}  // namespace conform
}  // namespace billow
