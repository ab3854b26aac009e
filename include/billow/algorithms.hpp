#pragma once

/// Reduce, scan, compaction and histogram over buffers of any length. The caller's part is written
/// in the kernel language, and held in an object: keep that, and its kernels are compiled once.

#include "billow/device.hpp"
#include "billow/tiles.hpp"

namespace billow {

namespace detail {

using Untyped = Buffer<std::byte>;

struct Layout {
  u64 element_bytes;
  u64 tile_elements;
};

template <class T>
inline constexpr Layout layout_of{sizeof(T), Tile<T>::size};

struct OperatorKernels {
  Layout layout;
  Kernel reduce;
  Kernel scan;
  Kernel scan_in_place;
};

struct FilterKernels {
  Layout layout;
  Kernel count;
  Kernel scatter;
};

/// Leaves `result` alone if there are no elements.
void reduce(const Device& device, const OperatorKernels& kernels, const Untyped& from,
            std::span<std::byte> result);
void scan(const Device& device, const OperatorKernels& kernels, const Untyped& from,
          const Untyped& to, bool is_exclusive);
u64 compact(const Device& device, const FilterKernels& kernels, const Untyped& from,
            const Untyped& to);
std::vector<u64> histogram(const Device& device, const Kernel& kernel, const Layout& layout,
                           const Untyped& from, u32 bins);

}  // namespace detail

/// An associative way to combine two values, which need not commute, and the value that changes
/// nothing: `Operator<u32> sum{0, std::plus{}}`. `combine` gets the earlier value first.
template <DeviceType T>
class Operator {
 public:
  Operator(const T& identity, std::function<Val<T>(const Val<T>&, const Val<T>&)> combine)
      : identity_(identity), kernels_(kernels_of({identity, std::move(combine)})) {}

  const T& identity() const { return identity_; }
  const detail::OperatorKernels& kernels() const { return kernels_; }

 private:
  static detail::OperatorKernels kernels_of(const detail::Monoid<T>& monoid) {
    return {
        detail::layout_of<T>,
        {"reduce",
         {"first_tile", "from", "totals"},
         [=](Val<u32> first, In<T> from, InOut<T> totals) { monoid.reduce(first, from, totals); }},
        {"scan",
         {"first_tile", "is_exclusive", "totals", "from", "to"},
         [=](Val<u32> first, Val<u32> is_exclusive, In<T> totals, In<T> from, Out<T> to) {
           monoid.scan(first, is_exclusive, totals, from, to);
         }},
        {"scan_in_place",
         {"first_tile", "is_exclusive", "totals", "elements"},
         [=](Val<u32> first, Val<u32> is_exclusive, In<T> totals, InOut<T> elements) {
           monoid.scan(first, is_exclusive, totals, elements, elements);
         }}};
  }

  T identity_;
  detail::OperatorKernels kernels_;
};

/// Which elements to keep. `keeps` may be asked twice about one.
template <DeviceType T>
class Filter {
 public:
  explicit Filter(std::function<Val<bool>(const Val<T>&)> keeps)
      : kernels_(kernels_of({std::move(keeps)})) {}

  const detail::FilterKernels& kernels() const { return kernels_; }

 private:
  static detail::FilterKernels kernels_of(const detail::Sieve<T>& sieve) {
    return {detail::layout_of<T>,
            {"count_kept",
             {"from", "counts"},
             [=](In<T> from, Out<u32> counts) { sieve.count(from, counts); }},
            {"scatter_kept",
             {"from", "counts", "first", "to"},
             [=](In<T> from, In<u32> counts, Val<u32> first, InOut<T> to) {
               sieve.scatter(from, counts, first, to);
             }}};
  }

  detail::FilterKernels kernels_;
};

/// So many bins, and the one that an element falls in. It is not counted if that is past the last.
template <DeviceType T>
class Bins {
 public:
  Bins(u32 count, const std::function<Val<u32>(const Val<T>&)>& bin_of)
      : count_(count), kernel_("histogram", {"from", "counts"}, [=](In<T> from, InOut<u32> counts) {
          detail::count_bins(
              from.size(), [&](const Val<u32>& index) { return bin_of(from.unchecked(index)); },
              count, counts);
        }) {}

  u32 count() const { return count_; }
  const Kernel& kernel() const { return kernel_; }

 private:
  u32 count_;
  Kernel kernel_;
};

/// All elements, combined in order. It waits for the device.
template <DeviceType T>
T reduce(const Device& device, const Buffer<T>& from, const Operator<T>& op) {
  T result = op.identity();
  detail::reduce(device, op.kernels(), from.template as<std::byte>(),
                 std::as_writable_bytes(std::span(&result, 1)));
  return result;
}

/// Element i of `to` becomes those of `from` up to and including i, combined. The two may be the
/// same buffer. The work is submitted, and not waited for.
template <DeviceType T>
void inclusive_scan(const Device& device, const Buffer<T>& from, const Buffer<T>& to,
                    const Operator<T>& op) {
  detail::scan(device, op.kernels(), from.template as<std::byte>(), to.template as<std::byte>(),
               false);
}

/// The same, of those before i.
template <DeviceType T>
void exclusive_scan(const Device& device, const Buffer<T>& from, const Buffer<T>& to,
                    const Operator<T>& op) {
  detail::scan(device, op.kernels(), from.template as<std::byte>(), to.template as<std::byte>(),
               true);
}

/// Copies the elements that `filter` keeps, in order, to the start of another buffer, which needs
/// room only for those. Returns how many there are.
template <DeviceType T>
u64 compact(const Device& device, const Buffer<T>& from, const Buffer<T>& to,
            const Filter<T>& filter) {
  return detail::compact(device, filter.kernels(), from.template as<std::byte>(),
                         to.template as<std::byte>());
}

/// The number of elements in each bin.
template <DeviceType T>
std::vector<u64> histogram(const Device& device, const Buffer<T>& from, const Bins<T>& bins) {
  return detail::histogram(device, bins.kernel(), detail::layout_of<T>,
                           from.template as<std::byte>(), bins.count());
}

}  // namespace billow
