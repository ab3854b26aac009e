/// Whatever goes wrong, the command loses no file and no byte in silence.

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "support/command.hpp"

namespace billow::test {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST_F(Command, CarriesModeAndTimeAndRemovesTheInputOnRequest) {
  put("a.gz", gzipped);
  ASSERT_EQ(shell("chmod 640 a.gz && touch -d @1000000000 a.gz && $billow -d --rm a.gz && stat -c "
                  "'%a %Y' a"),
            0)
      << error;
  EXPECT_EQ(out, "640 1000000000\n");
  EXPECT_THAT(files(), UnorderedElementsAre("a"));
}

TEST_F(Command, ReplacesAnOutputOnlyWhenForced) {
  put("a.gz", gzipped);
  put("a", bytes_of("old"));
  EXPECT_EQ(shell("$billow -d a.gz"), 1);
  EXPECT_THAT(error, HasSubstr("pass -f"));
  EXPECT_TRUE(same(get("a"), bytes_of("old")));
  EXPECT_EQ(shell("$billow -df a.gz -o a.gz"), 1);
  EXPECT_EQ(shell("$billow -df a.gz"), 0);
  EXPECT_TRUE(same(get("a"), original));
}

TEST_F(Command, LosesNothingToABadFileAndGoesOnToTheNext) {
  put("bad.gz", View(gzipped).first(gzipped.size() - 1));
  put("bad", bytes_of("old"));
  put("good.gz", gzipped);
  EXPECT_EQ(shell("$billow -df --rm bad.gz missing.gz good.gz"), 1);
  EXPECT_THAT(error, HasSubstr("bad.gz: the gzip data is truncated"));
  EXPECT_THAT(error, HasSubstr("missing.gz: cannot open"));
  EXPECT_THAT(files(), UnorderedElementsAre("bad.gz", "bad", "good"));
  EXPECT_TRUE(same(get("bad"), bytes_of("old")));
}

TEST_F(Command, LosesNothingToAFullDisk) {
  put("a.gz", gzipped);
  put("a", bytes_of("old"));
  EXPECT_EQ(shell("$billow -dc a.gz > /dev/full"), 1);
  EXPECT_THAT(error, HasSubstr("No space left"));
  // A driver's own files would meet the limit first.
  EXPECT_EQ(shell("ulimit -f 8 && $billow -df --rm --device reference a.gz"), 1);
  EXPECT_THAT(error, HasSubstr("make room"));
  EXPECT_THAT(files(), UnorderedElementsAre("a.gz", "a"));
  EXPECT_TRUE(same(get("a"), bytes_of("old")));
}

TEST_F(Command, LosesNothingToASignalWhileItWrites) {
  put("a", bytes_of("old"));
  ASSERT_EQ(mkfifo((logs / "pipe").c_str(), 0600), 0);
  const Data input = encode(Format::lz4, noise(1'000'000), {.window_log = 16});
  const auto has_written = [&] {
    return std::ranges::any_of(
        files(), [&](const std::string& name) { return fs::file_size(folder / name) > 3; });
  };
  for (const int signal : {SIGINT, SIGKILL}) {
    const int writer = open((logs / "pipe").c_str(), O_RDWR | O_CLOEXEC);
    // With room for it all, the write ends even if the command has died.
    ASSERT_GE(fcntl(writer, F_SETPIPE_SZ, static_cast<int>(input.size())), 0);
    const stock::Process process(
        {program, "--device", device, "-df", "--memory", "1M", "-o", folder / "a"},
        {.in = logs / "pipe"});
    ASSERT_EQ(write(writer, input.data(), input.size() - 1), input.size() - 1);
    for (int tries = 0; tries < 3000 && !has_written(); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    EXPECT_TRUE(has_written());
    process.signal(signal);
    EXPECT_EQ(process.wait(), 128 + signal);
    close(writer);
    // Nothing can tidy up after SIGKILL.
    EXPECT_EQ(files().size(), signal == SIGKILL ? 2 : 1);
    EXPECT_TRUE(same(get("a"), bytes_of("old")));
  }
  put("a.gz", gzipped);
  EXPECT_EQ(shell("$billow -df a.gz"), 0) << error;
  EXPECT_TRUE(same(get("a"), original));
}

TEST_F(Command, NeverTakesAPathFromAGzipHeader) {
  put("a.gz", joined({bytes({0x1F, 0x8B, 8, 8, 0, 0, 0, 0, 0, 3}), bytes_of("elsewhere"),
                      bytes({0}), View(gzipped).subspan(10)}));
  EXPECT_EQ(shell("$billow -d a.gz"), 0) << error;
  EXPECT_THAT(files(), UnorderedElementsAre("a", "a.gz"));
}

TEST_F(Command, LeavesNoOutputForAnInputThatCannotBeRead) {
  put("b.gz", gzipped);
  EXPECT_EQ(shell("$billow -d -o a 0>> b.gz"), 1);
  EXPECT_THAT(error, HasSubstr("cannot read it"));
  EXPECT_THAT(files(), UnorderedElementsAre("b.gz"));
}

TEST_F(Command, WarnsOfStrayBytesAndKeepsTheInput) {
  put("a.gz", joined({gzipped, bytes_of("junk")}));
  EXPECT_EQ(shell("$billow -d --rm a.gz"), 2);
  EXPECT_THAT(error, HasSubstr("ignored"));
  EXPECT_TRUE(same(get("a"), original));
  EXPECT_THAT(files(), UnorderedElementsAre("a.gz", "a"));
}

TEST_F(Command, KeepsAnInputWithBytesAfterZlibOrDeflate) {
  put("a.zz",
      joined({encode(Format::zlib, bytes_of("one")), encode(Format::zlib, bytes_of("two"))}));
  put("b.deflate", joined({encode(Format::deflate, bytes_of("one")), bytes_of("junk")}));
  EXPECT_EQ(shell("$billow -dc a.zz"), 0);
  EXPECT_EQ(out, "one");
  EXPECT_THAT(error, HasSubstr("after the zlib data were ignored; they begin with another stream"));
  EXPECT_EQ(shell("$billow -d --rm a.zz"), 2);
  EXPECT_EQ(shell("$billow -d --rm --format deflate b.deflate"), 2);
  EXPECT_THAT(error, HasSubstr("4 bytes after the deflate data"));
  EXPECT_THAT(files(), UnorderedElementsAre("a.zz", "a", "b.deflate", "b"));
}

TEST_F(Command, WarnsOfBgzfWithNoEndMarker) {
  const Data raw = encode(Format::deflate, bytes_of("one"));
  const Data member = encode(Format::gzip, bytes_of("one"));
  const auto block = [](View deflated, View trailer) {
    return joined({bytes({0x1F, 0x8B, 8, 4, 0, 0, 0, 0, 0, 0xFF, 6, 0, 'B', 'C', 2, 0,
                          static_cast<int>(deflated.size()) + 25, 0}),
                   deflated, trailer});
  };
  put("cut.gz", block(raw, View(member).last(8)));
  put("whole.gz", joined({get("cut.gz"), block(bytes({3, 0}), Data(8))}));
  EXPECT_EQ(shell("$billow -dc cut.gz whole.gz"), 0);
  EXPECT_EQ(out, "oneone");
  EXPECT_EQ(error,
            "billow: cut.gz: the BGZF data has no end marker, so it may have been cut short\n");
}

TEST_F(Command, KeepsAnInputThatChangesWhileItIsRead) {
  for (const std::string change : {"cat more >> a.gz", "mv more a.gz"}) {
    put("a.gz", encode(Format::gzip, bytes_of("one")));
    put("more", encode(Format::gzip, bytes_of("two")));
    // With its standard error full, the command waits between decoding and removing.
    EXPECT_EQ(shell("mkfifo pipe; exec 3<> pipe; dd if=/dev/zero of=pipe oflag=nonblock; rm pipe;"
                    "$billow -dfv --rm a.gz 2>&3 & await '[ -s .billow-* ]';" +
                    change + "; head -c 8192 <&3 > /dev/null; wait $!"),
              2);
    EXPECT_TRUE(fs::exists(folder / "a.gz")) << change;
  }
}

TEST_F(Command, ReplacesNoInputAndNoOtherOutputEvenWhenForced) {
  const Data one = encode(Format::gzip, bytes_of("one"));
  put("a.gz", one);
  put("a.gz.gz", gzipped);
  put("a.zz", encode(Format::zlib, bytes_of("two")));
  for (const char* arguments : {"-df -o a.gz < a.gz", "-dc a.gz >> a.gz", "-dcf < a.gz >> a.gz",
                                "-df -o /dev/stdout a.gz >> a.gz", "-df -D a.gz -o a.gz a.zz"}) {
    EXPECT_EQ(shell(std::string("$billow ") + arguments), 1) << arguments;
    EXPECT_THAT(error, HasSubstr("would replace an input")) << arguments;
    EXPECT_TRUE(same(get("a.gz"), one)) << arguments;
  }
  EXPECT_EQ(shell("$billow -df --rm a.gz.gz a.gz a.zz"), 1);
  EXPECT_THAT(error, HasSubstr("a.zz: a is the output of a.gz"));
  EXPECT_THAT(files(), UnorderedElementsAre("a", "a.gz.gz", "a.zz"));
  EXPECT_EQ(text_of(get("a")), "one");
}

TEST_F(Command, WritesThroughALinkToAnOpenFileAndRemovesNoSuchLink) {
  put("a.gz", encode(Format::gzip, bytes_of("one")));
  ASSERT_EQ(shell("ln -s /dev/stdout out; ln -s /dev/fd/3 three; ln -s /dev/stdin in; printf 0 > a;"
                  "$billow -df --rm -o out a.gz >> a && $billow -d -o three a.gz 3>> a &&"
                  "$billow -d --rm -o b in < a.gz"),
            0)
      << error;
  EXPECT_EQ(text_of(get("a")), "0oneone");
  EXPECT_THAT(files(), UnorderedElementsAre("a.gz", "a", "b", "out", "three", "in"));
  EXPECT_TRUE(fs::is_symlink(folder / "out"));
}

/// No event tells of the `fsync` itself, which is all that the folder is opened for.
TEST_F(Command, SyncsTheOutputsFolderBeforeTheInputGoes) {
  put("a.gz", encode(Format::gzip, bytes_of("one")));
  const int watch = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
  inotify_add_watch(watch, folder.path().c_str(), IN_MOVED_TO | IN_CLOSE_NOWRITE | IN_DELETE);
  ASSERT_EQ(shell("$billow -d --rm a.gz"), 0) << error;
  alignas(inotify_event) std::array<char, 4096> events{};
  const ssize_t size = read(watch, events.data(), events.size());
  close(watch);
  std::vector<u32> kinds;
  for (ssize_t at = 0; at < size;) {
    const auto& event = reinterpret_cast<const inotify_event&>(events[at]);
    kinds.push_back(event.mask);
    at += static_cast<ssize_t>(sizeof event + event.len);
  }
  const std::array<u32, 3> expected{IN_MOVED_TO, IN_CLOSE_NOWRITE | IN_ISDIR, IN_DELETE};
  EXPECT_FALSE(std::ranges::search(kinds, expected).empty()) << testing::PrintToString(kinds);
}

TEST_F(Command, CarriesTheGroupOfAnotherUsersFile) {
  put("a.lz4", encode(Format::lz4, bytes_of("one")));
  put("b.lz4", get("a.lz4"));
  // The user may read all files, to reach the program, and has no right to give one away.
  const std::string as_user =
      "setpriv --reuid 1001 --regid 1001 --groups 2000 --inh-caps +dac_override "
      "--ambient-caps +dac_override ";
  if (shell("chown 1000:2000 a.lz4 && chown 1000:3000 b.lz4 && " + as_user + "true") != 0) {
    GTEST_SKIP() << "only root can act as two users";
  }
  EXPECT_EQ(shell("chmod 640 ?.lz4 && " + as_user +
                  "$billow --device reference -d a.lz4 b.lz4 && stat -c '%u:%g %a' a b"),
            0)
      << error;
  EXPECT_EQ(out, "1001:2000 640\n1001:1001 600\n");
}

TEST_F(Command, SeesEveryFailureToWrite) {
  put("a.gz", encode(Format::gzip, bytes_of("one\n")));
  for (const auto& [arguments, status] : {std::pair{"-dc a.gz a.gz > /dev/full", 1},
                                          {"-l a.gz >&-", 1},
                                          {"grep -c one a.gz a.gz > /dev/full", 2},
                                          {"grep --help > /dev/full", 2},
                                          {"--version >&-", 1},
                                          {"explain > /dev/full", 1}}) {
    EXPECT_EQ(shell(std::string("$billow ") + arguments), status) << arguments;
    EXPECT_THAT(error, testing::MatchesRegex("billow: cannot write standard output[^\n]*\n"))
        << arguments;
  }
}

TEST_F(Command, PutsNoMessageInItsOutputWhenItsStreamsAreClosed) {
  put("a.gz", joined({encode(Format::gzip, bytes_of("one")), bytes_of("junk")}));
  EXPECT_EQ(shell("$billow -d a.gz <&- 2>&-"), 2);
  EXPECT_EQ(text_of(get("a")), "one");
}

}  // namespace
}  // namespace billow::test
