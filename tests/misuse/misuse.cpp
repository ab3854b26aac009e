/// This compiles as it is. With `MISUSE` defined, check.py wants each marked line to get an error
/// that matches its comment, in Clang's words or in GCC's, and no other line to get one.

#include <billow/control.hpp>
#include <billow/device.hpp>

using namespace billow;

namespace {

void body(Val<u32> count, In<u32> from, Out<f32> to) {
  const Val<u32> at = global_index();
  Var<u32> sum = from[at] + count;
  to[at] = convert<f32>(sum);
#ifdef MISUSE
  // clang-format off
  if (at < count) {}                     // error: Val<bool>.* to .bool
  count = at;                            // error: deleted (operator '='|function.*operator=)
  from[at] = sum;                        // error: deleted (operator '='|function.*operator=)
  to[at] = sum;                          // error: no viable overloaded '='|no match for .operator=
  const Var<u32> copy = sum;             // error: deleted (constructor|function).*Var
  sum = at + 1.5F;                       // error: (invalid operands|no match for .operator\+).*float
  sum = at + convert<u8>(at);            // error: (invalid operands|no match for .operator\+).*unsigned char
  bitcast<u16>(at);                      // error: no matching function for call to .bitcast
  atomic_or(to[at], 1.0F);               // error: no matching function for call to .atomic_or
  while_(sum < count, [] {});            // error: no matching function for call to .while_
  const Kernel few{"few", {"count", "from"}, body};  // error: no matching (constructor|function).*Kernel
  // clang-format on
#endif
}

const Kernel kernel{"kernel", {"count", "from", "to"}, body};

BILLOW_ARGUMENTS(Fill, (Val<u32>, value), (Out<u32>, to));

[[maybe_unused]] void pass(const Buffer<u32>& words, const std::vector<u32>& constant) {
  [[maybe_unused]] const Fill right{.value = constant.size(), .to = words};
#ifdef MISUSE
  // clang-format off
  const Fill missing{.value = 1};                               // error: no matching constructor.*Passed<.*Out|could not convert.*Passed<.*Out
  const Fill misnamed{.value = 1, .into = words};               // error: (designator|member named) .into
  const Fill of_float{.value = 1.5F, .to = words};              // error: (no viable conversion|could not convert).*float
  const Fill of_floats{.value = 1, .to = words.as<f32>()};      // error: (no viable conversion|could not convert).*Buffer<float>
  const Fill read_only{.value = 1, .to = constant};             // error: (no viable conversion|could not convert).*const std::vector
  const Fill temporary{.value = 1, .to = std::vector<u32>(1)};  // error: (no viable conversion|could not convert).*std::vector
  // clang-format on
#endif
}

}  // namespace
