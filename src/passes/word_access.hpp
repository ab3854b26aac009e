#pragma once

#include <map>

#include "ir/verify.hpp"
#include "passes/word.hpp"

namespace billow::passes {

/// One access to an element of an array that has become words.
class WordAccess {
 public:
  /// `first` is the array's first byte.
  WordAccess(const Instruction& access, const ir::Element& element, Word first, Word index, Op load)
      : out_(*first.out),
        access_(access),
        element_(element),
        load_(load),
        is_aligned_(ir::alignment_of(element) >= 4),
        start_(is_aligned_ ? (first >> 2U) + index * (ir::byte_size(element) / 4)
                           : first + index * ir::byte_size(element)) {}

  Id load(u32 field) {
    std::vector<Word> words{load_word(offset(field))};
    if (ir::word_count(type(field)) == 2) {
      words.push_back(load_word(offset(field) + 4));
    }
    words[0] = ir::is_narrow(type(field)) ? words[0] >> shift(offset(field)) : words[0];
    return from_words(type(field), words);
  }

  void store(u32 field, Id value) const {
    u32 at = offset(field);
    for (const Word bits : to_words(out_, value)) {
      if (ir::is_narrow(type(field))) {
        const Word mask = word(out_, static_cast<u32>(ir::all_ones(type(field))));
        merge_word(access_, index(at), bits << shift(at), mask << shift(at));
      } else {
        access_word(access_, Op::store, index(at), {bits.id});
      }
      at += 4;
    }
  }

  /// A vector that fills its words needs no merging.
  void store_vector(std::span<const Id> values) const {
    const u32 size = ir::byte_size(type(0));
    for (u32 field = 0; field < values.size();) {
      if (size >= 4 || !is_aligned_) {
        store(field, values[field]);
        ++field;
        continue;
      }
      const Word at = index(offset(field));
      Word bits = word(out_, 0);
      for (u32 byte = 0; byte < 4; byte += size) {
        bits = bits | (to_words(out_, values[field++])[0] << (8 * byte));
      }
      access_word(access_, Op::store, at, {bits.id});
    }
  }

  Id atomic(std::span<const Id> values) const {
    const Op op = access_.op;
    const Type own = type(access_.field);
    if (ir::byte_size(own) != 4) {
      ir::reject(out_.result(), access_, "WebGPU has no 64-bit atomics", "use a 32-bit type");
    }
    if (op == Op::atomic_add && own == Type::f32) {
      return exchange_until_it_holds(Op::add, values[0]);
    }
    if ((op == Op::atomic_min || op == Op::atomic_max) && own == Type::i32) {
      return exchange_until_it_holds(op == Op::atomic_min ? Op::min : Op::max, values[0]);
    }
    Instruction on_word = access_;
    on_word.field = 0;
    on_word.slots = {index(offset(access_.field)).id};
    on_word.operand_count = 1;
    for (const Id value : values) {
      on_word.add_operand(out_.bitcast(Type::u32, value));
    }
    const Id old = out_.append(on_word);
    return op == Op::atomic_store ? old : out_.bitcast(own, old);
  }

 private:
  Type type(u32 field) const { return element_.fields[field].type; }
  u32 offset(u32 field) const { return ir::offset_of(element_, field); }
  Word index(u32 at) const { return is_aligned_ ? start_ + (at / 4) : (start_ + at) >> 2U; }
  Word shift(u32 at) const {
    return is_aligned_ ? word(out_, 8 * (at % 4)) : ((start_ + at) & 3U) * 8U;
  }

  Word load_word(u32 at) {
    const u32 key = is_aligned_ ? at / 4 : at;
    if (!loaded_.contains(key)) {
      const Id whole = access_word(access_, load_, index(at)).id;
      loaded_[key] = load_ == Op::uniform_load
                         ? out_.emit({.op = Op::extract, .type = Type::u32}, {whole})
                         : whole;
    }
    return {&out_, loaded_[key]};
  }

  Id exchange_until_it_holds(Op combine, Id value) const {
    const Type own = type(access_.field);
    const Word at = index(offset(access_.field));
    const u32 seen = out_.declare({.element = {.fields = {{}}}});
    out_.emit({.op = Op::store, .memory = seen}, {access_word(access_, Op::atomic_load, at).id});
    out_.emit(Op::loop);
    const Id old = out_.append({.op = Op::load, .memory = seen});
    const Id wanted = out_.bitcast(Type::u32, out_.emit(combine, {out_.bitcast(own, old), value}));
    const Id found = access_word(access_, Op::atomic_compare_exchange, at, {old, wanted}).id;
    out_.emit({.op = Op::store, .memory = seen}, {found});
    out_.emit(Op::if_, {out_.emit(Op::eq, {found, old})});
    out_.emit(Op::break_);
    out_.emit(Op::end);
    out_.emit(Op::end);
    return out_.bitcast(own, out_.append({.op = Op::load, .memory = seen}));
  }

  Rewriter& out_;
  const Instruction& access_;
  const ir::Element& element_;
  Op load_;
  bool is_aligned_;  ///< Each element starts a word, and so `start_` counts words and not bytes.
  Word start_;
  std::map<u32, Id> loaded_;
};

}  // namespace billow::passes
