#pragma once

/// Control flow on the device. Each body is a lambda, which is recorded once.

#include <string>

#include "billow/ops.hpp"

namespace billow {
namespace detail {

template <class Body>
ir::Value close_after(const Body& body, const Location& where) {
  body();
  return builder().emit(ir::Op::end, {}, where);
}

}  // namespace detail

/// What `if_` returns, so that `else_` can follow it.
class Branch {
 public:
  explicit Branch(ir::Value end) : end_(end) {}

  template <std::invocable Body>
  void else_(const Body& body, Location where = Location::current()) && {
    detail::builder().reopen_as_else(end_, where);
    detail::close_after(body, where);
  }

 private:
  ir::Value end_;
};

template <std::invocable Body>
Branch if_(const Val<bool>& condition, const Body& body, Location where = Location::current()) {
  detail::builder().emit(ir::Op::if_, {condition.ir()}, where);
  return Branch(detail::close_after(body, where));
}

/// Leaves the innermost loop.
void break_(Location where = Location::current());
/// Leaves the innermost loop if `condition` holds.
void break_if(const Val<bool>& condition, Location where = Location::current());
/// Starts the innermost loop's next trip.
void continue_(Location where = Location::current());
/// Ends this invocation.
void return_(Location where = Location::current());

/// Repeats `body` until it breaks.
template <std::invocable Body>
void loop(const Body& body, Location where = Location::current()) {
  detail::builder().emit(ir::Op::loop, {}, where);
  detail::close_after(body, where);
}

/// Repeats `body` while `condition()` holds.
template <std::invocable Condition, std::invocable Body>
void while_(const Condition& condition, const Body& body, Location where = Location::current()) {
  loop(
      [&] {
        break_if(detail::emit<bool>(ir::Op::bit_not, where, Val<bool>(condition(), where)), where);
        body();
      },
      where);
}

/// Runs `body(i)` for i = begin, begin + step, ... while i < end. The bounds are evaluated once.
template <std::invocable<Val<u32>> Body>
void for_(const Val<u32>& begin, const Val<u32>& end, const Val<u32>& step, const Body& body,
          Location where = Location::current()) {
  const Val<u32> index = detail::emit<u32>(ir::Op::for_, where, begin, end, step);
  detail::close_after([&] { body(index); }, where);
}

template <std::invocable<Val<u32>> Body>
void for_(const Val<u32>& begin, const Val<u32>& end, const Body& body,
          Location where = Location::current()) {
  for_(begin, end, 1, body, where);
}

/// `a && b()`, where `b` runs only if `a` holds.
template <std::invocable Lazy>
Val<bool> operator&&(const detail::Operand<bool>& a, const Lazy& b) {
  Var<bool> result(a.where);
  if_(a.value, [&] { result = b(); }, a.where);
  return result;
}

/// `a || b()`, where `b` runs only if `a` does not hold.
template <std::invocable Lazy>
Val<bool> operator||(const detail::Operand<bool>& a, const Lazy& b) {
  return !(!a.value && [&] { return !b(); });
}

/// A trap. If `condition` is false the run ends in an `Error` that gives the tag, `value`, the
/// invocation and this line. The invocation itself carries on.
void check(const Val<bool>& condition, const std::string& tag, const Val<u32>& value = 0,
           Location where = Location::current());

}  // namespace billow
