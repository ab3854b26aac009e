#include "backends/cuda/pipeline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>

#include "emit/cuda.hpp"
#include "passes/passes.hpp"

namespace billow::cuda {
namespace {

constexpr std::size_t long_program = 1500;

std::vector<bool> written_bindings(const ir::Program& program) {
  std::vector<bool> is_written;
  for (const u32 memory : program.bindings()) {
    is_written.push_back(!ir::is_read_only(program.memories[memory].space));
  }
  return is_written;
}

}  // namespace

Pipeline::Pipeline(const ir::Verified& program)
    : workgroup_size(program->options.workgroup_size),
      is_long(program->code.size() >= long_program),
      writes_binding(written_bindings(*program)),
      source_(emit::cuda(passes::lower(program, passes::Target::cuda))),
      entry_(emit::cuda_entry(*program)) {}

Pipeline::Form Pipeline::compile(const Toolchain& tools, bool is_indirect) const {
  std::vector options{fmt::format("--gpu-architecture=sm_{}", tools.architecture),
                      fmt::format("-DBILLOW_RESIDENT_LANES={}", tools.resident_lanes)};
  if (is_indirect) {
    options.emplace_back("-DBILLOW_INDIRECT");
  }
  const std::string code =
      tools.cache.get(fmt::format("{} {}\n{}", tools.compiler.version(), options, source_),
                      [&] { return tools.compiler.compile(source_, options); });
  const Driver& driver = tools.context->driver;
  const Context::Scope scope(*tools.context);
  Form form{tools.context->make(driver.load_module, driver.unload_module, code.data())};
  driver.check(driver.get_function(&form.function, form.module.get(), entry_.c_str()));
  return form;
}

const Pipeline::Form& Pipeline::form_for(const runtime::Dispatch& dispatch) {
  return *static_cast<const Pipeline&>(*dispatch.pipeline).form(dispatch.indirect.has_value());
}

void Pipeline::prepare(const Toolchain& tools, std::span<const runtime::Command> commands) {
  using Wanted = std::pair<const Pipeline*, bool>;
  std::vector<Wanted> missing;
  for (const runtime::Command& command : commands) {
    if (const auto* dispatch = std::get_if<runtime::Dispatch>(&command)) {
      const Wanted wanted{static_cast<const Pipeline*>(dispatch->pipeline),
                          dispatch->indirect.has_value()};
      if (!wanted.first->form(wanted.second).is_ready() &&
          std::ranges::count(missing, wanted) == 0) {
        missing.push_back(wanted);
      }
    }
  }
  // NVRTC does part of each compilation under one lock, so the longest should get there first.
  std::ranges::sort(missing, std::greater{},
                    [](const Wanted& wanted) { return wanted.first->source_.size(); });
  std::vector<std::future<void>> compiling;
  compiling.reserve(missing.size());
  for (const auto& [pipeline, is_indirect] : missing) {
    compiling.push_back(std::async(std::launch::async, [=, &tools] {
      pipeline->form(is_indirect).get([&] { return pipeline->compile(tools, is_indirect); });
    }));
  }
  for (std::future<void>& done : compiling) {
    done.get();
  }
}

}  // namespace billow::cuda
