#include "support/random_program.hpp"

#include "support/random_values.hpp"

namespace billow::test {
namespace {

using Word = Val<u32>;

constexpr std::array<u32, 4> workgroup_sizes{4, 12, 32, 72};
/// Each of those sizes in two dimensions, and in three.
constexpr std::array<std::array<std::array<u32, 3>, 4>, 2> workgroup_shapes{
    {{{{2, 2}, {4, 3}, {8, 4}, {9, 8}}}, {{{2, 1, 2}, {2, 3, 2}, {4, 2, 4}, {6, 4, 3}}}}};

u64 rank_of(u64 seed) {
  return 1 + (seed / workgroup_sizes.size() % 3);
}

/// The places of 64-bit atomics. In workgroup memory, each invocation has one after the totals.
struct WideTotals {
  explicit WideTotals(const InOut<u64>& buffer)
      : of_grid(buffer), of_group("wide_totals", wide_total_count + workgroup_size()) {
    for_(local_index(), wide_total_count + workgroup_size(), workgroup_size(),
         [&](const Word& number) { of_group[number] = u64{0x80000001FFFFFFF0}; });
    barrier();
  }

  InOut<u64> of_grid;
  SharedArray<u64> of_group;
};

/// The statements.
class Generator : RandomValues {
 public:
  using RandomValues::RandomValues;

  void run_with(const InOut<u64>& wide_totals) {
    const auto& wide = wide_.emplace(wide_totals);
    run();
    barrier();
    for (u32 number = 0; number < wide_total_count; ++number) {
      slot(number) += as_word(atomic_load(wide.of_group[number]).ir(), Type::u64);
    }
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
      case 7:
        if (wide_) {
          wide_atomic(*wide_, x);
          break;
        }
        [[fallthrough]];
      case 8:
      case 9:
        variables_[below(variables_.size())] += x;
        break;
      case 10:
        break_if(x % 3 == 0);
        break;
      default:
        if_(x % 3 == 0, [] { continue_(); });
    }
  }

  /// What an atomic returns depends on the schedule, unless its place is the invocation's own.
  void wide_atomic(const WideTotals& totals, const Word& low) {
    const Val<u64> x = convert<u64>(low) | convert<u64>(value()) << 32;
    const u32 kind = below(wide_total_count + 2);
    const u32 owner = kind < wide_total_count ? below(3) : 0;
    const Ref<u64> place = owner == 0   ? totals.of_group[wide_total_count + local_index()]
                           : owner == 1 ? totals.of_group[kind]
                                        : totals.of_grid[kind];
    const Word before = as_word(update(kind, place, x).ir(), Type::u64);
    if (owner == 0) {
      variables_[below(variables_.size())] += before;
    }
  }

  static Val<u64> update(u32 kind, const Ref<u64>& place, const Val<u64>& x) {
    switch (kind) {
      case 0:
        return atomic_add(place, x);
      case 1:
        return atomic_min(place, x);
      case 2:
        return atomic_max(place, x);
      case 3:
        return atomic_and(place, x);
      case 4:
        return atomic_or(place, x);
      case 5:
        return atomic_xor(place, x);
      case 6:
        return atomic_exchange(place, x);
      default:  // Half of these succeed, and the rest differ only in the high word.
        atomic_compare_exchange(place, atomic_load(place) ^ ((x & 1) << 40), x);
        return atomic_load(place);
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

  std::optional<WideTotals> wide_;
};

}  // namespace

Kernel random_program(u64 seed, bool optimize, const Limits& capabilities) {
  const std::size_t size = seed % workgroup_sizes.size();
  KernelOptions options{.workgroup_size = workgroup_sizes.at(size), .optimize = optimize};
  if (rank_of(seed) > 1) {
    options.workgroup_shape = workgroup_shapes.at(rank_of(seed) - 2).at(size);
  }
  if (capabilities.atomics64) {
    return {"random",
            {"parameter", "input", "output", "wide_totals"},
            options,
            [=](Word parameter, In<u32> input, InOut<u32> output, InOut<u64> wide_totals) {
              Generator(seed, capabilities, parameter, input, output).run_with(wide_totals);
            }};
  }
  return {"random",
          {"parameter", "input", "output"},
          options,
          [=](Word parameter, In<u32> input, InOut<u32> output) {
            Generator(seed, capabilities, parameter, input, output).run();
          }};
}

std::array<u32, 3> random_program_groups(u64 seed) {
  constexpr std::array<std::array<u32, 3>, 3> by_rank{{{2, 1, 1}, {2, 3, 1}, {3, 2, 2}}};
  return by_rank.at(rank_of(seed) - 1);
}

}  // namespace billow::test
