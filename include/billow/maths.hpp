#pragma once

/// The functions of floats. Each takes any float type, and vectors component by component. A 16-bit
/// float is computed as `f32` and rounded. docs/semantics.md gives the bounds on their errors.

#include "billow/convert.hpp"

namespace billow {
namespace detail {

template <class... X>
concept Floats = Alike<X...> && Float<Component<Common<X...>>>;

template <class... X>
auto emit_float(ir::Op op, const Location& where, const X&... operands) {
  using T = Common<X...>;
  if constexpr (sizeof(Component<T>) < sizeof(f32)) {
    using Wide = Shaped<T, f32>;
    return convert<T>(emit<Wide>(op, where, convert<Wide>(spread<T>(operands, where), where)...),
                      where);
  } else {
    return emit_alike(op, where, operands...);
  }
}

template <class X>
auto emit_float_test(ir::Op op, const Location& where, const X& x) {
  using T = Common<X>;
  using Wide = std::conditional_t<sizeof(Component<T>) < sizeof(f32), Shaped<T, f32>, T>;
  return emit<Shaped<T, bool>>(op, where, convert<Wide>(x, where));
}

}  // namespace detail

// The overload for `f32` also takes a host constant.
#define BILLOW_DETAIL_FLOAT_FUNCTION(name, op)                                    \
  inline Val<f32> name(const Val<f32>& x, Location where = Location::current()) { \
    return detail::emit<f32>(ir::Op::op, where, x);                               \
  }                                                                               \
  template <detail::Floats X>                                                     \
  auto name(const X& x, Location where = Location::current()) {                   \
    return detail::emit_float(ir::Op::op, where, x);                              \
  }

BILLOW_DETAIL_FLOAT_FUNCTION(sqrt, sqrt)
BILLOW_DETAIL_FLOAT_FUNCTION(floor, floor)
BILLOW_DETAIL_FLOAT_FUNCTION(ceil, ceil)
/// To the nearest whole number, and halves to the even one.
BILLOW_DETAIL_FLOAT_FUNCTION(round, round)
BILLOW_DETAIL_FLOAT_FUNCTION(trunc, trunc)

/// `a * b + c`, which a device may round once or twice.
inline Val<f32> fma(const Val<f32>& a, const Val<f32>& b, const Val<f32>& c,
                    Location where = Location::current()) {
  return detail::emit<f32>(ir::Op::fma, where, a, b, c);
}
template <class A, class B, class C>
  requires detail::Floats<A, B, C>
auto fma(const A& a, const B& b, const C& c, Location where = Location::current()) {
  return detail::emit_float(ir::Op::fma, where, a, b, c);
}

/// These three look only at the bits, so they are right on a device that assumes finite floats.
template <detail::Floats X>
auto isnan(const X& x, Location where = Location::current()) {
  return detail::emit_float_test(ir::Op::isnan, where, x);
}
template <detail::Floats X>
auto isinf(const X& x, Location where = Location::current()) {
  return detail::emit_float_test(ir::Op::isinf, where, x);
}
template <class A, class B>
  requires detail::Floats<A, B>
auto copysign(const A& magnitude, const B& sign, Location where = Location::current()) {
  return detail::emit_float(ir::Op::copysign, where, magnitude, sign);
}

/// The functions from here to `pow` do not take `f64`. `rsqrt` is the reciprocal of `sqrt`.
BILLOW_DETAIL_FLOAT_FUNCTION(rsqrt, rsqrt)
BILLOW_DETAIL_FLOAT_FUNCTION(sin, sin)
BILLOW_DETAIL_FLOAT_FUNCTION(cos, cos)
BILLOW_DETAIL_FLOAT_FUNCTION(atan, atan)
BILLOW_DETAIL_FLOAT_FUNCTION(exp, exp)
BILLOW_DETAIL_FLOAT_FUNCTION(exp2, exp2)
BILLOW_DETAIL_FLOAT_FUNCTION(log, log)
BILLOW_DETAIL_FLOAT_FUNCTION(log2, log2)
BILLOW_DETAIL_FLOAT_FUNCTION(tanh, tanh)
BILLOW_DETAIL_FLOAT_FUNCTION(erf, erf)

/// As in C, a negative base needs a whole exponent, and anything to the power of zero is 1.
template <class A, class B>
  requires detail::Floats<A, B>
auto pow(const A& base, const B& exponent, Location where = Location::current()) {
  return detail::emit_float(ir::Op::pow, where, base, exponent);
}

namespace precise {

/// Within 2 ULP for every finite `f32`, on every device; subnormals may still be flushed.
BILLOW_DETAIL_FLOAT_FUNCTION(sin, precise_sin)
BILLOW_DETAIL_FLOAT_FUNCTION(cos, precise_cos)
BILLOW_DETAIL_FLOAT_FUNCTION(exp, precise_exp)
BILLOW_DETAIL_FLOAT_FUNCTION(log, precise_log)

/// Each is rounded once, and no driver reorders it or fuses it with another op, as it may the plain
/// operators. Compensated summation needs that.
template <class A, class B>
  requires detail::Floats<A, B>
auto add(const A& a, const B& b, Location where = Location::current()) {
  return detail::emit_float(ir::Op::precise_add, where, a, b);
}
template <class A, class B>
  requires detail::Floats<A, B>
auto sub(const A& a, const B& b, Location where = Location::current()) {
  return detail::emit_float(ir::Op::precise_sub, where, a, b);
}
template <class A, class B>
  requires detail::Floats<A, B>
auto mul(const A& a, const B& b, Location where = Location::current()) {
  return detail::emit_float(ir::Op::precise_mul, where, a, b);
}

}  // namespace precise

#undef BILLOW_DETAIL_FLOAT_FUNCTION

}  // namespace billow
