#include "backends/cuda/cuda.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace billow::cuda {
namespace {

using runtime::Heap;

/// CUDA has no indirect launch. This many blocks stride over the workgroups instead, which is
/// enough for the hardware to even out their load, and costs microseconds if most find none.
constexpr u32 indirect_blocks = 16384;

struct Allocation final : runtime::Allocation {
  Allocation(std::shared_ptr<void> memory, void* first, bool is_wrapped = false)
      : owner(std::move(memory)), start(static_cast<std::byte*>(first)), is_wrapped(is_wrapped) {}

  std::byte* host() override { return start; }
  std::byte* address() override {
    is_exposed = true;
    last_use.reset();
    return start;
  }

  std::shared_ptr<void> owner;
  std::byte* start;
  bool is_wrapped;
  Heap heap = Heap::device;
  /// The end of the last submission whose commands used it on the main stream. It is null while
  /// that is not known, as when the caller has the address.
  std::shared_ptr<void> last_use;
  bool is_exposed = false;
};

std::shared_ptr<void> record(const Context& context, Handle stream,
                             unsigned flags = event_without_timing) {
  const Driver& driver = context.driver;
  std::shared_ptr<void> event = context.make(driver.create_event, driver.destroy_event, flags);
  driver.check(driver.record_event(event.get(), stream));
  return event;
}

/// A smaller upload is over before it could overlap with much.
constexpr u64 least_early_upload = 256 << 10;

const Pipeline& pipeline_of(const runtime::Dispatch& dispatch) {
  return static_cast<const Pipeline&>(*dispatch.pipeline);
}

std::byte* address_of(const runtime::Range& range) {
  return static_cast<const Allocation&>(*range.allocation).start + range.offset;
}

/// Two wrapped allocations may be the same memory, so this goes by address.
bool overlap(const runtime::Range& one, const runtime::Range& other) {
  const auto begin = [](const runtime::Range& range) {
    return std::bit_cast<u64>(address_of(range));
  };
  return begin(one) < begin(other) + other.bytes && begin(other) < begin(one) + one.bytes;
}

bool writes_what_is_used(const runtime::Dispatch& writer, const runtime::Dispatch& user) {
  const std::vector<bool>& writes = pipeline_of(writer).writes_binding;
  for (std::size_t binding = 0; binding < writes.size(); ++binding) {
    const auto clashes = std::bind_front(overlap, writer.bindings[binding]);
    if (writes[binding] && (std::ranges::any_of(user.bindings, clashes) ||
                            (user.indirect && clashes(*user.indirect)))) {
      return true;
    }
  }
  return false;
}

bool can_run_side_by_side(const runtime::Command& first, const runtime::Command& second) {
  const auto* one = std::get_if<runtime::Dispatch>(&first);
  const auto* other = std::get_if<runtime::Dispatch>(&second);
  return one != nullptr && other != nullptr && pipeline_of(*one).is_long &&
         pipeline_of(*other).is_long && !writes_what_is_used(*one, *other) &&
         !writes_what_is_used(*other, *one);
}

/// The streams of one device. All work starts after what is on the main one, or has no part in it,
/// and ends before what follows there.
struct Streams {
  Handle main;
  Handle uploads;  ///< An upload need not wait for kernels that do not use its buffer.
  Handle side;     ///< For the second of two long kernels, if neither needs the other.
};

/// Puts commands on the streams.
class Run final : public runtime::Fence {
 public:
  /// With an `origin`, dispatches are timed from that event.
  Run(const Context& context, const Streams& streams, Handle origin)
      : context_(context), driver_(context.driver), streams_(streams), origin_(origin) {}

  void start(std::span<const runtime::Command> commands) {
    for (std::size_t next = 0; next < commands.size(); ++next) {
      if (next + 1 == commands.size() ||
          !can_run_side_by_side(commands[next], commands[next + 1])) {
        std::visit(*this, commands[next]);
        continue;
      }
      wait_for(streams_.side, streams_.main);
      launch(std::get<runtime::Dispatch>(commands[next]), streams_.main);
      launch(std::get<runtime::Dispatch>(commands[++next]), streams_.side);
      wait_for(streams_.main, streams_.side);
    }
    end_ = record(context_, streams_.main);
    for (Allocation* const allocation : std::exchange(used_, {})) {
      allocation->last_use = end_;
    }
  }

  /// Starts one copy. Unlike `start`, it changes no allocation, so it needs no lock on the device.
  void start_download(const runtime::Copy& copy) {
    driver_.check(
        driver_.copy(address_of(copy.to), address_of(copy.from), copy.from.bytes, streams_.main));
    end_ = record(context_, streams_.main);
  }

  void operator()(const runtime::Copy& copy) {
    const auto& to = static_cast<const Allocation&>(*copy.to.allocation);
    const auto& from = static_cast<const Allocation&>(*copy.from.allocation);
    if (from.heap != Heap::upload || !to.last_use || copy.from.bytes < least_early_upload) {
      driver_.check(driver_.copy(use(copy.to), use(copy.from), copy.from.bytes, streams_.main));
      return;
    }
    driver_.check(driver_.wait_for_event(streams_.uploads, to.last_use.get(), 0));
    driver_.check(
        driver_.copy(address_of(copy.to), use(copy.from), copy.from.bytes, streams_.uploads));
    wait_for(streams_.main, streams_.uploads);
  }
  void operator()(const runtime::Clear& clear) {
    driver_.check(driver_.fill(use(clear.range), 0, clear.range.bytes / 4, streams_.main));
  }
  void operator()(const runtime::Discard& /*discard*/) {}
  void operator()(const runtime::Dispatch& dispatch) { launch(dispatch, streams_.main); }

  /// Work that is dropped unfinished may still be using its modules and the caller's memory.
  ~Run() override {
    if (end_ && driver_.query_event(end_.get()) == Result::not_ready) {
      context_.drain();
    }
  }

  bool is_done() override {
    const Result result = driver_.query_event(end_.get());
    if (result != Result::not_ready) {
      driver_.check(result);
    }
    return result == Result::success;
  }

  std::vector<runtime::Interval> intervals() override {
    const auto seconds = [&](Handle from, Handle to) {
      float milliseconds = 0;
      driver_.check(driver_.milliseconds(&milliseconds, from, to));
      return 1e-3 * milliseconds;
    };
    std::vector<runtime::Interval> found;
    for (std::size_t at = 0; at < times_.size(); at += 2) {
      const double begin = seconds(origin_, times_[at].get());
      found.push_back({begin, begin + seconds(times_[at].get(), times_[at + 1].get())});
    }
    return found;
  }

 private:
  void launch(const runtime::Dispatch& dispatch, Handle stream) {
    // Each argument is read from the start of its slot.
    static_assert(std::endian::native == std::endian::little);
    std::vector<u64> slots{dispatch.indirect ? std::bit_cast<u64>(use(*dispatch.indirect))
                                             : dispatch.groups};
    slots.insert(slots.end(), dispatch.parameters.begin(), dispatch.parameters.end());
    for (const runtime::Range& range : dispatch.bindings) {
      slots.push_back(std::bit_cast<u64>(use(range)));
    }
    slots.insert(slots.end(), dispatch.sizes.begin(), dispatch.sizes.end());
    std::vector<void*> arguments;
    std::ranges::transform(slots, std::back_inserter(arguments), [](u64& slot) { return &slot; });

    const Pipeline::Form& form = Pipeline::form_for(dispatch);
    const u32 lanes = pipeline_of(dispatch).workgroup_size;
    const u32 blocks = dispatch.indirect ? indirect_blocks : dispatch.groups;
    in_use_.push_back(form.module);
    note_time(stream);
    for (u32 repeat = 0; repeat < dispatch.repeats && blocks > 0; ++repeat) {
      driver_.check(driver_.launch(form.function, blocks, 1, 1, lanes, 1, 1, 0, stream,
                                   arguments.data(), nullptr));
    }
    note_time(stream);
  }

  void wait_for(Handle waiting, Handle other) const {
    driver_.check(driver_.wait_for_event(waiting, record(context_, other).get(), 0));
  }

  /// Freeing Billow's own memory waits for the device, but the caller's may go to a pool at once.
  std::byte* use(const runtime::Range& range) {
    auto& allocation = static_cast<Allocation&>(*range.allocation);
    if (allocation.is_wrapped) {
      in_use_.push_back(allocation.owner);
    } else if (allocation.heap == Heap::device && !allocation.is_exposed) {
      allocation.last_use.reset();
      used_.push_back(&allocation);
    }
    return address_of(range);
  }

  void note_time(Handle stream) {
    if (origin_ != nullptr) {
      times_.push_back(record(context_, stream, 0));
    }
  }

  const Context& context_;
  const Driver& driver_;
  Streams streams_;
  Handle origin_;
  std::vector<Allocation*> used_;
  std::vector<std::shared_ptr<void>> in_use_;
  std::vector<std::shared_ptr<void>> times_;
  std::shared_ptr<void> end_;
};

class Backend final : public runtime::Backend {
 public:
  Backend(DeviceInfo info, Toolchain tools, std::optional<void*> stream)
      : info_(std::move(info)),
        tools_(std::move(tools)),
        context_(*tools_.context),
        driver_(context_.driver),
        stream_(stream ? std::shared_ptr<void>(*stream, [](void*) {}) : make_stream()),
        upload_stream_(make_stream()),
        side_stream_(make_stream()),
        download_stream_(make_stream()) {}

  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<runtime::Allocation> allocate(Heap heap, u64 bytes) override {
    const Context::Scope scope(context_);
    const std::shared_ptr<void> memory =
        heap == Heap::device
            ? context_.make(driver_.allocate, driver_.free, bytes)
            : context_.make(driver_.allocate_pinned, driver_.free_pinned, bytes, 0U);
    const std::shared_ptr<void> owner(
        memory.get(), [memory, context = tools_.context](void*) { context->drain(); });
    auto allocation = std::make_unique<Allocation>(owner, memory.get());
    allocation->heap = heap;
    if (heap == Heap::device) {
      driver_.check(driver_.fill(memory.get(), 0, bytes / 4, stream_.get()));
      allocation->last_use = record(context_, stream_.get());
    }
    return allocation;
  }

  std::unique_ptr<runtime::Allocation> wrap(std::byte* address, u64 bytes,
                                            const std::shared_ptr<void>& owner) override {
    const Context::Scope scope(context_);
    const auto is_ours = [&](std::byte* byte) {
      int device = -1;
      return driver_.pointer_attribute(&device, PointerAttribute::device_ordinal, byte) ==
                 Result::success &&
             device == context_.device;
    };
    if (bytes > 0 && !(is_ours(address) && is_ours(address + bytes - 1))) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("the address is not in the memory of {}", info_.name),
                  "allocate it on this GPU, or upload it if it is on the host");
    }
    return std::make_unique<Allocation>(
        owner, address - (std::bit_cast<u64>(address) % runtime::binding_alignment), true);
  }

  std::unique_ptr<runtime::Pipeline> compile(const ir::Verified& program) override {
    return std::make_unique<Pipeline>(program);
  }

  void prepare(std::span<const runtime::Command> commands) override {
    Pipeline::prepare(tools_, commands);
  }

  std::unique_ptr<runtime::Fence> submit(std::span<const runtime::Command> commands,
                                         bool timed) override {
    const Context::Scope scope(context_);
    if (timed && !origin_) {
      origin_ = record(context_, stream_.get(), 0);
    }
    auto run = std::make_unique<Run>(
        context_, Streams{stream_.get(), upload_stream_.get(), side_stream_.get()},
        timed ? origin_.get() : nullptr);
    try {
      run->start(commands);
    } catch (...) {
      context_.drain();  // The runtime takes it that nothing was started.
      throw;
    }
    return run;
  }

  std::unique_ptr<runtime::Fence> download_aside(const runtime::Copy& copy) override {
    const Context::Scope scope(context_);
    auto run = std::make_unique<Run>(context_, Streams{download_stream_.get()}, nullptr);
    run->start_download(copy);
    return run;
  }

 private:
  std::shared_ptr<void> make_stream() const {
    return context_.make(driver_.create_stream, driver_.destroy_stream, stream_non_blocking);
  }

  DeviceInfo info_;
  Toolchain tools_;
  const Context& context_;
  const Driver& driver_;
  std::shared_ptr<void> stream_;
  std::shared_ptr<void> upload_stream_;
  std::shared_ptr<void> side_stream_;
  std::shared_ptr<void> download_stream_;
  std::shared_ptr<void> origin_;
};

}  // namespace

std::unique_ptr<runtime::Backend> make_backend(DeviceInfo info, Toolchain tools,
                                               std::optional<void*> stream) {
  return std::make_unique<Backend>(std::move(info), std::move(tools), stream);
}

}  // namespace billow::cuda
