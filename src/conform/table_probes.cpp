#include "conform/probe.hpp"

namespace billow::conform {
namespace {

using ir::Op;
using ir::OpInfo;
using ir::Type;

std::vector<Type> types_in(ir::TypeSet set, const Limits& limits) {
  if (set == 0) {
    return {Type::u32};
  }
  std::vector<Type> types;
  for (const Type type : ir::scalar_types) {
    if ((set & ir::set_of(type)) != 0 && ir::exists_on(limits, type)) {
      types.push_back(type);
    }
  }
  return types;
}

Type type_of(char letter, Type generic) {
  return letter == 'b' ? Type::boolean : letter == 'u' ? Type::u32 : generic;
}

ir::Value emit(Op op, Type result, std::span<const ir::Value> x) {
  ir::Builder& builder = detail::builder();
  return ir::info(op).result() == '?' ? builder.cast(op, result, x[0]) : builder.emit(op, x);
}

Probe arithmetic(const OpInfo& op, Type type, Type result) {
  Probe probe{{typed_name(op, type, result), {}, result},
              [&op, result](const Case& of) { give_any(of, emit(op.op, result, of.operands)); }};
  for (const char letter : op.operands()) {
    probe.info.operands.push_back(type_of(letter, type));
  }
  probe.lanes = 1;
  const bool is_cast = op.result() == '?';
  probe.random_cases = is_cast || ir::is_narrow(type) ? 512 : result == Type::f32 ? 16384 : 2048;
  probe.accuracy = ir::is_float(result) ? op.accuracy : ir::Accuracy{};
  return probe;
}

Probe reciprocal() {
  Probe probe = arithmetic(ir::info(Op::div), Type::f32, Type::f32);
  probe.info = {"div.f32/reciprocal", {Type::f32}, Type::f32};
  probe.body = [](const Case& of) { of.give(bitcast<u32>(1.0F / Val<f32>(of.operands[0]))); };
  return probe;
}

/// The first operand is what the place holds. The result has what the op returns, and above that
/// what it leaves; for a 64-bit type, a hash of the two.
Probe atomic(const OpInfo& op, Type type) {
  const auto body = [&op, type](const Case& of) {
    ir::Builder& builder = detail::builder();
    const ir::Place place{
        builder.declare({"place", ir::Space::workgroup, {.fields = {{"", type}}}})};
    builder.access(Op::store, place, std::span(of.operands).first(1));
    const ir::Value returned = builder.access(op.op, place, std::span(of.operands).subspan(1));
    const auto bits = [&](ir::Value value) {
      return builder.cast(Op::bitcast, ir::unsigned_of(type), value);
    };
    const ir::Value before =
        op.op == Op::atomic_store ? builder.constant(ir::unsigned_of(type), 0) : bits(returned);
    const ir::Value after = bits(builder.access(Op::load, place));
    if (ir::word_count(type) == 2) {
      give_any(of, (Val<u64>(before) * 0x9E3779B97F4A7C15 + Val<u64>(after)).ir());
    } else {
      of.give(Val<u32>(before));
      of.give(Val<u32>(after), 1);
    }
  };
  return {
      .info = {typed_name(op, type, type), std::vector(1 + op.operands().size(), type), Type::u64},
      .body = body,
      .lanes = 1,
      .is_reordered = ir::is_float(type)};
}

/// Each of four lanes has one operand. A shuffle has its lane or distance as a fifth.
Probe collective(const OpInfo& op, Type type) {
  const bool is_shuffle = op.operands().size() == 2;
  const auto body = [=, &op](const Case& of) {
    ir::Builder& builder = detail::builder();
    std::vector<ir::Value> own{of.operands[0]};
    for (u32 lane = 1; lane < workgroup_size(); ++lane) {
      own[0] = builder.emit(Op::select, {(local_index() == lane).ir(), of.operands[lane], own[0]});
    }
    if (is_shuffle) {
      own.push_back((op.op == Op::subgroup_shuffle ? of.operand(4) & 3 : of.operand(4)).ir());
    }
    const ir::Value result =
        op.op == Op::subgroup_ballot ? builder.part(op.op, own[0], 0) : builder.emit(op.op, own);
    // The last lane's scan would not differ from the sum, and it has no lane above.
    const bool needs_inner_lane = op.op == Op::subgroup_scan || op.op == Op::subgroup_shuffle_down;
    give_any(of, needs_inner_lane ? builder.emit(Op::subgroup_shuffle, {result, Val<u32>(2).ir()})
                                  : result);
  };
  Probe probe{{typed_name(op, type, type), std::vector(4, type_of(op.operands()[0], type)),
               type_of(op.result(), type)},
              body};
  if (is_shuffle) {
    probe.info.operands.push_back(Type::u32);
  }
  probe.is_reordered =
      type == Type::f32 && (op.op == Op::subgroup_sum || op.op == Op::subgroup_scan);
  return probe;
}

}  // namespace

void add_table_probes(std::vector<Probe>& probes, const Limits& limits) {
  for (const OpInfo& op : ir::all_ops()) {
    for (const Type type : types_in(op.types, limits)) {
      if (op.effect == ir::Effect::pure && op.evaluate != nullptr) {
        for (const Type result : op.result() == '?' ? types_in(op.types, limits)
                                                    : std::vector{type_of(op.result(), type)}) {
          if (ir::takes(op, type, result)) {
            probes.push_back(arithmetic(op, type, result));
          }
        }
      } else if (op.is_atomic() && (limits.atomics64 || ir::word_count(type) == 1)) {
        probes.push_back(atomic(op, type));
      } else if (op.effect == ir::Effect::collective && op.droppable() && limits.subgroups) {
        probes.push_back(collective(op, type));
      }
      if (op.op == Op::div && type == Type::f32) {
        probes.push_back(reciprocal());
      }
    }
  }
}

}  // namespace billow::conform
