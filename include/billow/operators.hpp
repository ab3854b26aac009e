#pragma once

/// How C++ expressions on scalars and vectors become instructions. None of this is public.

#include <bit>
#include <utility>

#include "billow/types.hpp"

namespace billow {

template <class T>
class Val;
template <class T>
class Ref;

namespace detail {

/// The builder that this thread is recording into; an error outside a kernel.
ir::Builder& builder();

/// While it lives, what is recorded from the file that made it is put down to `caller`, so that an
/// error inside a library's device function names the user's line.
class OnBehalfOf {
 public:
  explicit OnBehalfOf(const Location& caller, Location here = Location::current());
  OnBehalfOf(const OnBehalfOf&) = delete;
  OnBehalfOf& operator=(const OnBehalfOf&) = delete;
  ~OnBehalfOf();

 private:
  ir::Builder& builder_;
};

template <class T>
concept Ordered = Scalar<T> && !std::same_as<T, bool>;
template <class T>
concept Number = Ordered<T> && !Enumeration<T>;
template <class T>
concept Integer = Number<T> && std::integral<T>;
template <class T>
concept Float = Number<T> && !std::integral<T>;
template <class T>
concept Signed = Float<T> || std::is_signed_v<T>;

/// A host value that may stand for a device T: any integer or enumerator for an integer, an `f32`
/// for any float, and otherwise T itself.
template <class Host, class T>
concept ConstantFor =
    std::same_as<Host, T> || (Float<T> && std::same_as<Host, f32>) ||
    (Integer<T> && !std::same_as<Host, bool> && (std::integral<Host> || std::is_enum_v<Host>));

template <Scalar T>
u64 bits_of(T value) {
  if constexpr (std::same_as<T, f64>) {
    return std::bit_cast<u64>(value);
  } else if constexpr (sizeof(T) == sizeof(u32)) {
    return std::bit_cast<u32>(value);
  } else if constexpr (sizeof(T) == sizeof(u16)) {
    return std::bit_cast<u16>(value);
  } else if constexpr (sizeof(T) == sizeof(u8)) {
    return std::bit_cast<u8>(value);
  } else {
    return static_cast<u64>(value);
  }
}

/// Each refuses a value that does not fit.
ir::Value integer_constant(ir::Type type, u64 bits, bool is_negative, const Location& where);
ir::Value float_constant(ir::Type type, f32 value, const Location& where);

template <Scalar T, class Host>
ir::Value constant_for(Host host, const Location& where) {
  if constexpr (std::same_as<Host, T>) {
    return builder().constant(ir_type<T>, bits_of(host), where);
  } else if constexpr (Float<T>) {
    return float_constant(ir_type<T>, host, where);
  } else if constexpr (std::is_enum_v<Host>) {
    return constant_for<T>(static_cast<std::underlying_type_t<Host>>(host), where);
  } else {
    return integer_constant(ir_type<T>, static_cast<u64>(host), std::cmp_less(+host, 0), where);
  }
}

template <class Source, class T>
concept Gives = std::constructible_from<Val<T>, const Source&, Location>;

/// The same, or a scalar that stands for each component of a vector.
template <class Source, class T>
concept Spreads = Gives<Source, T> || (is_vector<T> && Gives<Source, Component<T>>);

template <class T, Spreads<T> Source>
Val<T> spread(const Source& source, const Location& where) {
  if constexpr (Gives<Source, T>) {
    return Val<T>(source, where);
  } else {
    const Val<Component<T>> each(source, where);
    return map_members<T, Val>([&](auto) { return each; });
  }
}

/// An operand of an operator. Operators cannot have a default argument, so the implicit conversion
/// to this type is what captures the caller's line.
template <class T, bool spreads = false>
struct Operand {
  template <class Source>
    requires(Gives<Source, T> || (spreads && Spreads<Source, T>))
  Operand(const Source& source, Location line = Location::current())
      : value(spread<T>(source, line)), where(line) {}

  Val<T> value;
  Location where;
};

template <class T>
using OperandOf = const Operand<T, is_vector<T>>&;

template <class T, class Apply, class... Sources>
Val<T> memberwise(Apply apply, const Sources&... sources) {
  return map_members<T, Val>([&](auto member) { return apply(member.of(sources)...); });
}

/// Appends an op; on vectors, one for each component.
template <DeviceType Result, class... T>
Val<Result> emit(ir::Op op, const Location& where, const Val<T>&... operands) {
  if constexpr (Scalar<Result>) {
    return Val<Result>(builder().emit(op, {operands.ir()...}, where));
  } else {
    return memberwise<Result>(
        [&](const auto&... parts) { return emit<Component<Result>>(op, where, parts...); },
        operands...);
  }
}

/// The operators of scalars and vectors, found by argument-dependent lookup from `Val` and `Ref`.
template <class T>
struct Operators {
  using C = Component<T>;
  using In = OperandOf<T>;
  using Count = OperandOf<Shaped<T, u32>>;
  using enum ir::Op;

  // clang-format off
  friend Val<T> operator+(In a, In b) requires Number<C> { return emit<T>(add, a.where, a.value, b.value); }
  friend Val<T> operator-(In a, In b) requires Number<C> { return emit<T>(sub, a.where, a.value, b.value); }
  friend Val<T> operator*(In a, In b) requires Number<C> { return emit<T>(mul, a.where, a.value, b.value); }
  friend Val<T> operator/(In a, In b) requires Number<C> { return emit<T>(div, a.where, a.value, b.value); }
  friend Val<T> operator%(In a, In b) requires Integer<C> { return emit<T>(rem, a.where, a.value, b.value); }
  friend Val<T> operator&(In a, In b) requires Integer<C> { return emit<T>(bit_and, a.where, a.value, b.value); }
  friend Val<T> operator|(In a, In b) requires Integer<C> { return emit<T>(bit_or, a.where, a.value, b.value); }
  friend Val<T> operator^(In a, In b) requires Integer<C> { return emit<T>(bit_xor, a.where, a.value, b.value); }
  friend Val<T> operator<<(In a, Count b) requires Integer<C> { return emit<T>(shl, a.where, a.value, b.value); }
  friend Val<T> operator>>(In a, Count b) requires Integer<C> { return emit<T>(shr, a.where, a.value, b.value); }
  friend Val<T> operator~(In a) requires Integer<C> { return emit<T>(bit_not, a.where, a.value); }
  friend Val<T> operator-(In a) requires Signed<C> { return emit<T>(neg, a.where, a.value); }
  friend auto operator==(In a, In b) { return compare(eq, a, b); }
  friend auto operator!=(In a, In b) { return compare(ne, a, b); }
  friend auto operator<(In a, In b) requires Ordered<C> { return compare(lt, a, b); }
  friend auto operator<=(In a, In b) requires Ordered<C> { return compare(le, a, b); }
  friend auto operator>(In a, In b) requires Ordered<C> { return compare(lt, b, a); }
  friend auto operator>=(In a, In b) requires Ordered<C> { return compare(le, b, a); }
  /// Both sides are evaluated; pass a lambda on the right for one that should not be.
  friend Val<T> operator&&(In a, In b) requires std::same_as<C, bool> { return emit<T>(bit_and, a.where, a.value, b.value); }
  friend Val<T> operator||(In a, In b) requires std::same_as<C, bool> { return emit<T>(bit_or, a.where, a.value, b.value); }
  friend Val<T> operator!(In a) requires std::same_as<C, bool> { return emit<T>(bit_not, a.where, a.value); }
  // clang-format on

 private:
  static auto compare(ir::Op op, In a, In b) {
    return emit<Shaped<T, bool>>(op, a.where, a.value, b.value);
  }
};

template <class T>
struct NoOperators {};

template <class T>
using OperatorsIfVector = std::conditional_t<is_vector<T>, Operators<T>, NoOperators<T>>;

/// The compound assignments of a `Ref<T>`.
template <class T>
class Updates {
 public:
  Ref<T>& operator+=(OperandOf<T> b) { return billow_update(ir::Op::add, b); }
  Ref<T>& operator-=(OperandOf<T> b) { return billow_update(ir::Op::sub, b); }
  Ref<T>& operator*=(OperandOf<T> b) { return billow_update(ir::Op::mul, b); }
  Ref<T>& operator/=(OperandOf<T> b) { return billow_update(ir::Op::div, b); }
  Ref<T>& operator%=(OperandOf<T> b) { return billow_update(ir::Op::rem, b); }
  Ref<T>& operator&=(OperandOf<T> b) { return billow_update(ir::Op::bit_and, b); }
  Ref<T>& operator|=(OperandOf<T> b) { return billow_update(ir::Op::bit_or, b); }
  Ref<T>& operator^=(OperandOf<T> b) { return billow_update(ir::Op::bit_xor, b); }
  Ref<T>& operator<<=(OperandOf<Shaped<T, u32>> b) { return billow_update(ir::Op::shl, b); }
  Ref<T>& operator>>=(OperandOf<Shaped<T, u32>> b) { return billow_update(ir::Op::shr, b); }

 private:
  /// Its name keeps clear of a struct's members.
  template <class Right>
  Ref<T>& billow_update(ir::Op op, const Right& b) {
    static_assert(Scalar<T> || is_vector<T>, "a struct has no arithmetic: update its members");
    auto& place = static_cast<Ref<T>&>(*this);
    return place = Operand<T>(emit<T>(op, b.where, Val<T>(place, b.where), b.value), b.where);
  }
};

template <class X>
concept OnDevice =
    std::derived_from<X, Val<typename X::Type>> || std::derived_from<X, Ref<typename X::Type>>;

template <class X>
concept DeviceVector = OnDevice<X> && is_vector<typename X::Type>;

/// The type of the first vector among the arguments, or else of the first device value; for
/// constants alone, the unsigned type of a plain integer.
template <class X, class... Rest>
auto first_type() {
  if constexpr (DeviceVector<X> || (OnDevice<X> && !(DeviceVector<Rest> || ...))) {
    return typename X::Type{};
  } else if constexpr (sizeof...(Rest) > 0) {
    return first_type<Rest...>();
  } else {
    return std::conditional_t<ConstantFor<X, u32> && !Enumeration<X>, u32, X>{};
  }
}

template <class... X>
using Common = decltype(first_type<X...>());

/// Arguments of one scalar type or vectors of it, at least one of them on the device.
template <class... X>
concept Alike =
    (OnDevice<X> || ...) && Scalar<Component<Common<X...>>> && (Spreads<X, Common<X...>> && ...);

template <class... X>
auto emit_alike(ir::Op op, const Location& where, const X&... operands) {
  using T = Common<X...>;
  return emit<T>(op, where, spread<T>(operands, where)...);
}

}  // namespace detail
}  // namespace billow
