#include "lang/record.hpp"

#include <algorithm>
#include <utility>

#include "billow/error.hpp"
#include "ir/builder_state.hpp"
#include "ir/named_places.hpp"
#include "ir/verify_size.hpp"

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

KernelOptions with_whole_shape(KernelOptions options) {
  if (options.workgroup_shape != KernelOptions{}.workgroup_shape) {
    u64 size = 1;
    for (u32& side : options.workgroup_shape) {
      side = std::max(side, 1U);
      size = std::min<u64>(size * side, ~u32{0});
    }
    options.workgroup_size = static_cast<u32>(size);
  }
  return options;
}

}  // namespace

ir::Builder& detail::builder() {
  if (recording == nullptr) {
    throw Error(ErrorCode::invalid_program, "a device value is used outside any kernel",
                "use Val, Var and the ops only while a Kernel's body runs, on its thread");
  }
  return *recording;
}

detail::OnBehalfOf::OnBehalfOf(const Location& caller, Location here) : builder_(builder()) {
  builder_.state().calls.push_back({here.file_name(), caller});
}

detail::OnBehalfOf::~OnBehalfOf() {
  builder_.state().calls.pop_back();
}

Kernel::Kernel(std::string name, const KernelOptions& options,
               std::function<void(ir::Builder&)> build)
    : definition_(std::make_shared<const Definition>(std::move(name), with_whole_shape(options),
                                                     std::move(build))) {}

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
  ir::verify_size(builder.program());
  return ir::verify(ir::keep_named_values(builder.program()));
}

}  // namespace billow
