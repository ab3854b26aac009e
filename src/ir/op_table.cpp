#include "ir/op_table.hpp"

#include <numbers>

namespace billow::ir {
namespace {

using namespace eval;
using enum Effect;

constexpr TypeSet single = set_of(Type::f32);
constexpr TypeSet floats = single | set_of(Type::f64);
constexpr TypeSet halves = set_of(Type::f16) | set_of(Type::bf16);
constexpr TypeSet words = set_of(Type::u32) | set_of(Type::i32);
constexpr TypeSet atomics = words | set_of(Type::u64) | set_of(Type::i64);
constexpr TypeSet signed_narrow = set_of(Type::i8) | set_of(Type::i16);
constexpr TypeSet integers = atomics | signed_narrow | set_of(Type::u8) | set_of(Type::u16);
constexpr TypeSet signeds = signed_narrow | set_of(Type::i32) | set_of(Type::i64) | floats | halves;
constexpr TypeSet numbers = integers | floats | halves;
constexpr TypeSet logical = integers | set_of(Type::boolean);
constexpr TypeSet scalars = logical | numbers;

constexpr Evaluator sum = wrapping<[](auto a, auto b) { return a + b; }>;
constexpr Evaluator difference = wrapping<[](auto a, auto b) { return a - b; }>;
constexpr Evaluator product = wrapping<[](auto a, auto b) { return a * b; }>;
constexpr Evaluator sine = real<[](double x) { return std::sin(x); }>;
constexpr Evaluator cosine = real<[](double x) { return std::cos(x); }>;
constexpr Evaluator power_of_e = real<[](double x) { return std::exp(x); }>;
constexpr Evaluator logarithm = real<[](double x) { return std::log(x); }>;
constexpr Evaluator least = binary<[](auto a, auto b) { return b < a || std::isnan(a) ? b : a; }>;
constexpr Evaluator greatest =
    binary<[](auto a, auto b) { return a < b || std::isnan(a) ? b : a; }>;
constexpr Evaluator both = bitwise<[](const u64* x) { return x[0] & x[1]; }>;
constexpr Evaluator either = bitwise<[](const u64* x) { return x[0] | x[1]; }>;
constexpr Evaluator differing = bitwise<[](const u64* x) { return x[0] ^ x[1]; }>;
constexpr Evaluator second = bitwise<[](const u64* x) { return x[1]; }>;

constexpr float pi = std::numbers::pi_v<float>;
/// WGSL lets a device round either way.
constexpr Accuracy rounded{.ulps = 1};
constexpr Accuracy quotient{.ulps = 2.5, .domain = {0x1p-126F, 0x1p126F}};
constexpr Accuracy circular{.absolute = 0x1p-11F, .near = {0, pi}, .domain = {0, pi}};
constexpr Accuracy logarithmic{.ulps = 3, .absolute = 0x1p-21F, .near = {0.5F, 2}};
constexpr Accuracy exponential{.ulps = 3, .ulps_per_unit = 2};
/// That of `exp2(y * log2(x))`.
constexpr Accuracy power{.ulps = 3, .ulps_per_unit = 8, .domain = {0, 0x1p16F}};

// clang-format off
constexpr std::array table = std::to_array<OpInfo>({
  {Op::constant,       "constant",       ">?"},
  {Op::parameter,      "parameter",      ">?"},
  {Op::local_index,    "local_index",    ">u"},
  {Op::group_index,    "group_index",    ">u"},
  {Op::group_count,    "group_count",    ">u"},
  {Op::subgroup_size,  "subgroup_size",  ">u"},
  {Op::subgroup_index, "subgroup_index", ">u"},
  {Op::subgroup_lane,  "subgroup_lane",  ">u"},

  {Op::add,     "add",     "TT>T", numbers,  sum, pure, rounded},
  {Op::sub,     "sub",     "TT>T", numbers,  difference, pure, rounded},
  {Op::mul,     "mul",     "TT>T", numbers,  product, pure, rounded},
  {Op::div,     "div",     "TT>T", numbers,  eval::div, pure, quotient},
  {Op::rem,     "rem",     "TT>T", integers, rem},
  {Op::neg,     "neg",     "T>T",  signeds,  neg},
  {Op::abs,     "abs",     "T>T",  signeds,  eval::abs},
  {Op::min,     "min",     "TT>T", numbers,  least},
  {Op::max,     "max",     "TT>T", numbers,  greatest},
  {Op::add_sat, "add_sat", "uu>u", 0, bitwise<[](const u64* x) { return std::min<u64>(x[0] + x[1], ~0U); }>},
  {Op::sub_sat, "sub_sat", "uu>u", 0, bitwise<[](const u64* x) { return x[0] - std::min(x[0], x[1]); }>},
  {Op::mul_hi,  "mul_hi",  "uu>u", 0, bitwise<[](const u64* x) { return ((x[0] * x[1]) >> 32); }>},

  {Op::bit_and,      "and",          "TT>T",   logical,  both},
  {Op::bit_or,       "or",           "TT>T",   logical,  either},
  {Op::bit_xor,      "xor",          "TT>T",   integers, differing},
  {Op::bit_not,      "not",          "T>T",    logical,  eval::bit_not},
  {Op::shl,          "shl",          "Tu>T",   integers, shl},
  {Op::shr,          "shr",          "Tu>T",   integers, shr},
  {Op::rotl,         "rotl",         "uu>u",   0, bitwise<[](const u64* x) { return (((x[0] << 32 | x[0]) << (x[1] & 31)) >> 32); }>},
  {Op::funnel_shl,   "funnel_shl",   "uuu>u",  0, bitwise<[](const u64* x) { return (((x[1] << 32 | x[0]) << (x[2] & 31)) >> 32); }>},
  {Op::funnel_shr,   "funnel_shr",   "uuu>u",  0, bitwise<[](const u64* x) { return ((x[1] << 32 | x[0]) >> (x[2] & 31)) & ~0U; }>},
  {Op::extract_bits, "extract_bits", "uuu>u",  0, extract_bits},
  {Op::insert_bits,  "insert_bits",  "uuuu>u", 0, insert_bits},
  {Op::popcount,     "popcount",     "u>u",    0, word<[](u32 x) { return std::popcount(x); }>},
  {Op::clz,          "clz",          "u>u",    0, word<[](u32 x) { return std::countl_zero(x); }>},
  {Op::ctz,          "ctz",          "u>u",    0, word<[](u32 x) { return std::countr_zero(x); }>},
  {Op::reverse_bits, "reverse_bits", "u>u",    0, reverse_bits},

  {Op::eq,      "eq",      "TT>b",  scalars, binary<[](auto a, auto b) { return a == b; }>},
  {Op::ne,      "ne",      "TT>b",  scalars, binary<[](auto a, auto b) { return a != b; }>},
  {Op::lt,      "lt",      "TT>b",  numbers, binary<[](auto a, auto b) { return a < b; }>},
  {Op::le,      "le",      "TT>b",  numbers, binary<[](auto a, auto b) { return a <= b; }>},
  {Op::select,  "select",  "bTT>T", scalars, bitwise<[](const u64* x) { return x[0] != 0 ? x[1] : x[2]; }>},
  {Op::convert, "convert", "T>?",   scalars, convert, pure, rounded},
  {Op::bitcast, "bitcast", "T>?",   numbers, bitwise<[](const u64* x) { return x[0]; }>},

  {Op::fma,   "fma",   "TTT>T", floats, eval::fma, pure, rounded},
  {Op::sqrt,  "sqrt",  "T>T",   floats, real<[](double x) { return std::sqrt(x); }>, pure, {.ulps = 4.5}},
  {Op::rsqrt, "rsqrt", "T>T",   single, real<[](double x) { return 1 / std::sqrt(x); }>, pure, {.ulps = 2}},
  {Op::sin,   "sin",   "T>T",   single, sine, pure, circular},
  {Op::cos,   "cos",   "T>T",   single, cosine, pure, circular},
  {Op::atan,  "atan",  "T>T",   single, real<[](double x) { return std::atan(x); }>, pure, {.ulps = 4096}},
  {Op::exp,   "exp",   "T>T",   single, power_of_e, pure, exponential},
  {Op::exp2,  "exp2",  "T>T",   single, real<[](double x) { return std::exp2(x); }>, pure, exponential},
  {Op::log,   "log",   "T>T",   single, logarithm, pure, logarithmic},
  {Op::log2,  "log2",  "T>T",   single, real<[](double x) { return std::log2(x); }>, pure, logarithmic},
  {Op::floor, "floor", "T>T",   floats, real<[](double x) { return std::floor(x); }>},
  {Op::ceil,  "ceil",  "T>T",   floats, real<[](double x) { return std::ceil(x); }>},
  {Op::round, "round", "T>T",   floats, real<[](double x) { return std::nearbyint(x); }>},
  {Op::trunc, "trunc", "T>T",   floats, real<[](double x) { return std::trunc(x); }>},

  {Op::declare,       "declare",       ">",      0,       nullptr, controls},
  {Op::size,          "size",          ">u"},
  {Op::load,          "load",          "@>T",    scalars, nullptr, reads},
  {Op::store,         "store",         "@T>",    scalars, second,  writes},
  {Op::load_element,  "load_element",  "@>e",    scalars, nullptr, reads},
  {Op::store_element, "store_element", "@TTTT>", scalars, nullptr, writes},
  {Op::extract,       "extract",       "e>?"},
  {Op::uniform_load,  "uniform_load",  "@>e",    scalars, nullptr, syncs},

  {Op::atomic_load,     "atomic_load",     "@>T",  atomics | floats, nullptr,   reads},
  {Op::atomic_store,    "atomic_store",    "@T>",  atomics | floats, second,    writes},
  {Op::atomic_add,      "atomic_add",      "@T>T", atomics | floats, sum,       writes},
  {Op::atomic_min,      "atomic_min",      "@T>T", atomics,          least,     writes},
  {Op::atomic_max,      "atomic_max",      "@T>T", atomics,          greatest,  writes},
  {Op::atomic_and,      "atomic_and",      "@T>T", atomics,          both,      writes},
  {Op::atomic_or,       "atomic_or",       "@T>T", atomics,          either,    writes},
  {Op::atomic_xor,      "atomic_xor",      "@T>T", atomics,          differing, writes},
  {Op::atomic_exchange, "atomic_exchange", "@T>T", atomics | floats, second,    writes},
  {Op::atomic_compare_exchange, "atomic_compare_exchange", "@TT>T", atomics, bitwise<[](const u64* x) { return x[0] == x[1] ? x[2] : x[0]; }>, writes},

  {Op::barrier,         "barrier",         ">", 0, nullptr, syncs},
  {Op::storage_barrier, "storage_barrier", ">", 0, nullptr, syncs},

  {Op::subgroup_ballot,  "subgroup_ballot",  "b>u",  0,              nullptr,  collective},
  {Op::subgroup_shuffle, "subgroup_shuffle", "Tu>T", words | single, nullptr,  collective},
  {Op::subgroup_sum,     "subgroup_sum",     "T>T",  words | single, sum,      collective},
  {Op::subgroup_min,     "subgroup_min",     "T>T",  words | single, least,    collective},
  {Op::subgroup_max,     "subgroup_max",     "T>T",  words | single, greatest, collective},
  {Op::subgroup_scan,    "subgroup_scan",    "T>T",  words | single, sum,      collective},

  {Op::if_,       "if",       "b>",    0, nullptr, controls},
  {Op::else_,     "else",     ">",     0, nullptr, controls},
  {Op::loop,      "loop",     ">",     0, nullptr, controls},
  {Op::for_,      "for",      "uuu>u", 0, nullptr, controls},
  {Op::end,       "end",      ">",     0, nullptr, controls},
  {Op::break_,    "break",    ">",     0, nullptr, controls},
  {Op::continue_, "continue", ">",     0, nullptr, controls},
  {Op::return_,   "return",   ">",     0, nullptr, controls},
  {Op::check,     "check",    "bu>",   0, nullptr, controls},

  {Op::tanh,     "tanh",     "T>T",  single, real<[](double x) { return std::tanh(x); }>, pure, {.ulps = 8}},
  {Op::pow,      "pow",      "TT>T", single, eval::pow, pure, power},
  {Op::erf,      "erf",      "T>T",  single, real<[](double x) { return std::erf(x); }>, pure, {.ulps = 8}},
  {Op::isnan,    "isnan",    "T>b",  floats, real<[](double x) { return std::isnan(x); }>},
  {Op::isinf,    "isinf",    "T>b",  floats, real<[](double x) { return std::isinf(x); }>},
  {Op::copysign, "copysign", "TT>T", floats, eval::copysign},

  {Op::precise_sin, "precise_sin", "T>T",  single, sine,       pure, {.ulps = 2}},
  {Op::precise_cos, "precise_cos", "T>T",  single, cosine,     pure, {.ulps = 2}},
  {Op::precise_exp, "precise_exp", "T>T",  single, power_of_e, pure, {.ulps = 2}},
  {Op::precise_log, "precise_log", "T>T",  single, logarithm,  pure, {.ulps = 2}},
  {Op::precise_add, "precise_add", "TT>T", floats, sum},
  {Op::precise_sub, "precise_sub", "TT>T", floats, difference},
  {Op::precise_mul, "precise_mul", "TT>T", floats, product},

  {Op::load8,   "load8",   "@>u",  0, nullptr, reads},
  {Op::load16,  "load16",  "@>u",  0, nullptr, reads},
  {Op::load32,  "load32",  "@u>u", 0, nullptr, reads},
  {Op::store8,  "store8",  "@u>",  0, second,  writes},
  {Op::store16, "store16", "@u>",  0, second,  writes},
  {Op::store32, "store32", "@u>",  0, second,  writes},

  {Op::subgroup_any,          "subgroup_any",          "b>b",  0,              either,  collective},
  {Op::subgroup_all,          "subgroup_all",          "b>b",  0,              both,    collective},
  {Op::subgroup_or,           "subgroup_or",           "u>u",  0,              either,  collective},
  {Op::subgroup_shuffle_up,   "subgroup_shuffle_up",   "Tu>T", words | single, nullptr, collective},
  {Op::subgroup_shuffle_down, "subgroup_shuffle_down", "Tu>T", words | single, nullptr, collective},
  {Op::subgroup_shuffle_xor,  "subgroup_shuffle_xor",  "Tu>T", words | single, nullptr, collective},
  {Op::subgroup_barrier,      "subgroup_barrier",      ">",    0,              nullptr, collective},

  {Op::print, "print", "u>", 0, nullptr, controls},
});
// clang-format on

constexpr bool lists_every_op_in_order() {
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (table[row].op != static_cast<Op>(row)) {
      return false;
    }
  }
  return table.back().op == Op::print;
}
static_assert(lists_every_op_in_order());

}  // namespace

const OpInfo& info(Op op) {
  return table.at(static_cast<std::size_t>(op));
}

std::span<const OpInfo> all_ops() {
  return table;
}

bool takes(const OpInfo& op, Type generic, Type result) {
  if (op.types != 0 && (op.types & set_of(generic)) == 0) {
    return false;
  }
  return op.op != Op::bitcast ||
         ((op.types & set_of(result)) != 0 && byte_size(generic) == byte_size(result));
}

std::string typed_name(const OpInfo& op, Type generic, Type result) {
  std::string name(op.name);
  if (op.types != 0 && (!op.on_memory() || op.is_atomic())) {
    name.append(".").append(name_of(generic));
  } else if (op.on_memory() && is_narrow(generic)) {
    name.append(".narrow");
  }
  if (op.types != 0 && op.result() == '?') {
    name.append(".").append(name_of(result));
  }
  return name;
}

std::span<const Id> value_operands(const Program& program, const Instruction& instruction) {
  const bool indexed = info(instruction.op).on_memory() && instruction.operand_count > 0 &&
                       is_indexed(program.memories[instruction.memory]);
  return instruction.operands().subspan(indexed ? 1 : 0);
}

Type generic_type(const Program& program, const Instruction& instruction) {
  const OpInfo& op = info(instruction.op);
  if (op.on_memory()) {
    return program.memories[instruction.memory].element.fields[instruction.field].type;
  }
  const std::size_t first = op.operands().find('T');
  return first < instruction.operand_count ? program.code[instruction.slots[first]].type
                                           : Type::none;
}

Type result_type(const Program& program, const Instruction& instruction) {
  switch (info(instruction.op).result()) {
    case 'T':
      return generic_type(program, instruction);
    case 'b':
      return Type::boolean;
    case 'u':
      return Type::u32;
    case 'e':
      return Type::element;
    case '?':
      return instruction.type;
    default:
      return Type::none;
  }
}

}  // namespace billow::ir
