#include "billow/control.hpp"

namespace billow {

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
