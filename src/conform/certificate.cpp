/// The stored form of a certificate, which docs/semantics.md describes.

#include "conform/certificate.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "conform/probe.hpp"
#include "ir/fail.hpp"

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

constexpr const char* first_release_hash = "494165329b2c9e62";

/// Whether Billow 0.1 had this op for these types. Ops and types are only ever added at the end.
bool was_in_first_release(const ir::OpInfo& op, ir::Type generic, ir::Type result) {
  if (op.op > ir::Op::check) {
    return false;
  }
  if (op.is_atomic()) {
    return generic == ir::Type::u32 || generic == ir::Type::i32;
  }
  if (op.types == 0 || op.on_memory()) {
    return !ir::is_narrow(generic);
  }
  return generic <= ir::Type::element && result <= ir::Type::element &&
         (op.op != ir::Op::bitcast || generic != ir::Type::u64);
}

/// The op that a probe tests.
std::string op_of(const std::string& probe) {
  return probe.substr(0, probe.find('/'));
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

Permit::Permit(const std::string& json, std::function<Device()> open) try : open_(std::move(open)) {
  const Json all = Json::parse(json);
  if (all.at("version") != format_version) {
    throw Error(ErrorCode::uncertified,
                fmt::format("the certificate has version {}, and this Billow reads {}",
                            all.at("version").dump(), format_version),
                certify_again);
  }
  is_from_first_release_ = all.at("op_table") == first_release_hash;
  if (!is_from_first_release_ && all.at("op_table") != op_table_hash()) {
    throw Error(ErrorCode::uncertified, "the certificate is for a Billow with other ops",
                certify_again);
  }
  device_ = {.name = all.at("adapter"), .backend = all.at("backend"), .driver = all.at("driver")};
  for (const Json& entry : all.at("ops")) {
    note(entry.at("name"), entry.at("passed"));
  }
} catch (const Json::exception& error) {
  throw Error(ErrorCode::uncertified,
              fmt::format("the certificate cannot be read: {}", error.what()), certify_again);
}

void Permit::note(const std::string& probe, bool has_passed) {
  if (!has_passed) {
    failed_.insert(op_of(probe));
  } else if (op_of(probe) == probe) {
    passed_.insert(probe);
  }
}

void Permit::probe_now(const std::string& op) {
  if (!probed_) {
    probed_ = open_();
  }
  std::vector<Finding> findings;
  for (const Probe& probe : all_probes(probed_->info().limits)) {
    if (op_of(probe.info.name) == op) {
      findings.push_back(judge(*probed_, probe));
    }
  }
  for (const Finding& finding : findings) {  // Only now, so that an error passes nothing.
    note(finding.name, finding.passed);
  }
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

void Permit::require(const ir::Program& program) {
  const std::scoped_lock lock(mutex_);
  for (const ir::Instruction& instruction : program.code) {
    const ir::OpInfo& info = ir::info(instruction.op);
    const ir::Type generic = generic_type(program, instruction);
    const std::string op = typed_name(info, generic, instruction.type);
    if (is_from_first_release_ && open_ != nullptr && !passed_.contains(op) &&
        !failed_.contains(op) && !was_in_first_release(info, generic, instruction.type)) {
      probe_now(op);
    }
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
