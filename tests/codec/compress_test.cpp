/// What the encoders write, judged by the stock decoders.

#include "billow/compress.hpp"

#include "support/samples.hpp"

namespace billow::test {
namespace {

constexpr u64 block = 64 << 10;

const std::vector<Format> written_formats = [] {
  std::vector<Format> all;
  std::ranges::copy_if(all_formats, std::back_inserter(all), can_compress);
  return all;
}();

testing::AssertionResult decodes_to(Format format, View compressed, View original) {
  Data output(original.size() + 1);
  const std::optional<u64> size = stock::decode(format, compressed, output);
  if (!size) {
    return testing::AssertionFailure()
           << "the stock decoder refuses what " << original.size() << " bytes became";
  }
  return same(View(output).first(*size), original);
}

/// Compresses the inputs as one batch, from odd offsets, and checks each result.
std::vector<Data> round_trip(const std::vector<Data>& inputs, const CompressOptions& options,
                             const Device& device = best_device()) {
  Data input;
  std::vector<Extent> chunks;
  for (const Data& one : inputs) {
    input.push_back({});
    chunks.push_back({input.size(), one.size()});
    append(input, one);
  }
  const BatchEncoder encoder(device, options);
  const Buffer<std::byte> output = device.allocate<std::byte>(encoder.bound(chunks));
  const std::vector<Extent> results = encoder.run(device.upload(input), chunks, output);
  const Data packed = device.read(output);
  std::vector<Data> compressed;
  for (u64 end = 0; const Extent& result : results) {
    const std::size_t number = compressed.size();
    EXPECT_EQ(result.offset, std::exchange(end, end + result.size));
    EXPECT_LE(result.size, encoder.bound(std::span(chunks).subspan(number, 1)));
    const View own = View(packed).subspan(result.offset, result.size);
    EXPECT_TRUE(decodes_to(options.format, own, inputs[number])) << "chunk " << number;
    compressed.emplace_back(own.begin(), own.end());
  }
  return compressed;
}

using Compression = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, Compression, testing::ValuesIn(written_formats), format_name);

TEST_P(Compression, RoundTripsAroundEachLimitOfSize) {
  std::vector<Data> inputs;
  for (const u64 limit : std::initializer_list<u64>{1, 4, 21, 32, 128, 256, 1024, 4096, 4116, 32768,
                                                    block, block + 256}) {
    for (const u64 size : {limit - 1, limit, limit + 1}) {
      const auto seed = static_cast<u32>(size);
      inputs.push_back(size % 2 == 0 ? text(size, seed) : mixture(size, seed));
      inputs.push_back(size % 3 == 0 ? Data(size, std::byte{7}) : noise(size, seed));
    }
  }
  round_trip(inputs, {.format = GetParam()});
}

TEST_P(Compression, OneCallRoundTrips) {
  for (const Data& original : {Data{}, text(5), mixture(300'001)}) {
    const Data compressed = compress(best_device(), original, {.format = GetParam()});
    EXPECT_TRUE(decodes_to(GetParam(), compressed, original));
  }
}

}  // namespace
}  // namespace billow::test
