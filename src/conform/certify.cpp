/// Compares a device's results with the reference's, by the rules of WGSL for floats.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "backends/reference/reference.hpp"
#include "billow/threads.hpp"
#include "conform/cases.hpp"
#include "runtime/context.hpp"

namespace billow {
namespace {

using conform::Probe;
using ir::Type;

constexpr double infinity = std::numeric_limits<double>::infinity();

bool is_within(const ir::Span& span, double x) {
  return std::abs(x) >= span.low && (std::abs(x) <= span.high || span.high == ir::Span{}.high);
}

double real(Type type, u64 bits) {
  return ir::eval::real_of(type, bits);
}

double least_normal(Type type) {
  return real(type, u64{1} << ir::fraction_bits(type));
}

/// The step between a type's floats at `x`.
double ulp(Type type, double x) {
  return std::ldexp(
      1, std::ilogb(std::max(std::abs(x), least_normal(type))) - ir::fraction_bits(type));
}

/// WGSL lets a device flush subnormals, and assume that nothing is infinite or NaN. A result within
/// a factor of two of those may be rounded into them. Every finite `f16` is a normal `f32`.
bool is_ordinary(Type type, double x, bool is_result) {
  const Type held_as = ir::widened(type);
  const double margin = is_result ? 2 : 1;
  return x == 0 || (std::abs(x) >= margin * least_normal(held_as) &&
                    std::abs(x) <= real(held_as, ir::infinity_bits(held_as) - 1) / margin);
}

class Judge {
 public:
  explicit Judge(const Probe& probe)
      : info_(probe.info), accuracy_(probe.accuracy), finding_{probe.info.name, true, bound()} {}

  void add(std::span<const u64> operands, u64 expected, u64 found) {
    const Type type = info_.result;
    const double wanted = real(type, expected);
    const double got = real(type, found);
    if (found == expected ||
        (ir::is_float(type) && (got == wanted || (std::isnan(got) && std::isnan(wanted))))) {
      return;
    }
    const bool is_measurable = ir::is_float(type) && std::isfinite(got - wanted);
    const double error = is_measurable ? std::abs(got - wanted) : infinity;
    const double ulps = is_measurable ? error / ulp(type, wanted) : infinity;
    if (!is_covered(operands, wanted)) {
      if (ulps > finding_.outside.ulps) {
        finding_.outside = {ulps, error, text_of(operands)};
      }
    } else if (const double share = error / allowance(operands, wanted); share > worst_share_) {
      worst_share_ = share;
      finding_.worst = {ulps, error, text_of(operands)};
      finding_.passed = share <= 1;
    }
  }

  const Finding& finding() const { return finding_; }

 private:
  bool is(std::string_view op) const { return info_.name.starts_with(op); }
  bool is_fma() const { return is("fma."); }
  double operand(std::span<const u64> operands, std::size_t at) const {
    return ir::is_float(info_.operands[at]) ? real(info_.operands[at], operands[at]) : 0;
  }
  double product(std::span<const u64> operands) const {
    return operand(operands, 0) * operand(operands, 1);
  }

  bool is_covered(std::span<const u64> operands, double expected) const {
    const Type type = info_.result;
    // Billow defines these for every float.
    if ((is("convert.") && !ir::is_float(type) && type != Type::boolean) || is("isnan.") ||
        is("isinf.") || is("copysign.")) {
      return true;
    }
    for (std::size_t at = 0; at < operands.size(); ++at) {
      if (ir::is_float(info_.operands[at]) &&
          !is_ordinary(info_.operands[at], operand(operands, at), false)) {
        return false;
      }
    }
    return (!ir::is_float(type) || is_ordinary(type, expected, true)) &&
           is_within(accuracy_.domain, operand(operands, operands.size() - 1)) &&
           (!is_fma() || is_ordinary(type, product(operands), true));
  }

  double allowance(std::span<const u64> operands, double expected) const {
    const Type type = info_.result;
    if (!ir::is_float(type)) {
      return 0;
    }
    const double x = operand(operands, operands.size() - 1);
    if (accuracy_.absolute > 0 && is_within(accuracy_.near, x)) {
      return accuracy_.absolute;
    }
    const double units =
        std::abs(x) + (is("pow.") && expected != 0 ? std::abs(std::log2(std::abs(expected))) : 0);
    // The reference is itself rounded to the nearest float, and an `fma` may round its product.
    return (std::round(accuracy_.ulps + (accuracy_.ulps_per_unit * units)) * ulp(type, expected)) +
           (is_fma() ? ulp(type, product(operands)) : 0);
  }

  std::string bound() const {
    std::vector<std::string> parts;
    if (accuracy_.absolute > 0) {
      parts.push_back(fmt::format("2^{} for |x| from {:g} to {:g}", std::ilogb(accuracy_.absolute),
                                  accuracy_.near.low, accuracy_.near.high));
    }
    if (accuracy_.ulps > 0) {
      parts.push_back(fmt::format("{}{} ULP{}", accuracy_.ulps,
                                  accuracy_.ulps_per_unit > 0
                                      ? fmt::format(" + {}{}", accuracy_.ulps_per_unit,
                                                    is("pow.") ? "(|y| + |y log2 x|)" : "|x|")
                                      : "",
                                  is_fma() ? ", and 1 of the product" : ""));
    }
    return parts.empty() ? "exact" : fmt::to_string(fmt::join(parts, ", else "));
  }

  std::string text_of(std::span<const u64> operands) const {
    std::vector<std::string> parts;
    for (const u64 bits : operands) {
      parts.push_back(ir::eval::with_value(info_.operands[parts.size()], bits,
                                           [](auto value) { return fmt::to_string(value); }));
    }
    return fmt::to_string(fmt::join(parts, ", "));
  }

  const ProbeInfo& info_;
  const ir::Accuracy& accuracy_;
  Finding finding_;
  double worst_share_ = 0;  ///< Of its allowance.
};

}  // namespace

Finding conform::judge(const Device& device, const Probe& probe) {
  const Device reference(
      std::make_shared<runtime::Context>(reference::find_device().open(), DeviceOptions{}.timeout));
  const std::vector<u64> operands = cases_for(probe);
  const std::vector<u64> expected = run(reference, probe, operands);
  const std::vector<u64> found = run(device, probe, operands);
  const std::size_t arity = probe.info.operands.size();
  Judge judge(probe);
  for (std::size_t number = 0; number < found.size(); ++number) {
    judge.add(std::span(operands).subspan(number * arity, arity), expected[number], found[number]);
  }
  return judge.finding();
}

Certificate certify(const Device& device) {
  const std::vector<Probe> all = conform::all_probes(device.info().limits);
  Certificate certificate{device.info(), std::vector<Finding>(all.size())};
  // Most of the time goes to compiling the probes.
  parallel_for(all.size(),
               [&](u64 number) { certificate.findings[number] = judge(device, all[number]); });
  return certificate;
}

}  // namespace billow
