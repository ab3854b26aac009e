/// When `auto` takes the host, when it opens a GPU, and how that takes over.

#include "billow/chooser.hpp"

#include <atomic>
#include <future>

#include "support/samples.hpp"

namespace billow::test {
namespace {

using host::Seconds;
using testing::HasSubstr;

class Choosing : public testing::Test {
 protected:
  ~Choosing() override { unsetenv("BILLOW_HEAD_START"); }

  /// Whatever it asks for, it gets the reference device.
  host::Chooser chooser_for(const std::string& select, const std::string& certificate = "") {
    return host::Chooser({.select = select, .certificate = certificate}, [&](const DeviceOptions&) {
      ++opened;
      return reference_device();
    });
  }
  host::Chooser eager_chooser() {
    setenv("BILLOW_HEAD_START", "0", 1);
    return chooser_for("auto:reference");
  }

  std::atomic<int> opened = 0;
  const host::Task task{"test", [] { return [](const Device&) {}; }};
  const host::Saving large{.ahead = Seconds(100)};
};

TEST_F(Choosing, ObeysANameAndACertificate) {
  EXPECT_FALSE(chooser_for("HOST").choose(task, large));
  EXPECT_EQ(opened, 0);
  EXPECT_TRUE(chooser_for("reference").choose(task, {}));
  EXPECT_TRUE(chooser_for("auto", "{}").choose(task, {}));
  EXPECT_TRUE(chooser_for("auto").without_host().choose(task, {}));
  EXPECT_TRUE(fails_with(ErrorCode::uncertified, "host", [&] { chooser_for("host", "{}"); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "reproducible",
                         [&] { chooser_for("host").without_host(); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::no_device, "needs kernels", [] { Device::open({.select = "host"}); }));
}

TEST_F(Choosing, OpensAGpuOnceSmallSavingsAddUp) {
  const host::Chooser chooser = chooser_for("auto:reference");
  const host::Saving small{.ahead = Seconds(0.1), .missed = Seconds(0.2)};
  for (const int expected : {0, 0, 1}) {
    chooser.choose(task, small);
    chooser.wait();
    EXPECT_EQ(opened, expected);
  }
  EXPECT_TRUE(chooser.choose(task, small));
  EXPECT_FALSE(chooser.choose(task, {.ahead = Seconds(-0.001)}));
  EXPECT_FALSE(chooser.choose({"another", task.make_rehearsal}, small));
}

TEST_F(Choosing, GoesOnWhileAGpuIsMadeReady) {
  const host::Chooser chooser = chooser_for("auto:reference");
  std::promise<void> compiled;
  const host::Task slow{"slow", [ready = compiled.get_future().share()] {
                          return [ready](const Device&) { ready.wait(); };
                        }};
  EXPECT_FALSE(chooser.choose(slow, large));
  EXPECT_TRUE(chooser.is_busy());
  compiled.set_value();
  EXPECT_TRUE(chooser.choose_once(slow, large.ahead));
}

TEST_F(Choosing, StaysOnTheHostWithNoRealGpuOrOneThatFails) {
  const host::Chooser without = chooser_for("auto");
  EXPECT_FALSE(without.choose_once(task, large.ahead));
  EXPECT_FALSE(without.may_hand_over());
  EXPECT_THAT(without.reason_for_host(), HasSubstr("no GPU"));

  const host::Chooser full = chooser_for("auto:reference");
  const auto fail = [](const Device&) {
    throw Error(ErrorCode::out_of_memory, "it is full", "wait");
  };
  EXPECT_FALSE(full.choose_once({"fails", [=] { return fail; }}, large.ahead));
  EXPECT_THAT(full.reason_for_host(), HasSubstr("failed: it is full"));
}

TEST_F(Choosing, LeavesASmallStreamToTheHostAndOpensNothing) {
  const Data input = encode(Format::zstd, text(1000));
  host::HeadStart start(chooser_for("auto:reference"), {}, host::source_of(input), input.size());
  EXPECT_TRUE(same(start.next(), text(1000)));
  EXPECT_TRUE(start.next().empty());
  EXPECT_FALSE(start.successor());
  EXPECT_EQ(opened, 0);
}

TEST_F(Choosing, KeepsAPipesInputForItsSuccessorAsFarAsTheBudgetAllows) {
  const Data input = joined({encode(Format::gzip, text(300)), encode(Format::gzip, text(400))});
  for (const u64 memory : {u64{1} << 20, input.size()}) {
    host::HeadStart start(eager_chooser(), {.memory = memory}, host::source_of(input), {});
    while (!start.next().empty()) {
    }
    const bool fits = memory / 2 >= input.size();
    EXPECT_EQ(start.successor().has_value(), fits);
    EXPECT_EQ(start.summary().output_bytes, fits ? 300 : 700);
    EXPECT_TRUE(same(start.kept_input(), fits ? input : View()));
  }
}

}  // namespace
}  // namespace billow::test
