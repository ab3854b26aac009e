#include "backends/cuda/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>

#include "backends/cuda/nvrtc_files.hpp"
#include "ir/fail.hpp"

namespace billow::cuda {
namespace {

/// What to install when no NVRTC suits. NVRTC 13 has dropped the GPUs before sm_75.
std::string how_to_get_nvrtc(int driver_major, int architecture) {
  if (driver_major < 12) {
    return "install an NVIDIA driver for CUDA 12 or later";
  }
  return fmt::format(
      "install the latest NVRTC {0}: the extra `billow[cu{0}]` with pip, or `cuda-nvrtc={0}` with "
      "conda. If you have it, add its folder to LD_LIBRARY_PATH",
      driver_major >= 13 && architecture >= 75 ? 13 : 12);
}

}  // namespace

Compiler::Compiler(const Library& library) : library_(library) {
  library_.find<int(int*, int*)>("nvrtcVersion")(&major_, &minor_);
}

Compiler Compiler::find(int driver_major, int architecture,
                        const std::vector<std::string>& python_path) {
  std::set<std::string> reasons;  // One library is often found under several names.
  for (const std::string& file : nvrtc_files(python_path)) {
    const std::optional<Library> library = Library::load(file);
    if (!library) {
      continue;
    }
    try {
      const Compiler compiler(*library);
      // A driver loads machine code from any NVRTC of its own major version or an earlier one.
      if (compiler.major_ > driver_major) {
        reasons.insert(fmt::format("NVRTC {} is too new for a CUDA {} driver", compiler.version(),
                                   driver_major));
      } else if (!compiler.supports(architecture)) {
        reasons.insert(
            fmt::format("NVRTC {} does not compile for sm_{}", compiler.version(), architecture));
      } else {
        compiler.load_built_ins();
        return compiler;
      }
    } catch (const Error& error) {
      reasons.insert(fmt::format("{} is not usable: {}", file, error.message()));
    }
  }
  throw Error(ErrorCode::no_device,
              reasons.empty() ? "NVRTC, CUDA's compiler, was not found"
                              : fmt::to_string(fmt::join(reasons, ", and ")),
              how_to_get_nvrtc(driver_major, architecture));
}

/// NVRTC loads this second library by its bare name when it first compiles, and some builds, such
/// as pip's 13.0, do not look beside themselves. A library that is already loaded is always found.
void Compiler::load_built_ins() const {
  Library::load(std::filesystem::path(library_.file_of("nvrtcVersion"))
                    .replace_filename("libnvrtc-builtins.so." + version()));
}

std::string Compiler::version() const {
  return fmt::format("{}.{}", major_, minor_);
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
  if (std::pair(major_, minor_) >= std::pair(12, 4)) {
    words.push_back("--minimal");  // It then skips the declarations of textures and the runtime.
  }
  std::ranges::transform(options, std::back_inserter(words),
                         [](const std::string& word) { return word.c_str(); });
  if (library_.find<int(void*, int, Texts)>("nvrtcCompileProgram")(
          program, static_cast<int>(words.size()), words.data()) != 0) {
    fail_internal("NVRTC rejected a kernel: " + fetch("nvrtcGetProgramLog"));
  }
  return fetch("nvrtcGetCUBIN");
}

}  // namespace billow::cuda
