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

  void expect_as_grep(const std::string& arguments) {
    const int status = shell("cd plain && LC_ALL=C grep -a -F " + arguments);
    const std::string expected = out;
    EXPECT_EQ(shell("$billow grep " + arguments), status) << arguments << error;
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
