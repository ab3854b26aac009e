/// Recording copies, and submitting. Dispatches are in dispatch.cpp.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "billow/error.hpp"
#include "runtime/command_list.hpp"
#include "runtime/streaming_copy.hpp"

namespace billow {
namespace {

using runtime::Heap;

void require(bool holds, const char* problem, const char* fix) {
  if (!holds) {
    throw Error(ErrorCode::invalid_argument, problem, fix);
  }
}

void require_room(u64 bytes, u64 room) {
  if (bytes > room) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} bytes do not fit a destination of {}", bytes, room),
                "make the destination larger, or slice the source");
  }
}

/// A copy of the bytes. Zeros follow it up to a whole word.
Staging staged(runtime::Context& context, std::span<const std::byte> bytes) {
  const Staging staging(context.allocate(Heap::upload, (bytes.size() + 3) / 4 * 4));
  const std::span<std::byte> to = staging.bytes();
  runtime::streaming_copy(to, bytes);
  std::ranges::fill(to.subspan(bytes.size()), std::byte{0});
  return staging.slice(0, bytes.size());
}

}  // namespace

void runtime::require_own(const Context& context, const detail::Region& region,
                          std::string_view what) {
  if (!region.storage) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} got a buffer that names no memory", what),
                "allocate it, and do not use it after releasing it or moving from it");
  }
  if (&region.storage->context() != &context) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} got a buffer from another device", what),
                "read it back and upload it to this one");
  }
}

void runtime::require_writable(const Context& context, const detail::Region& to, u64 bytes) {
  require_own(context, to, "a copy");
  require_room(bytes, to.bytes);
  const bool may_overshoot =
      to.offset + bytes >= to.storage->bytes() || to.storage->heap() != Heap::device;
  require(to.offset % 4 == 0 && (bytes % 4 == 0 || may_overshoot),
          "a write covers only part of a 4-byte word", "start and end it at a multiple of 4 bytes");
}

void runtime::require_readable(const Context& context, const detail::Region& from, u64 bytes) {
  require_own(context, from, "a read");
  require_room(from.bytes, bytes);
}

struct Submission::State {
  std::shared_ptr<runtime::Context> context;
  u64 number;
  std::vector<std::shared_ptr<runtime::Storage>> staging;
  std::vector<std::function<void()>> completions;
  std::mutex mutex;  ///< Copies of a submission may wait on different threads.
};

void Submission::wait() {
  if (!state_) {
    return;
  }
  state_->context->wait(state_->number);
  const std::scoped_lock lock(state_->mutex);
  for (const auto& storage : std::exchange(state_->staging, {})) {
    storage->in_flight = false;
  }
  for (const auto& complete : std::exchange(state_->completions, {})) {
    complete();
  }
}

Commands::Commands(std::shared_ptr<runtime::Context> context)
    : context_(std::move(context)), list_(std::make_unique<List>()) {}
Commands::Commands(Commands&&) noexcept = default;
Commands& Commands::operator=(Commands&&) noexcept = default;
Commands::~Commands() = default;

void Commands::write_bytes(const detail::Region& to, std::span<const std::byte> from) {
  runtime::require_writable(*context_, to, from.size());
  copy_bytes(to, staged(*context_, from).region());
}

void Commands::read_bytes(std::span<std::byte> to, const detail::Region& from) {
  runtime::require_readable(*context_, from, to.size());
  const u64 skipped = from.offset % 4;
  const Staging staging(context_->allocate(Heap::download, skipped + from.bytes));
  copy_bytes(staging.region(), {from.storage, from.offset - skipped, skipped + from.bytes});
  list_->completions.emplace_back(
      [=] { std::ranges::copy(staging.bytes().subspan(skipped), to.begin()); });
}

void Commands::copy_bytes(const detail::Region& to, const detail::Region& from) {
  runtime::require_own(*context_, from, "a copy");
  runtime::require_writable(*context_, to, from.bytes);
  require(from.offset % 4 == 0, "a copy starts inside a 4-byte word",
          "start it at a multiple of 4 bytes");
  require(from.storage != to.storage, "a copy has one buffer at both ends",
          "copy through a second buffer");
  require(from.storage->heap() != Heap::download && to.storage->heap() != Heap::upload,
          "staging memory is used against its direction", "make it with the other `Direction`");
  if (from.bytes > 0) {
    list_->commands.emplace_back(
        runtime::Copy{list_->use({to.storage, to.offset, from.bytes}), list_->use(from)});
    list_->uploaded_bytes += from.storage->heap() == Heap::upload ? from.bytes : 0;
    list_->downloaded_bytes += to.storage->heap() == Heap::download ? from.bytes : 0;
  }
}

void Commands::clear_bytes(const detail::Region& region) {
  runtime::require_writable(*context_, region, region.bytes);
  if (region.bytes > 0) {
    list_->commands.emplace_back(runtime::Clear{list_->use(region)});
  }
}

detail::Region Commands::lend(std::span<const std::byte> host, u64 bytes) {
  const detail::Region words = context_->allocate(Heap::device, (bytes + 3) / 4 * 4);
  const u64 written = (host.size() + 3) / 4 * 4;
  if (written > 0) {
    copy_bytes(words, staged(*context_, host).region().whole());
  }
  clear_bytes(words.slice(written, words.bytes - written, 1));
  return words.slice(0, bytes, 1);
}

Submission Commands::start(bool keeps_list) {
  std::exchange(list_->last_start, {}).wait();
  auto state = std::make_shared<Submission::State>(context_);
  runtime::Flight flight{.uploaded_bytes = list_->uploaded_bytes,
                         .downloaded_bytes = list_->downloaded_bytes};
  for (const auto& storage : list_->storage) {
    if (storage->heap() != Heap::device) {
      require(!storage->in_flight, "staging memory is already with the device",
              "wait for the submission that copies it");
      state->staging.push_back(storage);
      flight.staging.push_back(storage->block());
    }
  }
  state->number = context_->submit(list_->commands, list_->kernels, std::move(flight));
  for (const auto& storage : state->staging) {
    storage->in_flight = true;
  }
  if (!keeps_list) {
    state->completions = std::exchange(*list_, {}).completions;
    return Submission(std::move(state));
  }
  state->completions = list_->completions;
  if (!state->staging.empty()) {
    list_->last_start = Submission(state);
  }
  return Submission(std::move(state));
}

Submission Commands::replay() {
  return start(true);
}

Submission Commands::submit() {
  return start(false);
}

}  // namespace billow
