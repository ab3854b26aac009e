#pragma once

/// Lets a pass write the `u32` arithmetic that it adds as C++ expressions.

#include "passes/rewriter.hpp"

namespace billow::passes {

struct Word {
  Rewriter* out;
  Id id;

  Word apply(Op op, Word right) const { return {out, out->emit(op, {id, right.id})}; }
  Word apply(Op op, u32 right) const { return apply(op, {out, out->constant(right)}); }

  Word operator+(auto right) const { return apply(Op::add, right); }
  Word operator*(auto right) const { return apply(Op::mul, right); }
  Word operator^(auto right) const { return apply(Op::bit_xor, right); }
  Word operator&(auto right) const { return apply(Op::bit_and, right); }
  Word operator|(auto right) const { return apply(Op::bit_or, right); }
  Word operator<<(auto right) const { return apply(Op::shl, right); }
  Word operator>>(auto right) const { return apply(Op::shr, right); }
  Word operator~() const { return {out, out->emit(Op::bit_not, {id})}; }
};

inline Word word(Rewriter& out, u32 constant) {
  return {&out, out.constant(constant)};
}

/// Appends `op` on a word of the memory that `like` accesses, with the same guard.
inline Word access_word(Instruction like, Op op, Word index,
                        std::initializer_list<Id> values = {}) {
  like.op = op;
  like.field = 0;
  like.slots = {index.id};
  like.operand_count = 1;
  return {index.out, index.out->emit(like, values)};
}

/// Replaces the bits of `mask` in that word, and no others even while their owners store to them.
inline void merge_word(const Instruction& like, Word index, Word bits, Word mask) {
  if (index.out->result().memories[like.memory].space == ir::Space::private_) {
    const Word old = access_word(like, Op::load, index);
    access_word(like, Op::store, index, {(old ^ ((old ^ bits) & mask)).id});
  } else {
    access_word(like, Op::atomic_and, index, {(~mask).id});
    access_word(like, Op::atomic_or, index, {(bits & mask).id});
  }
}

/// A scalar's bits as one or two words, the low one first.
inline std::vector<Word> to_words(Rewriter& out, Id value) {
  const Type type = out.type_of(value);
  const Id bits = type == Type::boolean ? value : out.bitcast(ir::unsigned_of(type), value);
  std::vector<Word> words{{&out, out.convert(Type::u32, bits)}};
  if (ir::word_count(type) == 2) {
    words.push_back({&out, out.convert(Type::u32, out.emit(Op::shr, {bits, out.constant(32)}))});
  }
  return words;
}

/// The reverse. A narrow value is taken from the low bits.
inline Id from_words(Type type, std::span<const Word> words) {
  Rewriter& out = *words[0].out;
  Id bits = out.convert(type == Type::boolean ? type : ir::unsigned_of(type), words[0].id);
  if (ir::word_count(type) == 2) {
    const Id high = out.convert(Type::u64, words[1].id);
    bits = out.emit(Op::bit_or, {out.emit(Op::shl, {high, out.constant(32)}), bits});
  }
  return out.bitcast(type, bits);
}

}  // namespace billow::passes
