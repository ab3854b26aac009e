#pragma once

/// From one type to another. A vector goes component by component, to a vector of its length.

#include "billow/value.hpp"

namespace billow {
namespace detail {

template <class To, class From>
Val<To> cast(ir::Op op, const Val<From>& value, const Location& where) {
  if constexpr (Scalar<To>) {
    return Val<To>(builder().cast(op, ir_type<To>, value.ir(), where));
  } else {
    return memberwise<To>([&](const auto& x) { return cast<Component<To>>(op, x, where); }, value);
  }
}

template <class X, class To>
concept CastsTo = OnDevice<X> && Scalar<Component<typename X::Type>> &&
                  std::same_as<Shaped<typename X::Type, Component<To>>, To>;

}  // namespace detail

/// The same number as another type. Integers wrap. Floats truncate and saturate to integers, and
/// NaN gives zero.
template <DeviceType To, detail::CastsTo<To> X>
Val<To> convert(const X& x, Location where = Location::current()) {
  return detail::cast<To>(ir::Op::convert, Val<typename X::Type>(x, where), where);
}

/// The same bits as another type of the same size.
template <DeviceType To, detail::CastsTo<To> X>
  requires(sizeof(To) == sizeof(typename X::Type))
Val<To> bitcast(const X& x, Location where = Location::current()) {
  return detail::cast<To>(ir::Op::bitcast, Val<typename X::Type>(x, where), where);
}

}  // namespace billow
