#pragma once

/// Libraries that are loaded at run time, so that one binary runs with or without them.

#include <dlfcn.h>

#include <optional>
#include <string>

#include "billow/error.hpp"

namespace billow::cuda {

/// It stays loaded, since CUDA's libraries keep threads and state of their own.
class Library {
 public:
  /// `file` is a path, or a name to look for on the library path.
  static std::optional<Library> load(const std::string& file) {
    void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    return handle != nullptr ? std::optional(Library(handle)) : std::nullopt;
  }

  template <class Function>
  Function* find(const char* name) const {
    void* const address = dlsym(handle_, name);
    if (address == nullptr) {
      throw Error(ErrorCode::no_device, std::string("CUDA has no `") + name + "`",
                  "install CUDA 12 or later");
    }
    return reinterpret_cast<Function*>(address);
  }

  /// The path of the file that defines the function `name`.
  std::string file_of(const char* name) const {
    Dl_info info{};
    return dladdr(find<void>(name), &info) != 0 ? info.dli_fname : "";
  }

 private:
  explicit Library(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace billow::cuda
