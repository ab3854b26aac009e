#pragma once

/// The untyped builder, for programs whose shape is known only at run time. The typed language
/// is a thin layer over it.

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <vector>

#include "billow/scalars.hpp"

namespace billow {

/// The place in the user's C++ that recorded an instruction.
using Location = std::source_location;

/// What a device can do. The defaults are what every WebGPU device offers.
struct Limits {
  u64 binding_bytes = u64{128} << 20;  ///< The largest range that a kernel can bind.
  u64 buffer_bytes = u64{256} << 20;   ///< The largest buffer.
  u32 bindings = 8;                    ///< Buffers that one kernel can bind.
  u32 workgroup_size = 256;            ///< Invocations in a workgroup.
  u32 workgroup_bytes = 16384;         ///< Workgroup memory of one kernel.
  bool subgroups = false;              ///< Whether the subgroup ops exist.
  bool int64 = false;                  ///< Whether `u64` and `i64` exist.
  /// The workgroup memory that the workgroups on one multiprocessor share, as far as that is known.
  /// It is for tuning, and promises nothing.
  u32 multiprocessor_bytes = 16384;
  bool float64 = false;    ///< Whether `f64` exists.
  bool atomics64 = false;  ///< Whether atomics take 64-bit types.
  /// Whether `subgroup_barrier` exists for a workgroup of any size.
  bool subgroup_barrier = false;
  /// A workgroup of at most this many invocations is one subgroup, and so has that barrier anyway.
  u32 min_subgroup_size = 4;
};

/// What an access outside its array does.
enum class Bounds : std::uint8_t {
  guard,  ///< A load gives zero and a store is dropped.
  trap,   ///< The same, and the run ends in an error.
};

/// The properties of a kernel that are not in its body.
struct KernelOptions {
  u32 workgroup_size = 256;
  Bounds bounds = Bounds::guard;
  /// Without it, each op reaches the driver as it was written, and only guards and traps are added.
  bool optimize = true;
  /// A hint: this many workgroups should fit on one multiprocessor, even if that costs registers.
  u32 resident_groups = 0;
  /// For a grid of two or three dimensions: the workgroup's width, height and depth, as in
  /// `{16, 16}`. If it is given, its product takes the place of `workgroup_size`.
  std::array<u32, 3> workgroup_shape{};
};

/// How a kernel uses a binding. Hints may change its speed, and never its result.
struct Hints {
  bool read_once = false;   ///< So what it reads need not stay in a cache.
  bool write_once = false;  ///< The same, for what it writes.
  bool operator==(const Hints&) const = default;
};

namespace ir {

/// The type of a value. An `element` is a whole vector or struct, good only for `extract`.
// clang-format off
enum class Type : std::uint8_t {
  none, boolean, u32, i32, f32, u64, element,
  u8, i8, u16, i16, i64, f16, bf16, f64,
};
// clang-format on

/// Every instruction. docs/semantics.md gives their meaning.
// clang-format off
enum class Op : std::uint8_t {
  constant, parameter, local_index, group_index, group_count,
  subgroup_size, subgroup_index, subgroup_lane,
  add, sub, mul, div, rem, neg, abs, min, max, add_sat, sub_sat, mul_hi,
  bit_and, bit_or, bit_xor, bit_not, shl, shr, rotl, funnel_shl, funnel_shr,
  extract_bits, insert_bits, popcount, clz, ctz, reverse_bits,
  eq, ne, lt, le, select, convert, bitcast,
  fma, sqrt, rsqrt, sin, cos, atan, exp, exp2, log, log2, floor, ceil, round, trunc,
  declare, size, load, store, load_element, store_element, extract, uniform_load,
  atomic_load, atomic_store, atomic_add, atomic_min, atomic_max, atomic_and, atomic_or,
  atomic_xor, atomic_exchange, atomic_compare_exchange,
  barrier, storage_barrier,
  subgroup_ballot, subgroup_shuffle, subgroup_sum, subgroup_min, subgroup_max, subgroup_scan,
  if_, else_, loop, for_, end, break_, continue_, return_, check,
  tanh, pow, erf, isnan, isinf, copysign,
  precise_sin, precise_cos, precise_exp, precise_log, precise_add, precise_sub, precise_mul,
  load8, load16, load32, store8, store16, store32,
  subgroup_any, subgroup_all, subgroup_or,
  subgroup_shuffle_up, subgroup_shuffle_down, subgroup_shuffle_xor, subgroup_barrier,
  print,
};
// clang-format on

/// Where memory lives, and who may write it.
enum class Space : std::uint8_t {
  in,         ///< A binding that the kernel only reads.
  out,        ///< A binding that the kernel fills; borrowed host memory starts at zero.
  in_out,     ///< A binding that keeps the caller's contents.
  uniform,    ///< A binding of one element that all invocations read alike. It has no index.
  workgroup,  ///< Shared by a workgroup; starts undefined.
  private_,   ///< One invocation's own; starts at zero where it is declared.
};

/// One scalar of an element.
struct Field {
  std::string name;
  Type type = Type::u32;
  u32 padding = 0;  ///< The unused bytes after it.
  bool operator==(const Field&) const = default;
};

/// The shape of an array's elements: scalars, one after another. A plain scalar has one field with
/// no name.
struct Element {
  std::string name;
  std::vector<Field> fields;
  bool vector = false;  ///< Two or four fields of one type, which move in one access.
  bool operator==(const Element&) const = default;
};

/// As listings spell it: `u32`, `vec4<f32>`, or the name of a struct.
std::string name_of(const Element& element);

/// A binding, an array or a variable.
struct MemoryInfo {
  std::string name;
  Space space = Space::private_;
  Element element;
  u32 count = 0;  ///< Zero for a lone value, and for a binding whose size each run sets.
  Hints hints;
};

/// The result of an instruction.
struct Value {
  u32 id = 0;
  u32 builder = 0;
};

/// Memory that a builder has declared.
struct Memory {
  u32 id = 0;
  u32 builder = 0;
};

/// One field of one element.
struct Place {
  Memory memory;
  std::optional<Value> index;  ///< Absent for a lone variable.
  u32 field = 0;
  bool unchecked = false;  ///< The caller promises that the index is in range.
  u32 name = 0;            ///< The typed language's own; leave it zero.
};

struct Program;

/// Appends instructions to a program. `if_`, `loop` and `for_` open a region that `end` closes.
/// The verifier, which runs before any device sees the program, checks what was built.
class Builder {
 public:
  Builder(std::string name, const KernelOptions& options, const Limits& target);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  /// The device that the program is for.
  const Limits& target() const;
  const KernelOptions& options() const;

  /// Adds a scalar argument. Arguments and bindings are passed in the order of their declaration.
  Value parameter(std::string name, Type type, Location where = Location::current());
  Memory declare(MemoryInfo info, Location where = Location::current());
  Value constant(Type type, u64 bits, Location where = Location::current());

  /// Appends an op that touches no memory.
  Value emit(Op op, std::span<const Value> operands, Location where = Location::current());
  Value emit(Op op, std::initializer_list<Value> operands = {},
             Location where = Location::current()) {
    return emit(op, std::span(operands), where);
  }
  /// Appends `convert` or `bitcast`.
  Value cast(Op op, Type to, Value value, Location where = Location::current());
  /// Appends `extract` (of a field) or `subgroup_ballot` (of a 32-lane word).
  Value part(Op op, Value value, u32 part, Location where = Location::current());
  /// Appends an op on memory; `operands` are the values that it writes. The index of `load8` and
  /// its like counts bytes.
  Value access(Op op, const Place& place, std::span<const Value> operands = {},
               Location where = Location::current());
  /// Turns `end`, which must be the last instruction and close an `if_`, into an `else_`.
  void reopen_as_else(Value end, Location where = Location::current());
  /// Appends a trap, which fails the run if `condition` is false.
  void check(Value condition, const std::string& tag, Value value,
             Location where = Location::current());
  /// Appends a line for the host. `format` has a `{}` for each of the scalar `values`.
  void print(const std::string& format, std::span<const Value> values,
             Location where = Location::current());

  /// What has been built so far; opaque outside the library.
  const Program& program() const;
  struct State;
  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace ir
}  // namespace billow
