#include "billow/chooser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <future>
#include <map>
#include <mutex>

namespace billow::host {
namespace {

constexpr std::string_view automatic_prefix = "auto:";

std::string name_in(const DeviceOptions& options) {
  const char* const from_environment = std::getenv("BILLOW_DEVICE");
  std::string name =
      options.select.empty() && from_environment != nullptr ? from_environment : options.select;
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name.empty() ? "auto" : name;
}

/// The saving that pays for opening a GPU, loading its kernels and closing it again.
Seconds head_start() {
  const char* const text = std::getenv("BILLOW_HEAD_START");
  if (text == nullptr || *text == '\0') {
    return Seconds(0.5);
  }
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end != '\0' || std::isnan(seconds) || seconds < 0) {
    throw Error(ErrorCode::invalid_argument, fmt::format("BILLOW_HEAD_START is `{}`", text),
                "set it to a number of seconds, or unset it");
  }
  return Seconds(seconds);
}

bool is_done(const std::shared_future<void>& work) {
  return work.wait_for(Seconds(0)) == std::future_status::ready;
}

}  // namespace

class Chooser::State {
 public:
  State(DeviceOptions options, Open open) : options_(std::move(options)), open_(std::move(open)) {
    options_.select = name_in(options_);
    if (is_host() && !options_.certificate.empty()) {
      throw Error(ErrorCode::uncertified, "a certificate cannot cover the host engine",
                  "name a device, or leave the certificate out");
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { wait(); }

  bool is_host() const { return options_.select == "host"; }
  bool is_automatic() const {
    return options_.certificate.empty() &&
           (options_.select == "auto" || options_.select.starts_with(automatic_prefix));
  }

  /// The one device of this chooser. It is opened by `select`, unless it is open already.
  Device open(const std::string& select) {
    const std::scoped_lock lock(opening_);
    if (!device_) {
      DeviceOptions options = options_;
      options.select = select;
      device_ = open_(options);
      is_open_ = true;
    }
    return *device_;
  }
  const std::string& select() const { return options_.select; }

  std::optional<Device> choose(const Task& task, const Saving& saving, bool may_wait) {
    std::unique_lock lock(mutex_);
    if (absence_) {
      return std::nullopt;
    }
    Readiness& readiness = tasks_[task.name];
    readiness.missed += saving.missed;
    // A GPU that is open has only to load the task's kernels.
    const Seconds cost = is_open_ ? head_start_ / 8 : head_start_;
    if (!readiness.work.valid() && std::max(saving.ahead, readiness.missed) >= cost) {
      readiness.work = std::async(std::launch::async, &State::make_ready, this, std::ref(readiness),
                                  task.make_rehearsal());
    }
    const bool takes_all = head_start_ == Seconds(0);
    if (takes_all || (may_wait && saving.ahead >= 2 * cost)) {
      const std::shared_future<void> work = readiness.work;
      lock.unlock();
      work.wait();
      lock.lock();
    }
    return takes_all || saving.ahead > Seconds(0) ? readiness.device : std::nullopt;
  }

  bool may_have_gpu() {
    const std::scoped_lock lock(mutex_);
    return !absence_;
  }

  std::string reason_for_host() {
    const std::scoped_lock lock(mutex_);
    if (is_host()) {
      return "it was named";
    }
    return absence_.value_or(failure_.value_or("a GPU would not have finished sooner"));
  }

  std::vector<std::shared_future<void>> unfinished_work() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_future<void>> all;
    for (const auto& [name, readiness] : tasks_) {
      if (readiness.work.valid() && !is_done(readiness.work)) {
        all.push_back(readiness.work);
      }
    }
    return all;
  }

  void wait() { std::ranges::for_each(unfinished_work(), &std::shared_future<void>::wait); }

 private:
  /// How far the GPU is with one task.
  struct Readiness {
    Seconds missed{};
    std::shared_future<void> work;
    std::optional<Device> device;  ///< Once the work has succeeded.
  };

  Device open_gpu() {
    if (options_.select != "auto") {
      return open(options_.select);
    }
    const Device device = open("gpu");
    if (device.info().kind != DeviceKind::gpu) {
      throw Error(ErrorCode::no_device, "no GPU was found", "install a GPU's driver");
    }
    return device;
  }

  void make_ready(Readiness& readiness, const Task::Rehearsal& rehearse) {
    std::optional<Device> device;
    try {
      device = open_gpu();
      rehearse(*device);
      const std::scoped_lock lock(mutex_);
      readiness.device = device;
    } catch (const std::exception& problem) {
      const auto* const error = dynamic_cast<const Error*>(&problem);
      const std::string message = error != nullptr ? error->message() : problem.what();
      const std::scoped_lock lock(mutex_);
      if (device) {
        failure_ = fmt::format("{} failed: {}", device->info().name, message);
      } else {
        absence_ = message;
      }
    }
  }

  DeviceOptions options_;
  Open open_;
  Seconds head_start_ = head_start();

  std::mutex opening_;
  std::optional<Device> device_;
  std::atomic<bool> is_open_ = false;

  std::mutex mutex_;                    ///< For all below.
  std::optional<std::string> absence_;  ///< Why there is no GPU.
  std::optional<std::string> failure_;  ///< Why there is one, and it was not given a task.
  std::map<std::string, Readiness> tasks_;
};

Chooser::Chooser(DeviceOptions options, Open open)
    : state_(std::make_shared<State>(std::move(options), std::move(open))) {}

Chooser Chooser::without_host() const {
  if (state_->is_host()) {
    throw Error(ErrorCode::invalid_argument,
                "the device `host` was named, and only the kernels' output is reproducible",
                "name another device, or `auto`");
  }
  Chooser kernels = *this;
  kernels.may_use_host_ = false;
  return kernels;
}

bool Chooser::is_automatic() const {
  return may_use_host_ && state_->is_automatic();
}

std::optional<Device> Chooser::named_device() const {
  return is_automatic() || state_->is_host() ? std::nullopt : std::optional(device());
}

Device Chooser::device() const {
  return state_->open(state_->select());
}

std::optional<Device> Chooser::choose(const Task& task, const Saving& saving) const {
  return is_automatic() ? state_->choose(task, saving, false) : named_device();
}

std::optional<Device> Chooser::choose_once(const Task& task, Seconds saving) const {
  return is_automatic() ? state_->choose(task, {saving, std::max(saving, Seconds(0))}, true)
                        : named_device();
}

bool Chooser::may_hand_over() const {
  return is_automatic() && state_->may_have_gpu();
}

std::string Chooser::reason_for_host() const {
  return state_->reason_for_host();
}

bool Chooser::is_busy() const {
  return !state_->unfinished_work().empty();
}

void Chooser::wait() const {
  state_->wait();
}

}  // namespace billow::host
