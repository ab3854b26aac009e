#include "support/command.hpp"

namespace billow::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST_F(Command, IndexLetsARangeSkipTheStart) {
  const Data long_text = text(600'000);
  Data file = encode(Format::gzip, long_text, {.mem_level = 5});
  put("a.gz", file);
  ASSERT_EQ(shell("$billow index --spacing 64K a.gz && $billow index a.gz -o coarse"), 0) << error;
  EXPECT_THAT(files(), UnorderedElementsAre("a.gz", "a.gz.gzidx", "coarse"));
  EXPECT_EQ(shell("$billow index a.gz"), 1);

  std::fill_n(file.begin() + 20, 50, std::byte{0xFF});
  put("a.gz", file);
  EXPECT_EQ(shell("$billow -d --range 500000:1K a.gz"), 0) << error;
  EXPECT_EQ(out, text_of(long_text).substr(500'000, 1024));
  EXPECT_EQ(shell("$billow -d --range 500000:1K --index coarse a.gz"), 1);
  EXPECT_EQ(shell("mv a.gz.gzidx b && $billow -d --range 590000: --index b -o end < a.gz"), 0);
  EXPECT_TRUE(same(get("end"), View(long_text).subspan(590'000)));

  put("other.gz", gzipped);
  EXPECT_EQ(shell("$billow -dc --index b other.gz"), 1);
  EXPECT_THAT(error, HasSubstr("the index b does not fit the file"));
}

TEST_F(Command, IndexAndRangeGoOnAfterADeviceHasTakenOver) {
  if (device == "host") {
    GTEST_SKIP() << "it needs a device";
  }
  const Data long_text = text(1'200'000);
  put("a.gz", encode(Format::gzip, long_text, {.mem_level = 5}));
  EXPECT_EQ(shell("export BILLOW_HEAD_START=0 BILLOW_DEVICE=auto:$BILLOW_DEVICE\n"
                  "$billow index --spacing 400K a.gz && $billow -dv --range 500000: a.gz"),
            0);
  EXPECT_THAT(error, HasSubstr("on the host and then"));
  EXPECT_TRUE(same(bytes_of(out), View(long_text).subspan(500'000)));
}

TEST_F(Command, RangeIsCutAtTheEndAndWorksOnAPipe) {
  put("a.gz", gzipped);
  EXPECT_EQ(shell("$billow -d --range 49990:1M a.gz; $billow -d --range 1G:5 a.gz\n"
                  "$billow -d --range 10:20 < <(cat a.gz)"),
            0)
      << error;
  const std::string whole(text_of(original));
  EXPECT_EQ(out, whole.substr(49'990) + whole.substr(10, 20));
  for (const std::string words :
       {"--range 5", "--range=-1:5", "--range 1:x", "--range :5", "--range 1:2 --rm -o part"}) {
    EXPECT_EQ(shell("$billow -d a.gz " + words), 1) << words;
  }
  EXPECT_THAT(files(), ElementsAre("a.gz"));
}

}  // namespace
}  // namespace billow::test
