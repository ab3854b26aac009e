#include "billow/ops.hpp"

#include "ir/builder_state.hpp"

namespace billow {
namespace {

Val<u32> grid_size(u32 axis, const Location& where) {
  return Val<u32>(detail::builder().state().grid_size(axis, where));
}

Index3 along_axes(const Val<u32>& index, const Val<u32>& width, const Val<u32>& height) {
  return {index % width, index / width % height, index / width / height};
}

}  // namespace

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
  const detail::OnBehalfOf caller(where);
  return (group_index() * workgroup_size()) + local_index();
}

Index3 local_id(Location where) {
  const detail::OnBehalfOf caller(where);
  const auto [width, height, depth] = ir::workgroup_shape(detail::builder().options());
  return along_axes(local_index(), width, height);
}

Index3 group_id(Location where) {
  const detail::OnBehalfOf caller(where);
  return along_axes(group_index(), grid_size(0, where), grid_size(1, where));
}

Index3 group_counts(Location where) {
  // An indirect grid is given the largest width.
  return {billow::min(grid_size(0, where), group_count(where), where), grid_size(1, where),
          grid_size(2, where)};
}

Index3 global_id(Location where) {
  const detail::OnBehalfOf caller(where);
  const auto [width, height, depth] = ir::workgroup_shape(detail::builder().options());
  const Index3 group = group_id();
  const Index3 local = local_id();
  return {group.x * width + local.x, group.y * height + local.y, group.z * depth + local.z};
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

}  // namespace billow
