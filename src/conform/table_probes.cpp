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
  for (const Type type : {Type::boolean, Type::u32, Type::i32, Type::f32, Type::u64}) {
    if ((set & ir::set_of(type)) != 0 && (type != Type::u64 || limits.int64)) {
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
  Probe probe{{typed_name(op, type, result), {}, result}, [&op, result](const Case& of) {
                give_any(of, result, emit(op.op, result, of.operands));
              }};
  for (const char letter : op.operands()) {
    probe.info.operands.push_back(type_of(letter, type));
  }
  probe.lanes = 1;
  probe.random_cases = result == Type::f32 ? 16384 : 2048;
  probe.accuracy = result == Type::f32 ? op.accuracy : ir::Accuracy{};
  return probe;
}

Probe reciprocal() {
  Probe probe = arithmetic(ir::info(Op::div), Type::f32, Type::f32);
  probe.info = {"div.f32/reciprocal", {Type::f32}, Type::f32};
  probe.body = [](const Case& of) { of.give(bitcast<u32>(1.0F / Val<f32>(of.operands[0]))); };
  return probe;
}

/// The first operand is what the place holds. The result has what the op returns, and above that
/// what it leaves.
Probe atomic(const OpInfo& op, Type type) {
  const auto body = [&op, type](const Case& of) {
    ir::Builder& builder = detail::builder();
    const ir::Place place{
        builder.declare({"place", ir::Space::workgroup, {.fields = {{"", type}}}})};
    builder.access(Op::store, place, std::span(of.operands).first(1));
    const ir::Value returned = builder.access(op.op, place, std::span(of.operands).subspan(1));
    if (op.op != Op::atomic_store) {
      give_any(of, type, returned);
    }
    of.give(Val<u32>(builder.cast(Op::bitcast, Type::u32, builder.access(Op::load, place))), 1);
  };
  return {{typed_name(op, type, type), std::vector(1 + op.operands().size(), type), Type::u64},
          body,
          1};
}

/// Each of four lanes has one operand. A shuffle has the lane to read as a fifth.
Probe collective(const OpInfo& op, Type type) {
  const bool is_ballot = op.op == Op::subgroup_ballot;
  const auto body = [=, &op](const Case& of) {
    ir::Builder& builder = detail::builder();
    std::vector<ir::Value> own{of.operands[0]};
    for (u32 lane = 1; lane < workgroup_size(); ++lane) {
      own[0] = builder.emit(Op::select, {(local_index() == lane).ir(), of.operands[lane], own[0]});
    }
    if (op.op == Op::subgroup_shuffle) {
      own.push_back((of.operand(4) & 3).ir());
    }
    const ir::Value result = is_ballot ? builder.part(op.op, own[0], 0) : emit(op.op, type, own);
    // The last lane's scan would not differ from the sum.
    give_any(of, type,
             op.op == Op::subgroup_scan
                 ? builder.emit(Op::subgroup_shuffle, {result, Val<u32>(2).ir()})
                 : result);
  };
  Probe probe{{typed_name(op, type, type), std::vector(4, is_ballot ? Type::boolean : type), type},
              body};
  if (op.op == Op::subgroup_shuffle) {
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
          probes.push_back(arithmetic(op, type, result));
        }
      } else if (op.is_atomic()) {
        probes.push_back(atomic(op, type));
      } else if (op.effect == ir::Effect::collective && limits.subgroups) {
        probes.push_back(collective(op, type));
      }
      if (op.op == Op::div && type == Type::f32) {
        probes.push_back(reciprocal());
      }
    }
  }
}

}  // namespace billow::conform
