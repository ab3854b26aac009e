#include "billow/ops.hpp"

namespace billow {

Val<u32> local_index(Location where) {
  return detail::emit<u32>(ir::Op::local_index, where);
}

Val<u32> group_index(Location where) {
  return detail::emit<u32>(ir::Op::group_index, where);
}

Val<u32> group_count(Location where) {
  return detail::emit<u32>(ir::Op::group_count, where);
}

Val<u32> global_index(Location where) {
  return (group_index(where) * workgroup_size()) + local_index(where);
}

Val<u32> add_sat(const Val<u32>& a, const Val<u32>& b, Location where) {
  return detail::emit<u32>(ir::Op::add_sat, where, a, b);
}

Val<u32> sub_sat(const Val<u32>& a, const Val<u32>& b, Location where) {
  return detail::emit<u32>(ir::Op::sub_sat, where, a, b);
}

Val<u32> mul_hi(const Val<u32>& a, const Val<u32>& b, Location where) {
  return detail::emit<u32>(ir::Op::mul_hi, where, a, b);
}

Val<u32> rotl(const Val<u32>& x, const Val<u32>& count, Location where) {
  return detail::emit<u32>(ir::Op::rotl, where, x, count);
}

Val<u32> funnel_shl(const Val<u32>& low, const Val<u32>& high, const Val<u32>& count,
                    Location where) {
  return detail::emit<u32>(ir::Op::funnel_shl, where, low, high, count);
}

Val<u32> funnel_shr(const Val<u32>& low, const Val<u32>& high, const Val<u32>& count,
                    Location where) {
  return detail::emit<u32>(ir::Op::funnel_shr, where, low, high, count);
}

Val<u32> extract_bits(const Val<u32>& x, const Val<u32>& offset, const Val<u32>& count,
                      Location where) {
  return detail::emit<u32>(ir::Op::extract_bits, where, x, offset, count);
}

Val<u32> insert_bits(const Val<u32>& x, const Val<u32>& bits, const Val<u32>& offset,
                     const Val<u32>& count, Location where) {
  return detail::emit<u32>(ir::Op::insert_bits, where, x, bits, offset, count);
}

Val<u32> popcount(const Val<u32>& x, Location where) {
  return detail::emit<u32>(ir::Op::popcount, where, x);
}

Val<u32> clz(const Val<u32>& x, Location where) {
  return detail::emit<u32>(ir::Op::clz, where, x);
}

Val<u32> ctz(const Val<u32>& x, Location where) {
  return detail::emit<u32>(ir::Op::ctz, where, x);
}

Val<u32> reverse_bits(const Val<u32>& x, Location where) {
  return detail::emit<u32>(ir::Op::reverse_bits, where, x);
}

Val<f32> fma(const Val<f32>& a, const Val<f32>& b, const Val<f32>& c, Location where) {
  return detail::emit<f32>(ir::Op::fma, where, a, b, c);
}

Val<f32> sqrt(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::sqrt, where, x);
}

Val<f32> rsqrt(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::rsqrt, where, x);
}

Val<f32> sin(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::sin, where, x);
}

Val<f32> cos(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::cos, where, x);
}

Val<f32> atan(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::atan, where, x);
}

Val<f32> exp(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::exp, where, x);
}

Val<f32> exp2(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::exp2, where, x);
}

Val<f32> log(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::log, where, x);
}

Val<f32> log2(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::log2, where, x);
}

Val<f32> floor(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::floor, where, x);
}

Val<f32> ceil(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::ceil, where, x);
}

Val<f32> round(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::round, where, x);
}

Val<f32> trunc(const Val<f32>& x, Location where) {
  return detail::emit<f32>(ir::Op::trunc, where, x);
}

}  // namespace billow
