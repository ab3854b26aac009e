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
      key += fmt::format("{}{:?}{}", ir::name_of(field.type), field.name, field.padding);
    }
  }
  // Names need not be unique.
  for (const ir::Instruction& instruction : program.code) {
    key += fmt::format(",{}.{}.{}", instruction.memory, instruction.field, instruction.immediate);
  }
  return key;
}

}  // namespace

void PipelineCache::note_use(Entry& entry, bool is_hit) {
  const std::scoped_lock lock(mutex_);
  ++(is_hit ? statistics_.hits : statistics_.misses);
  entry.last_use = statistics_.hits + statistics_.misses;
  while (by_content_.size() > max_pipelines) {
    by_content_.erase(std::ranges::min_element(
        by_content_, {}, [](const auto& old) { return old.second->last_use; }));
  }
}

std::shared_ptr<PipelineCache::Entry> PipelineCache::find(
    const std::string& content, const std::function<std::unique_ptr<Pipeline>()>& compile) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Entry> entry =
      by_content_.try_emplace(content, std::make_shared<Entry>()).first->second;
  lock.unlock();
  bool is_hit = true;
  try {
    entry->pipeline.get([&] {
      is_hit = false;
      return compile();
    });
  } catch (...) {
    lock.lock();
    by_content_.erase(content);
    throw;
  }
  note_use(*entry, is_hit);
  return entry;
}

std::shared_ptr<PipelineCache::Recorded> PipelineCache::slot_for(const Kernel& kernel) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = by_kernel_.find(kernel.definition()); known != by_kernel_.end()) {
    return known->second;
  }
  std::erase_if(by_kernel_, [](const auto& old) { return old.first.expired(); });
  return by_kernel_[kernel.definition()] = std::make_shared<Recorded>();
}

Compiled PipelineCache::get(const Kernel& kernel) {
  const std::shared_ptr<Recorded> recorded = slot_for(kernel);
  const std::scoped_lock lock(recorded->mutex);
  if (const std::shared_ptr<Entry> entry = recorded->entry.lock(); entry && recorded->program) {
    note_use(*entry, true);
    return {*recorded->program, *entry->pipeline};
  }
  const ir::Verified program = record(kernel, backend_.info().limits);
  if (gate_) {
    gate_(program);
  }
  const std::shared_ptr<Entry> entry =
      find(content_of(*program), [&] { return backend_.compile(program); });
  recorded->program = program;
  recorded->entry = entry;
  return {program, *entry->pipeline};
}

CacheStatistics PipelineCache::statistics() {
  const std::scoped_lock lock(mutex_);
  return {statistics_.hits, statistics_.misses, by_content_.size()};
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
  return *find("wgsl " + source, compile)->pipeline;
}

}  // namespace billow::runtime
