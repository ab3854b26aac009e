#include "billow/value.hpp"

#include <fmt/format.h>

#include "ir/builder_state.hpp"
#include "ir/evaluate.hpp"

namespace billow::detail {
namespace {

[[noreturn]] void refuse_constant(const std::string& text, ir::Type type, const Location& where) {
  builder().state().fail(where,
                         fmt::format("the constant {} does not fit {}", text, ir::name_of(type)),
                         "compute in a wider type, or cast the constant yourself");
}

}  // namespace

void pad(std::vector<ir::Field>& fields, u32 alignment) {
  const u32 excess = ir::byte_size(ir::Element{.fields = fields}) % alignment;
  if (excess != 0) {
    fields.back().padding += alignment - excess;
  }
}

/// One that fits only with the other sign, as `~3` does a `u32`, is right as a pattern of bits. The
/// builder refuses it where it would be taken as a number.
ir::Value integer_constant(ir::Type type, u64 bits, bool is_negative, const Location& where) {
  const u64 sign = ir::sign_bit(type);
  const bool fits = ir::is_signed_integer(type) ? (is_negative ? ~bits : bits) < sign
                                                : !is_negative && bits <= ir::all_ones(type);
  const ir::Value constant = builder().constant(type, bits, where);
  if (!fits) {
    std::string text = is_negative ? fmt::to_string(static_cast<i64>(bits)) : fmt::to_string(bits);
    if (std::min(bits, ~bits) > ir::all_ones(type)) {
      refuse_constant(text, type, where);
    }
    builder().state().wrapped_constants.emplace(constant.id, std::move(text));
  }
  return constant;
}

ir::Value float_constant(ir::Type type, f32 value, const Location& where) {
  const u64 bits = ir::eval::rounded_to(type, value);
  if (std::isfinite(value) && std::isinf(ir::eval::real_of(type, bits))) {
    refuse_constant(fmt::to_string(value), type, where);
  }
  return builder().constant(type, bits, where);
}

ir::Place named(ir::Place place) {
  if (place.name == 0) {
    ir::Program& program = builder().state().program;
    place.name = static_cast<u32>(program.name_starts.size());
    program.name_starts.push_back(static_cast<ir::Id>(program.code.size()));
  }
  return place;
}

ScalarPlace::ScalarPlace(ScalarPlace&& other) noexcept
    : place_(other.place_),
      where_(other.where_),
      kept_(other.kept_ ? std::move(other.kept_) : std::make_shared<Kept::element_type>()) {
  other.moved_to_ = kept_;
}

ir::Value ScalarPlace::read(bool by_name, const Location& where) const {
  if (const std::optional<ir::Value> kept = kept_ ? *kept_ : std::nullopt) {
    return *kept;
  }
  ir::Place place = place_;
  place.name = by_name ? place.name : 0;
  return builder().access(ir::Op::load, place, {}, where);
}

void ScalarPlace::prepare_store(const Location& where) {
  builder().state().require(!has_kept_value(), where,
                            "a variable is assigned to, and so was the one that it was moved from",
                            "copy the value instead: `Var<T> b{Val<T>(a)}`");
  if (const Kept other = std::exchange(moved_to_, nullptr); other.use_count() > 1 && !*other) {
    *other = read(false, where);
  }
}

}  // namespace billow::detail
