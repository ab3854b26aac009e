#include "support/random_program.hpp"

#include "support/random_values.hpp"

namespace billow::test {
namespace {

using Word = Val<u32>;

/// The statements.
class Generator : RandomValues {
 public:
  using RandomValues::RandomValues;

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
