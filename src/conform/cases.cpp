#include "conform/cases.hpp"

#include <numbers>
#include <random>

namespace billow::conform {
namespace {

using ir::Type;
using ir::eval::rounded_to;

std::vector<u64> float_edges(Type type) {
  const u64 least_normal = u64{1} << ir::fraction_bits(type);
  const u64 infinity = ir::infinity_bits(type);
  std::vector<u64> edges{0,
                         1,
                         least_normal / 2,
                         least_normal,
                         rounded_to(type, 1) - 1,
                         infinity - 1,
                         infinity,
                         infinity + (least_normal / 2)};
  for (const f64 x :
       {0.5, 1.0, 1.5, 2.0, 2.5, std::numbers::pi, 88.0, 0x1p23, 0x1p31, 0x1p32, 0x1p63, 0x1p64}) {
    edges.push_back(rounded_to(type, x));
  }
  for (const u64 bits : std::vector(edges)) {
    edges.push_back(bits | ir::sign_bit(type));
  }
  return edges;
}

std::vector<u64> edges_of(Type type) {
  if (type == Type::boolean) {
    return {0, 1};
  }
  if (ir::is_float(type)) {
    return float_edges(type);
  }
  const u64 sign = ir::sign_bit(type);
  const u64 ones = ir::all_ones(type);
  std::vector<u64> edges{0,  1,  2,        3,    31,       32,        33,       63,
                         64, 65, sign - 1, sign, sign + 1, ones - 31, ones - 1, ones};
  for (const u64 bits : {0xFFFFULL, 0x10000ULL, 0x1000001ULL, 0x7FFFFFFFULL, 0x80000000ULL,
                         0xFFFFFFFFULL, 0x100000000ULL}) {
    if (bits < sign - 1) {
      edges.push_back(bits);
    }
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
  if (ir::is_float(type) && kind > 0) {
    constexpr std::array<double, 4> reaches{0, 2, std::numbers::pi, 100};
    return rounded_to(type,
                      static_cast<double>(static_cast<i64>(bits)) * 0x1p-63 * reaches.at(kind));
  }
  const u64 whole = bits >> (64 - ir::bit_size(type));
  return kind < 2 ? whole : kind == 2 ? whole % 40 : whole >> (random() % ir::bit_size(type));
}

}  // namespace

std::vector<u64> cases_for(const Probe& probe) {
  const std::vector<Type>& types = probe.info.operands;
  std::mt19937_64 random(1);
  std::vector<u64> operands;
  if (probe.is_reordered) {
    std::generate_n(std::back_inserter(operands), probe.random_cases * types.size(),
                    [&] { return rounded_to(types[0], static_cast<f64>(random() % 2001) - 1000); });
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
