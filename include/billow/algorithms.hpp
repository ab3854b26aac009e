#pragma once

/// Reduce, scan, compaction, histogram and sort. The caller's part is written in the kernel
/// language, and held in an object: keep that, and its kernels are compiled once.
///
/// Given a `Device`, an algorithm starts at once, and waits only if it returns a result. Given
/// `Commands`, it is recorded there, and leaves that result in a buffer.

#include "billow/segments.hpp"
#include "billow/sort.hpp"

namespace billow {

/// An associative way to combine two values, which need not commute, and the value that changes
/// nothing: `Operator<u32> sum{0, std::plus{}}`. `combine` gets the earlier value first.
template <DeviceType T>
class Operator {
 public:
  Operator(const T& identity, std::function<Val<T>(const Val<T>&, const Val<T>&)> combine)
      : monoid_{identity, std::move(combine)}, kernels_(monoid_.kernels()) {}

  const T& identity() const { return monoid_.identity; }
  const detail::OperatorKernels& kernels() const { return kernels_; }
  template <Scalar Key>
  const detail::SegmentKernels& kernels_by() const {
    return by_key_.find(typeid(Key), [&] { return detail::Segments<Key, T>{monoid_}.kernels(); });
  }

 private:
  detail::Monoid<T> monoid_;
  detail::OperatorKernels kernels_;
  detail::SegmentKernelsByKey by_key_;
};

/// Which elements to keep. `keeps` may be asked twice about one.
template <DeviceType T>
class Filter {
 public:
  explicit Filter(std::function<Val<bool>(const Val<T>&)> keeps)
      : kernels_(detail::Sieve<T>{std::move(keeps)}.kernels()) {}

  const detail::FilterKernels& kernels() const { return kernels_; }

 private:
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

/// All elements, combined in order.
template <DeviceType T>
T reduce(const Device& device, const Buffer<T>& from, const Operator<T>& op) {
  T result = op.identity();
  detail::reduce(device, op.kernels(), detail::untyped(from),
                 std::as_writable_bytes(std::span(&result, 1)));
  return result;
}
template <DeviceType T>
void reduce(Commands& commands, const Buffer<T>& from, const Operator<T>& op,
            const Buffer<T>& result) {
  detail::reduce(commands, op.kernels(), detail::untyped(from), detail::untyped(result));
}

/// Element i of `to` becomes those of `from` up to and including i, combined. The two may be the
/// same buffer.
template <DeviceType T>
void inclusive_scan(Commands& commands, const Buffer<T>& from, const Buffer<T>& to,
                    const Operator<T>& op) {
  detail::scan(commands, op.kernels(), detail::untyped(from), detail::untyped(to), false);
}
template <DeviceType T>
void inclusive_scan(const Device& device, const Buffer<T>& from, const Buffer<T>& to,
                    const Operator<T>& op) {
  detail::submit(device, [&](Commands& commands) { inclusive_scan(commands, from, to, op); });
}

/// The same, of those before i.
template <DeviceType T>
void exclusive_scan(Commands& commands, const Buffer<T>& from, const Buffer<T>& to,
                    const Operator<T>& op) {
  detail::scan(commands, op.kernels(), detail::untyped(from), detail::untyped(to), true);
}
template <DeviceType T>
void exclusive_scan(const Device& device, const Buffer<T>& from, const Buffer<T>& to,
                    const Operator<T>& op) {
  detail::submit(device, [&](Commands& commands) { exclusive_scan(commands, from, to, op); });
}

/// Segmented scans. Each element has a key, and neighbours with equal keys form a segment, which is
/// scanned by itself.
template <Scalar Key, DeviceType T>
void inclusive_scan_by_key(Commands& commands, const Buffer<Key>& keys, const Buffer<T>& from,
                           const Buffer<T>& to, const Operator<T>& op) {
  detail::scan_by_key(commands, op.template kernels_by<Key>(), detail::keyed(keys, from),
                      detail::untyped(to), false);
}
template <Scalar Key, DeviceType T>
void inclusive_scan_by_key(const Device& device, const Buffer<Key>& keys, const Buffer<T>& from,
                           const Buffer<T>& to, const Operator<T>& op) {
  detail::submit(device, [&](Commands& list) { inclusive_scan_by_key(list, keys, from, to, op); });
}
template <Scalar Key, DeviceType T>
void exclusive_scan_by_key(Commands& commands, const Buffer<Key>& keys, const Buffer<T>& from,
                           const Buffer<T>& to, const Operator<T>& op) {
  detail::scan_by_key(commands, op.template kernels_by<Key>(), detail::keyed(keys, from),
                      detail::untyped(to), true);
}
template <Scalar Key, DeviceType T>
void exclusive_scan_by_key(const Device& device, const Buffer<Key>& keys, const Buffer<T>& from,
                           const Buffer<T>& to, const Operator<T>& op) {
  detail::submit(device, [&](Commands& list) { exclusive_scan_by_key(list, keys, from, to, op); });
}

/// Writes each segment's key and its elements, combined, to the start of two other buffers, which
/// need room only for those. The result is the number of segments.
template <Scalar Key, DeviceType T>
u64 reduce_by_key(const Device& device, const Buffer<Key>& keys, const Buffer<T>& from,
                  const Buffer<Key>& to_keys, const Buffer<T>& to, const Operator<T>& op) {
  return detail::reduce_by_key(device, op.template kernels_by<Key>(), detail::keyed(keys, from),
                               detail::keyed(to_keys, to));
}
template <Scalar Key, DeviceType T>
void reduce_by_key(Commands& commands, const Buffer<Key>& keys, const Buffer<T>& from,
                   const Buffer<Key>& to_keys, const Buffer<T>& to, const Operator<T>& op,
                   const Buffer<u32>& count) {
  detail::reduce_by_key(commands, op.template kernels_by<Key>(), detail::keyed(keys, from),
                        detail::keyed(to_keys, to), count);
}

/// Copies the elements that `filter` keeps, in order, to the start of another buffer, which needs
/// room only for those. The result is how many there are.
template <DeviceType T>
u64 compact(const Device& device, const Buffer<T>& from, const Buffer<T>& to,
            const Filter<T>& filter) {
  return detail::compact(device, filter.kernels(), detail::untyped(from), detail::untyped(to));
}
template <DeviceType T>
void compact(Commands& commands, const Buffer<T>& from, const Buffer<T>& to,
             const Filter<T>& filter, const Buffer<u32>& count) {
  detail::compact(commands, filter.kernels(), detail::untyped(from), detail::untyped(to), count);
}

/// The number of elements in each bin.
template <DeviceType T>
std::vector<u64> histogram(const Device& device, const Buffer<T>& from, const Bins<T>& bins) {
  return detail::histogram(device, bins.kernel(), detail::layout_of<T>, detail::untyped(from),
                           bins.count());
}
template <DeviceType T>
void histogram(Commands& commands, const Buffer<T>& from, const Bins<T>& bins,
               const Buffer<u32>& counts) {
  detail::histogram(commands, bins.kernel(), detail::layout_of<T>, detail::untyped(from),
                    bins.count(), counts);
}

}  // namespace billow
