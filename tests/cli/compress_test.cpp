#include <fmt/format.h>

#include "billow/compress.hpp"
#include "support/command.hpp"

namespace billow::test {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST_F(Command, CompressesToWhatTheStockToolsRead) {
  put("a", original);
  for (const std::string script :
       {"$billow compress a && zstd -dc a.zst", "$billow compress -1 a -o b.GZ && gzip -dc < b.GZ",
        "$billow compress --format lz4 < a | lz4 -d", "$billow compress -c --seekable a | zstd -d",
        "$billow compress -c --format bgzf a | tee c | gzip -d"}) {
    EXPECT_EQ(shell(script + " | cmp - a"), 0) << script << error;
  }
  EXPECT_EQ(text_of(get("c")).substr(12, 2), "BC");
  EXPECT_EQ(shell("$billow -t c && $billow compress < /dev/null | zstd -d"), 0);
  EXPECT_EQ(out + error, "");
}

TEST_F(Command, ReadsBackEachFormatThatItWritesByItsSuffix) {
  for (const FormatInfo& format : formats()) {
    if (can_compress(format.format)) {
      put("a", original);
      const std::string script = "$billow compress --rm --format {0} a && $billow -d a{1}";
      EXPECT_EQ(shell(fmt::format(fmt::runtime(script), format.name, format.suffixes.front())), 0)
          << format.name << error;
      EXPECT_TRUE(same(get("a"), original)) << format.name;
    }
  }
}

TEST_F(Command, CompressesForTar) {
  put("a", original);
  for (const std::string words : {"", " -1 --format gzip", " compress"}) {
    const std::string script =
        R"(tar -I "$packer" -cf t a && tar -xOf t | cmp - a && tar -I "$packer" -xOf t | cmp - a)";
    EXPECT_EQ(shell(fmt::format("packer=\"$billow{}\"; {}", words, script)), 0) << words << error;
    EXPECT_LT(get("t").size(), original.size());
  }
}

TEST_F(Command, CompressesAFolderAndRemovesWhatItHasChecked) {
  fs::create_directories(folder / "d/e");
  put("d/e/a", original);
  put("d/empty", {});
  put("d/old.zst", bytes_of("left alone"));
  ASSERT_EQ(shell("chmod 640 d/e/a && touch -d @1000000000 d/e/a && $billow compress -r --rm d &&"
                  "stat -c '%a %Y' d/e/a.zst && find d -type f | LC_ALL=C sort"),
            0)
      << error;
  EXPECT_EQ(out, "640 1000000000\nd/e/a.zst\nd/empty.zst\nd/old.zst\n");
  EXPECT_EQ(shell("zstd -dc d/e/a.zst d/empty.zst"), 0);
  EXPECT_TRUE(same(bytes_of(out), original));
}

TEST_F(Command, LosesNothingWhenItCannotCompress) {
  put("a", original);
  put("a.zst", bytes_of("old"));
  for (const auto& [arguments, status, words] :
       {std::tuple{"compress --rm a", 1, "pass -f"},
        {"compress --rm a.zst", 2, "suffix already"},
        {"compress -f --rm a -o a", 1, "would replace an input"},
        {"compress -c a > /dev/full", 1, "No space left"},
        {"compress -f -19 a", 1, "level"},
        {"compress -f --format hadoop-lz4 a", 1, "--format"},
        {"compress --rm a -o a.jsonlz4", 1, "Firefox"},
        {"compress -f --format lz4 --seekable a", 1, "seekable"},
        {"compress -f --reproducible --device host a", 1, "reproducible"},
        {"compres a", 1, "`compres` is not a subcommand"}}) {
    EXPECT_EQ(shell(std::string("$billow ") + arguments), status) << arguments;
    EXPECT_THAT(error, HasSubstr(words)) << arguments;
  }
  EXPECT_EQ(shell("export billow; script -qec '$billow compress -c a' /dev/null"), 1);
  EXPECT_THAT(out, HasSubstr("the output is a terminal"));
  EXPECT_THAT(files(), UnorderedElementsAre("a", "a.zst"));
  EXPECT_TRUE(same(get("a"), original));
  EXPECT_TRUE(same(get("a.zst"), bytes_of("old")));
}

using Reproducible = Command;

TEST_F(Reproducible, OutputIsTheKernelsEvenForASmallFile) {
  put("a", text(2000));
  EXPECT_EQ(shell("cmp <($billow compress --format gzip -c --device auto --reproducible a)"
                  "    <($billow compress --format gzip --device reference < a)"),
            0);
  EXPECT_EQ(error, "");
}

}  // namespace
}  // namespace billow::test
