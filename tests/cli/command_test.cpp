#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "support/command.hpp"

namespace billow::test {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST_F(Command, NamesEachOutputAndLetsTheContentDecideTheFormat) {
  put("a.txt.gz", gzipped);
  put("b.TGZ", encode(Format::zstd, original));
  put("no suffix", encode(Format::lz4, original));
  ASSERT_EQ(shell("$billow decompress *"), 0) << error;
  EXPECT_THAT(files(), UnorderedElementsAre("a.txt.gz", "a.txt", "b.TGZ", "b.tar", "no suffix",
                                            "no suffix.out"));
  for (const char* name : {"a.txt", "b.tar", "no suffix.out"}) {
    EXPECT_TRUE(same(get(name), original));
  }
  EXPECT_EQ(error, "");
}

TEST_F(Command, TakesNamesThatLookLikeListsOrOptions) {
  put("[a,b]", gzipped);
  put("-x.gz", gzipped);
  ASSERT_EQ(shell("$billow -d '[a,b]' -- -x.gz"), 0) << error;
  EXPECT_THAT(files(), UnorderedElementsAre("[a,b]", "[a,b].out", "-x.gz", "-x"));
}

TEST_F(Command, EndsItsOptionsAtTwoDashes) {
  put("-c", stock::encode(Format::gzip, bytes_of("a -- b\n-n\n")));
  put("grep", get("-c"));
  for (const auto& [arguments, printed] : {std::pair{"-dc -- -c grep", "a -- b\n-n\na -- b\n-n\n"},
                                           {"-do -- grep && cat ./--", "a -- b\n-n\n"},
                                           {"grep -- -n -c", "-n\n"},
                                           {"grep a -- -c", "a -- b\n"},
                                           {"grep -ne -- -- -c", "1:a -- b\n"},
                                           {"explain -- copy_bytes | grep -c @compute", "1\n"}}) {
    EXPECT_EQ(shell(std::string("$billow ") + arguments), 0) << arguments << error;
    EXPECT_EQ(out, printed) << arguments;
  }
}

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
    const stock::Process process({program, "-df", "--memory", "1M", "-o", folder / "a"},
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

/// Only CUDA keeps kernels on the disk; `KernelCache` tests the same with no GPU.
TEST_F(Command, SharesItsCacheWithAnotherProcessAndDoesWithoutOne) {
  put("a.gz", gzipped);
  ASSERT_EQ(
      shell("export BILLOW_CACHE=$PWD/cache && { $billow -dc a.gz > 1 & } && $billow -dc a.gz > 2"
            " && wait $! && BILLOW_CACHE=$PWD/a.gz/cache $billow -dc a.gz > 3"),
      0)
      << error;
  for (const char* name : {"1", "2", "3"}) {
    EXPECT_TRUE(same(get(name), original));
  }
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

TEST_F(Command, CertifiesADeviceAndDecodesUnderItsCertificate) {
  put("a.gz", encode(Format::gzip, bytes_of("certified")));
  EXPECT_EQ(shell("export BILLOW_DEVICE=reference; $billow certify --json > c.json && $billow "
                  "--certificate c.json -dc a.gz"),
            0)
      << error;
  EXPECT_EQ(out, "certified");
  EXPECT_EQ(shell("$billow --device wgpu --certificate c.json -dc a.gz"), 1);
  EXPECT_THAT(error, HasSubstr("the certificate is for Billow reference interpreter"));
}

TEST_F(Command, RefusesACertificateThatIsNotOne) {
  put("a.gz", gzipped);
  EXPECT_EQ(shell("$billow --certificate /dev/null -d a.gz"), 1);
  EXPECT_THAT(error, HasSubstr("the certificate cannot be read"));
  EXPECT_THAT(files(), UnorderedElementsAre("a.gz"));
}

TEST_F(Command, WarnsOfStrayBytesAndKeepsTheInput) {
  put("a.gz", joined({gzipped, bytes_of("junk")}));
  EXPECT_EQ(shell("$billow -d --rm a.gz"), 2);
  EXPECT_THAT(error, HasSubstr("ignored"));
  EXPECT_TRUE(same(get("a"), original));
  EXPECT_THAT(files(), UnorderedElementsAre("a.gz", "a"));
}

TEST_F(Command, ReadsWhatTheStockToolsWriteToAPipe) {
  put("a", mixture(600'000));
  for (const std::string tool : {"gzip", "pigz", "pigz -i", "pigz -z", "zstd", "zstd --long=27",
                                 "lz4", "lz4 -BD -B4 -BX", "lz4 -l"}) {
    EXPECT_EQ(shell("cat a | " + tool + " -c | $billow -d | cmp - a"), 0) << tool << ": " << error;
  }
}

TEST_F(Command, ServesTar) {
  put("a", original);
  ASSERT_EQ(shell("tar -cf - a | zstd > a.tar.zst && rm a && tar -I $billow -xf a.tar.zst"), 0)
      << error;
  EXPECT_TRUE(same(get("a"), original));
}

TEST_F(Command, EndsQuietlyOnAClosedPipe) {
  put("a.gz", encode(Format::gzip, Data(4 << 20)));
  for (const std::string before : {"", "trap '' PIPE; "}) {
    EXPECT_NE(shell(before + "$billow -dc a.gz | head -c 1"), 0);
    EXPECT_EQ(out.size(), 1);
    EXPECT_EQ(error, "");
  }
}

TEST_F(Command, TestsWithoutWritingAndKeepsToItsLimit) {
  put("a.gz", gzipped);
  EXPECT_EQ(shell("$billow -dtv a.gz"), 0);
  EXPECT_THAT(error, HasSubstr("gzip, 50000 bytes"));
  EXPECT_EQ(shell("$billow -d --max-output 48K a.gz"), 1);
  EXPECT_THAT(error, HasSubstr("limit of 49152 bytes"));
  EXPECT_THAT(files(), UnorderedElementsAre("a.gz"));
}

TEST_F(Command, TakesRawDataAndADictionary) {
  put("a.raw", encode(Format::deflate, original, {.dictionary = original}));
  put("words", original);
  ASSERT_EQ(shell("$billow decompress --format DEFLATE --dictionary words -o a a.raw"), 0) << error;
  EXPECT_TRUE(same(get("a"), original));
}

TEST_F(Command, RefusesWrongArgumentsWithStatusOne) {
  for (const std::string arguments : {"", "-d --format xz", "-d --memory lots", "-d a b -o c",
                                      "-d .", "--device abacus -d", "explain nothing"}) {
    EXPECT_EQ(shell("$billow " + arguments), 1) << arguments;
    EXPECT_NE(error, "") << arguments;
  }
}

TEST_F(Command, ListsDevicesAndExplainsKernels) {
  ASSERT_EQ(shell("$billow devices --json"), 0);
  EXPECT_EQ(nlohmann::json::parse(out).back().at("backend"), "reference");
  ASSERT_EQ(shell("for name in $($billow explain); do $billow explain $name --emit ir > /dev/null "
                  "|| exit; done; $billow explain copy_bytes"),
            0)
      << error;
  EXPECT_THAT(out, HasSubstr("@compute"));
}

TEST_F(Command, RunsARawShader) {
  put("upper.wgsl", bytes_of(R"(
    @group(0) @binding(0) var<storage, read> input: array<u32>;
    @group(0) @binding(1) var<storage, read_write> output: array<u32>;
    @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
      output[id.x] = input[id.x] & 0x5F5F5F5Fu;
    })"));
  EXPECT_EQ(
      shell("printf billow | $billow --device auto wgsl upper.wgsl --input - --output-size 6"), 0)
      << error;
  EXPECT_EQ(out, "BILLOW");
  EXPECT_EQ(shell("$billow wgsl upper.wgsl --input upper.wgsl --output-size 6 --workgroup-size 0"),
            1);
  EXPECT_EQ(shell("$billow wgsl missing.wgsl --input upper.wgsl --output-size 6"), 1);
  EXPECT_THAT(error, HasSubstr("the shader missing.wgsl: cannot open it"));
}

TEST_F(Command, ExplainsAKernelsLayout) {
  EXPECT_EQ(shell("$billow explain copy_bytes --emit ir | tr -s ' '"), 0) << error;
  EXPECT_THAT(out, HasSubstr("// 0 1 to read_write storage u32 run time output, keeps contents\n"));
}

}  // namespace
}  // namespace billow::test
