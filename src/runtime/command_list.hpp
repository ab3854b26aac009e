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
  u64 uploaded_bytes = 0;
  u64 downloaded_bytes = 0;
  Submission last_start;  ///< If it has staging, which one submission can use at a time.

  runtime::Range use(const detail::Region& region) {
    storage.push_back(region.storage);
    return runtime::range_of(region);
  }

  void add(runtime::Dispatch dispatch, std::shared_ptr<const runtime::Pipeline> pipeline,
           std::string name) {
    commands.emplace_back(std::move(dispatch));
    pipelines.push_back(std::move(pipeline));
    kernels.push_back(std::move(name));
  }

  /// Takes back what is recorded in its life, unless it is committed. Memory can run out halfway.
  class Transaction {
   public:
    explicit Transaction(List& list)
        : list_(&list),
          commands_(list.commands.size()),
          storage_(list.storage.size()),
          kernels_(list.kernels.size()),
          completions_(list.completions.size()) {}
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction() {
      if (list_ != nullptr) {
        cut(list_->commands, commands_);
        cut(list_->storage, storage_);
        cut(list_->kernels, kernels_);
        cut(list_->completions, completions_);
      }
    }
    void commit() { list_ = nullptr; }

   private:
    static void cut(auto& items, std::size_t size) {
      while (items.size() > size) {
        items.pop_back();
      }
    }

    List* list_;
    std::size_t commands_;
    std::size_t storage_;
    std::size_t kernels_;
    std::size_t completions_;
  };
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
