#pragma once

/// Control flow on the device. Each body is a lambda, which is recorded once.

#include <string>
#include <vector>

#include "billow/ops.hpp"

namespace billow {
namespace detail {

/// Refuses what a body returned, unless that is just the result of its last store or atomic.
void refuse_returned(const std::optional<ir::Value>& value, bool is_place, const Location& where);

template <class Body>
ir::Value close_after(const Body& body, const Location& where) {
  using Result = std::remove_cvref_t<decltype(body())>;
  if constexpr (OnDevice<Result> || std::is_arithmetic_v<Result>) {
    const Result& result = body();
    if constexpr (requires { ir::Value(result.ir()); }) {
      refuse_returned(result.ir(), false, where);
    } else {
      refuse_returned({}, requires { result.ir(); }, where);
    }
  } else {
    body();
  }
  return builder().emit(ir::Op::end, {}, where);
}

/// Puts what was recorded since a chain of `depth` nested `if_`s into an `else_` of the innermost,
/// whose `end` is given.
void reopen_chain(ir::Value end, u32 depth, const Location& where);
/// Refuses an `else_` that does not come straight after such a chain.
void require_last(ir::Value end, u32 depth, const Location& where);
void close_regions(u32 count, const Location& where);

/// Refuses a label that is there already.
void add_label(std::vector<u64>& labels, u64 label, const Location& where);
Val<bool> is_among(ir::Value value, std::span<const u64> labels, const Location& where);

}  // namespace detail

/// What `if_` returns, so that `else_if` or `else_` can follow it.
class Branch {
 public:
  explicit Branch(ir::Value end, u32 depth = 1) : end_(end), depth_(depth) {}

  /// `condition` is evaluated only where the earlier ones were false.
  template <std::invocable Body>
  Branch else_if(const Val<bool>& condition, const Body& body,
                 Location where = Location::current()) && {
    detail::reopen_chain(end_, depth_, where);
    detail::builder().emit(ir::Op::if_, {condition.ir()}, where);
    const ir::Value end = detail::close_after(body, where);
    detail::close_regions(depth_, where);
    return Branch(end, depth_ + 1);
  }

  template <std::invocable Body>
  void else_(const Body& body, Location where = Location::current()) && {
    detail::require_last(end_, depth_, where);
    detail::reopen_chain(end_, depth_, where);
    detail::close_after(body, where);
    detail::close_regions(depth_ - 1, where);
  }

 private:
  ir::Value end_;
  u32 depth_;
};

template <std::invocable Body>
Branch if_(const Val<bool>& condition, const Body& body, Location where = Location::current()) {
  detail::builder().emit(ir::Op::if_, {condition.ir()}, where);
  return Branch(detail::close_after(body, where));
}

/// What `switch_` returns. Cases do not fall through, and a `break_` in one leaves the loop around.
template <Scalar T>
class Switch {
 public:
  explicit Switch(const Val<T>& value) : value_(value) {}

  template <std::invocable Body>
  Switch& case_(T label, const Body& body, Location where = Location::current()) {
    return case_({label}, body, where);
  }
  template <std::invocable Body>
  Switch& case_(std::initializer_list<T> labels, const Body& body,
                Location where = Location::current()) {
    const std::size_t first = labels_.size();
    for (const T label : labels) {
      detail::add_label(labels_, detail::bits_of(label), where);
    }
    if_(matches(first, where), body, where);
    return *this;
  }
  template <std::invocable Body>
  void default_(const Body& body, Location where = Location::current()) {
    if_(detail::emit<bool>(ir::Op::bit_not, where, matches(0, where)), body, where);
  }

 private:
  Val<bool> matches(std::size_t first, const Location& where) const {
    return detail::is_among(value_.ir(), std::span(labels_).subspan(first), where);
  }

  Val<T> value_;
  std::vector<u64> labels_;
};

/// `switch_(x).case_(1, body).case_({2, 3}, body).default_(body)`, for an integer or enumeration.
template <detail::OnDevice X>
  requires(detail::Integer<typename X::Type> || Enumeration<typename X::Type>)
Switch<typename X::Type> switch_(const X& value, Location where = Location::current()) {
  return Switch<typename X::Type>({value, where});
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
        return body();
      },
      where);
}

/// Runs `body(i)` for i = begin, begin + step, ... while i < end. The bounds are evaluated once.
/// It only counts up.
template <std::invocable<Val<u32>> Body>
void for_(const Val<u32>& begin, const Val<u32>& end, const Val<u32>& step, const Body& body,
          Location where = Location::current()) {
  const Val<u32> index = detail::emit<u32>(ir::Op::for_, where, begin, end, step);
  detail::close_after([&] { return body(index); }, where);
}

template <std::invocable<Val<u32>> Body>
void for_(const Val<u32>& begin, const Val<u32>& end, const Body& body,
          Location where = Location::current()) {
  for_(begin, end, {1, where}, body, where);
}

/// `a && b()`, where `b` runs only if `a` holds.
template <std::invocable Lazy>
Val<bool> operator&&(const detail::Operand<bool>& a, const Lazy& b) {
  const detail::OnBehalfOf caller(a.where);
  Var<bool> result(a.where);
  if_(a.value, [&] { result = b(); }, a.where);
  return result;
}

/// `a || b()`, where `b` runs only if `a` does not hold.
template <std::invocable Lazy>
Val<bool> operator||(const detail::Operand<bool>& a, const Lazy& b) {
  const detail::OnBehalfOf caller(a.where);
  return !(!a.value && [&] { return !b(); });
}

/// A trap. If `condition` is false the run ends in an `Error` that gives the tag, `value`, the
/// invocation and this line. The invocation itself carries on.
void check(const Val<bool>& condition, const std::string& tag, const Val<u32>& value = 0,
           Location where = Location::current());

namespace detail {

/// A format, which also captures the caller's line.
struct FormatAt {
  template <std::convertible_to<std::string> Text>
  FormatAt(const Text& format, Location line = Location::current()) : text(format), where(line) {}

  std::string text;
  Location where;
};

}  // namespace detail

/// Sends a line to the host, where `Device::printed` has it. The format is as for `std::format`,
/// and the values are device scalars: `print_("x = {}, bits {:#x}", x, bits)`.
template <detail::OnDevice... X>
  requires(Scalar<typename X::Type> && ...)
void print_(const detail::FormatAt& format, const X&... values) {
  const std::array<ir::Value, sizeof...(X)> all{
      Val<typename X::Type>(values, format.where).ir()...};
  detail::builder().print(format.text, all, format.where);
}

}  // namespace billow
