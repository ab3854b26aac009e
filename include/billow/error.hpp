#pragma once

#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>

namespace billow {

/// The kinds of failure. Later releases may add to the list.
enum class ErrorCode : std::uint8_t {
  invalid_argument,  ///< A call was given something that it cannot use.
  invalid_program,   ///< The verifier or the reference device rejected a kernel.
  invalid_data,      ///< Compressed input is corrupt, truncated or of an unknown format.
  limit_exceeded,    ///< The work is larger than the device or a stated limit allows.
  no_device,         ///< No usable device matches the request.
  out_of_memory,     ///< The device or the host could not allocate.
  device_lost,       ///< The device stopped working; open a new one.
  timeout,           ///< The device did not answer in time.
  trap,              ///< A `check` in a kernel failed.
  uncertified,       ///< A certificate does not cover the device, or an op that a kernel uses.
  internal,          ///< A bug in Billow.
};

/// The one exception that Billow throws. `what()` reads "<message>. Fix: <fix>".
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, const std::string& fix);

  ErrorCode code() const noexcept { return code_; }
  /// What happened.
  std::string message() const;
  /// What to do about it.
  std::string fix() const;

 private:
  ErrorCode code_;
  std::size_t message_size_;
};

namespace detail {

/// Calls `allocate`, and turns a failure of the host's allocator into an `Error`.
template <class Allocate>
decltype(auto) with_host_memory(const Allocate& allocate) {
  try {
    return allocate();
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory, "the host is out of memory",
                "free some, or work in smaller pieces");
  }
}

}  // namespace detail
}  // namespace billow
