#pragma once

#include <array>
#include <vector>

#include "backends/cuda/compiler.hpp"
#include "backends/cuda/disk_cache.hpp"
#include "backends/cuda/driver.hpp"
#include "runtime/backend.hpp"
#include "runtime/lazy.hpp"

namespace billow::cuda {

/// What turns source into a module of one device.
struct Toolchain {
  std::shared_ptr<const Context> context;
  Compiler compiler;
  int architecture;
  int resident_lanes;  ///< The invocations that one multiprocessor holds.
  DiskCache cache{DiskCache::default_folder()};
};

/// A kernel, in one form for direct grids and in another for indirect ones. Each takes NVRTC up to
/// seconds, so it is compiled only when a submission needs it.
class Pipeline final : public runtime::Pipeline {
 public:
  struct Form {
    std::shared_ptr<void> module;
    Handle function = nullptr;
  };

  explicit Pipeline(const ir::Verified& program);

  /// Compiles the forms that these commands need, side by side.
  static void prepare(const Toolchain& tools, std::span<const runtime::Command> commands);
  /// After that.
  static const Form& form_for(const runtime::Dispatch& dispatch);

  const u32 workgroup_size;
  /// Whether it has so much code that it is likely to run for far longer than a launch takes.
  const bool is_long;
  const std::vector<bool> writes_binding;

 private:
  const runtime::Lazy<Form>& form(bool is_indirect) const { return forms_.at(is_indirect ? 1 : 0); }
  Form compile(const Toolchain& tools, bool is_indirect) const;

  std::string source_;
  std::string entry_;
  std::array<runtime::Lazy<Form>, 2> forms_;
};

}  // namespace billow::cuda
