#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "conform/certificate.hpp"
#include "ir/op_table.hpp"
#include "lang/record.hpp"
#include "support/faulty_device.hpp"
#include "support/samples.hpp"

namespace billow::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::FloatNear;

const Kernel wave{"wave", {"x"}, [](InOut<f32> x) { x[global_index()] = sin(x[global_index()]); }};

TEST(Probes, CoverEveryOp) {
  std::set<std::string> covered;
  for (const ProbeInfo& info : probes(reference_device().info().limits)) {
    covered.insert(info.name.substr(0, info.name.find_first_of("./")));
  }
  for (const ir::OpInfo& op : ir::all_ops()) {
    EXPECT_TRUE(covered.contains(std::string(op.name))) << op.name;
  }
}

TEST(Probes, GiveWhatTheDeviceComputes) {
  const auto at_two = [](const char* name) {
    return probe(best_device(), name, std::array{2.0F}).at(0);
  };
  EXPECT_THAT(at_two("sin"), FloatNear(0.909297F, 5e-4F));
  EXPECT_THAT(at_two("cos"), FloatNear(-0.416147F, 5e-4F));
  EXPECT_THAT(at_two("sqrt"), FloatNear(1.414214F, 1e-5F));
  EXPECT_THAT(at_two("reciprocal"), FloatNear(0.5F, 1e-6F));
  EXPECT_THAT(at_two("exp.f32"), FloatNear(7.389056F, 1e-5F));
  EXPECT_THAT(at_two("log"), FloatNear(0.693147F, 1e-5F));
  EXPECT_THAT(probe(best_device(), "rem.u32", std::array<u64, 4>{7, 4, 7, 0}), ElementsAre(3, 0));
  EXPECT_THAT(probe(best_device(), "rem.i32", std::array<u64, 2>{0xFFFFFFF9, 4}),
              ElementsAre(0xFFFFFFFD));
  EXPECT_THAT(probe(best_device(), "convert.i32.u64", std::array<u64, 1>{0xFFFFFFFF}),
              ElementsAre(~u64{0}));
  EXPECT_THAT(probe(best_device(), "atomic_add.u32", std::array<u64, 2>{5, 2}),
              ElementsAre(u64{7} << 32 | 5));
}

TEST(Probes, GiveTheSameBitsAloneAndInABatch) {
  for (const char* name : {"sin.f32", "log.f32", "reciprocal", "for", "group_count"}) {
    const std::vector<u64> inputs{0, 1, 0x3F9E0651, 0x42C80000, 0x7F800000, 0xFFC00000};
    const std::vector<u64> batch = probe(best_device(), name, inputs);
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      EXPECT_THAT(probe(best_device(), name, std::span(inputs).subspan(at, 1)),
                  ElementsAre(batch.at(at)))
          << name;
    }
  }
}

TEST(Probes, TakeAnEmptyBatchAndRefuseMistakes) {
  EXPECT_TRUE(probe(best_device(), "sin", std::vector<f32>{}).empty());
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "no probe named `tan`",
                         [] { probe(best_device(), "tan", std::array{1.0F}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "takes 2 operands a case, and got 1",
                         [] { probe(best_device(), "div", std::array{1.0F}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "not on floats alone",
                         [] { probe(best_device(), "clz", std::array{1.0F}); }));
  const auto faults = std::make_shared<Faults>();
  faults->is_stuck = true;
  EXPECT_TRUE(fails_with(ErrorCode::timeout, "did not finish", [&] {
    probe(faulty_device(faults, true, 1ms), "sin", std::array{1.0F});
  }));
}

TEST(Certificates, LetTheBestDeviceRunAllThatPassed) {
  const Certificate certificate = certify(best_device());
  for (const Finding& finding : certificate.findings) {
    EXPECT_TRUE(finding.passed) << finding.name << ": " << finding.worst.ulps << " ULP at "
                                << finding.worst.input;
  }
  const Data original = text(1000);
  const Data compressed = encode(Format::gzip, original);
  EXPECT_TRUE(
      same(decompress(Device::open({.certificate = certificate.json()}), compressed), original));

  const auto refuses = [&](const std::string& problem,
                           const std::function<void(nlohmann::json&)>& edit) {
    nlohmann::json changed = nlohmann::json::parse(certificate.json());
    edit(changed);
    return fails_with(ErrorCode::uncertified, problem, [&] {
      decompress(Device::open({.certificate = changed.dump()}), compressed);
    });
  };
  const auto entry = [](nlohmann::json& all, const char* name) -> nlohmann::json& {
    return *std::ranges::find_if(all["ops"],
                                 [&](const nlohmann::json& op) { return op["name"] == name; });
  };
  EXPECT_TRUE(refuses("is for Abacus", [](auto& all) { all["adapter"] = "Abacus"; }));
  EXPECT_TRUE(refuses("older)", [](auto& all) { all["driver"] = "older"; }));
  EXPECT_TRUE(refuses("other ops", [](auto& all) { all["op_table"] = "0"; }));
  EXPECT_TRUE(refuses("has version 2", [](auto& all) { all["version"] = 2; }));
  EXPECT_TRUE(refuses("cannot be read", [](auto& all) { all.erase("ops"); }));
  EXPECT_TRUE(refuses("`popcount` is missing",
                      [&](auto& all) { entry(all, "popcount")["name"] = "other"; }));
  EXPECT_TRUE(
      refuses("`loop` failed", [&](auto& all) { entry(all, "loop/long")["passed"] = false; }));
}

TEST(Certificates, CatchAWrongOpAndKeepItFromRunning) {
  const auto faults = std::make_shared<Faults>();
  faults->wrong_op = {ir::Op::sin, ir::Op::atan};
  const Certificate certificate = certify(faulty_device(faults));
  EXPECT_FALSE(certificate.passed());
  for (const Finding& finding : certificate.findings) {
    EXPECT_EQ(finding.passed, finding.name != "sin.f32") << finding.name;
    if (!finding.passed) {
      EXPECT_NEAR(finding.worst.absolute, std::atan(3.14159265), 1e-3);
      EXPECT_EQ(finding.worst.input, "3.1415927");
      EXPECT_EQ(finding.bound, "2^-11 for |x| from 0 to 3.14159");
    }
  }

  const Device gated = Device::open({.select = "reference", .certificate = certificate.json()});
  std::vector<f32> x{1};
  EXPECT_TRUE(fails_with(ErrorCode::uncertified, "`sin.f32` failed",
                         [&] { gated.run(wave, threads(1), x); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::uncertified, "raw WGSL", [&] { gated.dispatch_wgsl("", {}, 0); }));
  EXPECT_THAT(probe(gated, "floor", std::array{1.5F}), ElementsAre(1));
}

/// As Billow 0.1 wrote it, but for the name of the device.
nlohmann::json first_release_certificate(const DeviceInfo& device) {
  nlohmann::json all = nlohmann::json::parse(std::ifstream(BILLOW_FIRST_CERTIFICATE));
  all.update({{"adapter", device.name}, {"backend", device.backend}, {"driver", device.driver}});
  return all;
}

const Kernel later_ops{
    "later_ops", {"x"}, [](InOut<f16> x) { x[global_index()] = tanh(x[global_index()]); }};

TEST(Certificates, FromTheFirstReleaseStillOpenAndGate) {
  nlohmann::json all = first_release_certificate(best_device().info());
  std::erase_if(all["ops"].get_ref<nlohmann::json::array_t&>(),
                [](const nlohmann::json& op) { return op["name"] == "sin.f32"; });
  const Device gated = Device::open({.certificate = all.dump()});
  std::vector<f32> x{1};
  EXPECT_TRUE(fails_with(ErrorCode::uncertified, "`sin.f32` is missing",
                         [&] { gated.run(wave, threads(1), x); }));
  std::vector halves{f16(20.0F)};
  gated.run(later_ops, threads(1), halves);
  EXPECT_THAT(halves, ElementsAre(f16(1.0F)));
  const Data original = text(1000);
  EXPECT_TRUE(same(decompress(gated, encode(Format::gzip, original)), original));
}

TEST(Certificates, FromTheFirstReleaseHaveEachLaterOpProbed) {
  const auto faults = std::make_shared<Faults>();
  faults->wrong_op = {ir::Op::tanh, ir::Op::erf};
  Device device = faulty_device(faults);
  conform::Permit permit(first_release_certificate(device.info()).dump(), [&] { return device; });
  permit.require(*record(wave, device.info().limits));
  EXPECT_EQ(device.statistics().pipelines.misses, 0);
  EXPECT_TRUE(fails_with(ErrorCode::uncertified, "`tanh.f32` failed",
                         [&] { permit.require(*record(later_ops, device.info().limits)); }));
}

}  // namespace
}  // namespace billow::test
