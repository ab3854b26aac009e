#include "emit/wgsl.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "emit/body.hpp"
#include "emit/wgsl_memory.hpp"
#include "emit/wgsl_ops.hpp"
#include "ir/op_table.hpp"

namespace billow::emit {
namespace {

using ir::Instruction;
using ir::Op;

class Writer {
 public:
  explicit Writer(const ir::Program& program)
      : program_(program),
        memory_(program),
        ops_(program),
        body_(program, [](ir::Type) { return std::string("let"); }) {}

  std::string run() {
    const std::string body = body_.write_all(std::bind_front(&Writer::write, this));
    return fmt::format("// Billow kernel `{}`\n\n{}{}\n{}{}{}}}\n", comment_text(program_.name),
                       directives(), memory_.declarations(), ops_.functions(), entry_point(), body);
  }

 private:
  /// The verifier knows that a subgroup agrees on what it shuffles from one lane. WGSL's analysis
  /// does not, and would refuse a branch on that.
  std::string_view directives() const {
    const bool shuffles =
        std::ranges::count(program_.code, Op::subgroup_shuffle, &Instruction::op) > 0;
    return shuffles ? "diagnostic(off, subgroup_uniformity);\n\n" : "";
  }

  std::string entry_point() const {
    const bool subgroups = std::ranges::any_of(program_.code, [](const Instruction& instruction) {
      return ir::info(instruction.op).needs_subgroups();
    });
    return fmt::format(R"(@compute @workgroup_size({})
fn main(
  @builtin(workgroup_id) workgroup_id: vec3<u32>,
  @builtin(local_invocation_index) local_index: u32,
{}) {{
  let group_index = workgroup_id.y * arguments.grid.x + workgroup_id.x;
  if (group_index >= arguments.grid.w) {{ return; }}
)",
                       program_.options.workgroup_size,
                       subgroups ? "  @builtin(subgroup_size) subgroup_size: u32,\n"
                                   "  @builtin(subgroup_invocation_id) subgroup_lane: u32,\n"
                                 : "");
  }

  std::string element(const Instruction& access) const {
    return body_.element(memory_.name(access.memory), access);
  }

  std::string place(const Instruction& access, u32 field) const {
    return element(access) + memory_.member(access.memory, field);
  }

  std::string load(const Instruction& access, u32 field) const {
    return memory_.is_atomic(access.memory, field) ? "atomicLoad(&" + place(access, field) + ")"
                                                   : place(access, field);
  }

  void store(const Instruction& access, const std::string& value) {
    const std::string to = place(access, access.field);
    body_.line(memory_.is_atomic(access.memory, access.field)
                   ? fmt::format("atomicStore(&{}, {});", to, value)
                   : fmt::format("{} = {};", to, value));
  }

  /// naga cannot load an atomic uniformly, so such an element goes through a plain copy.
  void uniform_load(const Instruction& access) {
    std::string source = element(access);
    if (memory_.has_atomics(access.memory)) {
      source = memory_.plain_copy(access.memory);
      body_.line("workgroupBarrier();");
      body_.open("if (local_index == 0u)");
      for (u32 field = 0; field < program_.memories[access.memory].element.fields.size(); ++field) {
        body_.line(fmt::format("{}{} = {};", source, memory_.member(access.memory, field),
                               load(access, field)));
      }
      body_.close();
    }
    body_.define({"workgroupUniformLoad(&" + source + ")"});
  }

  void atomic(const Instruction& access, std::vector<Expression> values) {
    values.insert(values.begin(), {"&" + place(access, access.field)});
    const Expression result = ops_.spell(access, values);
    if (access.op != Op::atomic_compare_exchange) {
      body_.define(result);
      return;
    }
    const std::string old = body_.new_name();
    body_.line(fmt::format("var {}: {};", old, ir::name_of(access.type)));
    body_.open("loop");
    body_.line(fmt::format("let attempt = {};", result.text));
    body_.line(fmt::format("{} = attempt.old_value;", old));
    body_.line(
        fmt::format("if (attempt.exchanged | ({} != {})) {{ break; }}", old, values[1].operand()));
    body_.close();
  }

  void declare(u32 memory) {
    if (program_.memories[memory].space == ir::Space::private_) {
      body_.line(fmt::format("var {} = {}();", memory_.name(memory), memory_.type(memory)));
    }
  }

  void write(const Instruction& instruction, const std::vector<Expression>& x) {
    const u32 memory = instruction.memory;
    // clang-format off
    switch (instruction.op) {
      case Op::parameter:     body_.define({"arguments." + parameter_name(program_, instruction.immediate)}); break;
      case Op::size:          body_.define({"arguments." + memory_.size(memory)}); break;
      case Op::declare:       declare(memory); break;
      case Op::load:          body_.define({load(instruction, instruction.field)}); break;
      case Op::store:         store(instruction, x[0].text); break;
      case Op::load_element:  body_.define({element(instruction)}); break;
      case Op::store_element: body_.line(fmt::format("{} = {};", element(instruction), call(wgsl_vector(program_.memories[memory].element), x).text)); break;
      case Op::extract:       body_.define({x[0].text + memory_.member(program_.code[instruction.slots[0]].memory, instruction.field)}); break;
      case Op::uniform_load:  uniform_load(instruction); break;
      case Op::loop:          body_.open("loop"); break;
      case Op::for_:          body_.open(fmt::format("for (var {0} = {1}; {0} < {2}; {0} += {3})", body_.new_name('j'), x[0].text, x[1].operand(), x[2].text)); break;
      default:
        if (ir::info(instruction.op).is_atomic()) {
          atomic(instruction, x);
        } else {
          body_.define(ops_.spell(instruction, x));
        }
    }
    // clang-format on
  }

  const ir::Program& program_;
  WgslMemory memory_;
  WgslOps ops_;
  Body body_;
};

}  // namespace

std::string wgsl(const ir::Verified& lowered) {
  return Writer(*lowered).run();
}

}  // namespace billow::emit
