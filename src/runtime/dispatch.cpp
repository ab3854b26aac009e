/// Checks a kernel's arguments against its program, and records the dispatch.

#include <fmt/format.h>

#include <algorithm>

#include "ir/fail.hpp"
#include "runtime/command_list.hpp"

namespace billow {
namespace {

using detail::Region;

/// One of the caller's bindings, checked. Borrowed memory has no region until it is recorded.
struct Binding {
  const ir::MemoryInfo* memory;
  Region region;
  const Argument::Borrowed* borrowed = nullptr;

  bool is_written() const { return memory->space != ir::Space::in; }
};

class ArgumentChecker {
 public:
  ArgumentChecker(const runtime::Context& context, const ir::Program& program)
      : context_(context), program_(program) {}

  void check(std::span<const Argument> given) {
    if (given.size() != program_.arguments.size()) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("kernel `{}` takes {} arguments and got {}", program_.name,
                              program_.arguments.size(), given.size()),
                  "pass one for each parameter of its body, in order");
    }
    for (at_ = 0; at_ < given.size(); ++at_) {
      const ir::Argument& wanted = program_.arguments[at_];
      if (wanted.is_binding) {
        add_binding(program_.memories[wanted.number], given[at_]);
      } else {
        add_parameter(program_.parameters[wanted.number], given[at_]);
      }
    }
  }

  std::vector<u32> parameters;
  std::vector<Binding> bindings;

 private:
  std::string subject() const {
    const ir::Argument& wanted = program_.arguments[at_];
    return fmt::format("argument {} (`{}`) of kernel `{}`", at_,
                       wanted.is_binding ? program_.memories[wanted.number].name
                                         : program_.parameters[wanted.number].name,
                       program_.name);
  }

  [[noreturn]] void fail(const std::string& problem, const std::string& fix,
                         ErrorCode code = ErrorCode::invalid_argument) const {
    throw Error(code, subject() + " " + problem, fix);
  }

  void add_parameter(const ir::Parameter& parameter, const Argument& argument) {
    const auto* number = std::get_if<Argument::Number>(&argument.value());
    // A plain literal such as `3` may stand for a `u32`.
    const bool literal = number != nullptr && number->type == ir::Type::i32 &&
                         parameter.type == ir::Type::u32 && static_cast<i32>(number->bits) >= 0;
    if (number == nullptr || (number->type != parameter.type && !literal)) {
      fail(fmt::format("is {} and got {}", ir::name_of(parameter.type),
                       number != nullptr ? ir::name_of(number->type) : "a buffer"),
           "pass a value of that type");
    }
    parameters.push_back(number->bits);
  }

  void add_binding(const ir::MemoryInfo& memory, const Argument& argument) {
    Binding binding{.memory = &memory,
                    .borrowed = std::get_if<Argument::Borrowed>(&argument.value())};
    if (const auto* resident = std::get_if<Argument::Resident>(&argument.value())) {
      binding.region = resident->region;
      check_contents(memory, *resident->element, binding.region.bytes);
      check_resident(binding);
    } else if (binding.borrowed != nullptr) {
      check_contents(memory, *binding.borrowed->element, binding.borrowed->bytes.size());
      if (binding.is_written() &&
          binding.borrowed->writable.size() != binding.borrowed->bytes.size()) {
        fail("is written, and got const or temporary host memory",
             "pass memory that can take the result");
      }
    } else {
      fail("is a buffer and got a scalar", "pass a Buffer or host memory");
    }
    bindings.push_back(binding);
  }

  void check_contents(const ir::MemoryInfo& memory, const ir::Element& element, u64 bytes) const {
    if (!std::ranges::equal(memory.element.fields, element.fields, {}, &ir::Field::type,
                            &ir::Field::type)) {
      fail(fmt::format("holds {} and got {}", ir::name_of(memory.element), ir::name_of(element)),
           "pass that type, or view the buffer with `as<T>()`");
    }
    if (bytes > context_.info().limits.binding_bytes) {
      fail(fmt::format("got {} bytes, and this device binds at most {}", bytes,
                       context_.info().limits.binding_bytes),
           "run the kernel on one slice at a time", ErrorCode::limit_exceeded);
    }
  }

  void check_resident(const Binding& binding) const {
    const Region& region = binding.region;
    if (!region.storage || &region.storage->context() != &context_) {
      runtime::require_own(context_, region, subject());
    }
    if (region.bytes == 0) {
      return;
    }
    if (region.offset % runtime::binding_alignment != 0) {
      fail(fmt::format("got a slice that starts at byte {}", region.offset),
           "start it at a multiple of 256 bytes, and pass the rest as an index");
    }
    for (const Binding& other : bindings) {
      if (other.region.storage != region.storage || other.region.bytes == 0) {
        continue;
      }
      if (other.is_written() != binding.is_written()) {
        fail(fmt::format("shares a buffer with `{}`, and only one of them is writable",
                         other.memory->name),
             "use two buffers, or one InOut binding");
      }
      if (binding.is_written() && region.offset < other.region.offset + other.region.bytes &&
          other.region.offset < region.offset + region.bytes) {
        fail(fmt::format("overlaps `{}`, and both are writable", other.memory->name),
             "pass ranges that are apart, or one binding");
      }
    }
  }

  const runtime::Context& context_;
  const ir::Program& program_;
  std::size_t at_ = 0;
};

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
  if (groups > (u64{1} << 32) / size || groups > (u64{1} << 31)) {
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
    throw Error(ErrorCode::trap,
                fmt::format("kernel `{}`, {}: check `{}` failed with value {} in invocation {}",
                            program.name, short_location(site.where), site.tag,
                            word(ir::TrapWord::value), word(ir::TrapWord::invocation)),
                "correct the kernel or its input; the run's outputs are not to be trusted");
  }
}

}  // namespace

void Commands::run(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) {
  const runtime::Compiled compiled = context_->compile(kernel);
  ArgumentChecker checked(*context_, *compiled.program);
  checked.check(arguments);
  runtime::Dispatch dispatch{.pipeline = compiled.pipeline.get(),
                             .parameters = std::move(checked.parameters),
                             .groups = group_count(*context_, *compiled.program, grid)};
  if (grid.indirect) {
    dispatch.indirect = list_->use(grid.indirect->slice(0, 1).region());
  }

  for (Binding& binding : checked.bindings) {
    const u64 element_bytes = ir::byte_size(binding.memory->element);
    if (binding.borrowed != nullptr) {
      const bool starts_at_zero = binding.memory->space == ir::Space::out;
      binding.region = context_->allocate(runtime::Heap::device, binding.borrowed->bytes.size(),
                                          starts_at_zero ? Contents::zero : Contents::undefined);
      if (!starts_at_zero) {
        write_bytes(binding.region, binding.borrowed->bytes);
      }
    }
    // No device binds an empty range.
    dispatch.bindings.push_back(list_->use(
        binding.region.bytes > 0 ? binding.region
                                 : context_->allocate(runtime::Heap::device, element_bytes)));
    dispatch.sizes.push_back(static_cast<u32>(binding.region.bytes / element_bytes));
  }
  Region sidecar;
  if (compiled.program->can_trap()) {
    sidecar = context_->allocate(runtime::Heap::device, sizeof(TrapWords), Contents::zero);
    dispatch.bindings.push_back(list_->use(sidecar));
    dispatch.sizes.push_back(std::tuple_size_v<TrapWords>);
  }
  list_->commands.emplace_back(std::move(dispatch));
  list_->pipelines.push_back(compiled.pipeline);
  list_->kernels.push_back(kernel.name());

  for (const Binding& binding : checked.bindings) {
    if (binding.borrowed != nullptr && binding.is_written()) {
      read_bytes(binding.borrowed->writable, binding.region);
    }
  }
  if (sidecar.storage) {
    const auto words = std::make_shared<TrapWords>();
    read_bytes(std::as_writable_bytes(std::span(*words)), sidecar);
    list_->completions.emplace_back(
        [words, program = compiled.program] { report_trap(*program, *words); });
  }
}

}  // namespace billow
