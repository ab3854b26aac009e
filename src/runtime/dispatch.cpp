/// Records a run of a kernel, with the transfers that its borrowed arguments need.

#include <fmt/format.h>

#include <algorithm>

#include "runtime/arguments.hpp"
#include "runtime/command_list.hpp"

namespace billow {
namespace {

using detail::Region;
using runtime::Binding;

/// The workgroups along each axis. An indirect grid gets the largest width.
using GroupCounts = std::array<u64, 3>;

GroupCounts group_counts(const runtime::Context& context, const ir::Program& program,
                         const Grid& grid) {
  if (grid.indirect) {
    const Region& count = grid.indirect->region();
    runtime::require_own(context, count, "the grid");
    if (count.bytes == 0 || count.offset % 4 != 0) {
      throw Error(ErrorCode::invalid_argument, "the grid's buffer holds no whole word",
                  "pass one with the number of workgroups");
    }
    return {~u32{0}, 1, 1};
  }
  const auto [height, depth] = grid.height_and_depth.value_or(std::array<u64, 2>{1, 1});
  const std::array shape = grid.height_and_depth
                               ? ir::workgroup_shape(program.options)
                               : std::array{program.options.workgroup_size, 1U, 1U};
  GroupCounts counts{grid.count, height, depth};
  for (std::size_t axis = 0; axis < counts.size() && !grid.in_groups; ++axis) {
    counts[axis] = (counts[axis] / shape[axis]) + (counts[axis] % shape[axis] != 0 ? 1 : 0);
  }
  return counts;
}

u32 total_groups(const ir::Program& program, const GroupCounts& counts) {
  f64 groups = 1;  // It cannot overflow, and is exact wherever it is in range.
  for (const u64 count : counts) {
    groups *= static_cast<f64>(count);
  }
  if (groups * program.options.workgroup_size > 0x1p32 || groups >= 0x1p31) {
    throw Error(
        ErrorCode::limit_exceeded,
        fmt::format(
            "kernel `{}` got a grid of {:.0f} workgroups, whose invocations a u32 cannot number",
            program.name, groups),
        "let each invocation loop, or run the kernel several times");
  }
  return static_cast<u32>(groups);
}

std::vector<u32> parameter_words(const ir::Program& program, std::span<const u64> given,
                                 const GroupCounts& counts) {
  std::vector<u32> words;
  for (std::size_t number = 0; number < given.size(); ++number) {
    const ir::Parameter& parameter = program.parameters[number];
    const u64 bits = parameter.grid_axis ? counts.at(*parameter.grid_axis) : given[number];
    for (u32 word = 0; word < ir::word_count(parameter.type); ++word) {
      words.push_back(static_cast<u32>(bits >> (32 * word)));
    }
  }
  return words;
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
  if (!runtime::can_stand_for(element, found->memory->element)) {
    throw fail("holds " + ir::name_of(found->memory->element), "ask for that type");
  }
  return found->region;
}

Outputs Commands::run(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) {
  const runtime::Compiled compiled = context_->compile(kernel);
  runtime::CheckedArguments checked = check_arguments(*context_, *compiled.program, arguments);
  const ir::Program& program = *compiled.program;
  const GroupCounts counts = group_counts(*context_, program, grid);
  runtime::Dispatch dispatch{.pipeline = compiled.pipeline.get(),
                             .parameters = parameter_words(program, checked.parameters, counts),
                             .groups = grid.indirect ? 0 : total_groups(program, counts),
                             .repeats = grid.repeats};
  List::Transaction transaction(*list_);
  if (grid.indirect) {
    dispatch.indirect = list_->use(grid.indirect->slice(0, 1).region());
  }
  const auto bind = [&](const Region& region, u64 element_bytes) {
    // No device binds an empty range.
    const Region bound =
        region.bytes > 0 ? region : context_->allocate(runtime::Heap::device, element_bytes);
    dispatch.bindings.push_back({list_->use(bound).allocation, bound.offset, bound.bytes});
    dispatch.sizes.push_back(static_cast<u32>(region.bytes / element_bytes));
  };

  std::vector<std::pair<std::span<std::byte>, Region>> reads;
  for (Binding& binding : checked.bindings) {
    const ir::MemoryInfo& memory = *binding.memory;
    if (!binding.borrowed) {
      bind(binding.region, ir::byte_size(memory.element));
      continue;
    }
    const auto [bytes, writable, element] = *binding.borrowed;
    binding.region = lend(memory.space == ir::Space::out ? bytes.first(0) : bytes,
                          padded_bytes(memory, bytes.size()));
    bind(binding.region, ir::byte_size(memory.element));
    if (binding.is_written()) {
      reads.emplace_back(writable, binding.region.slice(0, bytes.size(), 1));
    }
  }
  std::shared_ptr<std::vector<u32>> sidecar;
  if (program.has_sidecar()) {
    sidecar = std::make_shared<std::vector<u32>>(ir::sidecar_of(program).count);
    const std::span<std::byte> host = std::as_writable_bytes(std::span(*sidecar));
    bind(reads.emplace_back(host, lend({}, host.size())).second, sizeof(u32));
  }

  list_->add(std::move(dispatch), compiled.pipeline, kernel.name());
  for (const auto& [to, from] : reads) {
    read_bytes(to, from);
  }
  if (sidecar) {
    list_->completions.emplace_back([sidecar, context = context_, verified = compiled.program] {
      context->print_log().add(*verified, *sidecar);
      runtime::report_trap(*verified, *sidecar);
    });
  }
  transaction.commit();
  return Outputs(
      std::make_shared<const Outputs::State>(compiled.program, std::move(checked.bindings)));
}

}  // namespace billow
