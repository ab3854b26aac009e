/// Adler-32 (RFC 1950, 8.2) is two sums: of the bytes, and of each times its distance from the end.

#include "codec/checksum/adler32.hpp"

namespace billow::codec {
namespace {

constexpr u32 modulus = 65521;

/// Keeps the word's remainder right when it wraps.
void add_modular(const Ref<u32>& sum, const Val<u32>& value) {
  Var<u32> addend = value % modulus;
  while_([&] { return atomic_add(sum, addend) > ~addend; },
         [&] { addend = (u64{1} << 32) % modulus; });
}

Val<Sums> sum_run(const RunMemory& memory, const Val<u32>& begin, const Val<u32>& end,
                  const Val<u32>& rest) {
  static_assert(max_run_bytes <= 5552, "the weighted sum must fit a word");
  Var<u32> sum;
  Var<u32> weighted_sum;
  const auto add_byte = [&](const Val<u32>& byte) {
    sum += byte;
    weighted_sum += sum;
  };
  const Val<u32> words_end = end - ((end - begin) & 3);
  for_(begin, words_end, 4, [&](const Val<u32>& at) {
    const Val<u32> word = memory.bytes.load32(at);
    for (u32 shift = 0; shift < 32; shift += 8) {
      add_byte(word >> shift & 0xFF);
    }
  });
  for_(words_end, end, [&](const Val<u32>& at) { add_byte(memory.bytes.load8(at)); });
  return {{sum, weighted_sum % modulus + sum % modulus * (rest % modulus)}};
}

Val<u32> finish(const Val<u32>& of_earlier, const Val<Sums>& sums, const Val<u32>& count) {
  const Val<u32> earlier_sum = of_earlier & 0xFFFF;
  const Val<u32> low = (earlier_sum + sums.plain % modulus) % modulus;
  const Val<u32> high =
      ((of_earlier >> 16) + sums.weighted % modulus + earlier_sum * (count % modulus)) % modulus;
  return high << 16 | low;
}

}  // namespace

constexpr ParallelChecksum adler32{.name = "adler32",
                                   .of_nothing = 1,
                                   .prepare = [] { return SumRun(sum_run); },
                                   .add = add_modular,
                                   .finish = finish};

u32 adler32_on_host(std::span<const std::byte> bytes) {
  u32 low = adler32.of_nothing;
  u32 high = 0;
  for (const std::byte byte : bytes) {
    low = (low + std::to_integer<u32>(byte)) % modulus;
    high = (high + low) % modulus;
  }
  return high << 16 | low;
}

}  // namespace billow::codec
