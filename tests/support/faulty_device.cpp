#include "support/faulty_device.hpp"

#include <thread>
#include <utility>

#include "backends/reference/reference.hpp"
#include "backends/wgpu/wgpu.hpp"
#include "runtime/context.hpp"

namespace billow::test {
namespace {

/// Counts down, and returns whether none was left.
bool has_run_out(std::atomic<int>& left) {
  if (left > 0) {
    --left;
    return false;
  }
  return left == 0;
}

class Fence final : public runtime::Fence {
 public:
  Fence(std::unique_ptr<runtime::Fence> real, const Faults& faults)
      : real_(std::move(real)), faults_(faults) {}

  bool is_done() override {
    if (faults_.is_slow && !std::exchange(has_waited_, true)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      return false;
    }
    return !faults_.is_stuck && real_->is_done();
  }
  std::vector<runtime::Interval> intervals() override { return real_->intervals(); }

 private:
  std::unique_ptr<runtime::Fence> real_;
  const Faults& faults_;
  bool has_waited_ = false;
};

class Backend final : public runtime::Backend {
 public:
  Backend(std::unique_ptr<runtime::Backend> real, std::shared_ptr<Faults> faults)
      : real_(std::move(real)), faults_(std::move(faults)), info_(real_->info()) {
    info_.limits.binding_bytes = faults_->binding_bytes.value_or(info_.limits.binding_bytes);
  }

  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<runtime::Allocation> allocate(runtime::Heap heap, u64 bytes) override {
    if (!has_run_out(faults_->allocations_left)) {
      return real_->allocate(heap, bytes);
    }
    if (faults_->is_host_memory) {
      throw std::bad_alloc();
    }
    throw Error(ErrorCode::out_of_memory, "the device is out of memory", "free some buffers");
  }

  std::unique_ptr<runtime::Pipeline> compile(const ir::Verified& program) override {
    if (faults_->on_compile) {
      std::exchange(faults_->on_compile, {})();
    }
    ir::Program changed = *program;
    for (ir::Instruction& instruction : changed.code) {
      if (faults_->wrong_op && instruction.op == faults_->wrong_op->first) {
        instruction.op = faults_->wrong_op->second;
      }
    }
    return real_->compile(ir::verify(changed));
  }

  void prepare(std::span<const runtime::Command> commands) override { real_->prepare(commands); }

  std::unique_ptr<runtime::Fence> submit(std::span<const runtime::Command> commands,
                                         bool timed) override {
    if (has_run_out(faults_->submissions_left)) {
      throw Error(ErrorCode::device_lost, "the device is lost", "open it again");
    }
    return std::make_unique<Fence>(real_->submit(commands, timed), *faults_);
  }

 private:
  std::unique_ptr<runtime::Backend> real_;
  std::shared_ptr<Faults> faults_;
  DeviceInfo info_;
};

}  // namespace

Device faulty_device(std::shared_ptr<Faults> faults, bool is_reference,
                     std::chrono::milliseconds timeout, std::function<void()> while_waiting) {
  const runtime::Candidate real =
      is_reference ? reference::find_device() : wgpu::find_devices(false).at(0);
  return Device(
      std::make_shared<runtime::Context>(std::make_unique<Backend>(real.open(), std::move(faults)),
                                         timeout, runtime::Gate{}, std::move(while_waiting)));
}

}  // namespace billow::test
