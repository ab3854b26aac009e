/// The parts that the decoders are made of, each on its own, under the reference device's checks.

#include <zlib.h>

#include "codec/bits/backward_reader.hpp"
#include "codec/checksum/adler32.hpp"
#include "codec/checksum/crc32.hpp"
#include "codec/checksum/xxhash.hpp"
#include "codec/entropy/fse.hpp"
#include "codec/entropy/prefix_code.hpp"
#include "codec/filter/shuffle.hpp"
#include "codec/formats/zstd/huffman.hpp"
#include "codec/lz/resolve.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

using namespace codec;
using testing::ElementsAre;

/// Runs `body` in one workgroup of this size, and returns the words that it writes.
std::vector<u32> run_on(View input, u32 lanes, u64 count,
                        const std::function<void(const In<u32>&, const Out<u32>&)>& body) {
  const Kernel kernel("part", {"input", "output"}, {.workgroup_size = lanes},
                      [&](In<u32> from, Out<u32> to) { body(from, to); });
  std::vector<u32> output(count);
  reference_device().run(kernel, groups(1), input, output);
  return output;
}

Words words_of(const In<u32>& input) {
  return [input](const Val<u32>& index) { return input[index]; };
}

/// The number in `count` bits from bit `first` up.
u32 bits_of(View bytes, u32 first, u32 count) {
  u32 number = 0;
  for (u32 bit = 0; bit < count; ++bit) {
    number |= (std::to_integer<u32>(bytes[(first + bit) / 8]) >> (first + bit) % 8 & 1) << bit;
  }
  return number;
}

TEST(BitReaders, ReadFieldsOfEachSizeForwards) {
  const Data input = noise(80);
  const std::vector<u32> fields = run_on(input, 1, 32, [](const In<u32>& from, const Out<u32>& to) {
    BitReader bits(words_of(from), 5);
    for_(0, 32, [&](const Val<u32>& size) { to[size] = bits.take(size); });
  });
  for (u32 size = 0, at = 5; size < 32; at += size++) {
    EXPECT_EQ(fields[size], bits_of(input, at, size)) << size;
  }
}

TEST(BitReaders, ReadBackwardsForMoreThanTheirRingHolds) {
  constexpr u32 top = 7995;
  constexpr u32 size = 19;
  const Data input = noise(1000);
  const std::vector<u32> fields =
      run_on(input, 1, top / size, [](const In<u32>& from, const Out<u32>& to) {
        BackwardReader bits(from, {SharedArray<u32>("ring", BackwardReader::memory_words), 0});
        bits.start(top);
        for_(0, to.size(), [&](const Val<u32>& number) {
          bits.reserve(size);
          to[number] = bits.peek(0) >> (32 - size);
          bits.skip(size);
        });
      });
  for (u32 number = 0; number < fields.size(); ++number) {
    ASSERT_EQ(fields[number], bits_of(input, top - (size * (number + 1)), size)) << number;
  }
}

/// The example of RFC 1951, 3.2.2, with a table so small that two of its codes are long ones.
TEST(Tables, OfAPrefixCodeFollowFromItsLengths) {
  static constexpr std::array<u32, 8> lengths{3, 3, 3, 3, 3, 2, 4, 4};
  constexpr std::array<u32, 8> reversed_codes{0b010, 0b110, 0b001,  0b101,
                                              0b011, 0b00,  0b0111, 0b1111};
  const auto decode = [](const In<u32>& from, const Out<u32>& to) {
    const parallel::KeySort sort(8);
    const PrefixCode code("code", 8, 3);
    code.build(
        sort, 8, [](const Val<u32>& symbol) { return pick(lengths, symbol); },
        [](const Val<u32>& symbol, const Val<u32>& length) { return 10 * symbol + length; });
    to[local_index()] = code.decode(from[local_index()], 0);
  };
  EXPECT_THAT(run_on(std::as_bytes(std::span(reversed_codes)), 32, 8, decode),
              ElementsAre(3, 13, 23, 33, 43, 52, 64, 74));
}

/// RFC 8878, A.3: the table of the predefined distribution of offsets.
TEST(Tables, OfFseStatesFollowFromADistribution) {
  const auto build = [](const In<u32>&, const Out<u32>& to) {
    const FseBuilder builder({SharedArray<u32>("symbols", FseBuilder::memory_words), 0});
    const LaneArray entries(SharedArray<u32>("entries", 32), 0);
    for (u32 symbol = 0; symbol < 29; ++symbol) {
      builder.set_share(symbol, symbol >= 24 ? 0 : symbol >= 6 && symbol <= 8 ? 3 : 2);
    }
    builder.build({{.log = 5, .symbols = 29}}, entries, 0,
                  [](const Val<u32>& symbol) { return FseEntry::value_high.holding(symbol); });
    for_(0, to.size(), [&](const Val<u32>& state) {
      const Val<u32> entry = entries[state];
      to[state] = 10000 * FseEntry::value_high.of(entry) + 100 * FseEntry::state_bits.of(entry) +
                  FseEntry::next(entry, 0);
    });
  };
  // Each is a state's symbol, its number of bits and its base, in two digits each.
  EXPECT_THAT(run_on(Data(4), 1, 16, build),
              ElementsAre(500, 60400, 90500, 150500, 210500, 30500, 70400, 120500, 180500, 230500,
                          50500, 80400, 140500, 200500, 20500, 70416));
}

/// The example of RFC 8878, 4.2.1: the weights 4, 3, 2, 0 and 1, and a last one that follows.
TEST(Tables, OfZstdsLiteralsFollowFromTheirWeights) {
  static constexpr std::array<u32, 5> codes{0b1U << 31, 0b01U << 30, 0b001U << 29, 0b0000U << 28,
                                            0b0001U << 28};
  const auto decode = [](const In<u32>& from, const Out<u32>& to) {
    using zstd::HuffmanCode;
    const LaneArray memory(
        SharedArray<u32>("memory", HuffmanCode::spare_words + HuffmanCode::memory_words), 0);
    HuffmanCode code(memory.after(HuffmanCode::spare_words), memory);
    to[codes.size()] = code.load([&](const Val<u32>& index) { return from[index]; }, 0);
    for_(0, codes.size(), [&](const Val<u32>& number) {
      const Val<u32> word = pick(codes, number) | 0x0FFFFFFF;
      const Val<u32> length = code.length_of(word);
      to[number] = 10 * code.symbol_of(word, length) + length;
    });
  };
  // Each is a symbol and its length. The description ends at byte 4.
  EXPECT_THAT(run_on(bytes({127 + 5, 0x43, 0x20, 0x10}), 1, 6, decode),
              ElementsAre(1, 12, 23, 44, 54, 4));
}

/// Sums an extent as two runs, after `earlier` bytes that have been summed already.
u32 checksum_of(const ParallelChecksum& checksum, View input, u32 earlier = 0, u64 of_earlier = 0) {
  const auto size = static_cast<u32>(input.size());
  return run_on(input, 32, 3, [&](const In<u32>& from, const Out<u32>& to) {
    const SumRun sum_run = checksum.prepare();
    const u32 middle = (earlier + size) / 2;
    if_(local_index() == 0, [&] {
      for (const auto& [begin, end] : {std::pair{middle, size}, {earlier, middle}}) {
        const Val<Sums> sums = sum_run({SummedBytes(from)}, begin, end, size - end);
        checksum.add(to[1], sums.plain);
        checksum.add(to[2], sums.weighted);
      }
      to[0] = checksum.finish(earlier > 0 ? static_cast<u32>(of_earlier) : checksum.of_nothing,
                              {{atomic_load(to[1]), atomic_load(to[2])}}, size - earlier);
    });
  })[0];
}

TEST(Checksums, OfRunsCombineInAnyOrder) {
  const Data input = noise(999);
  const auto* const start = reinterpret_cast<const Bytef*>(input.data());
  EXPECT_EQ(checksum_of(codec::crc32, input), crc32_z(0, start, 999));
  EXPECT_EQ(checksum_of(codec::crc32, input, 77, crc32_z(0, start, 77)), crc32_z(0, start, 999));
  EXPECT_EQ(checksum_of(codec::adler32, input, 77, adler32_z(1, start, 77)),
            adler32_z(1, start, 999));
  EXPECT_EQ(checksum_of(crc32c, Data(32, std::byte{0xFF})), 0x62A8AB43);  // RFC 3720, B.4.
}

TEST(Checksums, ThatAreSerialAgreeWithTheHostsLibrary) {
  const Data input = noise(101);
  for (const SerialChecksum* checksum : {&xxh32, &xxh64}) {
    const std::vector<u32> hashes =
        run_on(input, 1, 101, [&](const In<u32>& from, const Out<u32>& to) {
          for_(0, 101, [&](const Val<u32>& count) {
            to[count] = checksum->hash(SummedBytes(from), 1, count);
          });
        });
    const std::unique_ptr<HostHasher> hasher = checksum->host_hasher();
    for (u32 count = 0; count < hashes.size(); ++count) {
      hasher->add(View(input).subspan(1, count));
      ASSERT_EQ(hashes[count], hasher->finish()) << checksum->name << " of " << count;
    }
  }
}

struct HandMade {
  u32 literals;
  u32 match_length;
  u32 offset;
};

/// Resolves one job of whole words, and returns its output and its fault.
std::pair<std::string, Stop> resolved(std::string_view literals,
                                      std::initializer_list<HandMade> list) {
  std::vector<PackedSequence> sequences;
  u32 end = 0;
  u32 literals_end = 0;
  for (const HandMade& sequence : list) {
    const u32 match_begin = end + sequence.literals;
    literals_end += sequence.literals;
    end = match_begin + sequence.match_length;
    sequences.push_back({end, match_begin, literals_end - match_begin, sequence.offset});
  }
  sequences.push_back({~0U, ~0U, literals_end - end, 0});
  std::string output(end + literals.size() - literals_end, '?');
  const auto size = static_cast<u32>(output.size());
  std::array<Verdict, 1> verdict{};
  const Data nothing(4);
  reference_device().run(
      resolve_kernels().resolve_job.at(static_cast<std::size_t>(Width::usual)), groups(1),
      {.first_job = 0,
       .parsed = {.jobs = std::array{Job{}},
                  .outcomes = std::array{Outcome{
                      .size = {.bytes = size, .sequences = static_cast<u32>(list.size())}}}},
       .sources = {.setup = std::array{codec::Setup{}},
                   .sequences = sequences,
                   .literals = bytes_of(literals),
                   .frames = std::array{FrameEnd{.end = size}},
                   .window = nothing,
                   .context = nothing,
                   .verdicts = verdict},
       .output = std::as_writable_bytes(std::span(output))});
  return {output, verdict[0].fault};
}

TEST(Resolve, CopiesMatchesThatOverlapThemselvesAndEachOther) {
  EXPECT_EQ(resolved("abcXYZ", {{3, 7, 3}, {1, 3, 5}}),
            std::pair(std::string("abcabcabcaXabcYZ"), Stop::running));
}

TEST(Resolve, ReachesBackAcrossTiles) {
  EXPECT_EQ(resolved("far-", {{4, 2 * tile_bytes, 1}, {0, 4, (2 * tile_bytes) + 4}}).first,
            "far-" + std::string(2 * tile_bytes, '-') + "far-");
}

TEST(Resolve, RejectsAnOffsetOfZeroOrFromBeforeTheStart) {
  EXPECT_EQ(resolved("abcd", {{4, 4, 0}}).second, Stop::bad_offset);
  EXPECT_EQ(resolved("abcd", {{4, 4, 5}}).second, Stop::bad_offset);
}

Data unshuffled(View input, const Shuffle& shuffle) {
  const auto size = static_cast<u32>(input.size());
  Data output(size);
  reference_device().run(unshuffle(), groups(2),
                         {.parts_per_job = 2,
                          .jobs = std::array{FilterJob{.bytes = size, .shuffle = shuffle}},
                          .from = input,
                          .to = output});
  return output;
}

TEST(Unshuffle, TakesEachBlockApartAndLeavesOddBytesInPlace) {
  EXPECT_EQ(text_of(unshuffled(bytes_of("abcABC!deDE?"), {ShuffleKind::bytes, 2, 7})),
            "aAbBcC!dDeE?");
  // Bit 0 is set in elements 0 and 1, bit 1 in element 1, and bit 7 in element 7.
  EXPECT_EQ(unshuffled(bytes({3, 2, 0, 0, 0, 0, 0, 0x80, 5, 6, 7}), {ShuffleKind::bits, 1, 8}),
            bytes({1, 3, 0, 0, 0, 0, 0, 0x80, 5, 6, 7}));
}

}  // namespace
}  // namespace billow::test
