#pragma once

#include <set>

#include "billow/certify.hpp"
#include "ir/verify.hpp"

namespace billow::conform {

/// What a stored certificate allows.
class Permit {
 public:
  /// Throws if the text is not a certificate, or is one for another table of ops.
  explicit Permit(const std::string& json);

  /// Each throws unless it is allowed.
  void require(const DeviceInfo& device) const;
  void require(const ir::Program& program) const;

 private:
  DeviceInfo device_;
  std::set<std::string> passed_;
  std::set<std::string> failed_;
};

}  // namespace billow::conform
