#include <xxhash.h>

#include <array>

#include "codec/checksum/xxhash.hpp"

namespace billow::codec {
namespace {

Val<u32> hash_on_device(const SummedBytes& bytes, const Val<u32>& begin, const Val<u32>& count) {
  constexpr u32 prime1 = 0x9E3779B1;
  constexpr u32 prime2 = 0x85EBCA77;
  constexpr u32 prime3 = 0xC2B2AE3D;
  constexpr u32 prime4 = 0x27D4EB2F;
  constexpr u32 prime5 = 0x165667B1;

  std::array<Var<u32>, 4> lanes{prime1 + prime2, prime2, 0, 0 - prime1};
  for_(begin, begin + (count & ~15U), 16, [&](const Val<u32>& at) {
    const Val<Vec4<u32>> stripe = bytes.load128(at);
    const std::array words{stripe.x, stripe.y, stripe.z, stripe.w};
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      lanes.at(lane) = rotl(lanes.at(lane) + words.at(lane) * prime2, 13) * prime1;
    }
  });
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
    .name = "xxh32", .hash = hash_on_device, .host_hasher = []() -> std::unique_ptr<HostHasher> {
      return std::make_unique<Hasher>();
    }};

}  // namespace billow::codec
