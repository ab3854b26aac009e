#include "conform/cases.hpp"

#include <numbers>
#include <random>

namespace billow::conform {
namespace {

using ir::Type;
using ir::eval::to_bits;

std::vector<u64> edges_of(Type type) {
  if (type == Type::boolean) {
    return {0, 1};
  }
  if (type == Type::f32) {
    using Range = std::numeric_limits<f32>;
    std::vector<u64> edges;
    for (const f32 x : {0.0F,
                        Range::denorm_min(),
                        Range::min() / 2,
                        Range::min(),
                        0.5F,
                        1 - (Range::epsilon() / 2),
                        1.0F,
                        1.5F,
                        2.0F,
                        2.5F,
                        std::numbers::pi_v<f32>,
                        88.0F,
                        0x1p23F,
                        0x1p31F,
                        0x1p32F,
                        0x1p63F,
                        0x1p64F,
                        Range::max(),
                        Range::infinity(),
                        Range::quiet_NaN()}) {
      edges.insert(edges.end(), {to_bits(x), to_bits(-x)});
    }
    return edges;
  }
  std::vector<u64> edges{0,          1,          2,          3,          31,
                         32,         33,         63,         64,         65,
                         0xFFFF,     0x10000,    0x1000001,  0x7FFFFFFF, 0x80000000,
                         0x80000001, 0xFFFFFFE0, 0xFFFFFFFE, 0xFFFFFFFF};
  if (type == Type::u64) {
    edges.insert(edges.end(),
                 {u64{1} << 32, (u64{1} << 63) - 1, u64{1} << 63, ~u64{0} - 1, ~u64{0}});
  }
  return edges;
}

/// The standard's distributions differ between libraries, and the engine does not.
u64 random_value(Type type, std::mt19937_64& random) {
  const u64 bits = random();
  const u64 kind = random() % 4;
  if (type == Type::boolean) {
    return bits & 1;
  }
  if (type == Type::f32 && kind > 0) {
    constexpr std::array<double, 4> reaches{0, 2, std::numbers::pi, 100};
    return to_bits(static_cast<f32>(static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63 *
                                    reaches.at(kind)));
  }
  const u64 whole = type == Type::u64 ? bits : bits >> 32;
  return kind < 2    ? whole
         : kind == 2 ? whole % 40
                     : whole >> (random() % (8 * u64{ir::byte_size(type)}));
}

}  // namespace

std::vector<u64> cases_for(const Probe& probe) {
  const std::vector<Type>& types = probe.info.operands;
  std::mt19937_64 random(1);
  std::vector<u64> operands;
  if (probe.is_reordered) {
    std::generate_n(std::back_inserter(operands), probe.random_cases * types.size(),
                    [&] { return to_bits(static_cast<f32>(random() % 2001) - 1000); });
    return operands;
  }
  std::vector<std::vector<u64>> edges;
  u64 combinations = 1;
  for (const Type type : types) {
    combinations *= edges.emplace_back(edges_of(type)).size();
  }
  // All combinations of edges where they are few, and otherwise a sample of them.
  constexpr u64 max_combinations = 8000;
  for (u64 number = 0; number < std::min(combinations, max_combinations); ++number) {
    u64 digits = combinations <= max_combinations ? number : random();
    for (const std::vector<u64>& values : edges) {
      operands.push_back(values[digits % values.size()]);
      digits /= values.size();
    }
  }
  for (u32 number = 0; number < probe.random_cases; ++number) {
    for (const Type type : types) {
      operands.push_back(random_value(type, random));
    }
  }
  return operands;
}

}  // namespace billow::conform
