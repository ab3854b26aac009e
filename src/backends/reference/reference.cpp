#include "backends/reference/reference.hpp"

#include <algorithm>
#include <bit>

#include "backends/reference/interpreter.hpp"

namespace billow::reference {
namespace {

/// What undefined memory holds, so that it shows where the host reads it.
constexpr u32 poison = 0xCDCDCDCD;

struct Allocation final : runtime::Allocation {
  explicit Allocation(u64 bytes) : values(bytes / 4), undefined(bytes / 4) {}
  std::byte* host() override { return std::as_writable_bytes(std::span(values)).data(); }

  std::vector<u32> values;
  std::vector<std::uint8_t> undefined;
};

struct Pipeline final : runtime::Pipeline {
  explicit Pipeline(ir::Verified program) : plan(std::move(program)) {}
  Plan plan;
};

Words words_of(const runtime::Range& range) {
  auto& whole = static_cast<Allocation&>(*range.allocation);
  return {std::span(whole.values).subspan(range.offset / 4, range.bytes / 4),
          std::span(whole.undefined).subspan(range.offset / 4, range.bytes / 4)};
}

/// Runs each command as it is visited, so it is done as soon as it exists.
class Run final : public runtime::Fence {
 public:
  explicit Run(const ReferenceOptions& options) : options_(options) {}

  bool is_done() override { return true; }
  std::vector<runtime::Interval> intervals() override { return intervals_; }

  void operator()(const runtime::Copy& copy) const {
    std::ranges::copy(words_of(copy.from).values, words_of(copy.to).values.begin());
    std::ranges::copy(words_of(copy.from).undefined, words_of(copy.to).undefined.begin());
  }
  void operator()(const runtime::Clear& clear) const {
    std::ranges::fill(words_of(clear.range).values, 0);
    std::ranges::fill(words_of(clear.range).undefined, 0);
  }
  void operator()(const runtime::Discard& discard) const {
    std::ranges::fill(words_of(discard.range).values, poison);
    std::ranges::fill(words_of(discard.range).undefined, Words::all_undefined);
  }

  void operator()(const runtime::Dispatch& dispatch) {
    Launch launch{
        .parameters = dispatch.parameters,
        .groups = dispatch.indirect ? words_of(*dispatch.indirect).values[0] : dispatch.groups};
    for (std::size_t slot = 0; slot < dispatch.bindings.size(); ++slot) {
      launch.bindings.push_back(dispatch.sizes[slot] > 0 ? words_of(dispatch.bindings[slot])
                                                         : Words{});
    }
    const auto now = [] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
          .count();
    };
    const double begin = now();
    for (u32 repeat = 0; repeat < dispatch.repeats; ++repeat) {
      interpret(static_cast<const Pipeline&>(*dispatch.pipeline).plan, launch, options_);
    }
    intervals_.push_back({begin, now()});
  }

 private:
  const ReferenceOptions& options_;
  std::vector<runtime::Interval> intervals_;
};

class Backend final : public runtime::Backend {
 public:
  Backend(DeviceInfo info, const ReferenceOptions& options)
      : info_(std::move(info)), options_(options) {
    if (!std::has_single_bit(options.subgroup_size) || options.subgroup_size < 4 ||
        options.subgroup_size > 128) {
      throw Error(ErrorCode::invalid_argument,
                  "no device has subgroups of " + std::to_string(options.subgroup_size),
                  "use a power of two from 4 to 128");
    }
  }

  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<runtime::Allocation> allocate(runtime::Heap /*heap*/, u64 bytes) override {
    return std::make_unique<Allocation>(bytes);
  }

  std::unique_ptr<runtime::Pipeline> compile(const ir::Verified& program) override {
    return std::make_unique<Pipeline>(program);
  }

  std::unique_ptr<runtime::Fence> submit(std::span<const runtime::Command> commands,
                                         bool /*timed*/) override {
    auto run = std::make_unique<Run>(options_);
    for (const runtime::Command& command : commands) {
      std::visit(*run, command);
    }
    return run;
  }

 private:
  DeviceInfo info_;
  ReferenceOptions options_;
};

}  // namespace

runtime::Candidate find_device(const ReferenceOptions& options) {
  const DeviceInfo info{.name = "Billow reference interpreter",
                        .backend = "reference",
                        .driver = "built in",
                        .kind = DeviceKind::reference,
                        .limits = {.binding_bytes = u64{1} << 30,
                                   .buffer_bytes = u64{1} << 30,
                                   .bindings = 32,
                                   .workgroup_size = 1024,
                                   .workgroup_bytes = 49152,
                                   .subgroups = true,
                                   .int64 = true,
                                   .multiprocessor_bytes = 256 << 10}};
  return {info, [info, options] { return std::make_unique<Backend>(info, options); }};
}

}  // namespace billow::reference
