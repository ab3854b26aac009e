#include <xxhash.h>

#include <array>

#include "codec/bits/count64.hpp"
#include "codec/checksum/stripes.hpp"
#include "codec/checksum/xxhash.hpp"

namespace billow::codec {
namespace {

using Number = Val<Count64>;

constexpr u64 first_prime = 0x9E3779B185EBCA87;
constexpr u64 second_prime = 0xC2B2AE3D27D4EB4F;

Number number_of(u64 value) {
  return constant(to_count64(value));
}

struct Rounds {
  using Word = Count64;

  static std::array<Number, 4> seeds() {
    return {number_of(first_prime + second_prime), number_of(second_prime), Number{},
            number_of(0 - first_prime)};
  }
  static Number scaled_word(const SummedBytes& bytes, const Val<u32>& at, u32 number) {
    const Val<Vec4<u32>> pair = bytes.load128(at + 16 * (number / 2));
    const Number word = number % 2 == 0 ? Number{{pair.x, pair.y}} : Number{{pair.z, pair.w}};
    return word * number_of(second_prime);
  }
  static Number mix(const Number& sum, const Number& scaled) {
    return rotate_left(sum + scaled, 31) * number_of(first_prime);
  }
};

template <auto accumulate>
Val<u32> hash_on_device(const SummedBytes& bytes, const Val<u32>& begin, const Val<u32>& count) {
  const Number prime1 = number_of(first_prime);
  const Number prime2 = number_of(second_prime);
  const Number prime3 = number_of(0x165667B19E3779F9);
  const Number prime4 = number_of(0x85EBCA77C2B2AE63);
  const Number prime5 = number_of(0x27D4EB2F165667C5);

  const std::array<Number, 4> lanes = accumulate(bytes, begin, count);
  Var<Count64> hash = rotate_left(lanes[0], 1) + rotate_left(lanes[1], 7) +
                      rotate_left(lanes[2], 12) + rotate_left(lanes[3], 18);
  for (const Number& lane : lanes) {
    hash = (hash ^ Rounds::mix({}, lane * prime2)) * prime1 + prime4;
  }
  hash = select(count >= 32, hash, prime5) + Number{{count}};
  for_(begin + (count & ~31U), begin + (count & ~7U), 8, [&](const Val<u32>& at) {
    hash = rotate_left(hash ^ Rounds::mix({}, Rounds::scaled_word(bytes, at, 0)), 27) * prime1 +
           prime4;
  });
  if_((count & 4) != 0, [&] {
    hash =
        rotate_left(hash ^ (Number{{bytes.load32(begin + (count & ~7U))}} * prime1), 23) * prime2 +
        prime3;
  });
  for_(begin + (count & ~3U), begin + count, [&](const Val<u32>& at) {
    hash = rotate_left(hash ^ (Number{{bytes.load8(at)}} * prime5), 11) * prime1;
  });
  hash = (hash ^ (hash >> 33)) * prime2;
  hash = (hash ^ (hash >> 29)) * prime3;
  return hash.low ^ hash.high;
}

class Hasher final : public HostHasher {
 public:
  Hasher() { XXH64_reset(state_.get(), 0); }

  void add(std::span<const std::byte> bytes) override {
    XXH64_update(state_.get(), bytes.data(), bytes.size());
  }
  u32 finish() override {
    const auto digest = static_cast<u32>(XXH64_digest(state_.get()));
    XXH64_reset(state_.get(), 0);
    return digest;
  }

 private:
  std::unique_ptr<XXH64_state_t, decltype(&XXH64_freeState)> state_{XXH64_createState(),
                                                                    XXH64_freeState};
};

}  // namespace

constexpr SerialChecksum xxh64{
    .name = "xxh64",
    .hash = hash_on_device<Stripes<Rounds>::by_one_lane>,
    .host_hasher = []() -> std::unique_ptr<HostHasher> { return std::make_unique<Hasher>(); }};

constexpr WorkgroupHash xxh64_by_workgroup{.name = "xxh64",
                                           .hash = hash_on_device<Stripes<Rounds>::by_workgroup>};

}  // namespace billow::codec
