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
  std::string key = ir::print(program) +
                    (program.options.bounds == Bounds::trap ? "trap" : "guard") +
                    (program.options.optimize ? "" : " as written");
  key += std::to_string(program.options.resident_groups);
  for (const ir::MemoryInfo& memory : program.memories) {
    key += fmt::format(";{}{}", memory.hints.read_once, memory.hints.write_once);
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

std::shared_ptr<PipelineCache::Entry> PipelineCache::find(
    std::string content, const std::function<std::unique_ptr<Pipeline>()>& compile) {
  auto known = by_content_.find(content);
  if (known != by_content_.end()) {
    ++statistics_.pipelines.hits;
  } else {
    auto entry = std::make_shared<Entry>(compile());
    if (by_content_.size() == max_pipelines) {
      by_content_.erase(std::ranges::min_element(
          by_content_, {}, [](const auto& old) { return old.second->last_use; }));
    }
    known = by_content_.emplace(std::move(content), std::move(entry)).first;
    ++statistics_.pipelines.misses;
    statistics_.pipelines.entries = by_content_.size();
  }
  known->second->last_use = ++clock_;
  return known->second;
}

Compiled PipelineCache::get(const Kernel& kernel) {
  if (const auto known = by_kernel_.find(kernel.definition()); known != by_kernel_.end()) {
    if (const std::shared_ptr<Entry> entry = known->second.entry.lock()) {
      ++statistics_.pipelines.hits;
      entry->last_use = ++clock_;
      return {known->second.program, entry->pipeline};
    }
  }
  std::erase_if(by_kernel_,
                [](const auto& old) { return old.first.expired() || old.second.entry.expired(); });

  const ir::Verified program = record(kernel, backend_.info().limits);
  if (gate_) {
    gate_(program);
  }
  const std::shared_ptr<Entry> entry =
      find(content_of(*program), [&] { return backend_.compile(program); });
  by_kernel_.emplace(kernel.definition(), Recorded{program, entry});
  return {program, entry->pipeline};
}

std::shared_ptr<const Pipeline> PipelineCache::get_wgsl(const std::string& source) {
  if (gate_) {
    throw Error(ErrorCode::uncertified, "a certificate cannot cover raw WGSL",
                "open the device without one");
  }
  const auto compile = [&] {
    std::unique_ptr<Pipeline> pipeline = backend_.compile_wgsl(source);
    if (!pipeline) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("the {} back end does not run WGSL", backend_.info().backend),
                  "open the device `wgpu`");
    }
    return pipeline;
  };
  return find("wgsl " + source, compile)->pipeline;
}

}  // namespace billow::runtime
