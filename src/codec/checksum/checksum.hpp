#pragma once

/// The two kinds of checksum. Both work on plain extents of bytes, and know nothing of formats.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "billow/billow.hpp"

namespace billow::codec {

using SummedBytes = Bytes<In<u32>>;

/// What the runs of an extent add up to. A CRC uses only the first.
BILLOW_STRUCT(Sums, (u32, plain), (u32, weighted));

/// A run is the part of an extent that one lane sums. It has at most this many bytes.
inline constexpr u32 max_run_bytes = 512;

/// The memory that runs lie in.
struct RunMemory {
  /// The 16 bytes at a multiple of 16, which must be in range.
  Val<Vec4<u32>> aligned_load128(const Val<u32>& at) const {
    if (vectors) {
      return vectors->unchecked(at / 16);
    }
    const auto word = [&](u32 number) { return bytes.words().unchecked((at / 4) + number); };
    return {{word(0), word(1), word(2), word(3)}};
  }

  SummedBytes bytes;
  /// The same memory, if a kernel has it in this form too. Lanes read far apart, so each load goes
  /// to the cache once for every lane, and wider loads make fewer of those trips.
  std::optional<In<Vec4<u32>>> vectors;
};

/// What the run from `begin` to `end` adds to the sums of an extent that has `rest` bytes after it.
using SumRun = std::function<Val<Sums>(const RunMemory& memory, const Val<u32>& begin,
                                       const Val<u32>& end, const Val<u32>& rest)>;

/// A checksum that many lanes compute together, since the sums of runs combine in any order.
struct ParallelChecksum {
  std::string_view name;
  u32 of_nothing;  ///< The checksum of no bytes.
  /// All lanes of a workgroup call it once, to build any tables.
  SumRun (*prepare)();
  /// Adds to one of the sums, atomically.
  void (*add)(const Ref<u32>& sum, const Val<u32>& value);
  /// The checksum of some earlier bytes and then `count` more, which have these sums.
  Val<u32> (*finish)(const Val<u32>& of_earlier, const Val<Sums>& sums, const Val<u32>& count);
};

/// A serial checksum in progress on the host.
class HostHasher {
 public:
  virtual ~HostHasher() = default;

  virtual void add(std::span<const std::byte> bytes) = 0;
  /// Returns the checksum of what was added, and starts again.
  virtual u32 finish() = 0;
};

/// A checksum that must take its bytes in order. One lane hashes a whole extent, which suits many
/// short ones. For a long one, a core of the host is far faster.
struct SerialChecksum {
  std::string_view name;
  Val<u32> (*hash)(const SummedBytes& bytes, const Val<u32>& begin, const Val<u32>& count);
  std::unique_ptr<HostHasher> (*host_hasher)();
};

}  // namespace billow::codec
