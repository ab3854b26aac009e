/// A CRC is the remainder of a polynomial, and so is linear: that of an extent is the sum of its
/// runs' own, each multiplied by x to the power of the bits that follow it. The bits of a word are
/// reflected, so that its highest is x^0.

#include "codec/checksum/crc32.hpp"

#include <array>

#include "codec/bits/field.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

constexpr u32 gzip_polynomial = 0xEDB88320;
constexpr u32 castagnoli_polynomial = 0x82F63B78;
constexpr u32 one = 1U << 31;

constexpr u32 host_product(u32 polynomial, u32 a, u32 b) {
  u32 product = 0;
  for (u32 term = one; term != 0; term >>= 1) {
    product ^= (a & term) != 0 ? b : 0;
    b = (b >> 1) ^ ((b & 1) != 0 ? polynomial : 0);
  }
  return product;
}

template <u32 polynomial>
struct Crc {
  /// x to the power 8 * digit * 16^place, at 16 * place + digit.
  static constexpr std::array<u32, 128> digit_powers = [] {
    std::array<u32, 128> powers{};
    u32 unit = one >> 8;
    for (std::size_t at = 0; at < powers.size(); ++at) {
      powers.at(at) = at % 16 == 0 ? one : host_product(polynomial, powers.at(at - 1), unit);
      unit = at % 16 == 15 ? host_product(polynomial, powers.at(at), unit) : unit;
    }
    return powers;
  }();

  static Val<u32> times_x(const Val<u32>& value) {
    return (value >> 1) ^ value_if((value & 1) != 0, polynomial);
  }

  /// The register after a byte that has been added to it: `value` times x^8.
  static Val<u32> after_byte(const Val<u32>& value) {
    Var<u32> crc = value;
    for (u32 bit = 0; bit < 8; ++bit) {
      crc = times_x(crc);
    }
    return crc;
  }

  static Val<u32> product(const Val<u32>& a, const Val<u32>& b) {
    Var<u32> sum;
    Var<u32> term = b;
    for (u32 power = 0; power < 32; ++power) {
      sum ^= select(has(a, one >> power), term, 0);
      term = times_x(term);
    }
    return sum;
  }

  /// The register after `count` more bytes of zeros. `power_at` reads `digit_powers`.
  static Val<u32> after_zeros(const Val<u32>& crc, const Val<u32>& count,
                              const std::function<Val<u32>(const Val<u32>&)>& power_at) {
    Var<u32> moved = crc;
    for_(0, (35 - clz(count)) / 4, [&](const Val<u32>& place) {
      const Val<u32> digit = (count >> (4 * place)) & 15;
      if_(digit != 0, [&] { moved = product(moved, power_at(16 * place + digit)); });
    });
    return moved;
  }

  static SumRun prepare() {
    // What a byte adds to the register one, two, three and four bytes later.
    const SharedArray<u32> tables("tables", 4 * 256);
    const SharedArray<u32> powers("powers", digit_powers.size());
    parallel::share_out(0, 256, [&](const Val<u32>& byte) {
      Var<u32> crc = byte;
      for (u32 table = 0; table < 4; ++table) {
        crc = after_byte(crc);
        tables[256 * table + byte] = crc;
      }
    });
    parallel::share_out(0, digit_powers.size(),
                        [&](const Val<u32>& at) { powers[at] = pick(digit_powers, at); });
    barrier();
    return [=](const RunMemory& memory, const Val<u32>& begin, const Val<u32>& end,
               const Val<u32>& rest) {
      Var<u32> crc;
      const auto add_byte = [&](const Val<u32>& at) {
        crc = (crc >> 8) ^ tables[(crc ^ memory.bytes.load8(at)) & 0xFF];
      };
      const Val<u32> aligned_begin = min((begin + 15) & ~15U, end);
      const Val<u32> aligned_end = max(end & ~15U, aligned_begin);
      for_(begin, aligned_begin, add_byte);
      for_(aligned_begin, aligned_end, 16, [&](const Val<u32>& at) {
        const Val<Vec4<u32>> four = memory.aligned_load128(at);
        for (const Val<u32>& word : {four.x, four.y, four.z, four.w}) {
          const Val<u32> x = crc ^ word;
          crc = tables[768 + (x & 0xFF)] ^ tables[512 + (x >> 8 & 0xFF)] ^
                tables[256 + (x >> 16 & 0xFF)] ^ tables[x >> 24];
        }
      });
      for_(aligned_end, end, add_byte);
      return Val<Sums>{
          {after_zeros(crc, rest, [&](const Val<u32>& at) -> Val<u32> { return powers[at]; })}};
    };
  }

  static Val<u32> finish(const Val<u32>& of_earlier, const Val<Sums>& sums, const Val<u32>& count) {
    return ~(sums.plain ^ after_zeros(~of_earlier, count,
                                      [](const Val<u32>& at) { return pick(digit_powers, at); }));
  }

  static constexpr ParallelChecksum named(std::string_view name) {
    return {.name = name,
            .of_nothing = 0,
            .prepare = prepare,
            .add = [](const Ref<u32>& sum, const Val<u32>& value) { atomic_xor(sum, value); },
            .finish = finish};
  }
};

}  // namespace

constexpr ParallelChecksum crc32 = Crc<gzip_polynomial>::named("crc32");
constexpr ParallelChecksum crc32c = Crc<castagnoli_polynomial>::named("crc32c");

Val<u32> crc32_by_one_lane(const SummedBytes& bytes, const Val<u32>& begin, const Val<u32>& count) {
  Var<u32> crc = ~0U;
  for_(begin, begin + count,
       [&](const Val<u32>& at) { crc = Crc<gzip_polynomial>::after_byte(crc ^ bytes.load8(at)); });
  return ~crc;
}

}  // namespace billow::codec
