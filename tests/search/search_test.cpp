#include <algorithm>
#include <map>

#include "support/samples.hpp"

namespace billow::test {
namespace {

BILLOW_ON_EACH_DEVICE(Searches);

using Strings = std::vector<std::string>;

struct Findings {
  std::vector<Match> matches;
  std::vector<u64> counts;
  std::map<u64, std::string> lines;
  u64 matching_lines = 0;
  bool operator==(const Findings&) const = default;
};

/// For patterns that differ.
Findings with_std(const std::string& text, const Strings& patterns) {
  Findings found{.counts = std::vector<u64>(patterns.size())};
  std::vector<u64> line_starts{0};
  for (u64 at = text.find('\n'); at < text.size(); at = text.find('\n', at + 1)) {
    line_starts.push_back(at + 1);
  }
  line_starts.push_back(text.size());
  for (u32 number = 0; number < patterns.size(); ++number) {
    for (u64 at = text.find(patterns[number]); at < text.size();
         at = text.find(patterns[number], at + 1)) {
      const u64 line = std::ranges::upper_bound(line_starts, at) - line_starts.begin();
      found.matches.push_back({at, line, number});
      ++found.counts[number];
      if (!found.lines.contains(line)) {
        found.lines[line] =
            text.substr(line_starts[line - 1], line_starts[line] - line_starts[line - 1]);
      }
    }
  }
  std::ranges::sort(found.matches, {}, [&](const Match& match) {
    return std::pair(match.offset, patterns[match.pattern].size());
  });
  found.matching_lines = found.lines.size();
  return found;
}

Findings with_billow(const Device& device, const std::string& text, const Strings& patterns,
                     u64 piece_bytes, const PatternOptions& options = {}) {
  Findings found;
  Search search(Patterns(device, patterns, options),
                {[&](std::span<const Match> some) {
                   found.matches.insert(found.matches.end(), some.begin(), some.end());
                 },
                 [&](u64 number, View part) {
                   EXPECT_TRUE(found.lines.empty() || found.lines.rbegin()->first <= number);
                   found.lines[number] += text_of(part);
                 }});
  const Buffer<std::byte> whole = device.upload(bytes_of(text));
  for (u64 at = 0; at < text.size(); at += piece_bytes) {
    search.write(whole.slice(at, std::min(piece_bytes, text.size() - at)));
  }
  const SearchSummary summary = search.finish();
  found.counts = summary.matches;
  found.matching_lines = summary.matching_lines;
  return found;
}

std::string letters(u64 size, std::string_view alphabet, std::mt19937& random) {
  std::string text(size, ' ');
  std::ranges::generate(text, [&] { return alphabet[random() % alphabet.size()]; });
  return text;
}

Strings distinct(Strings patterns) {
  std::ranges::sort(patterns);
  patterns.erase(std::ranges::unique(patterns).begin(), patterns.end());
  return patterns;
}

TEST_P(Searches, AgreeWithTheStandardLibraryWhereverTheTextIsCut) {
  using namespace std::string_view_literals;
  for (u32 seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const std::string_view alphabet = seed % 3 == 0 ? "ab\0\xFF"sv : "aaabbbcc\n\r"sv;
    const std::string text = letters(seed < 4 ? 20'000 : random() % 200, alphabet, random);
    Strings patterns(1 + (random() % 6));
    std::ranges::generate(patterns,
                          [&] { return letters((seed % 5) + (random() % 4), alphabet, random); });
    patterns = distinct(patterns);
    EXPECT_TRUE(with_billow(device, text, patterns, seed < 4 ? 6001 * (seed + 1) : 2 * seed) ==
                with_std(text, patterns))
        << seed;
  }
}

TEST_P(Searches, HoldBackAnyNumberOfBytes) {
  for (u64 length = 1; length <= 34; ++length) {
    const Strings patterns{std::string(length, 'a')};
    for (const u64 size : {length - 1, length + 1}) {
      const std::string text(size, 'a');
      EXPECT_TRUE(with_billow(device, text, patterns, length) == with_std(text, patterns))
          << length << " in " << size;
    }
  }
}

TEST_P(Searches, ReportEachCompleteLineWhenFlushed) {
  std::string lines;
  Search search(Patterns(device, Strings{"ab", "a long pattern"}, {.ignore_case = true}),
                {.lines = [&](u64, View part) { lines += text_of(part); }});
  const auto after = [&](std::string_view more) {
    search.write(device.upload(bytes_of(more)));
    search.flush();
    return std::exchange(lines, "");
  };
  EXPECT_EQ(after(""), "");
  EXPECT_EQ(after("no\nab\nA LONG"), "ab\n");
  EXPECT_EQ(after(" PATTERN\n"), "A LONG PATTERN\n");
  EXPECT_EQ(after("a"), "");
  EXPECT_EQ(after("b\n"), "ab\n");
  EXPECT_EQ(after("nor ab"), "nor ab");
  EXPECT_THAT(search.finish().matches, testing::ElementsAre(3, 1));
}

TEST_P(Searches, IgnoreTheCaseOfAsciiLettersAlone) {
  std::string text;
  Strings patterns;
  for (int byte = 0; byte < 256; ++byte) {
    text += static_cast<char>(byte);
    patterns.emplace_back(1, static_cast<char>(byte));
  }
  const Findings found = with_billow(device, text, patterns, 256, {.ignore_case = true});
  for (u32 byte = 0; byte < 256; ++byte) {
    EXPECT_EQ(found.matches.at(byte).pattern, byte >= 'a' && byte <= 'z' ? byte - 32 : byte);
  }
}

TEST(Searches, TakeTenThousandPatternsWithOnePrefix) {
  std::mt19937 random(1);
  Strings patterns;
  std::string text;
  for (u32 number = 0; number < 10'000; ++number) {
    patterns.push_back("https://" + std::to_string(number * 7919));
    text += number % 5 == 0 ? "https://" + std::to_string(random() % 3000 * 7919) + "\n" : "";
  }
  EXPECT_TRUE(with_billow(best_device(), text, patterns, 9000) == with_std(text, patterns));
}

/// More states than have tables, over so few bytes that the text reaches deep ones all the time.
TEST_P(Searches, FollowFailureLinksBetweenDeepStates) {
  using namespace std::string_view_literals;
  for (const std::string_view alphabet : {"ab"sv, "\0ab\n\xFF"sv}) {
    std::mt19937 random(1);
    const std::string text = letters(6000, alphabet, random);
    Strings patterns(1500);
    std::ranges::generate(patterns, [&] {
      return text.substr(random() % text.size(), 3 + (random() % 40)) +
             letters(random() % 2, alphabet, random);
    });
    patterns = distinct(patterns);
    EXPECT_TRUE(with_billow(device, text, patterns, 2500) == with_std(text, patterns));
  }
}

/// The reference device counts steps, and its budget here is some hundreds for each byte.
TEST(Searches, TakeLinearTimeWhereEachPlaceAlmostMatches) {
  const Device device =
      Device::open({.select = "reference", .reference = {.max_steps = 2'000'000}});
  const std::string run(1000, 'a');
  const std::string text = run + run + "b" + run + run;
  for (const Strings& patterns : {Strings{run + "b"}, {"b" + run}, {run, "a"}}) {
    EXPECT_TRUE(with_billow(device, text, patterns, text.size()) == with_std(text, patterns));
  }
}

TEST(Searches, CountMoreMatchesThanTheyCouldList) {
  constexpr u64 size = 1 << 20;
  Strings patterns{std::string(60'000, 'a') + "b"};
  std::vector<u64> expected{0};
  for (u64 length = 1; length <= 500; ++length) {
    patterns.emplace_back(length, 'a');
    expected.push_back(size - length + 1);
  }
  Search search(Patterns(best_device(), patterns));
  search.write(best_device().upload(bytes_of(std::string(size, 'a'))));
  EXPECT_EQ(search.finish().matches, expected);
}

TEST(Searches, ReportAllOfAFlood) {
  const std::string text(1'100'000, '\n');
  const Strings patterns{"\n", "\n\n"};
  u64 matches = 0;
  u64 lines = 0;
  Search search(
      Patterns(best_device(), patterns),
      {[&](std::span<const Match> some) {
         for (const Match& match : some) {
           matches += match == Match{matches / 2, (matches / 2) + 1, static_cast<u32>(matches % 2)}
                          ? 1
                          : 0;
         }
       },
       [&](u64 number, View part) { lines += number == lines + 1 && part.size() == 1 ? 1 : 0; }});
  search.write(best_device().upload(bytes_of(text)));
  EXPECT_THAT(search.finish().matches, testing::ElementsAre(text.size(), text.size() - 1));
  EXPECT_EQ(matches, (2 * text.size()) - 1);
  EXPECT_EQ(lines, text.size());
}

TEST(Searches, FindTheLongestPatternAcrossPieces) {
  std::mt19937 random(1);
  const std::string text = letters(600'000, "ab", random);
  const Strings patterns{text.substr(230'000, 64 << 10)};
  EXPECT_TRUE(with_billow(best_device(), text, patterns, text.size()) == with_std(text, patterns));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "a pattern has 65537 bytes",
                         [&] { Patterns(best_device(), Strings{patterns[0] + "a"}); }));
}

TEST(Searches, BringBackOnlyTheLinesThatMatch) {
  const Data original = joined({text(400'000), bytes_of("\na needle\n"), text(400'000, 2)});
  std::string lines;
  Search search(Patterns(best_device(), Strings{"needle"}),
                {.lines = [&](u64, View part) { lines += text_of(part); }});
  const u64 before = best_device().statistics().downloaded_bytes;
  Stream stream(best_device(), {.memory = 1 << 20},
                [&](const Buffer<std::byte>& slab) { search.write(slab); });
  stream.write(encode(Format::gzip, original));
  stream.finish();
  search.finish();
  EXPECT_EQ(lines, "a needle\n");
  EXPECT_LT(best_device().statistics().downloaded_bytes - before, 10'000);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "finished", [&] { search.finish(); }));
}

}  // namespace
}  // namespace billow::test
