#include "backends/cuda/pipeline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <future>
#include <map>

#include "emit/cuda.hpp"
#include "passes/passes.hpp"

namespace billow::cuda {

Pipeline::Pipeline(const ir::Verified& program)
    : workgroup_size(program->options.workgroup_size),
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
  return *static_cast<const Pipeline&>(*dispatch.pipeline).forms_.at(dispatch.indirect ? 1 : 0);
}

void Pipeline::prepare(const Toolchain& tools, std::span<const runtime::Command> commands) {
  std::map<const runtime::Lazy<Form>*, std::future<void>> compiling;
  for (const runtime::Command& command : commands) {
    const auto* dispatch = std::get_if<runtime::Dispatch>(&command);
    if (dispatch == nullptr) {
      continue;
    }
    const auto* pipeline = static_cast<const Pipeline*>(dispatch->pipeline);
    const bool is_indirect = dispatch->indirect.has_value();
    const runtime::Lazy<Form>* form = &pipeline->forms_.at(is_indirect ? 1 : 0);
    if (!form->is_ready() && !compiling.contains(form)) {
      compiling[form] = std::async(std::launch::async, [=, &tools] {
        form->get([&] { return pipeline->compile(tools, is_indirect); });
      });
    }
  }
  for (auto& [form, done] : compiling) {
    done.get();
  }
}

}  // namespace billow::cuda
