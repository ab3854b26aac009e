#include <xxhash.h>

#include <array>

#include "codec/checksum/stripes.hpp"
#include "codec/checksum/xxhash.hpp"

namespace billow::codec {
namespace {

constexpr u32 prime1 = 0x9E3779B1;
constexpr u32 prime2 = 0x85EBCA77;
constexpr u32 prime3 = 0xC2B2AE3D;
constexpr u32 prime4 = 0x27D4EB2F;
constexpr u32 prime5 = 0x165667B1;

struct Rounds {
  using Word = u32;

  static std::array<Val<u32>, 4> seeds() { return {prime1 + prime2, prime2, 0, 0 - prime1}; }
  static Val<u32> scaled_word(const SummedBytes& bytes, const Val<u32>& at, u32 number) {
    const Val<Vec4<u32>> stripe = bytes.load128(at);
    return std::array{stripe.x, stripe.y, stripe.z, stripe.w}.at(number) * prime2;
  }
  static Val<u32> mix(const Val<u32>& sum, const Val<u32>& scaled) {
    return rotl(sum + scaled, 13) * prime1;
  }
};

template <auto accumulate>
Val<u32> hash_on_device(const SummedBytes& bytes, const Val<u32>& begin, const Val<u32>& count) {
  const std::array<Val<u32>, 4> lanes = accumulate(bytes, begin, count);
  const Val<u32> merged =
      rotl(lanes[0], 1) + rotl(lanes[1], 7) + rotl(lanes[2], 12) + rotl(lanes[3], 18);
  Var<u32> hash = select(count >= 16, merged, prime5) + count;
  for_(begin + (count & ~15U), begin + (count & ~3U), 4,
       [&](const Val<u32>& at) { hash = rotl(hash + bytes.load32(at) * prime3, 17) * prime4; });
  for_(begin + (count & ~3U), begin + count,
       [&](const Val<u32>& at) { hash = rotl(hash + bytes.load8(at) * prime5, 11) * prime1; });
  hash = (hash ^ (hash >> 15)) * prime2;
  hash = (hash ^ (hash >> 13)) * prime3;
  return hash ^ (hash >> 16);
}

class Hasher final : public HostHasher {
 public:
  Hasher() { XXH32_reset(state_.get(), 0); }

  void add(std::span<const std::byte> bytes) override {
    XXH32_update(state_.get(), bytes.data(), bytes.size());
  }
  u32 finish() override {
    const u32 digest = XXH32_digest(state_.get());
    XXH32_reset(state_.get(), 0);
    return digest;
  }

 private:
  std::unique_ptr<XXH32_state_t, decltype(&XXH32_freeState)> state_{XXH32_createState(),
                                                                    XXH32_freeState};
};

}  // namespace

constexpr SerialChecksum xxh32{
    .name = "xxh32",
    .hash = hash_on_device<Stripes<Rounds>::by_one_lane>,
    .host_hasher = []() -> std::unique_ptr<HostHasher> { return std::make_unique<Hasher>(); }};

constexpr WorkgroupHash xxh32_by_workgroup{.name = "xxh32",
                                           .hash = hash_on_device<Stripes<Rounds>::by_workgroup>};

}  // namespace billow::codec
