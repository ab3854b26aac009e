/// Records a run of a kernel, with the transfers that its borrowed arguments need.

#include <fmt/format.h>

#include <algorithm>

#include "ir/fail.hpp"
#include "runtime/arguments.hpp"
#include "runtime/command_list.hpp"

namespace billow {
namespace {

using detail::Region;
using runtime::Binding;

u32 group_count(const runtime::Context& context, const ir::Program& program, const Grid& grid) {
  if (grid.indirect) {
    const Region& count = grid.indirect->region();
    runtime::require_own(context, count, "the grid");
    if (count.bytes == 0 || count.offset % 4 != 0) {
      throw Error(ErrorCode::invalid_argument, "the grid's buffer holds no whole word",
                  "pass one with the number of workgroups");
    }
    return 0;
  }
  const u64 size = program.options.workgroup_size;
  const u64 groups =
      grid.in_groups ? grid.count : (grid.count / size) + (grid.count % size != 0 ? 1 : 0);
  if (groups > (u64{1} << 32) / size || groups >= (u64{1} << 31)) {
    throw Error(
        ErrorCode::limit_exceeded,
        fmt::format(
            "kernel `{}` got a grid of {} workgroups, whose invocations a u32 cannot number",
            program.name, groups),
        "let each invocation loop, or run the kernel several times");
  }
  return static_cast<u32>(groups);
}

using TrapWords = std::array<u32, static_cast<std::size_t>(ir::TrapWord::count)>;

void report_trap(const ir::Program& program, const TrapWords& words) {
  const auto word = [&](ir::TrapWord which) { return words.at(static_cast<std::size_t>(which)); };
  if (word(ir::TrapWord::taken) != 0) {
    const ir::TrapSite& site = program.traps.at(word(ir::TrapWord::site));
    const std::vector<std::string> tags = program.trap_tags();
    throw Error(
        ErrorCode::trap,
        fmt::format("kernel `{}`, {}: check `{}` failed with value {} in invocation {} (code {})",
                    program.name, short_location(site.where), site.tag, word(ir::TrapWord::value),
                    word(ir::TrapWord::invocation),
                    1 + (std::ranges::find(tags, site.tag) - tags.begin())),
        "correct the kernel or its input; the run's outputs are not to be trusted");
  }
}

/// Its size on the device.
u64 padded_bytes(const ir::MemoryInfo& memory, u64 borrowed_bytes) {
  const u64 element = ir::byte_size(memory.element);
  return element * std::max<u64>(ir::fixed_count(memory), (borrowed_bytes + element - 1) / element);
}

}  // namespace

struct Outputs::State {
  ir::Verified program;
  std::vector<Binding> bindings;
};

Region Outputs::find(std::string_view name, const ir::Element* element) const {
  const auto fail = [&](std::string_view problem, const std::string& fix) {
    return Error(ErrorCode::invalid_argument,
                 fmt::format("output `{}` of kernel `{}` {}", name, state_->program->name, problem),
                 fix);
  };
  const auto found = std::ranges::find_if(state_->bindings, [&](const Binding& binding) {
    return binding.is_written() && binding.memory->name == name;
  });
  if (found == state_->bindings.end()) {
    throw fail("does not exist", "name one of its Out or InOut arguments");
  }
  if (found->borrowed) {
    throw fail("was borrowed, so its result is on the host", "pass a Buffer for it");
  }
  if (!runtime::can_stand_for(element, found->memory->element)) {
    throw fail("holds " + ir::name_of(found->memory->element), "ask for that type");
  }
  return found->region;
}

Outputs Commands::run(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) {
  const runtime::Compiled compiled = context_->compile(kernel);
  runtime::CheckedArguments checked = check_arguments(*context_, *compiled.program, arguments);
  runtime::Dispatch dispatch{.pipeline = compiled.pipeline.get(),
                             .parameters = std::move(checked.parameters),
                             .groups = group_count(*context_, *compiled.program, grid),
                             .repeats = grid.repeats};
  List::Transaction transaction(*list_);
  if (grid.indirect) {
    dispatch.indirect = list_->use(grid.indirect->slice(0, 1).region());
  }
  const auto bind = [&](const Region& region, u64 element_bytes) {
    // No device binds an empty range.
    dispatch.bindings.push_back(list_->use(
        region.bytes > 0 ? region : context_->allocate(runtime::Heap::device, element_bytes)));
    dispatch.sizes.push_back(static_cast<u32>(region.bytes / element_bytes));
  };

  std::vector<std::pair<std::span<std::byte>, Region>> reads;
  for (const Binding& binding : checked.bindings) {
    const ir::MemoryInfo& memory = *binding.memory;
    if (!binding.borrowed) {
      bind(binding.region, ir::byte_size(memory.element));
      continue;
    }
    const auto [bytes, writable, element] = *binding.borrowed;
    const Region copy = lend(memory.space == ir::Space::out ? bytes.first(0) : bytes,
                             padded_bytes(memory, bytes.size()));
    bind(copy, ir::byte_size(memory.element));
    if (binding.is_written()) {
      reads.emplace_back(writable, copy.slice(0, bytes.size(), 1));
    }
  }
  std::shared_ptr<TrapWords> trap;
  if (compiled.program->can_trap()) {
    trap = std::make_shared<TrapWords>();
    bind(reads.emplace_back(std::as_writable_bytes(std::span(*trap)), lend({}, sizeof(TrapWords)))
             .second,
         sizeof(u32));
  }

  list_->add(std::move(dispatch), compiled.pipeline, kernel.name());
  for (const auto& [to, from] : reads) {
    read_bytes(to, from);
  }
  if (trap) {
    list_->completions.emplace_back(
        [trap, program = compiled.program] { report_trap(*program, *trap); });
  }
  transaction.commit();
  return Outputs(
      std::make_shared<const Outputs::State>(compiled.program, std::move(checked.bindings)));
}

}  // namespace billow
