#include "runtime/streaming_copy.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace billow::runtime {

void streaming_copy(std::span<std::byte> to, std::span<const std::byte> from) {
#ifdef __SSE2__
  constexpr std::size_t least_bytes = 256 << 10;
  constexpr std::size_t line_bytes = 64;
  constexpr std::size_t prefetch_bytes = 2048;
  if (from.size() >= least_bytes) {
    std::size_t at = (0 - std::bit_cast<std::uintptr_t>(to.data())) % line_bytes;
    std::ranges::copy(from.first(at), to.begin());
    for (; at + prefetch_bytes < from.size(); at += line_bytes) {
      _mm_prefetch(reinterpret_cast<const char*>(&from[at + prefetch_bytes]), _MM_HINT_T1);
      for (std::size_t part = at; part < at + line_bytes; part += sizeof(__m128i)) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(&to[part]),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[part])));
      }
    }
    _mm_sfence();
    from = from.subspan(at);
    to = to.subspan(at);
  }
#endif
  std::ranges::copy(from, to.begin());
}

}  // namespace billow::runtime
