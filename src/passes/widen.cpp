/// No target computes in 8 or 16 bits. After this pass a narrow value is only loaded, stored,
/// selected, and converted to or from its 32-bit type; a 16-bit float is also cast to and from
/// `u16`. Each parameter is one 32-bit word.

#include "passes/passes.hpp"
#include "passes/word.hpp"

namespace billow::passes {
namespace {

Id wide(Rewriter& out, Id value) {
  return out.convert(ir::widened(out.type_of(value)), value);
}

Id convert(Rewriter& out, Type to, Id value) {
  if (out.type_of(value) == to) {
    return value;
  }
  const bool saturates = ir::is_float(out.type_of(value)) && ir::is_narrow(to) && !ir::is_half(to);
  const Type via = ir::widened(to);
  Id result = out.convert(via, wide(out, value));
  if (saturates && ir::is_signed_integer(to)) {
    result = out.emit(Op::max, {result, out.constant(static_cast<u32>(-ir::sign_bit(to)), via)});
    result = out.emit(Op::min, {result, out.constant(ir::sign_bit(to) - 1, via)});
  } else if (saturates) {
    result = out.emit(Op::min, {result, out.constant(ir::all_ones(to))});
  }
  return out.convert(to, result);
}

Id bitcast(Rewriter& out, Type to, Id value) {
  const Id integer = ir::is_half(out.type_of(value)) ? out.bitcast(Type::u16, value) : value;
  return out.bitcast(to, convert(out, ir::is_half(to) ? Type::u16 : to, integer));
}

Id compute(Rewriter& out, Instruction instruction, Type type) {
  for (Id& operand : instruction.operands()) {
    operand = wide(out, operand);
  }
  if (instruction.op == Op::shl || instruction.op == Op::shr) {
    instruction.slots[1] = (Word{&out, instruction.slots[1]} & (ir::bit_size(type) - 1)).id;
  }
  return out.convert(instruction.type, out.append(instruction));
}

Id widen_op(Rewriter& out, const Instruction& instruction) {
  const Type type = ir::generic_type(out.result(), instruction);
  if (!ir::is_narrow(type) && !ir::is_narrow(instruction.type)) {
    return out.append(instruction);
  }
  if (instruction.op == Op::convert) {
    return convert(out, instruction.type, instruction.slots[0]);
  }
  if (instruction.op == Op::bitcast) {
    return bitcast(out, instruction.type, instruction.slots[0]);
  }
  const ir::OpInfo& op = ir::info(instruction.op);
  const bool computes = op.effect == ir::Effect::pure && op.evaluate != nullptr;
  return computes && instruction.op != Op::select ? compute(out, instruction, type)
                                                  : out.append(instruction);
}

ir::Program split_parameters(const ir::Program& program) {
  std::vector<ir::Parameter> words;
  std::vector<u64> firsts;
  for (const ir::Parameter& parameter : program.parameters) {
    firsts.push_back(words.size());
    words.insert(words.end(), ir::word_count(parameter.type),
                 {parameter.name, ir::byte_size(parameter.type) == 4 ? parameter.type : Type::u32});
  }
  ir::Program split = rewrite(program, [&](Rewriter& out, const Instruction& instruction) {
    if (instruction.op != Op::parameter) {
      return out.append(instruction);
    }
    const u64 first = firsts[instruction.immediate];
    std::vector<Word> parts;
    for (u64 at = first; at < first + ir::word_count(instruction.type); ++at) {
      parts.push_back(
          {&out, out.append({.op = Op::parameter, .type = words[at].type, .immediate = at})});
    }
    return words[first].type == instruction.type ? parts[0].id
                                                 : from_words(instruction.type, parts);
  });
  split.parameters = std::move(words);
  split.arguments.clear();  // The caller's list no longer describes it.
  return split;
}

}  // namespace

ir::Program widen(const ir::Program& program) {
  return rewrite(split_parameters(program), widen_op);
}

}  // namespace billow::passes
