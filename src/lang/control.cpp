#include "billow/control.hpp"

#include <algorithm>

#include "ir/builder_state.hpp"
#include "ir/op_table.hpp"

namespace billow {

void detail::refuse_returned(const std::optional<ir::Value>& value, bool is_place,
                             const Location& where) {
  const ir::Builder::State& state = builder().state();
  const std::vector<ir::Instruction>& code = state.program.code;
  const bool is_last = is_place || (value && value->id + 1 == code.size());
  state.require(is_last && ir::info(code.back().op).effect == ir::Effect::writes, where,
                "a body returns a value, which nothing can receive",
                "assign it to a Var that is declared outside, or use `select`; `return_()` and "
                "`break_()` leave early");
}

void detail::reopen_chain(ir::Value end, u32 depth, const Location& where) {
  ir::Builder::State& state = builder().state();
  state.require_own(end.builder, where);
  const std::span ends = std::span(state.program.code).subspan(end.id, depth);
  state.require(ends[0].op == ir::Op::end, where, "an `if_` gets a second `else_`", "give it one");
  // Values are numbered by position, so the outer `end`s are blanked and not removed.
  std::ranges::fill(ends, ir::Instruction{.op = ir::Op::constant, .type = ir::Type::u32});
  ends[0] = {.op = ir::Op::else_, .where = state.blamed(where)};
}

void detail::require_last(ir::Value end, u32 depth, const Location& where) {
  builder().state().require(end.id + depth == builder().program().code.size(), where,
                            "`else_` does not follow its `if_`", "write `if_(...).else_(...)`");
}

void detail::close_regions(u32 count, const Location& where) {
  for (u32 closed = 0; closed < count; ++closed) {
    builder().emit(ir::Op::end, {}, where);
  }
}

void detail::add_label(std::vector<u64>& labels, u64 label, const Location& where) {
  builder().state().require(std::ranges::count(labels, label) == 0, where,
                            "two cases of a `switch_` have the same label", "remove one");
  labels.push_back(label);
}

Val<bool> detail::is_among(ir::Value value, std::span<const u64> labels, const Location& where) {
  ir::Builder& out = builder();
  out.state().require_own(value.builder, where);
  const ir::Type type = out.program().code[value.id].type;
  ir::Value found = out.constant(ir::Type::boolean, 0, where);
  for (const u64 label : labels) {
    const ir::Value equal = out.emit(ir::Op::eq, {value, out.constant(type, label, where)}, where);
    found = out.emit(ir::Op::bit_or, {found, equal}, where);
  }
  return Val<bool>(found);
}

void break_(Location where) {
  detail::builder().emit(ir::Op::break_, {}, where);
}

void continue_(Location where) {
  detail::builder().emit(ir::Op::continue_, {}, where);
}

void return_(Location where) {
  detail::builder().emit(ir::Op::return_, {}, where);
}

void break_if(const Val<bool>& condition, Location where) {
  if_(condition, [&] { break_(where); }, where);
}

void check(const Val<bool>& condition, const std::string& tag, const Val<u32>& value,
           Location where) {
  detail::builder().check(condition.ir(), tag, value.ir(), where);
}

}  // namespace billow
