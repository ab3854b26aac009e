#include "codec/filter/shuffle_blocks.hpp"

namespace billow::codec {
namespace {

constexpr u32 lanes = 256;

/// One bit of each of a word's bytes, as four bits.
Val<u32> bit_of_each_byte(const Val<u32>& word, u32 bit) {
  return (((word >> bit) & 0x01010101) * 0x01020408) >> 24;
}

/// Each lane takes eight elements at a time, and writes their part of every plane.
void scatter(const Parameters<UnshuffleArguments>& p) {
  const Val<FilterJob> job = p.jobs[group_index() / p.parts_per_job];
  const Bytes from(p.from);
  const Bytes to(p.to);
  const Val<bool> has_bits =
      job.shuffle.kind == ShuffleKind::bits && job.bytes / job.shuffle.element_bytes % 8 == 0;
  const Val<u32> planes =
      select(has_bits || job.shuffle.kind == ShuffleKind::bytes, job.shuffle.element_bytes, 1);
  const Val<u32> elements = job.bytes / planes;
  const Val<u32> lane = group_index() % p.parts_per_job * lanes + local_index();
  const Val<u32> job_lanes = p.parts_per_job * lanes;

  for_(lane, elements / 8, job_lanes, [&](const Val<u32>& group) {
    for_(0, planes, [&](const Val<u32>& plane) {
      std::array<Var<u32>, 2> bytes;
      for (u32 element = 0; element < 8; ++element) {
        bytes.at(element / 4) |= from.load8(job.from + (8 * group + element) * planes + plane)
                                 << (8 * (element % 4));
      }
      const Val<u32> begin = job.to + plane * elements;
      if_(has_bits, [&] {
        for (u32 bit = 0; bit < 8; ++bit) {
          to.store8(begin + bit * (elements / 8) + group,
                    bit_of_each_byte(bytes[0], bit) | bit_of_each_byte(bytes[1], bit) << 4);
        }
      }).else_([&] { to.store64(begin + 8 * group, {{bytes[0], bytes[1]}}); });
    });
  });
  for_(elements / 8 * 8 * planes + lane, job.bytes, job_lanes, [&](const Val<u32>& at) {
    const Val<u32> element = at / planes;
    to.store8(job.to + select(element < elements, at % planes * elements + element, at),
              from.load8(job.from + at));
  });
}

}  // namespace

const TypedKernel<UnshuffleArguments>& shuffle_blocks() {
  static const TypedKernel<UnshuffleArguments> kernel("shuffle_blocks", {.workgroup_size = lanes},
                                                      scatter);
  return kernel;
}

}  // namespace billow::codec
