#include "lang/record.hpp"

#include <utility>

#include "billow/error.hpp"

namespace billow {
namespace {

thread_local ir::Builder* recording = nullptr;

/// Restores the earlier builder, so that one kernel can be recorded in the middle of another.
class Recording {
 public:
  explicit Recording(ir::Builder& builder) : outer_(std::exchange(recording, &builder)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { recording = outer_; }

 private:
  ir::Builder* outer_;
};

}  // namespace

ir::Builder& detail::builder() {
  if (recording == nullptr) {
    throw Error(ErrorCode::invalid_program, "a device value is used outside any kernel",
                "use Val, Var and the ops only while a Kernel's body runs, on its thread");
  }
  return *recording;
}

Kernel::Kernel(std::string name, const KernelOptions& options,
               std::function<void(ir::Builder&)> build)
    : definition_(std::make_shared<const Definition>(std::move(name), options, std::move(build))) {}

const std::string& Kernel::name() const {
  return definition_->name;
}

const KernelOptions& Kernel::options() const {
  return definition_->options;
}

ir::Verified record(const Kernel& kernel, const Limits& target) {
  ir::Builder builder(kernel.name(), kernel.options(), target);
  const Recording scope(builder);
  kernel.definition()->build(builder);
  return ir::verify(builder.program());
}

}  // namespace billow
