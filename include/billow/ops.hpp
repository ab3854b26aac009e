#pragma once

/// The ops that are functions. docs/semantics.md defines each.

#include "billow/value.hpp"

namespace billow {
namespace detail {

template <class X>
concept OnDevice =
    std::derived_from<X, Val<typename X::Type>> || std::derived_from<X, Ref<typename X::Type>>;

/// The element type of the first device value among the arguments; for constants alone, the
/// unsigned type of a plain integer.
template <class X, class... Rest>
auto first_type() {
  if constexpr (OnDevice<X>) {
    return typename X::Type{};
  } else if constexpr (sizeof...(Rest) > 0) {
    return first_type<Rest...>();
  } else {
    return std::conditional_t<ConstantFor<X, u32> && !Enumeration<X>, u32, X>{};
  }
}

template <class... X>
using Common = decltype(first_type<X...>());

/// Arguments of one scalar type, at least one of them on the device.
template <class... X>
concept Alike = (OnDevice<X> || ...) && Scalar<Common<X...>> &&
                (std::convertible_to<const X&, Val<Common<X...>>> && ...);

template <class... X>
auto emit_alike(ir::Op op, const Location& where, const X&... operands) {
  using T = Common<X...>;
  return emit<T>(op, where, Val<T>(operands, where)...);
}

template <class T, class Apply, class... Sources>
Val<T> memberwise(Apply apply, const Sources&... sources) {
  return map_members<T, Val>([&](auto member) { return apply(member.of(sources)...); });
}

}  // namespace detail

/// The device that the kernel is being recorded for.
inline const Limits& target() {
  return detail::builder().target();
}

/// The invocations in a workgroup of the kernel being recorded; a host constant.
inline u32 workgroup_size() {
  return detail::builder().options().workgroup_size;
}

/// This invocation's number in its workgroup.
Val<u32> local_index(Location where = Location::current());
/// This workgroup's number in the grid.
Val<u32> group_index(Location where = Location::current());
/// The workgroups in the grid.
Val<u32> group_count(Location where = Location::current());
/// This invocation's number in the grid.
Val<u32> global_index(Location where = Location::current());

/// `if_true` where `condition` holds and otherwise `if_false`; both are evaluated.
template <class A, class B>
auto select(const Val<bool>& condition, const A& if_true, const B& if_false,
            Location where = Location::current()) {
  using T = detail::Common<A, B>;
  const Val<T> a(if_true, where);
  const Val<T> b(if_false, where);
  if constexpr (Scalar<T>) {
    return detail::emit<T>(ir::Op::select, where, condition, a, b);
  } else {
    return detail::memberwise<T>(
        [&](const auto& x, const auto& y) { return select(condition, x, y, where); }, a, b);
  }
}

template <class A, class B>
  requires detail::Alike<A, B>
auto min(const A& a, const B& b, Location where = Location::current()) {
  return detail::emit_alike(ir::Op::min, where, a, b);
}

template <class A, class B>
  requires detail::Alike<A, B>
auto max(const A& a, const B& b, Location where = Location::current()) {
  return detail::emit_alike(ir::Op::max, where, a, b);
}

template <class X, class A, class B>
  requires detail::Alike<X, A, B>
auto clamp(const X& x, const A& low, const B& high, Location where = Location::current()) {
  return min(max(x, low, where), high, where);
}

template <detail::OnDevice X>
  requires std::is_signed_v<typename X::Type>
auto abs(const X& x, Location where = Location::current()) {
  return detail::emit_alike(ir::Op::abs, where, x);
}

/// The same number as another type. Floats truncate and saturate, and NaN gives zero.
template <Scalar To, detail::OnDevice X>
Val<To> convert(const X& x, Location where = Location::current()) {
  const Val<typename X::Type> value(x, where);
  return Val<To>(detail::builder().cast(ir::Op::convert, detail::ir_type<To>, value.ir(), where));
}

/// The same 32 bits as another type.
template <Scalar To, detail::OnDevice X>
  requires(sizeof(To) == 4 && sizeof(typename X::Type) == 4)
Val<To> bitcast(const X& x, Location where = Location::current()) {
  const Val<typename X::Type> value(x, where);
  return Val<To>(detail::builder().cast(ir::Op::bitcast, detail::ir_type<To>, value.ir(), where));
}

/// Sums and differences that stop at the ends of the range.
Val<u32> add_sat(const Val<u32>& a, const Val<u32>& b, Location where = Location::current());
Val<u32> sub_sat(const Val<u32>& a, const Val<u32>& b, Location where = Location::current());
/// The upper half of the 64-bit product.
Val<u32> mul_hi(const Val<u32>& a, const Val<u32>& b, Location where = Location::current());
Val<u32> rotl(const Val<u32>& x, const Val<u32>& count, Location where = Location::current());
/// The high word of `high:low` shifted left by `count` modulo 32.
Val<u32> funnel_shl(const Val<u32>& low, const Val<u32>& high, const Val<u32>& count,
                    Location where = Location::current());
/// The low word of `high:low` shifted right by `count` modulo 32.
Val<u32> funnel_shr(const Val<u32>& low, const Val<u32>& high, const Val<u32>& count,
                    Location where = Location::current());
/// The `count` bits of `x` from bit `offset` up, as far as the word goes.
Val<u32> extract_bits(const Val<u32>& x, const Val<u32>& offset, const Val<u32>& count,
                      Location where = Location::current());
/// `x` with that field replaced by the low bits of `bits`.
Val<u32> insert_bits(const Val<u32>& x, const Val<u32>& bits, const Val<u32>& offset,
                     const Val<u32>& count, Location where = Location::current());
Val<u32> popcount(const Val<u32>& x, Location where = Location::current());
/// Leading and trailing zero bits; 32 for zero.
Val<u32> clz(const Val<u32>& x, Location where = Location::current());
Val<u32> ctz(const Val<u32>& x, Location where = Location::current());
Val<u32> reverse_bits(const Val<u32>& x, Location where = Location::current());

/// `a * b + c`, which a device may round once or twice.
Val<f32> fma(const Val<f32>& a, const Val<f32>& b, const Val<f32>& c,
             Location where = Location::current());
Val<f32> sqrt(const Val<f32>& x, Location where = Location::current());
/// The reciprocal of the square root.
Val<f32> rsqrt(const Val<f32>& x, Location where = Location::current());
Val<f32> sin(const Val<f32>& x, Location where = Location::current());
Val<f32> cos(const Val<f32>& x, Location where = Location::current());
Val<f32> atan(const Val<f32>& x, Location where = Location::current());
Val<f32> exp(const Val<f32>& x, Location where = Location::current());
Val<f32> exp2(const Val<f32>& x, Location where = Location::current());
Val<f32> log(const Val<f32>& x, Location where = Location::current());
Val<f32> log2(const Val<f32>& x, Location where = Location::current());
Val<f32> floor(const Val<f32>& x, Location where = Location::current());
Val<f32> ceil(const Val<f32>& x, Location where = Location::current());
/// To the nearest whole number, and halves to the even one.
Val<f32> round(const Val<f32>& x, Location where = Location::current());
Val<f32> trunc(const Val<f32>& x, Location where = Location::current());

namespace detail {

template <class X>
concept DeviceVector = OnDevice<X> && is_vector<typename X::Type>;

template <class T>
Val<T> vector_op(ir::Op op, const Operand<T>& a, const Operand<T>& b) {
  return memberwise<T>([&](const auto& x, const auto& y) { return emit_alike(op, a.where, x, y); },
                       a.value, b.value);
}

template <DeviceVector X>
using VectorOperand = const Operand<typename X::Type>&;

}  // namespace detail

/// Arithmetic on vectors works component by component.
template <detail::DeviceVector X>
auto operator+(const X& a, detail::VectorOperand<X> b) {
  return detail::vector_op(ir::Op::add, {a, b.where}, b);
}
template <detail::DeviceVector X>
auto operator-(const X& a, detail::VectorOperand<X> b) {
  return detail::vector_op(ir::Op::sub, {a, b.where}, b);
}
template <detail::DeviceVector X>
auto operator*(const X& a, detail::VectorOperand<X> b) {
  return detail::vector_op(ir::Op::mul, {a, b.where}, b);
}
template <detail::DeviceVector X>
auto operator/(const X& a, detail::VectorOperand<X> b) {
  return detail::vector_op(ir::Op::div, {a, b.where}, b);
}

}  // namespace billow
