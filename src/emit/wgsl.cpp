#include "emit/wgsl.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "emit/naming.hpp"
#include "emit/wgsl_memory.hpp"
#include "emit/wgsl_ops.hpp"
#include "ir/fail.hpp"
#include "ir/op_table.hpp"

namespace billow::emit {
namespace {

using ir::Id;
using ir::Instruction;
using ir::Op;

/// Longer expressions get a name, even if they are used once.
constexpr std::size_t max_inline_length = 64;

class Writer {
 public:
  explicit Writer(const ir::Program& program)
      : program_(program),
        memory_(program),
        ops_(program),
        inlinable_(find_inlinable(program)),
        values_(program.code.size()) {}

  std::string run() {
    for (at_ = 0; at_ < program_.code.size(); ++at_) {
      write(program_.code[at_]);
    }
    std::string text = fmt::format("// Billow kernel `{}`\n\n{}\n", comment_text(program_.name),
                                   memory_.declarations());
    for (const std::string& helper : ops_.helpers()) {
      text += helper + "\n\n";
    }
    return text + entry_point() + body_ + "}\n";
  }

 private:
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

  /// Appends a statement, with the C++ line that it came from where that has changed.
  void line(const std::string& statement) {
    body_.append(2 * depth_, ' ').append(statement);
    std::string source = comment_text(short_location(program_.code[at_].where));
    if (source != source_ && !statement.starts_with('}')) {
      body_ += "  // " + source;
      source_ = std::move(source);
    }
    body_ += '\n';
  }

  void open(const std::string& statement) {
    line(statement + " {");
    ++depth_;
  }

  void close() {
    --depth_;
    line("}");
  }

  std::string new_name(char letter = 'v') {
    values_[at_] = {fmt::format("{}{}", letter, names_++)};
    return values_[at_].text;
  }

  void define(const Expression& value) {
    const Instruction& instruction = program_.code[at_];
    const ir::OpInfo& op = ir::info(instruction.op);
    const bool trivial = op.effect == ir::Effect::pure && instruction.operand_count == 0;
    if (instruction.type == ir::Type::none) {
      line(value.text + ";");
    } else if (trivial || (inlinable_[at_] && value.text.size() <= max_inline_length)) {
      values_[at_] = value;
    } else {
      line(fmt::format("let {} = {};", new_name(), value.text));
    }
  }

  std::vector<Expression> operands(const Instruction& instruction) const {
    std::vector<Expression> found;
    for (const Id operand : ir::value_operands(program_, instruction)) {
      found.push_back(values_[operand]);
    }
    return found;
  }

  std::string element(const Instruction& access) const {
    const std::string name = memory_.name(access.memory);
    return ir::is_indexed(program_.memories[access.memory])
               ? fmt::format("{}[{}]", name, values_[access.slots[0]].text)
               : name;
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
    line(memory_.is_atomic(access.memory, access.field)
             ? fmt::format("atomicStore(&{}, {});", to, value)
             : fmt::format("{} = {};", to, value));
  }

  /// naga cannot load an atomic uniformly, so such an element goes through a plain copy.
  void uniform_load(const Instruction& access) {
    std::string source = element(access);
    if (memory_.has_atomics(access.memory)) {
      source = memory_.plain_copy(access.memory);
      line("workgroupBarrier();");
      open("if (local_index == 0u)");
      for (u32 field = 0; field < program_.memories[access.memory].element.fields.size(); ++field) {
        line(fmt::format("{}{} = {};", source, memory_.member(access.memory, field),
                         load(access, field)));
      }
      close();
    }
    define({"workgroupUniformLoad(&" + source + ")"});
  }

  void atomic(const Instruction& access, std::vector<Expression> values) {
    values.insert(values.begin(), {"&" + place(access, access.field)});
    const Expression result = ops_.spell(access, values);
    if (access.op != Op::atomic_compare_exchange) {
      define(result);
      return;
    }
    const std::string old = new_name();
    line(fmt::format("var {}: {};", old, ir::name_of(access.type)));
    open("loop");
    line(fmt::format("let attempt = {};", result.text));
    line(fmt::format("{} = attempt.old_value;", old));
    line(fmt::format("if (attempt.exchanged | ({} != {})) {{ break; }}", old, values[1].operand()));
    close();
  }

  void declare(u32 memory) {
    if (program_.memories[memory].space == ir::Space::private_) {
      line(fmt::format("var {} = {}();", memory_.name(memory), memory_.type(memory)));
    }
  }

  void write(const Instruction& instruction) {
    const std::vector<Expression> x = operands(instruction);
    const u32 memory = instruction.memory;
    // clang-format off
    switch (instruction.op) {
      case Op::parameter:     define({"arguments." + memory_.parameter(instruction.immediate)}); break;
      case Op::size:          define({"arguments." + memory_.size(memory)}); break;
      case Op::declare:       declare(memory); break;
      case Op::load:          define({load(instruction, instruction.field)}); break;
      case Op::store:         store(instruction, x[0].text); break;
      case Op::load_element:  define({element(instruction)}); break;
      case Op::store_element: line(fmt::format("{} = {};", element(instruction), call(ir::name_of(program_.memories[memory].element), x).text)); break;
      case Op::extract:       define({x[0].text + memory_.member(program_.code[instruction.slots[0]].memory, instruction.field)}); break;
      case Op::uniform_load:  uniform_load(instruction); break;
      case Op::if_:           open("if (" + x[0].text + ")"); break;
      case Op::else_:         --depth_; open("} else"); break;
      case Op::loop:          open("loop"); break;
      case Op::for_:          open(fmt::format("for (var {0} = {1}; {0} < {2}; {0} += {3})", new_name('j'), x[0].text, x[1].operand(), x[2].text)); break;
      case Op::end:           close(); break;
      case Op::break_: case Op::continue_: case Op::return_:
        line(fmt::format("{};", ir::info(instruction.op).name));
        break;
      default:
        if (ir::info(instruction.op).is_atomic()) {
          atomic(instruction, x);
        } else {
          define(ops_.spell(instruction, x));
        }
    }
    // clang-format on
  }

  const ir::Program& program_;
  WgslMemory memory_;
  WgslOps ops_;
  std::vector<bool> inlinable_;
  std::vector<Expression> values_;
  Id at_ = 0;
  u32 names_ = 0;
  std::size_t depth_ = 1;
  std::string source_;
  std::string body_;
};

}  // namespace

std::string wgsl(const ir::Verified& lowered) {
  return Writer(*lowered).run();
}

}  // namespace billow::emit
