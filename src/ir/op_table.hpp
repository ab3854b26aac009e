#pragma once

#include <span>
#include <string_view>

#include "ir/evaluate.hpp"
#include "ir/program.hpp"

namespace billow::ir {

/// A set of scalar types.
using TypeSet = u32;

constexpr TypeSet set_of(Type type) {
  return 1U << static_cast<u32>(type);
}

/// What an op does beyond computing its result.
enum class Effect : std::uint8_t {
  pure,        ///< Nothing: it can be merged, moved or dropped.
  reads,       ///< Reads memory; dropped if unused.
  writes,      ///< Writes memory.
  collective,  ///< Needs a whole subgroup; dropped if it has a result that is unused.
  syncs,       ///< Waits for the workgroup.
  controls,    ///< Opens, closes or leaves a region, declares, traps or prints.
};

/// The invocations that agree on a value, from the widest set to the narrowest.
enum class Uniformity : std::uint8_t { workgroup, subgroup, none };

/// A range of magnitudes.
struct Span {
  float low = 0;
  float high = std::numeric_limits<float>::max();
};

/// How far a device's float result may be from the reference's, as WGSL states it. With `x` the
/// last operand, it holds while `x` is in `domain`, and operands and result are all zero or normal.
struct Accuracy {
  float ulps = 0;
  float ulps_per_unit = 0;  ///< More, for each unit of `x`.
  float absolute = 0;       ///< The bound instead of those, while `x` is in `near`.
  Span near{0, 0};
  Span domain;
};

struct OpInfo {
  Op op;
  std::string_view name;
  /// Operands, '>', result. 'T' is one type of `types`, 'b' bool, 'u' u32, 'e' a whole element,
  /// and '?' a type that the instruction states. An op on memory starts with '@': it takes its
  /// index first, and its T is the field's type. The operand of `load32` is a number of words to
  /// skip.
  std::string_view signature;
  TypeSet types = 0;
  Evaluator evaluate = nullptr;  ///< For atomics and reductions: how two values combine.
  Effect effect = Effect::pure;
  Accuracy accuracy{};

  constexpr bool on_memory() const { return signature.starts_with('@'); }
  constexpr std::string_view operands() const {
    const std::size_t first = on_memory() ? 1 : 0;
    return signature.substr(first, signature.find('>') - first);
  }
  constexpr char result() const { return signature.back(); }
  constexpr bool is_atomic() const { return name.starts_with("atomic_"); }
  constexpr bool needs_subgroups() const { return name.starts_with("subgroup_"); }
  constexpr bool droppable() const {
    return effect == Effect::pure || effect == Effect::reads ||
           (effect == Effect::collective && result() != '>');
  }
};

const OpInfo& info(Op op);

std::span<const OpInfo> all_ops();

/// Whether the op takes this T, and for `convert` and `bitcast` gives this result, on some device.
bool takes(const OpInfo& op, Type generic, Type result);

/// The name by which a certificate knows an instruction, such as `add.u32` or `convert.f32.i32`.
std::string typed_name(const OpInfo& op, Type generic, Type result);

/// The operands of `instruction` that its signature lists, so without an index.
std::span<const Id> value_operands(const Program& program, const Instruction& instruction);

/// The T of an instruction's signature, or `none`.
Type generic_type(const Program& program, const Instruction& instruction);

/// The type that an instruction's signature gives its result.
Type result_type(const Program& program, const Instruction& instruction);

}  // namespace billow::ir
