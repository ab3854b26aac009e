#include "ir/print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/op_table.hpp"

namespace billow::ir {
namespace {

std::string constant_text(const Instruction& constant) {
  if (constant.type == Type::boolean) {
    return constant.immediate != 0 ? "true" : "false";
  }
  const Type type = constant.type;
  const std::string_view suffix = type == Type::u32   ? ""
                                  : type == Type::i32 ? "i"
                                  : type == Type::f32 ? "f"
                                  : type == Type::u64 ? "l"
                                                      : name_of(type);
  return eval::with_value(type, constant.immediate,
                          [&](auto value) { return fmt::format("{}{}", value, suffix); });
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program), names_(program.code.size()) {}

  std::string run() {
    std::string text = fmt::format("kernel {} workgroup_size {}\n", program_.name,
                                   program_.options.workgroup_size);
    std::size_t depth = 1;
    u32 values = 0;
    for (Id id = 0; id < program_.code.size(); ++id) {
      const Instruction& instruction = program_.code[id];
      const Op op = instruction.op;
      if (op == Op::constant) {
        names_[id] = constant_text(instruction);
        continue;
      }
      depth -= op == Op::else_ || op == Op::end ? 1 : 0;
      text.append(2 * depth, ' ');
      depth += op == Op::else_ || opens_region(op) ? 1 : 0;
      if (instruction.type != Type::none) {
        names_[id] = fmt::format("%{}", values++);
        text += fmt::format("{}: {} = ", names_[id], name_of(instruction.type));
      }
      const std::vector<std::string> parts = arguments(instruction);
      text +=
          fmt::format("{}{}{}\n", info(op).name, parts.empty() ? "" : " ", fmt::join(parts, ", "));
    }
    return text;
  }

 private:
  std::string memory_name(u32 memory) const {
    const std::string& name = program_.memories[memory].name;
    return name.empty() ? fmt::format("@{}", memory) : "@" + name;
  }

  std::string declaration(u32 number) const {
    const MemoryInfo& memory = program_.memories[number];
    const std::string count = memory.count > 0 ? std::to_string(memory.count) : "";
    return fmt::format("{}: {} {}{}", memory_name(number), name_of(memory.space),
                       name_of(memory.element), is_indexed(memory) ? "[" + count + "]" : "");
  }

  std::string place(const Instruction& access) const {
    const MemoryInfo& memory = program_.memories[access.memory];
    std::string text = memory_name(access.memory);
    if (is_indexed(memory)) {
      text += fmt::format("[{}{}]", names_[access.slots[0]], access.unchecked ? " unchecked" : "");
    }
    const std::string& field = memory.element.fields[access.field].name;
    const bool whole = access.type == Type::element || access.op == Op::store_element;
    return whole || field.empty() ? text : text + "." + field;
  }

  std::vector<std::string> arguments(const Instruction& instruction) const {
    std::vector<std::string> parts;
    if (info(instruction.op).on_memory()) {
      parts.push_back(place(instruction));
    }
    for (const Id operand : value_operands(program_, instruction)) {
      parts.push_back(names_[operand]);
    }
    switch (instruction.op) {
      case Op::parameter:
        return {program_.parameters[instruction.immediate].name};
      case Op::declare:
        return {declaration(instruction.memory)};
      case Op::size:
        return {memory_name(instruction.memory)};
      case Op::extract:
      case Op::subgroup_ballot:
        return {parts[0], std::to_string(instruction.field)};
      case Op::check:
        return {parts[0], fmt::format("{:?}", program_.traps[instruction.immediate].tag), parts[1]};
      case Op::print:
        return {fmt::format("{:?}", program_.prints[instruction.immediate].format), parts[0]};
      default:
        return parts;
    }
  }

  const Program& program_;
  std::vector<std::string> names_;
};

}  // namespace

std::string print(const Program& program) {
  return Printer(program).run();
}

}  // namespace billow::ir
