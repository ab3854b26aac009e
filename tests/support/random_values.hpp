#pragma once

#include <deque>
#include <random>

#include "ir/builder_state.hpp"
#include "ir/op_table.hpp"
#include "support/random_program.hpp"

namespace billow::test {

/// A random program's memory, and its expressions. Each choice is a statement of its own, since C++
/// leaves the order of arguments open.
class RandomValues {
 public:
  using Type = ir::Type;
  using Word = Val<u32>;

  RandomValues(u64 seed, const Limits& capabilities, const Word& parameter, const In<u32>& input,
               const InOut<u32>& output)
      : random_(seed),
        capabilities_(capabilities),
        parameter_(parameter),
        input_(input),
        output_(output),
        tile_("tile", workgroup_size()),
        totals_("totals", 2),
        bytes_("bytes", 3 * workgroup_size()),
        words_("words", (7 * workgroup_size()) / 4),
        real_total_("real_total"),
        own_("own", 3),
        values_{local_index(), group_index(), parameter} {
    for (const Index3& place : {local_id(), group_id(), group_counts(), global_id()}) {
      std::ranges::copy(std::array{place.x, place.y, place.z}, std::back_inserter(places_));
    }
    for (u32 number = 0; number < 3; ++number) {
      variables_.emplace_back(input[global_index() + number]);
    }
    tile_[local_index()] = global_index();
    for (u32 byte = 0; byte < 3; ++byte) {
      bytes_[3 * local_index() + byte] = -1;
    }
    for_(0, 4 + (parameter & 1), 3,
         [&](const Word& at) { Bytes(words_).store32(7 * local_index() + at, parameter); });
    if_(local_index() == 0, [&] {
      totals_[0] = totals_[1] = 0;
      real_total_ = 0.0F;
    });
    barrier();
  }

 protected:
  u32 below(std::size_t count) { return static_cast<u32>(random_() % count); }
  Ref<u32> slot(const Word& number) const {
    return output_[global_index() * random_program_slots + number % random_program_slots];
  }

  Word leaf() {
    constexpr std::array<u32, 10> edges{0, 1, 2, 8, 31, 32, 255, 0x7FFFFFFF, 0x80000000, ~0U};
    switch (below(6)) {
      case 0:
        return edges.at(below(edges.size()));
      case 1:
        return below(40);
      case 2:
        return variables_[below(variables_.size())];
      case 3:
        return places_[below(places_.size())];
      default:
        return values_[below(values_.size())];
    }
  }

  /// Floats are small whole numbers, so that sums and products are exact.
  ir::Value typed(Type type, u32 depth) {
    const Word word = value(depth);
    if (ir::is_float(type)) {
      const Val<i32> whole = bitcast<i32>(word) >> (ir::is_half(type) ? 27 : 21);
      return detail::builder().cast(ir::Op::convert, type, whole.ir());
    }
    const std::array words{(type == Type::boolean ? word & 1 : word).ir(), leaf().ir()};
    return ir::from_words(detail::builder(), type, words, {});
  }

  static Word as_word(ir::Value value, Type type) {
    if (ir::is_float(type)) {
      return bitcast<u32>(Val<i32>(detail::builder().cast(ir::Op::convert, Type::i32, value)));
    }
    const std::vector<ir::Value> words = ir::to_words(detail::builder(), value, {});
    return words.size() == 2 ? Word(words[0]) ^ Word(words[1]) : Word(words[0]);
  }

  /// Half of them are 32-bit.
  Type any_type() {
    const Type type = ir::scalar_types.at(below(below(2) == 0 ? 4 : ir::scalar_types.size()));
    return ir::exists_on(capabilities_, type) ? type : any_type();
  }

  /// An op that may round gets 1, 2 or 3, for which no result is near a step of this coarse scale.
  Word inexact(const ir::OpInfo& op, u32 depth) {
    std::vector<ir::Value> x;
    while (x.size() < op.operands().size()) {
      x.push_back(convert<f32>(1 + value(depth) % 3).ir());
    }
    return convert<u32>(Val<f32>(detail::builder().emit(op.op, x)) * 8.0F + 9.4F);
  }

  /// Any op of the table that computes a value from values.
  Word from_table(u32 depth) {
    const ir::OpInfo& op = ir::all_ops()[below(ir::all_ops().size())];
    const Type type = any_type();
    const Type cast_to = any_type();
    const bool rounds = ir::is_float(type) && (op.accuracy.ulps > 1 || op.accuracy.absolute > 0);
    // Not every pattern of bits is a small whole float.
    const bool leaves_range = op.result() == '?' && ir::is_float(cast_to) && !ir::is_float(type);
    if (op.effect != ir::Effect::pure || op.evaluate == nullptr || !ir::takes(op, type, cast_to) ||
        leaves_range || (op.op == ir::Op::bitcast && ir::is_float(type))) {
      return from_table(depth);
    }
    if (rounds) {
      return inexact(op, depth);
    }
    std::vector<ir::Value> x;
    for (const char letter : op.operands()) {
      x.push_back(typed(letter == 'T' ? type : letter == 'b' ? Type::boolean : Type::u32, depth));
    }
    ir::Builder& builder = detail::builder();
    const ir::Value result =
        op.result() == '?' ? builder.cast(op.op, cast_to, x[0]) : builder.emit(op.op, x);
    return as_word(result, builder.program().code[result.id].type);
  }

  /// The first of so many bytes that are this invocation's own.
  Word own_bytes(u32 count) { return 7 * local_index() + leaf() % (8 - count); }

  Word from_bytes() {
    switch (below(5)) {
      case 0:
        return convert<u32>(bytes_[3 * local_index() + leaf() % 3]);
      case 1:
        return Bytes(words_).load8(own_bytes(1));
      case 2:
        return Bytes(words_).load16(own_bytes(2));
      case 3:
        return Bytes(words_).load32(own_bytes(4));
      default:
        return Bytes(input_).load64(index(256)).y;
    }
  }

  void to_bytes(const Word& x) {
    switch (below(4)) {
      case 0:
        bytes_[3 * local_index() + leaf() % 3] = convert<i8>(x);
        break;
      case 1:
        Bytes(words_).store8(own_bytes(1), x);
        break;
      case 2:
        Bytes(words_).store16(own_bytes(2), x);
        break;
      default:
        Bytes(words_).store32(own_bytes(4), x);
    }
  }

  /// Some are out of range.
  Word index(u32 size) {
    const Word any = value(1);
    return below(4) == 0 ? any : any % (size + 1);
  }

  Word value(u32 depth = 2) {
    switch (depth == 0 ? 0 : below(12)) {
      case 0:
        return leaf();
      case 1:
        return input_[index(64)];
      case 2:
        return own_[index(3)];
      case 3:
        return tile_[index(workgroup_size())];
      case 4:
        return slot(leaf());
      case 5:
        return from_bytes();
      default:
        return from_table(depth - 1);
    }
  }

  Val<bool> condition() {
    const Word left = value();
    return below(2) == 0 ? (left & 1) != 0 : left < leaf();
  }

  std::mt19937_64 random_;
  Limits capabilities_;
  Word parameter_;
  In<u32> input_;
  InOut<u32> output_;
  SharedArray<u32> tile_;
  SharedArray<u32> totals_;
  SharedArray<i8> bytes_;  ///< Each invocation has three of these, and seven bytes of the words.
  SharedArray<u32> words_;
  Shared<f32> real_total_;
  PrivateArray<u32> own_;
  std::vector<Word> values_;
  std::vector<Word> places_;  ///< Where the invocation is in the grid, along each axis.
  std::deque<Var<u32>> variables_;
};

}  // namespace billow::test
