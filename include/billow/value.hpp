#pragma once

/// Device values: `Val` is immutable, `Ref` names a place in memory, and `Var` is a variable.
/// They exist only while a kernel is being recorded, and each use appends to that kernel.

#include <array>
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

/// A host value that may stand for a device T: any integer or enumerator for an integer, and
/// otherwise T itself.
template <class Host, class T>
concept ConstantFor = std::same_as<Host, T> ||
                      (std::integral<T> && !std::same_as<T, bool> && !std::same_as<Host, bool> &&
                       (std::integral<Host> || std::is_enum_v<Host>));

template <Scalar T>
u64 bits_of(T value) {
  if constexpr (std::same_as<T, f32>) {
    return std::bit_cast<u32>(value);
  } else {
    return static_cast<u64>(value);
  }
}

/// An operand of an operator. Operators cannot have a default argument, so the implicit conversion
/// to this type is what captures the caller's line.
template <class T>
struct Operand {
  template <class Source>
    requires std::constructible_from<Val<T>, const Source&, Location>
  Operand(const Source& source, Location line = Location::current())
      : value(source, line), where(line) {}

  Val<T> value;
  Location where;
};

template <Scalar Result, class... T>
Val<Result> emit(ir::Op op, const Location& where, const Val<T>&... operands) {
  return Val<Result>(builder().emit(op, {operands.ir()...}, where));
}

template <class T>
concept Ordered = Scalar<T> && !std::same_as<T, bool>;
template <class T>
concept Number = Ordered<T> && !Enumeration<T>;
template <class T>
concept Integer = Number<T> && std::integral<T>;

/// The operators of scalars, found by argument-dependent lookup from `Val` and `Ref` alike.
template <class T>
struct Operators {
  using In = const Operand<T>&;
  using Count = const Operand<std::conditional_t<Scalar<T>, u32, T>>&;  // Not yet complete.
  using enum ir::Op;

  // clang-format off
  friend Val<T> operator+(In a, In b) requires Number<T> { return emit<T>(add, a.where, a.value, b.value); }
  friend Val<T> operator-(In a, In b) requires Number<T> { return emit<T>(sub, a.where, a.value, b.value); }
  friend Val<T> operator*(In a, In b) requires Number<T> { return emit<T>(mul, a.where, a.value, b.value); }
  friend Val<T> operator/(In a, In b) requires Number<T> { return emit<T>(div, a.where, a.value, b.value); }
  friend Val<T> operator%(In a, In b) requires Integer<T> { return emit<T>(rem, a.where, a.value, b.value); }
  friend Val<T> operator&(In a, In b) requires Integer<T> { return emit<T>(bit_and, a.where, a.value, b.value); }
  friend Val<T> operator|(In a, In b) requires Integer<T> { return emit<T>(bit_or, a.where, a.value, b.value); }
  friend Val<T> operator^(In a, In b) requires Integer<T> { return emit<T>(bit_xor, a.where, a.value, b.value); }
  friend Val<T> operator<<(In a, Count b) requires Integer<T> { return emit<T>(shl, a.where, a.value, b.value); }
  friend Val<T> operator>>(In a, Count b) requires Integer<T> { return emit<T>(shr, a.where, a.value, b.value); }
  friend Val<T> operator~(In a) requires Integer<T> { return emit<T>(bit_not, a.where, a.value); }
  friend Val<T> operator-(In a) requires std::is_signed_v<T> { return emit<T>(neg, a.where, a.value); }
  friend auto operator==(In a, In b) { return compare(eq, a, b); }
  friend auto operator!=(In a, In b) { return compare(ne, a, b); }
  friend auto operator<(In a, In b) requires Ordered<T> { return compare(lt, a, b); }
  friend auto operator<=(In a, In b) requires Ordered<T> { return compare(le, a, b); }
  friend auto operator>(In a, In b) requires Ordered<T> { return compare(lt, b, a); }
  friend auto operator>=(In a, In b) requires Ordered<T> { return compare(le, b, a); }
  /// Both sides are evaluated; pass a lambda on the right for one that should not be.
  friend Val<T> operator&&(In a, In b) requires std::same_as<T, bool> { return emit<T>(bit_and, a.where, a.value, b.value); }
  friend Val<T> operator||(In a, In b) requires std::same_as<T, bool> { return emit<T>(bit_or, a.where, a.value, b.value); }
  friend Val<T> operator!(In a) requires std::same_as<T, bool> { return emit<T>(bit_not, a.where, a.value); }
  // clang-format on

 private:
  static auto compare(ir::Op op, In a, In b) { return emit<bool>(op, a.where, a.value, b.value); }
};

}  // namespace detail

/// A scalar on the device. It cannot be assigned to, and does not convert to a host value.
template <Scalar T>
class Val<T> : detail::Operators<T> {
 public:
  using Type = T;

  /// Zero.
  Val() : Val(T{}) {}
  /// A host value becomes a constant of the kernel.
  template <detail::ConstantFor<T> Host>
  Val(Host host, Location where = Location::current())
      : value_(detail::builder().constant(detail::ir_type<T>, detail::bits_of(static_cast<T>(host)),
                                          where)) {}
  /// What the place holds now.
  Val(const Ref<T>& place, Location where = Location::current())
      : value_(detail::builder().access(ir::Op::load, place.ir(), {}, where)) {}
  /// Adopts a value of the untyped builder.
  explicit Val(ir::Value value) : value_(value) {}
  Val(const Val& other, Location /*where*/) : Val(other) {}
  Val(const Val&) = default;
  Val& operator=(const Val&) = delete;

  ir::Value ir() const { return value_; }

 private:
  ir::Value value_;
};

/// A scalar in memory. Assignment stores; any other use loads.
template <Scalar T>
class Ref<T> : detail::Operators<T> {
  using In = const detail::Operand<T>&;

 public:
  using Type = T;

  Ref(const ir::Place& place, Location where) : place_(place), where_(where) {}
  Ref(const Ref&) = default;

  Ref& operator=(In source) { return store(source.value, source.where); }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is a load and a store.
  Ref& operator=(const Ref& source) { return store(Val<T>(source, where_), where_); }
  Ref& operator+=(In b) { return update(ir::Op::add, b); }
  Ref& operator-=(In b) { return update(ir::Op::sub, b); }
  Ref& operator*=(In b) { return update(ir::Op::mul, b); }
  Ref& operator/=(In b) { return update(ir::Op::div, b); }
  Ref& operator%=(In b) { return update(ir::Op::rem, b); }
  Ref& operator&=(In b) { return update(ir::Op::bit_and, b); }
  Ref& operator|=(In b) { return update(ir::Op::bit_or, b); }
  Ref& operator^=(In b) { return update(ir::Op::bit_xor, b); }
  Ref& operator<<=(const detail::Operand<u32>& b) { return update(ir::Op::shl, b); }
  Ref& operator>>=(const detail::Operand<u32>& b) { return update(ir::Op::shr, b); }

  const ir::Place& ir() const { return place_; }

 private:
  template <class U>
  Ref& update(ir::Op op, const detail::Operand<U>& b) {
    return store(detail::emit<T>(op, b.where, Val<T>(*this, b.where), b.value), b.where);
  }
  Ref& store(const Val<T>& value, const Location& where) {
    detail::builder().access(ir::Op::store, place_, std::array{value.ir()}, where);
    return *this;
  }

  ir::Place place_;
  Location where_;
};

namespace detail {

/// Takes a T from a loaded element, starting at `field`, which moves past it.
template <DeviceType T>
Val<T> unpack(ir::Value element, u32& field, const Location& where) {
  if constexpr (Scalar<T>) {
    return Val<T>(builder().part(ir::Op::extract, element, field++, where));
  } else {
    return map_members<T, Val>(
        [&]<class M>(M) { return unpack<TypeOf<M>>(element, field, where); });
  }
}

}  // namespace detail

/// A vector or struct on the device, whose members are `Val`s. Name them to build one:
/// `Val<Vec2<u32>>{{.x = a, .y = b}}`. Those left out are zero.
template <Aggregate T>
class Val<T> : public T::template BillowFields<Val> {
  using Fields = typename T::template BillowFields<billow::Val>;

 public:
  using Type = T;

  Val() = default;
  Val(const Fields& fields) : Fields(fields) {}
  /// What the place holds now.
  Val(const Ref<T>& place, Location where = Location::current()) : Fields(load(place, where)) {}
  Val(const Val& other, Location /*where*/) : Fields(other) {}

 private:
  static Fields load(const Ref<T>& place, const Location& where) {
    if (place.is_whole_vector()) {
      u32 field = 0;
      return detail::unpack<T>(
          detail::builder().access(ir::Op::load_element, place.ir(), {}, where), field, where);
    }
    return detail::map_members<T, billow::Val>(
        [&]<class M>(M member) { return Val<detail::TypeOf<M>>(member.of(place), where); });
  }
};

/// A vector or struct in memory, whose members are `Ref`s.
template <Aggregate T>
class Ref<T> : public T::template BillowFields<Ref> {
  using Fields = typename T::template BillowFields<billow::Ref>;

 public:
  using Type = T;

  Ref(const ir::Place& place, Location where, bool whole = true)
      : Fields(members_at(place, where)), place_(place), where_(where), whole_(whole) {}
  Ref(const Ref&) = default;

  Ref& operator=(const detail::Operand<T>& source) {
    if (is_whole_vector()) {
      store_vector(source);
    } else {
      detail::each_member<T>([&]<class M>(M member) {
        member.of(*this) =
            detail::Operand<detail::TypeOf<M>>(member.of(source.value), source.where);
      });
    }
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is a load and a store.
  Ref& operator=(const Ref& source) {
    *this = detail::Operand<T>(source, where_);
    return *this;
  }

  const ir::Place& ir() const { return place_; }
  /// Whether one access moves all of it; a vector inside a struct moves field by field.
  bool is_whole_vector() const { return detail::is_vector<T> && whole_; }

 private:
  static Fields members_at(ir::Place place, const Location& where) {
    return detail::map_members<T, billow::Ref>([&]<class M>(M) {
      using Member = detail::TypeOf<M>;
      const ir::Place start = place;
      place.field += static_cast<u32>(detail::element_of<Member>().fields.size());
      if constexpr (Scalar<Member>) {
        return Ref<Member>(start, where);
      } else {
        return Ref<Member>(start, where, false);
      }
    });
  }

  void store_vector(const detail::Operand<T>& source) const {
    if constexpr (detail::is_vector<T>) {
      std::vector<ir::Value> parts;
      detail::each_member<T>([&](auto member) { parts.push_back(member.of(source.value).ir()); });
      detail::builder().access(ir::Op::store_element, place_, parts, source.where);
    }
  }

  ir::Place place_;
  Location where_;
  bool whole_;
};

namespace detail {

template <DeviceType T>
ir::Memory declare(std::string name, ir::Space space, u32 count, const Location& where,
                   const Hints& hints = {}) {
  return builder().declare({std::move(name), space, element_of<T>(), count, hints}, where);
}

}  // namespace detail

/// A variable of one invocation. It starts at zero unless it is given a value. It cannot be copied
/// by accident: `Var<u32> b{Val<u32>(a)}` makes a second variable.
template <DeviceType T>
class Var : public Ref<T> {
 public:
  explicit Var(Location where = Location::current())
      : Ref<T>({detail::declare<T>("", ir::Space::private_, 0, where)}, where) {}
  template <class Source>
    requires(std::convertible_to<const Source&, detail::Operand<T>> && !std::same_as<Source, Var>)
  Var(const Source& initial, Location where = Location::current()) : Var(where) {
    *this = detail::Operand<T>(initial, where);
  }
  Var(const Var&) = delete;
  /// Lets a function return a variable; the result is the same variable.
  Var(Var&&) noexcept = default;

  using Ref<T>::operator=;
  /// Not const, so that it does not compete for values by way of a temporary variable.
  Var& operator=(Var& source) {
    Ref<T>::operator=(source);
    return *this;
  }
};

/// A host scalar, vector or struct as a constant of the kernel.
template <DeviceType T>
Val<T> constant(const T& host, Location where = Location::current()) {
  if constexpr (Scalar<T>) {
    return {host, where};
  } else {
    return detail::map_members<T, Val>(
        [&](auto member) { return constant(member.of(host), where); });
  }
}

}  // namespace billow
