#pragma once

/// Lists of work for a device.

#include <optional>
#include <vector>

#include "billow/typed_kernel.hpp"

namespace billow {

class Device;

namespace runtime {
class Context;
}

/// How many invocations a kernel runs. Make one with `threads` or `groups`.
struct Grid {
  u64 count = 0;
  bool in_groups = false;
  std::optional<Buffer<u32>> indirect;
  u32 repeats = 1;
  /// For a grid of two or three dimensions, whose width is then `count`.
  std::optional<std::array<u64, 2>> height_and_depth;

  /// The same grid, run this many times in a row.
  Grid times(u32 runs) const { return {count, in_groups, indirect, runs, height_and_depth}; }
};

/// At least `count` invocations: the last workgroup is whole.
inline Grid threads(u64 count) {
  return {.count = count};
}

inline Grid groups(u64 count) {
  return {.count = count, .in_groups = true};
}

/// The same along each axis, in workgroups of `KernelOptions::workgroup_shape`.
inline Grid threads(u64 width, u64 height, u64 depth = 1) {
  return {.count = width, .height_and_depth = std::array{height, depth}};
}

inline Grid groups(u64 width, u64 height, u64 depth = 1) {
  return {.count = width, .in_groups = true, .height_and_depth = std::array{height, depth}};
}

/// As many workgroups as the first element of `count` holds when the kernel's turn comes.
inline Grid groups(const Buffer<u32>& count) {
  return {.in_groups = true, .indirect = count};
}

/// Work that a device has been given. Dropping it neither waits for the work nor cancels it, and
/// leaves host memory unwritten.
class Submission {
 public:
  /// Nothing to wait for.
  Submission() = default;

  /// Returns once the work is done and its reads have reached host memory. Throws if a kernel
  /// trapped, or if the device is lost or does not answer in time.
  void wait();

  struct State;
  explicit Submission(std::shared_ptr<State> state) : state_(std::move(state)) {}

 private:
  std::shared_ptr<State> state_;
};

/// Records work, which the device then runs in order. Each call checks its arguments at once, and
/// one that throws records nothing. Get one from `Device::commands`, and use it from one thread.
class Commands {
 public:
  explicit Commands(std::shared_ptr<runtime::Context> context);
  Commands(Commands&&) noexcept;
  Commands& operator=(Commands&&) noexcept;
  ~Commands();

  /// The device that the work is for.
  Device device() const;

  template <class... Args>
    requires(std::constructible_from<Argument, Args> && ...)
  Outputs run(const Kernel& kernel, const Grid& grid, Args&&... arguments) {
    return run(kernel, grid,
               std::span<const Argument>(
                   std::vector<Argument>{Argument(std::forward<Args>(arguments))...}));
  }
  template <class Arguments>
  Outputs run(const TypedKernel<Arguments>& kernel, const Grid& grid,
              const std::type_identity_t<Arguments>& arguments) {
    std::vector<Argument> list;
    arguments.billow_append(list);
    return run(kernel, grid, std::span<const Argument>(list));
  }
  /// For arguments whose number is known only at run time.
  Outputs run(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments);

  /// Copies host memory, as it is now, to the start of `to`.
  template <Storable T>
  void write(const Buffer<T>& to, std::type_identity_t<std::span<const T>> from) {
    write_bytes(to.region(), std::as_bytes(from));
  }
  /// Copies all of `from` to the start of `to`, which must live until the wait.
  template <Storable T>
  void read(std::type_identity_t<std::span<T>> to, const Buffer<T>& from) {
    read_bytes(std::as_writable_bytes(to), from.region());
  }

  /// Copies all of `from` to the start of `to`. Devices copy whole words, so a size that is not a
  /// multiple of 4 is accepted only where it reaches the end of `to`'s memory, or `to` is staging.
  template <Storable T>
  void copy(const Buffer<T>& to, const Buffer<T>& from) {
    copy_bytes(to.region(), from.region());
  }
  template <Storable T>
  void copy(const Buffer<T>& to, const Staging& from) {
    copy_bytes(to.region(), from.region());
  }
  template <Storable T>
  void copy(const Staging& to, const Buffer<T>& from) {
    copy_bytes(to.region(), from.region());
  }

  /// Sets a buffer to zero.
  template <Storable T>
  void clear(const Buffer<T>& buffer) {
    clear_bytes(buffer.region());
  }

  /// Starts the work, and leaves this list empty.
  Submission submit();
  /// Starts the work, and keeps the list for another time. Host memory that it reads is sent as it
  /// was when that was recorded. A list that uses host memory first waits for its last start.
  Submission replay();

  struct List;

 private:
  friend class Device;
  void write_bytes(const detail::Region& to, std::span<const std::byte> from);
  void read_bytes(std::span<std::byte> to, const detail::Region& from);
  void copy_bytes(const detail::Region& to, const detail::Region& from);
  void clear_bytes(const detail::Region& region);
  Submission start(bool keeps_list);
  /// New memory of `bytes`, which starts with `host` and goes on with zeros.
  detail::Region lend(std::span<const std::byte> host, u64 bytes);

  std::shared_ptr<runtime::Context> context_;
  std::unique_ptr<List> list_;
};

}  // namespace billow
