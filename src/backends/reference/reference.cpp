#include "backends/reference/reference.hpp"

#include <algorithm>
#include <cstring>

#include "backends/reference/interpreter.hpp"

namespace billow::reference {
namespace {

struct Allocation final : runtime::Allocation {
  explicit Allocation(u64 size) : bytes(size) {}
  std::byte* host() override { return bytes.data(); }
  std::vector<std::byte> bytes;
};

struct Pipeline final : runtime::Pipeline {
  explicit Pipeline(ir::Verified verified) : program(std::move(verified)) {}
  ir::Verified program;
};

std::span<std::byte> bytes_of(const runtime::Range& range) {
  return {range.allocation->host() + range.offset, range.bytes};
}

/// Runs each command as it is visited, so it is done as soon as it exists.
class Run final : public runtime::Fence {
 public:
  bool is_done() override { return true; }
  std::vector<runtime::Interval> intervals() override { return intervals_; }

  void operator()(const runtime::Copy& copy) const {
    std::ranges::copy(bytes_of(copy.from), bytes_of(copy.to).begin());
  }
  void operator()(const runtime::Clear& clear) const {
    std::ranges::fill(bytes_of(clear.range), std::byte{0});
  }
  void operator()(const runtime::Discard& discard) const {
    std::ranges::fill(bytes_of(discard.range), poison);
  }

  void operator()(const runtime::Dispatch& dispatch) {
    Launch launch{.parameters = dispatch.parameters, .groups = dispatch.groups};
    if (dispatch.indirect) {
      std::memcpy(&launch.groups, bytes_of(*dispatch.indirect).data(), sizeof(u32));
    }
    for (std::size_t slot = 0; slot < dispatch.bindings.size(); ++slot) {
      launch.bindings.push_back(dispatch.sizes[slot] > 0 ? bytes_of(dispatch.bindings[slot])
                                                         : std::span<std::byte>{});
    }
    const auto now = [] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
          .count();
    };
    const double begin = now();
    for (u32 repeat = 0; repeat < dispatch.repeats; ++repeat) {
      interpret(static_cast<const Pipeline&>(*dispatch.pipeline).program, launch);
    }
    intervals_.push_back({begin, now()});
  }

 private:
  std::vector<runtime::Interval> intervals_;
};

class Backend final : public runtime::Backend {
 public:
  explicit Backend(DeviceInfo info) : info_(std::move(info)) {}

  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<runtime::Allocation> allocate(runtime::Heap /*heap*/, u64 bytes) override {
    return std::make_unique<Allocation>(bytes);
  }

  std::unique_ptr<runtime::Pipeline> compile(const ir::Verified& program) override {
    return std::make_unique<Pipeline>(program);
  }

  std::unique_ptr<runtime::Fence> submit(std::span<const runtime::Command> commands,
                                         bool /*timed*/) override {
    auto run = std::make_unique<Run>();
    for (const runtime::Command& command : commands) {
      std::visit(*run, command);
    }
    return run;
  }

 private:
  DeviceInfo info_;
};

}  // namespace

runtime::Candidate find_device() {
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
                                   .int64 = true}};
  return {info, [info] { return std::make_unique<Backend>(info); }};
}

}  // namespace billow::reference
