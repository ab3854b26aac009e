#pragma once

#include <functional>
#include <string_view>

#include "runtime/context.hpp"

namespace billow {

/// Recorded work, with all that it needs kept alive.
struct Commands::List {
  std::vector<runtime::Command> commands;
  std::vector<std::shared_ptr<runtime::Storage>> storage;
  std::vector<std::shared_ptr<const runtime::Pipeline>> pipelines;
  std::vector<std::string> kernels;
  /// What the host does once the device is done: finish reads, and report traps.
  std::vector<std::function<void()>> completions;

  runtime::Range use(const detail::Region& region) {
    storage.push_back(region.storage);
    return runtime::range_of(region);
  }
};

namespace runtime {

/// Throws unless `region` is live memory of this device. `what` names it in the message.
void require_own(const Context& context, const detail::Region& region, std::string_view what);

/// Throws unless `bytes` can be written to the start of `to` in whole words.
void require_writable(const Context& context, const detail::Region& to, u64 bytes);

/// Throws unless all of `from` can be read into `bytes` of host memory.
void require_readable(const Context& context, const detail::Region& from, u64 bytes);

}  // namespace runtime
}  // namespace billow
