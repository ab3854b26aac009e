/// A CRC is linear: that of a frame is the sum of its runs' own, each moved past the bytes after
/// it.

#include "codec/checksum/crc32.hpp"

#include <array>

#include "codec/bits/field.hpp"
#include "codec/checksum/frame_sums.hpp"
#include "codec/checksum/kernels.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

constexpr u32 one = 1U << 31;

constexpr u32 host_product(u32 a, u32 b) {
  u32 product = 0;
  for (u32 term = one; term != 0; term >>= 1) {
    product ^= (a & term) != 0 ? b : 0;
    b = (b >> 1) ^ ((b & 1) != 0 ? crc32_polynomial : 0);
  }
  return product;
}

/// x to the power 8 * digit * 16^place, at 16 * place + digit.
constexpr std::array<u32, 128> digit_powers = [] {
  std::array<u32, 128> powers{};
  u32 unit = one >> 8;
  for (std::size_t at = 0; at < powers.size(); ++at) {
    powers.at(at) = at % 16 == 0 ? one : host_product(powers.at(at - 1), unit);
    unit = at % 16 == 15 ? host_product(powers.at(at), unit) : unit;
  }
  return powers;
}();

Val<u32> product(const Val<u32>& a, const Val<u32>& b) {
  Var<u32> sum;
  Var<u32> term = b;
  for (u32 power = 0; power < 32; ++power) {
    sum ^= select(has(a, one >> power), term, 0);
    term = crc32_of_bit(term);
  }
  return sum;
}

/// The register after `count` more bytes of zeros.
Val<u32> after_zeros(const Val<u32>& crc, const Val<u32>& count,
                     const std::function<Val<u32>(const Val<u32>&)>& power_at) {
  Var<u32> moved = crc;
  for_(0, (35 - clz(count)) / 4, [&](const Val<u32>& place) {
    const Val<u32> digit = (count >> (4 * place)) & 15;
    if_(digit != 0, [&] { moved = product(moved, power_at(16 * place + digit)); });
  });
  return moved;
}

SumRun prepare() {
  // What a byte adds to the register one, two, three and four bytes later.
  const SharedArray<u32> tables("tables", 4 * 256);
  const SharedArray<u32> powers("powers", digit_powers.size());
  parallel::share_out(0, 256, [&](const Val<u32>& byte) {
    Var<u32> crc = byte;
    for (u32 table = 0; table < 4; ++table) {
      crc = crc32_of_byte(crc);
      tables[256 * table + byte] = crc;
    }
  });
  parallel::share_out(0, digit_powers.size(),
                      [&](const Val<u32>& at) { powers[at] = pick(digit_powers, at); });
  barrier();
  return
      [=](const Output& output, const Val<u32>& begin, const Val<u32>& end, const Val<u32>& rest) {
        Var<u32> crc;
        const auto add_byte = [&](const Val<u32>& at) {
          crc = (crc >> 8) ^ tables[(crc ^ output.load8(at)) & 0xFF];
        };
        const Val<u32> aligned_begin = min((begin + 15) & ~15U, end);
        const Val<u32> aligned_end = max(end & ~15U, aligned_begin);
        for_(begin, aligned_begin, add_byte);
        for_(aligned_begin >> 2, aligned_end >> 2, 4, [&](const Val<u32>& index) {
          for (u32 word = 0; word < 4; ++word) {
            const Val<u32> x = crc ^ output.words().unchecked(index + word);
            crc = tables[768 + (x & 0xFF)] ^ tables[512 + (x >> 8 & 0xFF)] ^
                  tables[256 + (x >> 16 & 0xFF)] ^ tables[x >> 24];
          }
        });
        for_(aligned_end, end, add_byte);
        return Val<Sums>{
            {after_zeros(crc, rest, [&](const Val<u32>& at) -> Val<u32> { return powers[at]; })}};
      };
}

Val<u32> crc32_of(const FrameBytes& frame) {
  const Val<u32> start = ~select(frame.is_resumed, frame.carried, 0);
  return ~(frame.frame.sums.plain ^ after_zeros(start, frame.count, [](const Val<u32>& at) {
             return pick(digit_powers, at);
           }));
}

}  // namespace

const Kernel sum_crc32 =
    sum_kernel("sum_crc32", prepare,
               [](const Ref<u32>& sum, const Val<u32>& value) { atomic_xor(sum, value); });
const Kernel verify_crc32 = verify_kernel("verify_crc32", crc32_of);

}  // namespace billow::codec
