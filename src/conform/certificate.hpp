#pragma once

#include <mutex>
#include <set>

#include "billow/certify.hpp"
#include "ir/verify.hpp"

namespace billow::conform {

/// What a stored certificate allows. One from Billow 0.1 knows only the ops of that release; each
/// later op is probed when a kernel first uses it.
class Permit {
 public:
  /// Throws if the text is not a certificate, or is one for an unknown table of ops. `open` gives
  /// the device with no certificate, for those probes.
  explicit Permit(const std::string& json, std::function<Device()> open = {});

  /// Each throws unless it is allowed.
  void require(const DeviceInfo& device) const;
  void require(const ir::Program& program);

 private:
  void note(const std::string& probe, bool has_passed);
  void probe_now(const std::string& op);

  DeviceInfo device_;
  bool is_from_first_release_ = false;
  std::function<Device()> open_;
  std::mutex mutex_;
  std::optional<Device> probed_;
  std::set<std::string> passed_;
  std::set<std::string> failed_;
};

}  // namespace billow::conform
