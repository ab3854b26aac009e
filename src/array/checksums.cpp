#include "array/checksums.hpp"

#include <algorithm>
#include <array>

#include "codec/bits/buffers.hpp"
#include "codec/checksum/crc32.hpp"

namespace billow::array {
namespace {

using codec::max_run_bytes;
using codec::ParallelChecksum;
using codec::SummedBytes;
using codec::Sums;

/// Reduces a sum modulo 65,535 as HDF5 does: to a value that is zero only if the sum is.
Val<u32> folded(const Val<u32>& sum) {
  const Val<u32> once = (sum & 0xFFFF) + (sum >> 16);
  return (once & 0xFFFF) + (once >> 16);
}

/// HDF5's Fletcher-32 is two sums of big-endian 16-bit words: plain, and of each times its distance
/// from the end. An odd last byte is padded. A run must start at a whole word of its extent.
Val<Sums> sum_fletcher_run(const codec::RunMemory& memory, const Val<u32>& begin,
                           const Val<u32>& end, const Val<u32>& rest) {
  static_assert(max_run_bytes <= 720, "the weighted sum must fit a word");
  Var<u32> sum;
  Var<u32> weighted;
  for_(begin, end, 2, [&](const Val<u32>& at) {
    const Val<u32> pair = memory.bytes.load16(at);
    sum += ((pair & 0xFF) << 8) | select(at + 1 < end, pair >> 8, 0);
    weighted += sum;
  });
  return {{folded(sum), folded(folded(weighted) + folded(sum) * ((rest + 1) / 2 % 0xFFFF))}};
}

/// A carry out of the word is worth one, modulo 65,535.
void add_with_carry(const Ref<u32>& sum, const Val<u32>& value) {
  Var<u32> addend = value;
  while_([&] { return atomic_add(sum, addend) > ~addend; }, [&] { addend = 1; });
}

constexpr ParallelChecksum fletcher32{
    .name = "fletcher32",
    .of_nothing = 0,
    .prepare = [] { return codec::SumRun(sum_fletcher_run); },
    .add = add_with_carry,
    .finish = [](const Val<u32>& /*of_earlier*/, const Val<Sums>& sums, const Val<u32>& /*count*/)
        -> Val<u32> { return (folded(sums.weighted) << 16) | folded(sums.plain); }};

constexpr u32 lanes = 128;
constexpr u32 row_bytes = lanes * max_run_bytes;

BILLOW_STRUCT(SummedExtent, (u32, begin), (u32, bytes));
BILLOW_ARGUMENTS(SumArguments, (Val<u32>, parts_per_extent), (In<SummedExtent>, extents),
                 (In<u32>, bytes), (InOut<Sums>, sums));
/// Each of `results` is a checksum and the word after its extent.
BILLOW_ARGUMENTS(FinishArguments, (Val<u32>, earlier), (In<SummedExtent>, extents),
                 (In<u32>, bytes), (In<Sums>, sums), (Out<Vec2<u32>>, results));

void sum_extents(const ParallelChecksum& checksum, const Parameters<SumArguments>& p) {
  const Val<u32> number = group_index() / p.parts_per_extent;
  const Val<SummedExtent> extent = p.extents[number];
  const auto add = [&](const Ref<Sums>& sums, const Val<Sums>& more) {
    checksum.add(sums.plain, more.plain);
    checksum.add(sums.weighted, more.weighted);
  };
  const codec::SumRun sum_run = checksum.prepare();
  // A device is slow at many atomics on one word of a buffer.
  Shared<Sums> of_group("of_group");
  if_(local_index() == 0, [&] { of_group = Val<Sums>{}; });
  barrier();
  const Val<u32> lane = group_index() % p.parts_per_extent * lanes + local_index();
  const Val<u32> end = extent.begin + extent.bytes;
  for_(extent.begin + lane * max_run_bytes, end, p.parts_per_extent * row_bytes,
       [&](const Val<u32>& run) {
         const Val<u32> run_end = min(run + max_run_bytes, end);
         add(of_group, sum_run({SummedBytes(p.bytes)}, run, run_end, end - run_end));
       });
  barrier();
  if_(local_index() == 0, [&] { add(p.sums[number], of_group); });
}

void finish_extents(const ParallelChecksum& checksum, const Parameters<FinishArguments>& p) {
  const Val<u32> number = global_index();
  if_(number < p.extents.size(), [&] {
    const Val<SummedExtent> extent = p.extents[number];
    p.results[number] = Val<Vec2<u32>>{{checksum.finish(p.earlier, p.sums[number], extent.bytes),
                                        SummedBytes(p.bytes).load32(extent.begin + extent.bytes)}};
  });
}

struct Kernels {
  explicit Kernels(const ParallelChecksum& checksum)
      : sum("sum_chunks_" + std::string(checksum.name), {.workgroup_size = lanes},
            std::bind_front(sum_extents, checksum)),
        finish("finish_chunks_" + std::string(checksum.name), {.workgroup_size = 32},
               std::bind_front(finish_extents, checksum)) {}

  TypedKernel<SumArguments> sum;
  TypedKernel<FinishArguments> finish;
};

/// In the order of `Checksum`.
const std::array<Kernels, 3>& kernels() {
  static const std::array all{Kernels(codec::crc32), Kernels(codec::crc32c), Kernels(fletcher32)};
  return all;
}

}  // namespace

std::vector<Summed> checksums_of(const Device& device, Checksum kind,
                                 const Buffer<std::byte>& bytes, std::span<const Extent> extents,
                                 u32 earlier) {
  const codec::BoundBytes bound(bytes);
  std::vector<SummedExtent> table;
  for (const Extent& extent : extents) {
    table.push_back({static_cast<u32>(bound.begin + extent.offset), static_cast<u32>(extent.size)});
  }
  const u64 parts = std::clamp<u64>(bytes.size() / table.size() / row_bytes, 1, 2048);
  const Buffer<Sums> sums = device.allocate<Sums>(table.size());
  std::vector<Vec2<u32>> results(table.size());
  const auto& [sum, finish] = kernels().at(static_cast<std::size_t>(kind));
  Commands commands = device.commands();
  commands.run(sum, groups(table.size() * parts),
               {.parts_per_extent = parts, .extents = table, .bytes = bound.words, .sums = sums});
  commands.run(finish, threads(table.size()),
               {.earlier = earlier,
                .extents = table,
                .bytes = bound.words,
                .sums = sums,
                .results = results});
  commands.submit().wait();
  std::vector<Summed> summed;
  summed.reserve(results.size());
  for (const Vec2<u32>& result : results) {
    summed.push_back({result.x, result.y});
  }
  return summed;
}

std::vector<Kernel> checksum_kernels() {
  std::vector<Kernel> all;
  for (const auto& [sum, finish] : kernels()) {
    all.insert(all.end(), {sum, finish});
  }
  return all;
}

}  // namespace billow::array
