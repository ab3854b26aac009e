#include "emit/cuda.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "emit/body.hpp"
#include "emit/cuda_ops.hpp"
#include "emit/naming.hpp"
#include "ir/op_table.hpp"

namespace billow::emit {
namespace {

using ir::Instruction;
using ir::Op;

constexpr const char* module_text = R"(// Billow kernel `{name}`

#ifndef BILLOW_RESIDENT_LANES
#define BILLOW_RESIDENT_LANES 1024
#endif
constexpr unsigned workgroup_size = {size};
#define at_most_resident(groups) (groups * workgroup_size < BILLOW_RESIDENT_LANES ? groups : BILLOW_RESIDENT_LANES / workgroup_size)
{prelude}
{structs}OP void run_group(u32 group_index, u32 group_count{parameters}) {{
{shared}{body}}}

#ifndef BILLOW_INDIRECT
extern "C" __global__ __launch_bounds__({bounds}) void {entry}(u32 group_count{parameters}) {{
  run_group(blockIdx.x, group_count{arguments});
}}
#else
extern "C" __global__ __launch_bounds__({bounds}) void {entry}(const u32* count{parameters}) {{
  const u32 group_count = min(*count, 0x80000000u);
  for (u32 group = blockIdx.x; group < group_count; group += gridDim.x) {{
    run_group(group, group_count{arguments});
    __syncthreads();
  }}
}}
#endif
)";

/// In a program of this many instructions, NVRTC's own unrolling adds up to half to the time that
/// it takes, and gains nothing on what `passes::unroll` has done.
constexpr std::size_t long_program = 1500;

std::string let(ir::Type type) {
  return fmt::format("const {}", type == ir::Type::element ? "auto" : ir::name_of(type));
}

class Writer {
 public:
  explicit Writer(const ir::Program& program) : program_(program), body_(program, let) {}

  std::string run() {
    const std::string body = body_.write_all(std::bind_front(&Writer::write, this));
    std::string parameters;
    std::string arguments;
    const auto add = [&](std::string_view type, const std::string& name) {
      parameters += fmt::format(",\n    {} {}", type, name);
      arguments += ", " + name;
    };
    for (std::size_t number = 0; number < program_.parameters.size(); ++number) {
      add(ir::name_of(program_.parameters[number].type), parameter_name(program_, number));
    }
    for (const u32 memory : program_.bindings()) {
      // `__restrict__` would let the compiler move a written binding's accesses past a barrier.
      const bool is_read_only = ir::is_read_only(program_.memories[memory].space);
      add(is_read_only ? "const " + type_of(memory) + "* __restrict__" : type_of(memory) + "*",
          name(memory));
    }
    for (const u32 memory : program_.bindings()) {
      add("u32", name(memory) + "_size");
    }
    std::string structs;
    for (const auto& [members, type] : structs_) {
      structs += fmt::format("struct {} {{\n{}}};\n\n", type, members);
    }
    using namespace fmt::literals;
    return fmt::format(module_text, "name"_a = comment_text(program_.name),
                       "size"_a = program_.options.workgroup_size, "bounds"_a = bounds(),
                       "prelude"_a = cuda_prelude, "structs"_a = structs,
                       "parameters"_a = parameters, "arguments"_a = arguments, "shared"_a = shared_,
                       "body"_a = body, "entry"_a = cuda_entry(program_));
  }

 private:
  std::string name(u32 memory) const { return memory_name(program_, memory); }

  std::string bounds() const {
    const u32 groups = program_.options.resident_groups;
    return groups > 0 ? fmt::format("workgroup_size, at_most_resident({})", groups)
                      : "workgroup_size";
  }

  std::string type_of(u32 memory) {
    const ir::Element& element = program_.memories[memory].element;
    if (element.vector) {
      return ir::name_of(element);
    }
    if (element.fields.size() == 1) {
      return std::string(ir::name_of(element.fields[0].type));
    }
    std::string members;
    for (u32 field = 0; field < element.fields.size(); ++field) {
      members += fmt::format("  {} {};\n", ir::name_of(element.fields[field].type),
                             member_name(element, field).substr(1));
      if (element.fields[field].padding > 0) {
        members += fmt::format("  u8 padding{}[{}];\n", field, element.fields[field].padding);
      }
    }
    return structs_
        .try_emplace(members,
                     fmt::format("{}_{}t", identifier(element.name, "Struct"), structs_.size()))
        .first->second;
  }

  void declare(u32 memory) {
    const ir::MemoryInfo& info = program_.memories[memory];
    const std::string variable = fmt::format("{} {}{}", type_of(memory), name(memory),
                                             info.count > 0 ? fmt::format("[{}]", info.count) : "");
    if (info.space == ir::Space::private_) {
      body_.line(variable + "{};");
    } else if (info.space == ir::Space::workgroup) {
      shared_ += fmt::format("  __shared__ __align__(16) {};\n", variable);
    }
  }

  /// The field, or for a load or store of an element, all of it.
  std::string place(const Instruction& access) const {
    const ir::MemoryInfo& memory = program_.memories[access.memory];
    if (ir::bytes_moved(access.op) > 0) {
      return body_.element(fmt::format("((u8*){})", name(access.memory)), access);
    }
    const bool is_whole = access.type == ir::Type::element || access.op == Op::store_element;
    return body_.element(name(access.memory), access) +
           (memory.space == ir::Space::uniform ? "[0]" : "") +
           (is_whole ? "" : member_name(memory.element, access.field));
  }

  Hints hints(const Instruction& access) const {
    const ir::MemoryInfo& memory = program_.memories[access.memory];
    return ir::is_binding(memory.space) ? memory.hints : Hints{};
  }

  Expression load(const Instruction& access) const {
    return {hints(access).read_once ? "load_once(&" + place(access) + ")" : place(access)};
  }

  void store(const Instruction& access, const std::string& value) {
    body_.line(hints(access).write_once ? fmt::format("store_once(&{}, {});", place(access), value)
                                        : fmt::format("{} = {};", place(access), value));
  }

  void store_vector(const Instruction& access, const std::vector<Expression>& parts) {
    const std::string list = call("", parts).text;
    store(access, fmt::format("{}{{{}}}", type_of(access.memory), list.substr(1, list.size() - 2)));
  }

  void open_loop(const std::string& header) {
    if (program_.code.size() >= long_program) {
      body_.line("_Pragma(\"unroll 1\")");
    }
    body_.open(header);
  }

  void uniform_load(const Instruction& access) {
    body_.line("__syncthreads();");
    body_.define({place(access)});
    body_.line("__syncthreads();");
  }

  void write(const Instruction& instruction, std::vector<Expression> x) {
    // clang-format off
    switch (instruction.op) {
      case Op::parameter:     body_.define({parameter_name(program_, instruction.immediate)}); break;
      case Op::size:          body_.define({name(instruction.memory) + "_size"}); break;
      case Op::declare:       declare(instruction.memory); break;
      case Op::load:
      case Op::load_element:  body_.define(load(instruction)); break;
      case Op::load8:         body_.define(call("u32", std::array{load(instruction)})); break;
      case Op::store8:        store(instruction, call("u8", x).text); break;
      case Op::store:         store(instruction, x[0].text); break;
      case Op::store_element: store_vector(instruction, x); break;
      case Op::extract:       body_.define({x[0].text + member_name(program_.memories[program_.code[instruction.slots[0]].memory].element, instruction.field)}); break;
      case Op::uniform_load:  uniform_load(instruction); break;
      case Op::loop:          open_loop("for (;;)"); break;
      case Op::for_:          open_loop(fmt::format("for (u32 {0} = {1}; {0} < {2}; {0} += {3})", body_.new_name('j'), x[0].text, x[1].operand(), x[2].text)); break;
      default:
        if (ir::info(instruction.op).is_atomic()) {
          x.insert(x.begin(), {"&" + place(instruction)});
        }
        body_.define(spell_in_cuda(program_, instruction, x));
    }
    // clang-format on
  }

  const ir::Program& program_;
  Body body_;
  std::string shared_;
  std::map<std::string, std::string> structs_;  ///< Members, and their struct.
};

}  // namespace

std::string cuda(const ir::Verified& lowered) {
  return Writer(*lowered).run();
}

std::string cuda_entry(const ir::Program& program) {
  return identifier(program.name, "a") + "_kernel";
}

}  // namespace billow::emit
