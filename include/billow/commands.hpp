#pragma once

/// Lists of work for a device.

#include <optional>
#include <ranges>
#include <variant>
#include <vector>

#include "billow/buffer.hpp"
#include "billow/kernel.hpp"

namespace billow {

namespace runtime {
class Context;
}

/// How many invocations a kernel runs. Make one with `threads` or `groups`.
struct Grid {
  u64 count = 0;
  bool in_groups = false;
  std::optional<Buffer<u32>> indirect;
};

/// At least `count` invocations: the last workgroup is whole.
inline Grid threads(u64 count) {
  return {.count = count};
}

inline Grid groups(u64 count) {
  return {.count = count, .in_groups = true};
}

/// As many workgroups as the first element of `count` holds when the kernel's turn comes.
inline Grid groups(const Buffer<u32>& count) {
  return {.in_groups = true, .indirect = count};
}

/// Contiguous host memory of a type that a buffer can hold.
template <class R>
concept HostArray = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
                    Storable<std::ranges::range_value_t<R>>;

/// One argument of a kernel: a scalar, a resident `Buffer`, or borrowed host memory. Borrowed
/// inputs are read when the run is recorded; borrowed outputs are written when it is waited for.
class Argument {
 public:
  struct Number {
    ir::Type type;
    u32 bits;
  };
  struct Resident {
    detail::Region region;
    const ir::Element* element;
  };
  struct Borrowed {
    std::span<const std::byte> bytes;
    std::span<std::byte> writable;  ///< The same bytes, or none if they are const.
    const ir::Element* element;
  };

  template <class T>
    requires(Scalar<T> && sizeof(T) == sizeof(u32))
  Argument(T value) : value_(Number{detail::ir_type<T>, std::bit_cast<u32>(value)}) {}

  template <DeviceType T>
  Argument(const Buffer<T>& buffer) : value_(Resident{buffer.region(), &detail::element_of<T>()}) {}

  template <HostArray R>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): `HostArray` excludes `Argument`.
  Argument(R&& host) : value_(borrow(std::span(host), std::ranges::borrowed_range<R>)) {}

  const std::variant<Number, Resident, Borrowed>& value() const { return value_; }

 private:
  template <class T, std::size_t extent>
  static Borrowed borrow(std::span<T, extent> host, bool outlives_call) {
    Borrowed borrowed{std::as_bytes(host), {}, &detail::element_of<std::remove_const_t<T>>()};
    if constexpr (!std::is_const_v<T>) {
      if (outlives_call) {
        borrowed.writable = std::as_writable_bytes(host);
      }
    }
    return borrowed;
  }

  std::variant<Number, Resident, Borrowed> value_;
};

/// How long one run of a kernel took, by the device's clock.
struct KernelTime {
  std::string kernel;
  double seconds = 0;
};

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

  template <class... Args>
    requires(std::constructible_from<Argument, Args> && ...)
  void run(const Kernel& kernel, const Grid& grid, Args&&... arguments) {
    run(kernel, grid,
        std::span<const Argument>(
            std::vector<Argument>{Argument(std::forward<Args>(arguments))...}));
  }
  /// For arguments whose number is known only at run time.
  void run(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments);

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

  struct List;

 private:
  friend class Device;
  void write_bytes(const detail::Region& to, std::span<const std::byte> from);
  void read_bytes(std::span<std::byte> to, const detail::Region& from);
  void copy_bytes(const detail::Region& to, const detail::Region& from);
  void clear_bytes(const detail::Region& region);

  std::shared_ptr<runtime::Context> context_;
  std::unique_ptr<List> list_;
};

}  // namespace billow
