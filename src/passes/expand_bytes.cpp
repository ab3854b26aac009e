/// `load8` and its like become what the target has: single bytes on CUDA, and words everywhere.

#include "passes/passes.hpp"
#include "passes/word.hpp"

namespace billow::passes {
namespace {

class Expansion {
 public:
  Expansion(Rewriter& out, const Instruction& access, bool has_bytes)
      : out_(out),
        access_(access),
        at_{&out, access.slots[0]},
        count_(ir::bytes_moved(access.op)),
        has_bytes_(has_bytes) {}

  Id load() const {
    if (count_ == 1) {
      return has_bytes_ ? out_.append(access_) : (shift_down(load_word(at_ >> 2U)) & 0xFFU).id;
    }
    const Word skip = count_ == 4 ? Word{&out_, access_.slots[1]} : word(out_, 0);
    const Word low = load_word((at_ >> 2U) + skip);
    // The next word is loaded even if no byte of it is wanted, unless that could trap.
    const Word next = out_.result().options.bounds == Bounds::trap
                          ? ((at_ & 3U) + (count_ - 1)) >> 2U
                          : word(out_, 1);
    const Word high = load_word((at_ >> 2U) + (skip + next));
    const Word both{&out_, out_.emit(Op::funnel_shr, {low.id, high.id, (at_ * 8U).id})};
    return (both & mask()).id;
  }

  void store() const {
    if (count_ == 4) {
      out_.emit(Op::if_, {(at_ & 3U).apply(Op::eq, 0U).id});
      access_word(access_, Op::store, at_ >> 2U, {value().id});
      out_.emit(Op::else_);
    }
    has_bytes_ ? store_bytes() : merge_words();
    if (count_ == 4) {
      out_.emit(Op::end);
    }
  }

 private:
  Word value() const { return {&out_, access_.slots[1]}; }
  u32 mask() const { return ~0U >> (32 - (8 * count_)); }
  Word load_word(Word index) const { return access_word(access_, Op::load, index); }
  Word shift_down(Word bits) const { return bits >> (at_ * 8U); }

  void store_bytes() const {
    for (u32 byte = 0; byte < count_; ++byte) {
      access_word(access_, Op::store8, byte == 0 ? at_ : at_.apply(Op::add_sat, byte),
                  {(value() >> (8 * byte)).id});
    }
  }

  void merge_words() const {
    const Word shift = (at_ & 3U) * 8U;
    merge_word(access_, at_ >> 2U, value() << shift, word(out_, mask()) << shift);
    if (count_ > 1) {
      out_.emit(Op::if_, {word(out_, 32 - (8 * count_)).apply(Op::lt, shift).id});
      const Word rest = word(out_, 32).apply(Op::sub, shift);
      merge_word(access_, (at_ >> 2U) + 1U, value() >> rest, word(out_, mask()) >> rest);
      out_.emit(Op::end);
    }
  }

  Rewriter& out_;
  const Instruction& access_;
  Word at_;
  u32 count_;
  bool has_bytes_;
};

}  // namespace

ir::Program expand_bytes(const ir::Program& program, Target target) {
  return rewrite(program, [&](Rewriter& out, const Instruction& instruction) -> Id {
    if (ir::bytes_moved(instruction.op) == 0) {
      return out.append(instruction);
    }
    // A private array has to stay in words to stay in registers.
    const Expansion expansion(
        out, instruction,
        target == Target::cuda &&
            program.memories[instruction.memory].space != ir::Space::private_);
    if (instruction.type != Type::none) {
      return expansion.load();
    }
    expansion.store();
    return 0;
  });
}

}  // namespace billow::passes
