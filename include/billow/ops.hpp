#pragma once

/// The ops that are functions. docs/semantics.md defines each.

#include "billow/maths.hpp"

namespace billow {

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

/// A place in a grid of up to three dimensions, or a size: `const auto [x, y, z] = global_id();`
struct Index3 {
  Val<u32> x;
  Val<u32> y;
  Val<u32> z;
};

/// The four above, along each axis. The numbers above count along x first.
Index3 local_id(Location where = Location::current());
Index3 group_id(Location where = Location::current());
Index3 group_counts(Location where = Location::current());
Index3 global_id(Location where = Location::current());

/// `if_true` where `condition` holds and otherwise `if_false`; both are evaluated.
template <class A, class B>
auto select(const Val<bool>& condition, const A& if_true, const B& if_false,
            Location where = Location::current()) {
  using T = detail::Common<A, B>;
  const Val<T> a = detail::spread<T>(if_true, where);
  const Val<T> b = detail::spread<T>(if_false, where);
  if constexpr (Scalar<T>) {
    return detail::emit<T>(ir::Op::select, where, condition, a, b);
  } else {
    return detail::memberwise<T>(
        [&](const auto& x, const auto& y) { return select(condition, x, y, where); }, a, b);
  }
}

/// The same for each component of a vector of conditions.
template <detail::DeviceVector X, class A, class B>
auto select(const X& conditions, const A& if_true, const B& if_false,
            Location where = Location::current()) {
  using Shape = typename X::Type;
  using T = detail::Shaped<Shape, detail::Component<detail::Common<A, B>>>;
  return detail::emit<T>(ir::Op::select, where, Val<detail::Shaped<Shape, bool>>(conditions, where),
                         detail::spread<T>(if_true, where), detail::spread<T>(if_false, where));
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
  return billow::min(billow::max(x, low, where), high, where);  // Not `std::min`, with a comparer.
}

template <detail::OnDevice X>
  requires detail::Signed<detail::Component<typename X::Type>>
auto abs(const X& x, Location where = Location::current()) {
  return detail::emit_alike(ir::Op::abs, where, x);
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

namespace detail {

/// The components of a vector, combined in order.
template <class T>
Val<Component<T>> across(ir::Op op, const Val<T>& vector, const Location& where) {
  using C = Component<T>;
  const Val<C> first_two = emit<C>(op, where, vector.x, vector.y);
  if constexpr (std::same_as<T, Vec2<C>>) {
    return first_two;
  } else {
    return emit<C>(op, where, emit<C>(op, where, first_two, vector.z), vector.w);
  }
}

template <class X>
concept Conditions = DeviceVector<X> && std::same_as<Component<typename X::Type>, bool>;

}  // namespace detail

/// The sum of the products of two vectors' components.
template <detail::DeviceVector A, detail::DeviceVector B>
  requires detail::Alike<A, B>
auto dot(const A& a, const B& b, Location where = Location::current()) {
  return detail::across(ir::Op::add, detail::emit_alike(ir::Op::mul, where, a, b), where);
}

/// Whether a comparison of vectors holds for some component, and for every one.
template <detail::Conditions X>
Val<bool> any(const X& conditions, Location where = Location::current()) {
  return detail::across(ir::Op::bit_or, Val<typename X::Type>(conditions, where), where);
}
template <detail::Conditions X>
Val<bool> all(const X& conditions, Location where = Location::current()) {
  return detail::across(ir::Op::bit_and, Val<typename X::Type>(conditions, where), where);
}

}  // namespace billow
