#include "backends/reference/reference.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "backends/reference/interpreter.hpp"

namespace billow::reference {
namespace {

/// What undefined memory holds, so that it shows where the host reads it.
constexpr std::byte poison{0xCD};

struct Allocation final : runtime::Allocation {
  explicit Allocation(u64 bytes) : values(bytes), undefined(bytes) {}
  std::byte* host() override { return values.data(); }

  std::vector<std::byte> values;
  std::vector<u8> undefined;
};

struct Pipeline final : runtime::Pipeline {
  explicit Pipeline(ir::Verified program) : plan(std::move(program)) {}
  Plan plan;
};

View view_of(const runtime::Range& range) {
  auto& whole = static_cast<Allocation&>(*range.allocation);
  return {std::span(whole.values).subspan(range.offset, range.bytes),
          std::span(whole.undefined).subspan(range.offset, range.bytes)};
}

/// Runs each command as it is visited, so it is done as soon as it exists.
class Run final : public runtime::Fence {
 public:
  explicit Run(const ReferenceOptions& options) : options_(options) {}

  bool is_done() override { return true; }
  std::vector<runtime::Interval> intervals() override { return intervals_; }

  void operator()(const runtime::Copy& copy) const {
    std::ranges::copy(view_of(copy.from).values, view_of(copy.to).values.begin());
    std::ranges::copy(view_of(copy.from).undefined, view_of(copy.to).undefined.begin());
  }
  void operator()(const runtime::Clear& clear) const {
    std::ranges::fill(view_of(clear.range).values, std::byte{0});
    std::ranges::fill(view_of(clear.range).undefined, 0);
  }
  void operator()(const runtime::Discard& discard) const {
    std::ranges::fill(view_of(discard.range).values, poison);
    std::ranges::fill(view_of(discard.range).undefined, 1);
  }

  void operator()(const runtime::Dispatch& dispatch) {
    Launch launch{.parameters = dispatch.parameters, .groups = dispatch.groups};
    if (dispatch.indirect) {
      std::memcpy(&launch.groups, view_of(*dispatch.indirect).values.data(), sizeof launch.groups);
    }
    for (std::size_t slot = 0; slot < dispatch.bindings.size(); ++slot) {
      launch.bindings.push_back(dispatch.sizes[slot] > 0 ? view_of(dispatch.bindings[slot])
                                                         : View{});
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
                                   .multiprocessor_bytes = 256 << 10,
                                   .float64 = true,
                                   .atomics64 = true,
                                   .subgroup_barrier = true,
                                   .min_subgroup_size = options.subgroup_size}};
  return {info, [info, options] { return std::make_unique<Backend>(info, options); }};
}

}  // namespace billow::reference
