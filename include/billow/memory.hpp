#pragma once

/// Bindings, arrays and atomics.

#include "billow/value.hpp"

namespace billow {
namespace detail {

template <DeviceType T, class Access>
class ArrayOf {
  using Result = std::conditional_t<std::same_as<Access, Ref<T>>, Proxy<T>, Val<T>>;

 public:
  using Type = T;

  /// Adopts memory of the untyped builder.
  explicit ArrayOf(ir::Memory memory) : memory_(memory) {}

  /// Out of range, a load gives zero and a store is dropped.
  Result operator[](const Operand<u32>& index) const { return at(index, false); }
  /// An access with no guard. The index must be in range, and the reference device checks that.
  Result unchecked(const Operand<u32>& index) const { return at(index, true); }
  /// The number of elements.
  Val<u32> size(Location where = Location::current()) const {
    return Val<u32>(builder().access(ir::Op::size, {memory_}, {}, where));
  }

  ir::Memory ir() const { return memory_; }

 private:
  Result at(const Operand<u32>& index, bool unchecked) const {
    const ir::Place place{memory_, index.value.ir(), 0, unchecked};
    if constexpr (std::same_as<Access, Ref<T>>) {
      return {named(place), index.where};
    } else {
      return {Ref<T>(place, index.where), index.where};
    }
  }

  ir::Memory memory_;
};

template <class T>
concept AtomicValue = Scalar<T> && sizeof(T) >= sizeof(u32);
template <class T>
concept AtomicWord = AtomicValue<T> && !Float<T>;

template <class T, class... Values>
Val<T> atomic(ir::Op op, const Ref<T>& place, const Location& where, const Values&... values) {
  const std::array<ir::Value, sizeof...(Values)> operands{values.ir()...};
  return Val<T>(builder().access(op, place.ir(), operands, where));
}

template <class T>
using Given = const std::type_identity_t<Val<T>>&;

}  // namespace detail

/// Any array that can be written: what a device function takes to accept them all.
template <DeviceType T>
using Array = detail::ArrayOf<T, Ref<T>>;

/// A buffer that the kernel only reads.
template <DeviceType T>
struct In : detail::ArrayOf<T, Val<T>> {
  using detail::ArrayOf<T, Val<T>>::ArrayOf;
  static constexpr ir::Space space = ir::Space::in;
};

/// A buffer that the kernel fills, and may read back. Borrowed host memory starts at zero.
template <DeviceType T>
struct Out : Array<T> {
  using Array<T>::Array;
  static constexpr ir::Space space = ir::Space::out;
};

/// A buffer that the kernel reads and writes, and that starts with the caller's contents.
template <DeviceType T>
struct InOut : Array<T> {
  using Array<T>::Array;
  static constexpr ir::Space space = ir::Space::in_out;
};

/// A struct or vector of settings, in the memory that a device has for constants.
template <Aggregate T>
struct Uniform : Val<T> {
  explicit Uniform(ir::Memory memory, Location where = Location::current())
      : Val<T>(Ref<T>({memory}, where), where) {}
  static constexpr ir::Space space = ir::Space::uniform;
};

/// A fixed array in workgroup memory. It starts undefined.
template <DeviceType T>
struct SharedArray : Array<T> {
  SharedArray(std::string name, u32 count, Location where = Location::current())
      : Array<T>(detail::declare<T>(std::move(name), ir::Space::workgroup, count, where)) {}
};

/// One value in workgroup memory. It starts undefined.
template <DeviceType T>
struct Shared : Ref<T> {
  explicit Shared(std::string name, Location where = Location::current())
      : Ref<T>({detail::declare<T>(std::move(name), ir::Space::workgroup, 0, where)}, where) {}
  using Ref<T>::operator=;
};

/// A fixed array of one invocation. It starts at zero.
template <DeviceType T>
struct PrivateArray : Array<T> {
  PrivateArray(std::string name, u32 count, Location where = Location::current())
      : Array<T>(detail::declare<T>(std::move(name), ir::Space::private_, count, where)) {}
};

/// Atomics work on buffers and workgroup memory. All are relaxed: they order nothing else. Those
/// that return a value return the one that the place held before. The 64-bit types need
/// `target().atomics64`. Floats can be loaded, stored, exchanged and added to.
template <detail::AtomicValue T>
Val<T> atomic_load(const Ref<T>& place, Location where = Location::current()) {
  return detail::atomic(ir::Op::atomic_load, place, where);
}
template <detail::AtomicValue T>
void atomic_store(const Ref<T>& place, detail::Given<T> value,
                  Location where = Location::current()) {
  detail::atomic(ir::Op::atomic_store, place, where, value);
}
template <detail::AtomicValue T>
Val<T> atomic_add(const Ref<T>& place, detail::Given<T> value,
                  Location where = Location::current()) {
  return detail::atomic(ir::Op::atomic_add, place, where, value);
}
template <detail::AtomicWord T>
Val<T> atomic_min(const Ref<T>& place, detail::Given<T> value,
                  Location where = Location::current()) {
  return detail::atomic(ir::Op::atomic_min, place, where, value);
}
template <detail::AtomicWord T>
Val<T> atomic_max(const Ref<T>& place, detail::Given<T> value,
                  Location where = Location::current()) {
  return detail::atomic(ir::Op::atomic_max, place, where, value);
}
template <detail::AtomicWord T>
Val<T> atomic_and(const Ref<T>& place, detail::Given<T> value,
                  Location where = Location::current()) {
  return detail::atomic(ir::Op::atomic_and, place, where, value);
}
template <detail::AtomicWord T>
Val<T> atomic_or(const Ref<T>& place, detail::Given<T> value,
                 Location where = Location::current()) {
  return detail::atomic(ir::Op::atomic_or, place, where, value);
}
template <detail::AtomicWord T>
Val<T> atomic_xor(const Ref<T>& place, detail::Given<T> value,
                  Location where = Location::current()) {
  return detail::atomic(ir::Op::atomic_xor, place, where, value);
}
template <detail::AtomicValue T>
Val<T> atomic_exchange(const Ref<T>& place, detail::Given<T> value,
                       Location where = Location::current()) {
  return detail::atomic(ir::Op::atomic_exchange, place, where, value);
}
/// Stores `value` if the place holds `expected`. It never fails spuriously.
template <detail::AtomicWord T>
Val<T> atomic_compare_exchange(const Ref<T>& place, detail::Given<T> expected,
                               detail::Given<T> value, Location where = Location::current()) {
  return detail::atomic(ir::Op::atomic_compare_exchange, place, where, expected, value);
}

}  // namespace billow
