/// Of several faults in a stream, the first is the one reported, however it is cut into slabs.

#include <fmt/format.h>

#include "support/samples.hpp"

namespace billow::test {
namespace {

using testing::HasSubstr;

struct Failure {
  std::string message;
  Data output;
};

Failure failure_of(View input) {
  std::vector<Failure> failures;
  for (const u64 memory : {u64{1} << 20, u64{1} << 28}) {
    Failure& failure = failures.emplace_back();
    try {
      Stream stream(best_device(), {.memory = memory},
                    [&](View bytes) { append(failure.output, bytes); });
      stream.write(input);
      stream.finish();
    } catch (const Error& error) {
      failure.message = error.message();
    }
  }
  EXPECT_EQ(failures[0].message, failures[1].message);
  return failures[1];
}

/// Three kinds of damaged frame, which three different stages find.
struct Frames {
  explicit Frames(Format format)
      : good(encode(format, original, {.window_log = format == Format::lz4 ? 16 : 0})),
        bad_checksum(good),
        bad_header(good) {
    bad_checksum.end()[format == Format::gzip ? -5 : -1] ^= std::byte{1};
    bad_header[format == Format::gzip ? 3 : 4] |= std::byte{0xEA};
    if (format == Format::lz4) {
      bad_match = joined({View(encode(format, {}, {.checksum = false})).first(7),
                          bytes({10, 0, 0, 0, 0x10, 7, 2, 0, 0x50, 1, 2, 3, 4, 5, 0, 0, 0, 0})});
    } else {
      bad_match =
          encode(format == Format::gzip ? Format::deflate : format,
                 joined({bytes({7}), View(dictionary).last(50)}), {.dictionary = dictionary});
    }
    if (format == Format::gzip) {
      bad_match = joined({View(good).first(10), bad_match, Data(8)});
    }
  }

  const Data original = text(300'000);
  const Data dictionary = noise(100);
  Data good;
  Data bad_checksum;
  Data bad_header;
  Data bad_match;
};

using FirstFault = testing::TestWithParam<Format>;
INSTANTIATE_TEST_SUITE_P(Of, FirstFault, testing::Values(Format::gzip, Format::zstd, Format::lz4),
                         format_name);

TEST_P(FirstFault, IsReportedWithItsFormatCauseAndPlace) {
  const Frames frames(GetParam());
  const std::array<std::pair<View, std::string>, 3> faults{
      {{frames.bad_checksum,
        "is corrupt: a checksum does not match (at byte 600000 of its output)"},
       {frames.bad_header,
        fmt::format("is corrupt: a frame's header is not valid (at byte {} or soon after)",
                    frames.good.size())},
       {frames.bad_match,
        fmt::format("has a match that copies from outside its window (at byte {} of its output)",
                    GetParam() == Format::lz4 ? 300'000 : 300'001)}}};
  for (std::size_t first = 0; first < faults.size(); ++first) {
    const Failure failure =
        failure_of(joined({frames.good, faults.at(first).first, faults.at((first + 1) % 3).first,
                           faults.at((first + 2) % 3).first}));
    EXPECT_EQ(failure.message,
              fmt::format("the {} data {}", name_of(GetParam()), faults.at(first).second));
  }
}

TEST_P(FirstFault, ComesAfterTheOutputBeforeIt) {
  const Frames frames(GetParam());
  EXPECT_TRUE(same(failure_of(joined({frames.good, frames.bad_header})).output, frames.original));
  const Failure cut = failure_of(joined({frames.good, View(frames.good).first(5)}));
  EXPECT_THAT(cut.message,
              HasSubstr(fmt::format("is truncated (at byte {})", frames.good.size() + 5)));
  EXPECT_TRUE(same(cut.output, frames.original));
}

TEST_P(FirstFault, InsideBlocksIsTheSameWithALaterOneOrWithout) {
  const Data whole = encode(GetParam(), text(400'000),
                            {.window_log = GetParam() == Format::lz4 ? 16 : 0,
                             .flush_every = 3000,
                             .linked_blocks = true});
  std::mt19937 random(1);
  for (int round = 0; round < 6; ++round) {
    Data damaged = whole;
    const auto damage = [&](u64 from) {
      std::ranges::fill(std::span(damaged).subspan(from + (random() % (whole.size() / 4)), 1500),
                        std::byte{0xFF});
    };
    damage(20);
    const std::string first = failure_of(damaged).message;
    damage(whole.size() / 2);
    EXPECT_NE(first, "");
    if (first.find("checksum") == std::string::npos) {
      EXPECT_EQ(failure_of(damaged).message, first);
    }
  }
}

}  // namespace
}  // namespace billow::test
