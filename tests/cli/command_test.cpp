#include <csignal>
#include <nlohmann/json.hpp>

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
  EXPECT_EQ(shell("$billow --device auto --certificate /dev/null -d a.gz"), 1);
  EXPECT_THAT(error, HasSubstr("the certificate cannot be read"));
  EXPECT_THAT(files(), UnorderedElementsAre("a.gz"));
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
    EXPECT_EQ(shell(before + "$billow -dc a.gz | head -c 1"), 128 + SIGPIPE);
    EXPECT_EQ(out.size(), 1);
    EXPECT_EQ(error, "");
  }
}

TEST_F(Command, FollowsALivePipeThatDoesNotBlock) {
  put("1.gz", encode(Format::gzip, bytes_of("one\n")));
  put("2.gz", encode(Format::gzip, bytes_of("two\n")));
  // A file's second member is sent only once the first has come out.
  for (const std::string arguments : {"-d", "grep -e one -e two-and-more -e tw"}) {
    EXPECT_EQ(shell("rm -f out; { cat 1.gz && await '[ -s out ]' && cat 2.gz; } |"
                    "{ dd iflag=nonblock count=0 status=none; $billow " +
                    arguments + " > out; }"),
              0)
        << error;
    EXPECT_EQ(text_of(get("out")), "one\ntwo\n") << arguments;
  }
}

TEST_F(Command, WaitsForAFullPipeThatDoesNotBlock) {
  put("a", Data(200'000));
  EXPECT_EQ(shell("{ dd oflag=nonblock count=0 status=none; $billow -dcf a; } |"
                  "{ dd bs=1 count=1 status=none; sleep 0.1; cat; } | cmp - a"),
            0)
      << error;
}

TEST_F(Command, TakesTheFlagsOfGzipAndZstd) {
  put("a.Mine", encode(Format::zstd, bytes_of("one")));
  EXPECT_EQ(shell("$billow -T0 --long=31 -19 --ultra -qqdnk -p 4 --threads=2 --no-progress "
                  "--no-check --long --timeout 90 -S .Mine -T a.Mine && cat a"),
            0)
      << error;
  EXPECT_EQ(out, "one");
  EXPECT_EQ(shell("$billow -t a.Mine a"), 1);
  EXPECT_THAT(error, testing::StartsWith("billow: a: the input is plain text"));
}

TEST_F(Command, KeepsToItsTimeout) {
  if (device == "host" || best_device().info().kind != DeviceKind::software) {
    GTEST_SKIP() << "only a driver on the CPU is sure to take a millisecond";
  }
  put("a.gz", encode(Format::gzip, Data(4 << 20)));
  EXPECT_EQ(shell("$billow -t --timeout 0.001 a.gz"), 1);
  EXPECT_THAT(error, testing::AllOf(HasSubstr("within 1ms"), HasSubstr("--timeout")));
}

TEST_F(Command, NamesAFlagThatItDoesNotTake) {
  for (const auto& [arguments, named] : {std::pair{"-dy", "-y"},
                                         {"--levitate", "--levitate"},
                                         {"-t --levitate a.gz", "--levitate"},
                                         {"-dN a.gz", "-N takes the output's name"},
                                         {"-d --timeout 0", "--timeout"}}) {
    EXPECT_EQ(shell(std::string("$billow ") + arguments), 1) << arguments;
    EXPECT_THAT(error, HasSubstr(named));
  }
}

TEST_F(Command, ListsEveryFormatInItsHelp) {
  ASSERT_EQ(shell("$billow decompress --help"), 0);
  for (const FormatInfo& format : formats()) {
    EXPECT_THAT(out, HasSubstr(format.name));
  }
}

TEST_F(Command, ListsSizes) {
  put("a.gz", joined({encode(Format::gzip, Data(1000)), Data(100)}));
  fs::resize_file(folder / "a.gz", 100);
  put("b.tgz", encode(Format::gzip, {}));
  EXPECT_EQ(shell("$billow -l a.gz b.tgz"), 0) << error;
  EXPECT_EQ(out,
            "         compressed        uncompressed  ratio uncompressed_name\n"
            "                100                1000  90.0% a\n"
            "                 20                   0   0.0% b.tar\n"
            "                120                1000  88.0% (totals)\n");
  EXPECT_THAT(files(), UnorderedElementsAre("a.gz", "b.tgz"));
}

TEST_F(Command, DecompressesTheFilesUnderAFolder) {
  fs::create_directories(folder / "d/e");
  put("d/e/a.GZ", encode(Format::gzip, bytes_of("one")));
  put("d/b.gz.gz", encode(Format::gzip, get("d/e/a.GZ")));
  put("d/notes", bytes_of("plain"));
  EXPECT_EQ(shell("ln -s .. d/e/loop && ln -s a.GZ d/e/link.gz && $billow -dr --rm d &&"
                  "find d -type f | LC_ALL=C sort"),
            0)
      << error;
  EXPECT_EQ(out, "d/b.gz\nd/e/a\nd/notes\n");
}

TEST_F(Command, CopiesPlainInputOnlyWhenForcedToAStream) {
  put("a", bytes_of("HK,Hong Kong,caf\xE9\n"));
  put("b.gz", encode(Format::gzip, bytes_of("one\n")));
  put("text.gz", bytes_of("two\n"));
  put("empty", {});
  put("c.BR", noise(100));
  EXPECT_EQ(shell("$billow -dcf a b.gz c.BR text.gz empty"), 1);
  EXPECT_EQ(out, "HK,Hong Kong,caf\xE9\none\ntwo\n");
  EXPECT_THAT(error, testing::MatchesRegex("billow: c.BR: [^\n]*\n"));
  EXPECT_EQ(shell("$billow -df --rm text.gz"), 1);
  EXPECT_FALSE(fs::exists(folder / "text"));
}

TEST_F(Command, StandsInForTheToolThatItsLinkIsNamedAfter) {
  put("a.gz", encode(Format::gzip, bytes_of("one\n")));
  put("devices", bytes_of("two\n"));
  EXPECT_EQ(shell("mkdir bin; for name in zcat zstdcat gunzip; do ln -s $billow bin/$name; done;"
                  "bin/zcat a && bin/zstdcat devices && bin/gunzip a.gz devices"),
            2);
  EXPECT_EQ(out, "one\ntwo\n");
  EXPECT_THAT(error, HasSubstr("devices: it has no known suffix"));
  EXPECT_THAT(files(), UnorderedElementsAre("bin", "a", "devices"));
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
  for (const std::string arguments : {"a.gz", "-d --format xz", "-d --memory lots", "-d a b -o c",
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
