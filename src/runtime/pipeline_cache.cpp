#include "runtime/pipeline_cache.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/print.hpp"
#include "lang/record.hpp"

namespace billow::runtime {
namespace {

constexpr std::size_t max_pipelines = 256;

/// The printed program, and what the printer leaves out that changes the compiled code.
std::string content_of(const ir::Program& program) {
  std::string key =
      ir::print(program) + (program.options.bounds == Bounds::trap ? "trap" : "guard");
  for (const ir::MemoryInfo& memory : program.memories) {
    key += ';';
    for (const ir::Field& field : memory.element.fields) {
      key += fmt::format("{}{:?}", ir::name_of(field.type), field.name);
    }
  }
  // Names need not be unique.
  for (const ir::Instruction& instruction : program.code) {
    key += fmt::format(",{}.{}.{}", instruction.memory, instruction.field, instruction.immediate);
  }
  return key;
}

}  // namespace

Compiled PipelineCache::get(const Kernel& kernel) {
  if (const auto known = by_kernel_.find(kernel.definition()); known != by_kernel_.end()) {
    return known->second;
  }
  std::erase_if(by_kernel_, [](const auto& entry) { return entry.first.expired(); });

  const ir::Verified program = record(kernel, backend_.info().limits);
  std::string content = content_of(*program);
  auto shared = by_content_.find(content);
  if (shared == by_content_.end()) {
    Entry entry{backend_.compile(program)};
    ++statistics_.compilations;
    if (by_content_.size() == max_pipelines) {
      by_content_.erase(std::ranges::min_element(
          by_content_, {}, [](const auto& old) { return old.second.last_use; }));
    }
    shared = by_content_.emplace(std::move(content), std::move(entry)).first;
  }
  shared->second.last_use = ++clock_;
  return by_kernel_.emplace(kernel.definition(), Compiled{program, shared->second.pipeline})
      .first->second;
}

}  // namespace billow::runtime
