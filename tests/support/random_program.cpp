#include "support/random_program.hpp"

#include <deque>
#include <random>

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
        own_("own", 3),
        values_{local_index(), group_index(), parameter} {
    for (u32 number = 0; number < 3; ++number) {
      variables_.emplace_back(input[global_index() + number]);
    }
    tile_[local_index()] = global_index();
    if_(local_index() == 0, [&] { totals_[0] = totals_[1] = 0; });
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

  ir::Value typed(Type type, u32 depth) {
    const Word word = value(depth);
    if (type == Type::u64) {
      return (convert<u64>(word) << 29 ^ convert<u64>(leaf())).ir();
    }
    if (type == Type::f32) {
      return convert<f32>(bitcast<i32>(word) >> 21).ir();
    }
    return type == Type::boolean ? ((word & 1) != 0).ir()
                                 : detail::builder().cast(ir::Op::bitcast, type, word.ir());
  }

  /// Any op of the table. Floats are small whole numbers, and take only ops that keep them exact.
  Word from_table(u32 depth) {
    const ir::OpInfo& op = ir::all_ops()[below(ir::all_ops().size())];
    const auto type = static_cast<Type>(1 + below(capabilities_.int64 ? 5 : 4));
    const bool takes_it = op.types == 0 || (op.types & ir::set_of(type)) != 0;
    const bool is_exact = type != Type::f32 || (op.accuracy.ulps <= 1 && op.accuracy.absolute == 0);
    if (op.effect != ir::Effect::pure || op.evaluate == nullptr || op.result() == '?' ||
        !takes_it || !is_exact) {
      return from_table(depth);
    }
    std::vector<ir::Value> x;
    for (const char letter : op.operands()) {
      x.push_back(typed(letter == 'T' ? type : letter == 'b' ? Type::boolean : Type::u32, depth));
    }
    ir::Builder& builder = detail::builder();
    const ir::Value result = builder.emit(op.op, x);
    if (type == Type::u64 && op.result() == 'T') {
      return convert<u32>(Val<u64>(result) ^ Val<u64>(result) >> 32);
    }
    return Word(builder.cast(ir::Op::convert, Type::u32, result));
  }

  /// Some are out of range.
  Word index(u32 size) {
    const Word any = value(1);
    return below(4) == 0 ? any : any % (size + 1);
  }

  Word value(u32 depth = 2) {
    switch (depth == 0 ? 0 : below(10)) {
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
    switch (below(scope.may_leave ? 10 : 8)) {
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
      case 8:
        break_if(x % 3 == 0);
        break;
      case 9:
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
        if_((key & 1) != 0, [&] { block(branch); }).else_([&] { block(branch); });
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
    switch (below(capabilities_.subgroups ? 4 : 3)) {
      case 0:
        barrier();
        tile_[(local_index() + below(9)) % workgroup_size()] = x;
        barrier();
        break;
      case 1:
        variable += uniform_load(totals_[below(2)]);
        break;
      case 2:
        variable ^= convert<u32>(workgroup_any(x % 16 == 0));
        break;
      default:
        variable += subgroup_shuffle(x, subgroup_lane() ^ (1 + below(3)));
    }
  }

  std::mt19937_64 random_;
  Limits capabilities_;
  Word parameter_;
  In<u32> input_;
  InOut<u32> output_;
  SharedArray<u32> tile_;
  SharedArray<u32> totals_;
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
