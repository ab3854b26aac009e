/// Adler-32 (RFC 1950, 8.2) is two sums: of the bytes, and of each times its distance from the end.

#include "codec/checksum/frame_sums.hpp"
#include "codec/checksum/kernels.hpp"

namespace billow::codec {
namespace {

constexpr u32 modulus = 65521;

/// Keeps the word's remainder right when it wraps.
void add_modular(const Ref<u32>& sum, const Val<u32>& value) {
  Var<u32> addend = value % modulus;
  while_([&] { return atomic_add(sum, addend) > ~addend; },
         [&] { addend = (u64{1} << 32) % modulus; });
}

Val<Sums> sum_run(const Output& output, const Val<u32>& begin, const Val<u32>& end,
                  const Val<u32>& rest) {
  static_assert(run_bytes <= 5552, "the weighted sum must fit a word");
  Var<u32> sum;
  Var<u32> weighted_sum;
  const auto add_byte = [&](const Val<u32>& byte) {
    sum += byte;
    weighted_sum += sum;
  };
  const Val<u32> words_end = end - ((end - begin) & 3);
  for_(begin, words_end, 4, [&](const Val<u32>& at) {
    const Val<u32> word = output.load32(at);
    for (u32 shift = 0; shift < 32; shift += 8) {
      add_byte(word >> shift & 0xFF);
    }
  });
  for_(words_end, end, [&](const Val<u32>& at) { add_byte(output.load8(at)); });
  return {{sum, weighted_sum % modulus + sum % modulus * (rest % modulus)}};
}

Val<u32> adler32_of(const FrameBytes& frame) {
  const Val<u32> start = select(frame.is_resumed, frame.carried, 1);
  const Val<u32> low = ((start & 0xFFFF) + frame.frame.sums.plain % modulus) % modulus;
  const Val<u32> high = ((start >> 16) + frame.frame.sums.weighted % modulus +
                         (start & 0xFFFF) * (frame.count % modulus)) %
                        modulus;
  return high << 16 | low;
}

}  // namespace

const Kernel sum_adler32 = sum_kernel("sum_adler32", [] { return SumRun(sum_run); }, add_modular);
const Kernel verify_adler32 = verify_kernel("verify_adler32", adler32_of);

}  // namespace billow::codec
