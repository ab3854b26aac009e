#pragma once

#include "billow/control.hpp"
#include "billow/memory.hpp"

namespace billow {

/// Little-endian access at any byte offset of an array of `u32` or `u8`; the first is the faster.
/// Bytes past its end read as zero. A store leaves all other bytes alone, even while other
/// invocations store to them.
template <class Words>
class Bytes {
  static constexpr bool holds_words = std::same_as<typename Words::Type, u32>;
  static_assert(holds_words || std::same_as<typename Words::Type, u8>,
                "Bytes needs an array of u32 or u8");

 public:
  explicit Bytes(const Words& words) : words_(words) {}

  const Words& words() const { return words_; }

  Val<u32> load8(const Val<u32>& at, Location where = Location::current()) const {
    return load(ir::Op::load8, 1, at, 0, where);
  }
  Val<u32> load16(const Val<u32>& at, Location where = Location::current()) const {
    return load(ir::Op::load16, 2, at, 0, where);
  }
  Val<u32> load32(const Val<u32>& at, Location where = Location::current()) const {
    return word(at, 0, where);
  }
  Val<Vec2<u32>> load64(const Val<u32>& at, Location where = Location::current()) const {
    return {{word(at, 0, where), word(at, 1, where)}};
  }
  Val<Vec4<u32>> load128(const Val<u32>& at, Location where = Location::current()) const {
    return {{word(at, 0, where), word(at, 1, where), word(at, 2, where), word(at, 3, where)}};
  }

  void store8(const Val<u32>& at, const Val<u32>& value,
              Location where = Location::current()) const {
    store(ir::Op::store8, 1, at, value, where);
  }
  void store16(const Val<u32>& at, const Val<u32>& value,
               Location where = Location::current()) const {
    store(ir::Op::store16, 2, at, value, where);
  }
  void store32(const Val<u32>& at, const Val<u32>& value,
               Location where = Location::current()) const {
    store(ir::Op::store32, 4, at, value, where);
  }
  void store64(const Val<u32>& at, const Val<Vec2<u32>>& value,
               Location where = Location::current()) const {
    store32(at, value.x, where);
    store32(past(at, 4, where), value.y, where);
  }
  void store128(const Val<u32>& at, const Val<Vec4<u32>>& value,
                Location where = Location::current()) const {
    store64(at, {{value.x, value.y}}, where);
    store64(past(at, 8, where), {{value.z, value.w}}, where);
  }

  /// These two are the caller's promise that `at` is in range, as `unchecked` is for an array.
  Val<u32> unchecked_load8(const Val<u32>& at, Location where = Location::current()) const
    requires holds_words
  {
    const detail::OnBehalfOf caller(where);
    return Val<u32>(detail::builder().access(ir::Op::load8, {words_.ir(), at.ir(), 0, true}));
  }
  void unchecked_store8(const Val<u32>& at, const Val<u32>& value,
                        Location where = Location::current()) const
    requires holds_words && std::derived_from<Words, Array<u32>>
  {
    const detail::OnBehalfOf caller(where);
    detail::builder().access(ir::Op::store8, {words_.ir(), at.ir(), 0, true},
                             std::array{value.ir()});
  }

  /// Replaces the bits of `mask` in word `index`, as safely.
  void merge(const Val<u32>& index, const Val<u32>& bits, const Val<u32>& mask,
             Location where = Location::current()) const {
    const detail::OnBehalfOf caller(where);
    atomic_and(words_[index], ~mask);
    atomic_or(words_[index], bits & mask);
  }

 private:
  /// An offset past the end never wraps to the start.
  static Val<u32> past(const Val<u32>& at, u32 bytes, const Location& where) {
    return bytes == 0 ? at : add_sat(at, {bytes, where}, where);
  }

  Val<u32> word(const Val<u32>& at, u32 number, const Location& where) const {
    return load(ir::Op::load32, 4, at, number, where);
  }

  Val<u32> load(ir::Op op, u32 count, const Val<u32>& at, u32 words_on,
                const Location& where) const {
    const detail::OnBehalfOf caller(where);
    if constexpr (holds_words) {
      const std::array skip{Val<u32>(words_on).ir()};
      return Val<u32>(detail::builder().access(op, {words_.ir(), at.ir()},
                                               std::span(skip).first(count == 4 ? 1 : 0)));
    } else {
      Var<u32> value;
      for (u32 byte = 0; byte < count; ++byte) {
        value |= convert<u32>(words_[past(at, (4 * words_on) + byte, where)]) << (8 * byte);
      }
      return {value, where};
    }
  }

  void store(ir::Op op, u32 count, const Val<u32>& at, const Val<u32>& value,
             const Location& where) const {
    static_assert(std::derived_from<Words, Array<typename Words::Type>>,
                  "an In cannot be stored to: declare it Out or InOut");
    const detail::OnBehalfOf caller(where);
    if constexpr (holds_words) {
      detail::builder().access(op, {words_.ir(), at.ir()}, std::array{value.ir()});
    } else {
      for (u32 byte = 0; byte < count; ++byte) {
        words_[past(at, byte, where)] = convert<u8>(value >> (8 * byte));
      }
    }
  }

  Words words_;
};

}  // namespace billow
