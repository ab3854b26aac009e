#pragma once

/// Device values: `Val` is immutable, `Ref` names a place in memory, and `Var` is a variable.
/// They exist only while a kernel is being recorded, and each use appends to that kernel.

#include <array>
#include <bit>
#include <utility>

#include "billow/operators.hpp"

namespace billow {
namespace detail {

template <class T>
class Proxy;

/// A scalar's place in memory, and what makes `std::swap` work on places. Moving one gives a second
/// name for the same place. If the first is then assigned to, the second keeps the earlier value.
class ScalarPlace {
 public:
  ScalarPlace(const ir::Place& place, Location where) : place_(place), where_(where) {}
  ScalarPlace(const ScalarPlace& other)
      : place_(other.place_), where_(other.where_), kept_(other.kept_) {}
  ScalarPlace(ScalarPlace&& other) noexcept;

  const ir::Place& ir() const { return place_; }
  bool has_kept_value() const { return kept_ && kept_->has_value(); }

  /// `by_name` says that a `Proxy` is being read.
  ir::Value read(bool by_name, const Location& where) const;
  /// Comes before each store.
  void prepare_store(const Location& where);

 protected:
  ir::Place place_;
  Location where_;

 private:
  using Kept = std::shared_ptr<std::optional<ir::Value>>;

  Kept kept_;      ///< Set if this was moved to.
  Kept moved_to_;  ///< Set if this was moved from.
};

/// The place with a name that starts here, unless it has one.
ir::Place named(ir::Place place);

}  // namespace detail

/// A scalar on the device. It cannot be assigned to, and does not convert to a host value.
template <Scalar T>
class Val<T> : detail::Operators<T> {
 public:
  using Type = T;

  /// Zero.
  Val() : Val(T{}) {}
  /// A host value becomes a constant of the kernel. One that does not fit is refused.
  template <detail::ConstantFor<T> Host>
  Val(Host host, Location where = Location::current())
      : value_(detail::constant_for<T>(host, where)) {}
  /// What the place holds now.
  Val(const Ref<T>& place, Location where = Location::current())
      : value_(place.read(false, where)) {}
  Val(const detail::Proxy<T>& place, Location where = Location::current())
      : value_(place.read(true, where)) {}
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
class Ref<T> : public detail::ScalarPlace, public detail::Updates<T>, detail::Operators<T> {
 public:
  using Type = T;

  Ref(const ir::Place& place, Location where) : ScalarPlace(place, where) {}
  Ref(const Ref&) = default;
  Ref(Ref&&) noexcept = default;

  Ref& operator=(const detail::Operand<T>& source) { return store(source.value, source.where); }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is a load and a store.
  Ref& operator=(const Ref& source) { return store({source, where_}, where_); }
  Ref& operator=(const detail::Proxy<T>& source) { return store({source, where_}, where_); }

 private:
  Ref& store(const Val<T>& value, const Location& line) {
    prepare_store(line);
    detail::builder().access(ir::Op::store, place_, std::array{value.ir()}, line);
    return *this;
  }
};

namespace detail {

/// What `array[i]` and `place.member` are: a `Ref` that `auto` can copy as it would a value. If the
/// copy is only read, it gives what the place held when it was made.
template <class T>
class Proxy : public Ref<T> {
 public:
  template <class... Rest>
  Proxy(const ir::Place& place, Location where, Rest... rest) : Ref<T>(place, where, rest...) {}
  Proxy(const Proxy& other)
    requires Scalar<T>
      : Ref<T>(other) {
    this->place_ = named(other.ir());
  }
  Proxy(const Proxy& other)
    requires Aggregate<T>
      : Ref<T>(named(other.ir()), other.where_, other.whole_) {}
  Proxy(Proxy&& other) noexcept : Ref<T>(static_cast<Ref<T>&&>(other)) {}

  using Ref<T>::operator=;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is a load and a store.
  Proxy& operator=(const Proxy& source) {
    Ref<T>::operator=(source);
    return *this;
  }
};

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
class Val<T> : public T::template BillowFields<Val>, detail::OperatorsIfVector<T> {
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
    if constexpr (detail::is_vector<T>) {
      if (place.is_whole_vector() && !place.x.has_kept_value()) {
        u32 field = 0;
        return detail::unpack<T>(
            detail::builder().access(ir::Op::load_element, place.ir(), {}, where), field, where);
      }
    }
    return detail::map_members<T, billow::Val>(
        [&]<class M>(M member) { return Val<detail::TypeOf<M>>(member.of(place), where); });
  }
};

/// A vector or struct in memory, whose members are `Ref`s.
template <Aggregate T>
class Ref<T> : public T::template BillowFields<detail::Proxy>,
               public detail::Updates<T>,
               detail::OperatorsIfVector<T> {
  using Fields = typename T::template BillowFields<detail::Proxy>;

 public:
  using Type = T;

  Ref(const ir::Place& place, Location where, bool whole = true)
      : Fields(members_at(place, where)), place_(place), where_(where), whole_(whole) {}
  Ref(const Ref& other) : Ref(unnamed(other.place_), other.where_, other.whole_) {}
  Ref(detail::Proxy<T>&& other) : Ref(static_cast<const Ref&>(other)) {}
  Ref(Ref&&) noexcept = default;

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
  friend detail::Proxy<T>;

  static ir::Place unnamed(ir::Place place) {
    place.name = 0;
    return place;
  }

  static Fields members_at(ir::Place place, const Location& where) {
    return detail::map_members<T, detail::Proxy>([&]<class M>(M) {
      using Member = detail::TypeOf<M>;
      const ir::Place start = place;
      place.field += static_cast<u32>(detail::element_of<Member>().fields.size());
      if constexpr (Scalar<Member>) {
        return detail::Proxy<Member>(start, where);
      } else {
        return detail::Proxy<Member>(start, where, false);
      }
    });
  }

  void store_vector(const detail::Operand<T>& source) {
    if constexpr (detail::is_vector<T>) {
      std::vector<ir::Value> parts;
      detail::each_member<T>([&](auto member) {
        member.of(*this).prepare_store(source.where);
        parts.push_back(member.of(source.value).ir());
      });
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
