#include "backends/cuda/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "ir/fail.hpp"

namespace billow::cuda {

std::string Compiler::version() const {
  int major = 0;
  int minor = 0;
  library_.find<int(int*, int*)>("nvrtcVersion")(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

bool Compiler::supports(int architecture) const {
  int count = 0;
  library_.find<int(int*)>("nvrtcGetNumSupportedArchs")(&count);
  std::vector<int> all(count);
  library_.find<int(int*)>("nvrtcGetSupportedArchs")(all.data());
  return std::ranges::count(all, architecture) > 0;
}

std::string Compiler::compile(const std::string& source,
                              const std::vector<std::string>& options) const {
  using Texts = const char* const*;
  void* program = nullptr;
  library_.find<int(void**, const char*, const char*, int, Texts, Texts)>("nvrtcCreateProgram")(
      &program, source.c_str(), "billow.cu", 0, nullptr, nullptr);
  const std::unique_ptr<void*, int (*)(void**)> owner(
      &program, library_.find<int(void**)>("nvrtcDestroyProgram"));
  const auto fetch = [&](const std::string& call) {
    std::size_t size = 0;
    library_.find<int(void*, std::size_t*)>((call + "Size").c_str())(program, &size);
    std::string bytes(size, '\0');
    library_.find<int(void*, char*)>(call.c_str())(program, bytes.data());
    return bytes;
  };

  std::vector<const char*> words{"--std=c++17", "--disable-warnings"};
  std::ranges::transform(options, std::back_inserter(words),
                         [](const std::string& word) { return word.c_str(); });
  if (library_.find<int(void*, int, Texts)>("nvrtcCompileProgram")(
          program, static_cast<int>(words.size()), words.data()) != 0) {
    fail_internal("NVRTC rejected a kernel: " + fetch("nvrtcGetProgramLog"));
  }
  return fetch("nvrtcGetCUBIN");
}

}  // namespace billow::cuda
