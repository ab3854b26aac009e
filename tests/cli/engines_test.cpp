/// Which engine the command uses, and that the output is the same whichever does.

#include <fmt/format.h>

#include "support/command.hpp"

namespace billow::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Engines : public Command {
 protected:
  /// The device takes over after the host's first piece of output.
  const std::string hand_over = "export BILLOW_HEAD_START=0 BILLOW_DEVICE=auto:$BILLOW_DEVICE; ";
};

/// If it fails, the command's other tests have not tested the kernels.
TEST_F(Engines, TheTestsDeviceDoesEvenTheSmallestWork) {
  put("a.gz", encode(Format::gzip, bytes_of("one")));
  ASSERT_EQ(shell("$billow -tv a.gz && $billow -tv a.gz a.gz && $billow compress -vc a.gz"), 0);
  EXPECT_THAT(error, testing::ContainsRegex("^([^\n]*, as asked;[^\n]*\n){4}$"));
}

TEST_F(Engines, AutoGivesSmallWorkToTheHostAndNeedsNoDevice) {
  put("a.gz", gzipped);
  EXPECT_EQ(shell("export BILLOW_DEVICE=auto:absent; $billow -dv a.gz && $billow grep -q e a.gz &&"
                  "$billow compress a"),
            0);
  EXPECT_THAT(error, HasSubstr("on the host, because a GPU would not have finished sooner"));
  EXPECT_EQ(shell("BILLOW_HEAD_START=0 $billow --device auto:absent -dcv a.zst | cmp - a"), 0);
  EXPECT_THAT(error, HasSubstr("on the host, because no device matches"));
  EXPECT_EQ(shell("$billow devices"), 0);
  EXPECT_THAT(out, testing::AllOf(HasSubstr("zlib-ng"), HasSubstr("\nauto ")));
}

TEST_F(Engines, ADeviceTakesOverAFileOrAPipe) {
  put("a", mixture(700'000));
  put("a.gz", encode(Format::gzip, get("a")));
  put("b", joined({bytes_of("12345"), get("a.gz")}));
  for (const std::string script : {"$billow -dcv a.gz", "cat a.gz | $billow -dv",
                                   "{ dd bs=5 count=1 status=none of=/dev/null; $billow -dv; } < b",
                                   "$billow compress -cv --format gzip a | gzip -d",
                                   "$billow compress -v --format bgzf < a | gzip -d"}) {
    EXPECT_EQ(shell(hand_over + script + " | cmp - a"), 0) << script << error;
    EXPECT_THAT(error, HasSubstr("on the host and then")) << script;
  }
}

TEST_F(Engines, ADeviceTakesOverASearchInTheMiddleOfALine) {
  put("a", text(600'001));
  // It lies across the end of the host's first piece.
  const std::string word(text_of(get("a")).substr(262'142, 4));
  put("list", bytes_of(word + "\nq"));
  for (const std::string flags : {"-c", "-vc", "-n", "-nbo", "-n -B1"}) {
    const std::string script = fmt::format(
        "LC_ALL=C grep -aFf list a {0} > expected; $billow grep -f list a {0} | cmp - expected",
        flags);
    EXPECT_EQ(shell(hand_over + script), 0) << flags << error;
  }
}

TEST_F(Engines, TheHostCountsMatchesInLinesLongerThanItKeeps) {
  const Data filler(1'500'000, std::byte{'-'});
  put("a", joined({bytes_of("one"), filler, bytes_of("\n"), filler, bytes_of("\n"),
                   View(filler).first(1'310'719 - (3'000'005 % 262'144)), bytes_of("one")}));
  EXPECT_EQ(shell("export BILLOW_DEVICE=host; $billow grep -c one a; $billow grep -vc one a"), 0);
  EXPECT_EQ(out, "2\n1\n");
}

TEST_F(Command, DecodesManyFilesInOrderEachWithItsOwnError) {
  std::string expected;
  for (u32 number = 10; number < 50; ++number) {
    const Data contents = text(20 * number, number);
    Data file = encode(number % 2 == 0 ? Format::gzip : Format::lz4, contents);
    file.resize(file.size() - (number == 20 ? 1 : 0));
    append(file, bytes_of(number == 30 ? "junk" : ""));
    put(std::to_string(number) + ".z", file);
    expected += number == 20 ? "" : text_of(contents);
  }
  EXPECT_EQ(shell("$billow -d *.z; status=$?; cat ??; exit $status"), 1);
  EXPECT_EQ(out, expected);
  EXPECT_THAT(error, testing::MatchesRegex("billow: 20.z: [^\n]*truncated[^\n]*\n"
                                           "billow: 30.z: 4 bytes after[^\n]*\n"));
  EXPECT_EQ(shell("$billow -t --max-output 970 4?.z"), 1);
  EXPECT_THAT(error, testing::AllOf(HasSubstr("49.z"), Not(HasSubstr("48.z"))));
}

TEST_F(Command, ReportsAFailedWriteLateInALongOutput) {
  put("a.zst", encode(Format::zstd, Data(8 << 20)));
  EXPECT_EQ(shell("ulimit -f 8000 && $billow -d --device host a.zst"), 1);
  EXPECT_THAT(error, HasSubstr("make room"));
  EXPECT_THAT(files(), testing::ElementsAre("a.zst"));
}

}  // namespace
}  // namespace billow::test
