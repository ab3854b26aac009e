#include "billow/collective.hpp"

#include "billow/control.hpp"
#include "billow/memory.hpp"
#include "ir/builder_state.hpp"
#include "ir/op_table.hpp"

namespace billow {

void barrier(Location where) {
  detail::builder().emit(ir::Op::barrier, {}, where);
}

void storage_barrier(Location where) {
  detail::builder().emit(ir::Op::storage_barrier, {}, where);
}

Val<bool> workgroup_any(const Val<bool>& condition, Location where) {
  const detail::OnBehalfOf caller(where);
  Shared<u32> flag("any", where);
  if_(local_index(where) == 0, [&] { flag = 0; }, where);
  barrier(where);
  if_(condition, [&] { atomic_store(flag, 1, where); }, where);
  return uniform_load(flag, where) != 0;
}

Val<u32> subgroup_size(Location where) {
  return detail::emit<u32>(ir::Op::subgroup_size, where);
}

Val<u32> subgroup_index(Location where) {
  return detail::emit<u32>(ir::Op::subgroup_index, where);
}

Val<u32> subgroup_lane(Location where) {
  return detail::emit<u32>(ir::Op::subgroup_lane, where);
}

Val<Vec4<u32>> subgroup_ballot(const Val<bool>& condition, Location where) {
  const auto word = [&](u32 number) {
    return Val<u32>(detail::builder().part(ir::Op::subgroup_ballot, condition.ir(), number, where));
  };
  return {{word(0), word(1), word(2), word(3)}};
}

Val<bool> subgroup_any(const Val<bool>& condition, Location where) {
  return detail::emit<bool>(ir::Op::subgroup_any, where, condition);
}

Val<bool> subgroup_all(const Val<bool>& condition, Location where) {
  return detail::emit<bool>(ir::Op::subgroup_all, where, condition);
}

Val<u32> subgroup_or(const Val<u32>& x, Location where) {
  return detail::emit<u32>(ir::Op::subgroup_or, where, x);
}

void subgroup_barrier(Location where) {
  detail::builder().emit(ir::Op::subgroup_barrier, {}, where);
}

ir::Value detail::shuffle_words(ir::Op op, ir::Value value, ir::Value which,
                                const Location& where) {
  builder().state().require_own(value.builder, where);
  const ir::Type type = builder().program().code[value.id].type;
  if (ir::takes(ir::info(op), type, type)) {
    return builder().emit(op, {value, which}, where);
  }
  std::vector<ir::Value> words = ir::to_words(builder(), value, where);
  for (ir::Value& word : words) {
    word = builder().emit(op, {word, which}, where);
  }
  return ir::from_words(builder(), type, words, where);
}

}  // namespace billow
