#include "support/random_program.hpp"

#include <deque>
#include <random>

#include "ir/builder_state.hpp"
#include "ir/op_table.hpp"

namespace billow::test {
namespace {

using ir::Type;
using Word = Val<u32>;

/// Each choice is a statement of its own, since C++ leaves the order of arguments open.
class Generator {
 public:
  Generator(u64 seed, const Limits& capabilities, const Word& parameter, const In<u32>& input,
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
    for (u32 number = 0; number < 3; ++number) {
      variables_.emplace_back(input[global_index() + number]);
    }
    tile_[local_index()] = global_index();
    for (u32 byte = 0; byte < 7; ++byte) {
      bytes_[3 * local_index() + byte % 3] = -1;
      Bytes(words_).store8(7 * local_index() + byte, parameter >> byte);
    }
    if_(local_index() == 0, [&] {
      totals_[0] = totals_[1] = 0;
      real_total_ = 0.0F;
    });
    barrier();
  }

  void run() {
    block({.is_uniform = true}, 10);
    for (u32 number = 0; number < variables_.size(); ++number) {
      slot(number) += variables_[number] ^ own_[number];
    }
  }

 private:
  struct Scope {
    u32 depth = 0;
    bool is_uniform = false;  ///< So it may hold barriers.
    bool may_leave = false;   ///< It is in a loop that holds none.
  };

  u32 below(std::size_t count) { return static_cast<u32>(random_() % count); }
  Ref<u32> slot(const Word& number) const {
    return output_[global_index() * random_program_slots + number % random_program_slots];
  }

  Word leaf() {
    constexpr std::array<u32, 10> edges{0, 1, 2, 8, 31, 32, 255, 0x7FFFFFFF, 0x80000000, ~0U};
    switch (below(5)) {
      case 0:
        return edges.at(below(edges.size()));
      case 1:
        return below(40);
      case 2:
        return variables_[below(variables_.size())];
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

  void block(Scope scope, u32 most = 3) {
    const std::size_t visible = values_.size();
    ++scope.depth;
    for (u32 left = 1 + below(most); left > 0; --left) {
      const u32 kind = below(scope.depth > 3 ? 5 : 10);
      kind < 5 ? simple(scope) : kind < 9 || !scope.is_uniform ? compound(scope) : collective();
    }
    while (values_.size() > visible) {
      values_.pop_back();
    }
  }

  void simple(const Scope& scope) {
    const Word x = value();
    const Word shared = group_count() * workgroup_size() * random_program_slots;
    switch (below(scope.may_leave ? 12 : 10)) {
      case 0:
        values_.push_back(x);
        break;
      case 1:
        own_[index(3)] = x;
        break;
      case 2:
        slot(leaf()) ^= x;
        break;
      case 3:
        below(2) == 0 ? atomic_add(totals_[0], x) : atomic_max(totals_[1], x);
        break;
      case 4:
        below(2) == 0 ? atomic_xor(output_[shared], x)
                      : atomic_add(output_[shared + 1 + (x & 7)], x);
        break;
      case 5:
        to_bytes(x);
        break;
      case 6:
        if (below(2) == 0) {
          atomic_add(real_total_, convert<f32>(x & 15));
        } else {
          if_(local_index() == 1, [&] { print_("{}", x); });
        }
        break;
      case 10:
        break_if(x % 3 == 0);
        break;
      case 11:
        if_(x % 3 == 0, [] { continue_(); });
        break;
      default:
        variables_[below(variables_.size())] += x;
    }
  }

  void compound(const Scope& scope) {
    const bool stays_uniform = scope.is_uniform && below(2) == 0;
    const Word key = stays_uniform ? (parameter_ + group_index()) >> below(8) : value();
    const Scope branch{scope.depth, stays_uniform, scope.may_leave};
    const Scope body{scope.depth, stays_uniform, !stays_uniform};
    const auto trip = [&](const Word& number) {
      const Var<u32> fresh;
      values_.push_back(number + fresh);
      block(body);
      values_.pop_back();
    };
    switch (below(5)) {
      case 0:
        if_(stays_uniform ? (key & 1) != 0 : condition(), [&] { block(branch); });
        break;
      case 1:
        if (const auto side = [&] { block(branch); }; below(2) == 0) {
          if_((key & 1) != 0, side).else_(side);
        } else if (below(2) == 0) {
          if_((key & 1) != 0, side).else_if((key & 2) != 0, side);
        } else {
          switch_(key & 3).case_({0, 2}, side).default_(side);
        }
        break;
      case 2: {
        const u32 end = below(5);
        for_(1, end, 1 + below(2), trip);
        break;
      }
      case 3:
        for_(0, key & 3, trip);
        break;
      default: {
        Var<u32> trips;
        loop([&] {
          break_if((trips += 1) > (key & 3));
          trip(trips);
        });
      }
    }
  }

  /// Between these, the tile is only read and the totals are only added to.
  void collective() {
    const Word x = value();
    Var<u32>& variable = variables_[below(variables_.size())];
    switch (below(capabilities_.subgroups ? 6 : 3)) {
      case 0:
        barrier();
        tile_[(local_index() + below(9)) % workgroup_size()] = x;
        barrier();
        break;
      case 1:
        variable += uniform_load(totals_[below(2)]);
        variable ^= convert<u32>(uniform_load(real_total_));
        break;
      case 2:
        variable ^= convert<u32>(workgroup_any(x % 16 == 0));
        break;
      default:
        variable += in_subgroup(x);
    }
  }

  /// Lanes exchange only in fours, and a vote is only compared with the lane's own.
  Word in_subgroup(const Word& x) {
    const u32 step = 1 + below(3);
    const Word place = local_index() & 3;
    const Val<bool> odd = (x & 1) != 0;
    const bool has_barrier =
        capabilities_.subgroup_barrier || workgroup_size() <= capabilities_.min_subgroup_size;
    switch (below(has_barrier ? 6 : 5)) {
      case 0:
        return subgroup_shuffle(x, subgroup_lane() ^ step);
      case 1:
        return subgroup_shuffle_xor(x, step);
      case 2:
        return select(place >= step, subgroup_shuffle_up(x, step), 0);
      case 3:
        return select(place + step < 4, subgroup_shuffle_down(x, step), 0);
      case 4:
        return (subgroup_or(x) & x) + convert<u32>(odd && subgroup_any(odd)) +
               convert<u32>(odd || subgroup_all(odd));
      default: {
        subgroup_barrier();
        const Word theirs = Bytes(words_).load32(7 * (local_index() ^ step));
        subgroup_barrier();
        return theirs;
      }
    }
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
  std::deque<Var<u32>> variables_;
};

}  // namespace

Kernel random_program(u64 seed, bool optimize, const Limits& capabilities) {
  constexpr std::array<u32, 4> sizes{4, 12, 32, 72};
  return {"random",
          {"parameter", "input", "output"},
          {.workgroup_size = sizes.at(seed % sizes.size()), .optimize = optimize},
          [=](Word parameter, In<u32> input, InOut<u32> output) {
            Generator(seed, capabilities, parameter, input, output).run();
          }};
}

}  // namespace billow::test
