/// Compares a device's results with the reference's, by the rules of WGSL for floats.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "backends/reference/reference.hpp"
#include "conform/cases.hpp"
#include "runtime/context.hpp"

namespace billow {
namespace {

using conform::Probe;
using ir::Type;

constexpr double infinity = std::numeric_limits<double>::infinity();

double real(u64 bits) {
  return ir::eval::from_bits<f32>(bits);
}

bool is_within(const ir::Span& span, double x) {
  return std::abs(x) >= span.low && std::abs(x) <= span.high;
}

/// The step between floats at `x`.
double ulp(double x) {
  return std::ldexp(1, std::max(x == 0 ? -126 : std::ilogb(x), -126) - 23);
}

/// WGSL lets a device flush subnormals, and assume that nothing is infinite or NaN. A result within
/// a factor of two of those may be rounded into them.
bool is_ordinary(double x, bool is_result) {
  return x == 0 ||
         is_within(is_result ? ir::Span{0x1p-125F, 0x1p127F} : ir::Span{.low = 0x1p-126F}, x);
}

class Judge {
 public:
  explicit Judge(const Probe& probe)
      : info_(probe.info), accuracy_(probe.accuracy), finding_{probe.info.name, true, bound()} {}

  void add(std::span<const u64> operands, u64 expected, u64 found) {
    const bool is_float = info_.result == Type::f32;
    if (found == expected ||
        (is_float && (real(found) == real(expected) ||
                      (std::isnan(real(found)) && std::isnan(real(expected)))))) {
      return;
    }
    const double difference = is_float ? std::abs(real(found) - real(expected)) : infinity;
    const double error = std::isfinite(difference) ? difference : infinity;
    const double ulps = error == infinity ? infinity : error / ulp(real(expected));
    if (!is_covered(operands, expected)) {
      if (ulps > finding_.outside.ulps) {
        finding_.outside = {ulps, error, text_of(operands)};
      }
    } else if (const double share = error / allowance(operands, expected); share > worst_share_) {
      worst_share_ = share;
      finding_.worst = {ulps, error, text_of(operands)};
      finding_.passed = share <= 1;
    }
  }

  const Finding& finding() const { return finding_; }

 private:
  bool is_fma() const { return info_.name == "fma.f32"; }

  bool is_covered(std::span<const u64> operands, u64 expected) const {
    // Billow defines these for every float.
    if (info_.name.starts_with("convert.f32.") && info_.result != Type::f32 &&
        info_.result != Type::boolean) {
      return true;
    }
    for (std::size_t at = 0; at < operands.size(); ++at) {
      if (info_.operands[at] == Type::f32 && !is_ordinary(real(operands[at]), false)) {
        return false;
      }
    }
    return (info_.result != Type::f32 || is_ordinary(real(expected), true)) &&
           (info_.operands.back() != Type::f32 ||
            is_within(accuracy_.domain, real(operands.back()))) &&
           (!is_fma() || is_ordinary(real(operands[0]) * real(operands[1]), true));
  }

  double allowance(std::span<const u64> operands, u64 expected) const {
    if (info_.result != Type::f32) {
      return 0;
    }
    const double x = info_.operands.back() == Type::f32 ? real(operands.back()) : 0;
    if (accuracy_.absolute > 0 && is_within(accuracy_.near, x)) {
      return accuracy_.absolute;
    }
    // The reference is itself rounded to the nearest float, and an `fma` may round its product.
    return (std::round(accuracy_.ulps + (accuracy_.ulps_per_unit * std::abs(x))) *
            ulp(real(expected))) +
           (is_fma() ? ulp(real(operands[0]) * real(operands[1])) : 0);
  }

  std::string bound() const {
    std::vector<std::string> parts;
    if (accuracy_.absolute > 0) {
      parts.push_back(fmt::format("2^{} for |x| from {:g} to {:g}", std::ilogb(accuracy_.absolute),
                                  accuracy_.near.low, accuracy_.near.high));
    }
    if (accuracy_.ulps > 0) {
      parts.push_back(fmt::format(
          "{}{} ULP{}", accuracy_.ulps,
          accuracy_.ulps_per_unit > 0 ? fmt::format(" + {}|x|", accuracy_.ulps_per_unit) : "",
          is_fma() ? ", and 1 of the product" : ""));
    }
    return parts.empty() ? "exact" : fmt::to_string(fmt::join(parts, ", else "));
  }

  std::string text_of(std::span<const u64> operands) const {
    std::vector<std::string> parts;
    for (const u64 bits : operands) {
      const Type type = info_.operands[parts.size()];
      parts.push_back(type == Type::f32   ? fmt::to_string(ir::eval::from_bits<f32>(bits))
                      : type == Type::i32 ? fmt::to_string(ir::eval::from_bits<i32>(bits))
                                          : fmt::to_string(bits));
    }
    return fmt::to_string(fmt::join(parts, ", "));
  }

  const ProbeInfo& info_;
  const ir::Accuracy& accuracy_;
  Finding finding_;
  double worst_share_ = 0;  ///< Of its allowance.
};

}  // namespace

Certificate certify(const Device& device) {
  const Device reference(
      std::make_shared<runtime::Context>(reference::find_device().open(), DeviceOptions{}.timeout));
  Certificate certificate{device.info()};
  for (const Probe& probe : conform::all_probes(device.info().limits)) {
    const std::vector<u64> operands = cases_for(probe);
    const std::vector<u64> expected = run(reference, probe, operands);
    const std::vector<u64> found = run(device, probe, operands);
    const std::size_t arity = probe.info.operands.size();
    Judge judge(probe);
    for (std::size_t number = 0; number < found.size(); ++number) {
      judge.add(std::span(operands).subspan(number * arity, arity), expected[number],
                found[number]);
    }
    certificate.findings.push_back(judge.finding());
  }
  return certificate;
}

}  // namespace billow
