#pragma once

/// Libraries that are loaded at run time, so that one binary runs with or without them.

#include <dlfcn.h>

#include <initializer_list>
#include <string>

#include "billow/error.hpp"

namespace billow::cuda {

/// It stays loaded, since CUDA's libraries keep threads and state of their own.
class Library {
 public:
  /// Loads the first of `names` that exists, or throws `missing`.
  Library(std::initializer_list<const char*> names, const Error& missing) {
    for (const char* name : names) {
      handle_ = handle_ != nullptr ? handle_ : dlopen(name, RTLD_NOW | RTLD_LOCAL);
    }
    if (handle_ == nullptr) {
      throw missing;
    }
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

 private:
  void* handle_ = nullptr;
};

}  // namespace billow::cuda
