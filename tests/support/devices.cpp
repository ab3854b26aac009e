#include "support/devices.hpp"

namespace billow::test {

// Both are left open at exit, when a driver's own globals may already be gone.
const Device& best_device() {
  static const Device* const device =
      new Device(Device::open({.timeout = std::chrono::minutes(5)}));
  return *device;
}

const Device& reference_device() {
  static const Device* const device = new Device(Device::open({.select = "reference"}));
  return *device;
}

u64 setting(const char* name, u64 usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

testing::AssertionResult fails_with(ErrorCode code, const std::string& words,
                                    const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() == code && std::string(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace billow::test
