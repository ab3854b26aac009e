#include "support/command.hpp"

namespace billow::test {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;

class Grep : public Command {
 protected:
  /// The folder `plain` gets what the files hold, under the same names.
  void put_both(const std::string& name, Format format, View contents) const {
    fs::create_directories(folder / "plain");
    put("plain/" + name, contents);
    put(name, format == Format::automatic ? contents : encode(format, contents));
  }

  void expect_as_grep(const std::string& arguments, const std::string& own_flags = "") {
    const int status = shell("cd plain && LC_ALL=C grep -a -F " + arguments);
    const std::string expected = out;
    EXPECT_EQ(shell("$billow grep " + own_flags + " " + arguments), status) << arguments << error;
    EXPECT_TRUE(same(bytes_of(out), bytes_of(expected))) << arguments;
  }

  const View awkward = bytes_of("one\r\nTWO\r\n\n[a,b] -x \xFF\0 a,b\nthe end, with no newline"sv);
};

TEST_F(Grep, PrintsWhatGrepDoesForEveryFormat) {
  put_both("a", Format::gzip, original);
  put_both("b", Format::zstd, awkward);
  put_both("c", Format::lz4, joined({Data(300'000, std::byte{'x'}), awkward}));
  put_both("d", Format::zlib, awkward);
  put_both("e", Format::automatic, awkward);
  put_both("f", Format::automatic, {});
  expect_as_grep("-n e a b c d e f");
  expect_as_grep("-ic -e two -e ONE a b c missing f");
}

TEST_F(Grep, TakesItsArgumentsAsGrepDoes) {
  put_both("a", Format::automatic, awkward);
  put_both("list", Format::automatic, bytes_of("TWO\nend"));
  for (const char* arguments : {"'' a",
                                "-c absent a",
                                "'[o,b]' a",
                                "'[a,b]' a",
                                "-e '[o,w]' -e '[]' -e'[[]]' a",
                                "-e '{}' a",
                                "'{}' a",
                                "-e '\"one\"' a",
                                "-e %% a",
                                "++ a",
                                "-e -x a",
                                "-- -x a",
                                "$'one\\nend' a",
                                "$'\\r' < a",
                                "-e '' -c a",
                                "a -n -f list -e one",
                                "-e o - a < a",
                                "-cf /dev/null a",
                                "devices a",
                                "-e -d a",
                                "--unknown a",
                                ""}) {
    expect_as_grep(arguments);
  }
}

TEST_F(Grep, SelectsAndPrintsLinesAsGrepDoes) {
  put_both("a", Format::automatic,
           bytes_of("ab\nx\n\nabc ab_ (AB) aab\n1\n2\n3\n4\nb ab\nabab\n5\n6\nab c "));
  put_both("b", Format::automatic, bytes_of("7\nab\n"));
  put_both("c", Format::automatic, bytes_of("8\n"));
  for (const char* arguments : {"-vnh ab",
                                "-vc ab",
                                "-vcw -m3 ab",
                                "-cm2 ab",
                                "-m1 -A9 --color=always ab",
                                "-m0 ab",
                                "-l -c ab",
                                "-lLZ ab",
                                "-vl 8",
                                "-L -m0 ab",
                                "-obi -e a -e ab -e bc -e ''",
                                "-ow -e ab -e 'ab c' -e b",
                                "-nw ''",
                                "-xn -e ab -e '' -e abab",
                                "-n -B1 -C2 -e x -e 5 -e 7",
                                "-A0 --group-separator= ab",
                                "-1 --no-group-separator -e 1 -e 5",
                                "-voC1 ab",
                                "-iwnb -A1 --color=always ab",
                                "--color=always --colour=never --color ab",
                                "-v -f /dev/null",
                                "-vc ''"}) {
    expect_as_grep(std::string(arguments) + " a b c");
  }
}

TEST_F(Grep, FindsPlacesAndContextAcrossSlabs) {
  put_both("a", Format::automatic,
           joined({original, Data(150'000, std::byte{'-'}), original, awkward}));
  for (const std::string arguments : {"-nbowi -e two -e a", "-n -C2 -e -- -e TWO", "-m1 -e ---"}) {
    expect_as_grep(arguments + " a", "--memory 1M");
  }
}

TEST_F(Grep, WalksFoldersAndReportsOnFilesAsGrepDoes) {
  fs::create_directories(folder / "d/e");
  fs::create_directories(folder / "plain/d/e");
  put_both("d/e/a.log", Format::gzip, awkward);
  put_both("d/b.txt", Format::automatic, awkward);
  ASSERT_EQ(shell("ln -s ../b.txt d/e/link && cp -P d/e/link plain/d/e"), 0);
  for (const char* arguments :
       {"-r one d/ | sort", "-Rc --exclude '*.log' one d | sort", "-r one d/b.txt",
        "-rl --include '*.txt' --exclude-dir plain one", "-c one d d/b.txt",
        "-H --label=in one < d/b.txt", "-q one missing d/b.txt", "-qs absent d/b.txt missing"}) {
    expect_as_grep(arguments);
  }
  EXPECT_EQ(error, "");
}

TEST_F(Grep, StopsReadingOnceItKnowsEnough) {
  for (const auto& [flags, printed] :
       {std::pair{"-q", ""}, {"-l", "(standard input)\n"}, {"-m2 -A1", "y\ny\ny\n"}}) {
    EXPECT_EQ(shell(std::string("timeout 60 $billow grep y ") + flags + " < <(yes)"), 0) << flags;
    EXPECT_EQ(out, printed);
  }
}

TEST_F(Grep, RefusesRegularExpressionsAndItsOwnOutput) {
  put("a", awkward);
  for (const std::string flag : {"-E", "-G", "-P"}) {
    EXPECT_EQ(shell("$billow grep " + flag + " one a"), 2);
    EXPECT_THAT(error, HasSubstr(flag + " asks for regular expressions"));
  }
  EXPECT_EQ(shell("$billow grep one a >> a"), 2);
  EXPECT_THAT(error, HasSubstr("a: it is also the output"));
  EXPECT_TRUE(same(get("a"), awkward));
}

TEST_F(Grep, TellsATerminalOnceOfABlankPattern) {
  put_both("a", Format::automatic, awkward);
  put_both("list", Format::automatic, bytes_of("one\n\n\n"));
  expect_as_grep("-f list a");
  EXPECT_EQ(error, "");
  EXPECT_EQ(shell("export billow; script -qec '$billow grep -q -f list -f list a' /dev/null"), 0);
  EXPECT_EQ(out, "billow: list: it has a blank line, which matches everything\r\n");
}

TEST_F(Grep, NeverSaysNoMatchOfWhatItCannotDecode) {
  for (const char* name : {"a.LZ4", "b.gz", "c.br", "d.bin"}) {
    put(name, noise(100));
  }
  EXPECT_EQ(shell("$billow grep -sL absent *"), 2);
  EXPECT_EQ(out, "d.bin\n");
  EXPECT_THAT(error, testing::AllOf(HasSubstr("a.LZ4"), HasSubstr("b.gz"), HasSubstr("c.br")));
}

TEST_F(Grep, ReadsAPatternFileHoweverItWasSaved) {
  put("a", awkward);
  for (const std::string_view list :
       {"\xEF\xBB\xBFone\r\nend\r\n"sv, "\xFF\xFEo\0n\0e\0\r\0\n\0e\0n\0d\0"sv}) {
    put("list", bytes_of(list));
    EXPECT_EQ(shell("$billow grep -c -f list a"), 0);
    EXPECT_EQ(out, "2\n");
  }
}

TEST_F(Grep, SearchesUpToAFaultAndThenFailsWithTwo) {
  Data damaged = encode(Format::zstd, awkward);
  damaged.back() ^= std::byte{1};
  put("a.zst", damaged);
  put("b.xz", bytes({0xFD, '7', 'z', 'X', 'Z', 0}));
  EXPECT_EQ(shell("$billow grep one a.zst b.xz"), 2);
  EXPECT_EQ(out, "a.zst:one\r\n");
  EXPECT_THAT(error, testing::AllOf(HasSubstr("checksum"), HasSubstr("xz -d")));
  EXPECT_EQ(shell("$billow grep --no-verify one a.zst"), 0);
}

}  // namespace
}  // namespace billow::test
