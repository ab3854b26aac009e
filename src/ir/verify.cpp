#include "ir/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/fail.hpp"
#include "ir/op_table.hpp"
#include "ir/verify_size.hpp"

namespace billow::ir {
namespace {

constexpr bool is_scalar(Type type) {
  return type != Type::none && type != Type::element;
}

class Verifier {
 public:
  explicit Verifier(const Program& program)
      : program_(program),
        value_region_(program.code.size()),
        memory_region_(program.memories.size()) {}

  void run() {
    for (Id id = 0; id < program_.code.size(); ++id) {
      at_ = &program_.code[id];
      check_scopes();
      check_types();
      check_capabilities();
      if (at_->op == Op::declare) {
        check_declaration(program_.memories[at_->memory]);
        memory_region_[at_->memory] = open_.back().number;
      } else if (info(at_->op).on_memory()) {
        check_access(program_.memories[at_->memory]);
      }
      follow_regions();
      value_region_[id] = open_.back().number;
    }
    require(open_.size() == 1, "close each region with `end`", "a region is never closed");
  }

 private:
  struct Region {
    u32 number;
    Op op;
  };

  template <class... Args>
  void require(bool holds, const char* fix, fmt::format_string<Args...> problem,
               Args&&... args) const {
    if (!holds) {
      reject(program_, *at_, fmt::format(problem, std::forward<Args>(args)...), fix);
    }
  }

  void check_scopes() const {
    for (const Id operand : at_->operands()) {
      require(!closed_[value_region_[operand]],
              "declare a Var before the block, and assign to it inside",
              "a value is used outside the block that made it");
    }
    if (info(at_->op).on_memory() && program_.memories[at_->memory].space == Space::private_) {
      require(!closed_[memory_region_[at_->memory]], "declare it before the block",
              "a variable is used outside the block that declared it");
    }
  }

  void check_types() const {
    const OpInfo& op = info(at_->op);
    const std::span<const Id> operands = value_operands(program_, *at_);
    std::string_view expected = op.operands();
    if (at_->op == Op::store_element) {
      expected = expected.substr(0, program_.memories[at_->memory].element.fields.size());
    }
    require(operands.size() == expected.size(), "pass the operands that its signature lists",
            "`{}` takes {} operands, not {}", op.name, expected.size(), operands.size());
    const Type generic = generic_type(program_, *at_);
    require(op.types == 0 || (op.types & set_of(generic)) != 0, "convert the operand first",
            "`{}` does not take {}", op.name, name_of(generic));
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Type wanted = expected[i] == 'T'   ? generic
                          : expected[i] == 'b' ? Type::boolean
                          : expected[i] == 'u' ? Type::u32
                                               : Type::element;
      const Type given = program_.code[operands[i]].type;
      require(given == wanted, "convert the operand first", "operand {} of `{}` is {}, not {}",
              i + 1, op.name, name_of(given), name_of(wanted));
    }
    require(op.result() != '?' || is_scalar(at_->type), "name a scalar type", "`{}` cannot give {}",
            op.name, name_of(at_->type));
    require(takes(op, generic, at_->type), "use `convert`", "`{}` cannot give {} from {}", op.name,
            name_of(at_->type), name_of(generic));
    require(at_->op != Op::parameter || at_->type != Type::boolean, "pass it as u32",
            "a parameter cannot be bool");
  }

  void require_capability(bool has_it, const char* capability, std::string_view problem) const {
    if (!has_it) {
      reject(program_, *at_, std::string(problem),
             fmt::format("ask `target().{}` while recording, and do without where it is false",
                         capability));
    }
  }

  void check_capabilities() const {
    const Limits& target = program_.target;
    const OpInfo& op = info(at_->op);
    if (op.needs_subgroups()) {
      require_capability(target.subgroups, "subgroups",
                         fmt::format("`{}` needs subgroups, which this device lacks", op.name));
    }
    require(at_->op != Op::subgroup_barrier || target.subgroup_barrier ||
                program_.options.workgroup_size <= target.min_subgroup_size,
            "make the workgroup no larger than `min_subgroup_size`, or use `storage_barrier`",
            "this device has `subgroup_barrier` only in workgroups of up to {} invocations",
            target.min_subgroup_size);
    require_type(at_->type);
    require_capability(
        target.atomics64 || !op.is_atomic() || byte_size(generic_type(program_, *at_)) < 8,
        "atomics64", "this device lacks 64-bit atomics");
  }

  void require_type(Type type) const {
    if (!exists_on(program_.target, type)) {
      require_capability(false, type == Type::f64 ? "float64" : "int64",
                         fmt::format("this device lacks {}", name_of(type)));
    }
  }

  void check_fields(const MemoryInfo& memory) const {
    const std::vector<Field>& fields = memory.element.fields;
    u32 offset = 0;
    for (const Field& field : fields) {
      require(is_scalar(field.type), "name a scalar type", "a field has no type");
      require_type(field.type);
      require(!is_binding(memory.space) || field.type != Type::boolean, "store it as u32",
              "binding `{}` holds bool, which has no layout", memory.name);
      const u32 size = byte_size(field.type);
      const u32 alignment = is_binding(memory.space) ? size : std::min(size, 4U);
      require(offset % alignment == 0 && byte_size(memory.element) % alignment == 0,
              "pad each field to a multiple of the next one's size, and the last of the largest's",
              "field `{}` of `{}` is not aligned", field.name, memory.name);
      offset += size + field.padding;
    }
    const bool alike = std::ranges::all_of(fields, [&](const Field& field) {
      return field.type == fields[0].type && field.padding == 0;
    });
    require(fields.size() > 1 || alike, "give it no padding", "`{}` is a padded scalar",
            memory.name);
    require(!memory.element.vector || (alike && (fields.size() == 2 || fields.size() == 4)),
            "give it two or four fields of one type", "`{}` is not a vector", memory.name);
  }

  void check_declaration(const MemoryInfo& memory) {
    check_fields(memory);
    const u64 bytes = u64{byte_size(memory.element)} * std::max(memory.count, 1U);
    // WGSL holds a narrow variable in a word, and a driver may fail on an array that is too large.
    u64 own_bytes = 0;
    for (const Field& field : memory.element.fields) {
      own_bytes += u64{byte_size(widened(field.type))} * std::max(memory.count, 1U);
    }
    require(memory.space != Space::private_ || own_bytes <= max_private_bytes,
            "use workgroup memory or a buffer; here a narrow element takes 4 bytes",
            "a private array takes {} bytes; the limit is {}", own_bytes, max_private_bytes);
    require(memory.space != Space::uniform || (memory.count == 0 && bytes <= max_uniform_bytes),
            "make it an `In`", "uniform `{}` is not one value of at most {} bytes", memory.name,
            max_uniform_bytes);
    uniforms_ += memory.space == Space::uniform ? 1 : 0;
    require(uniforms_ <= max_uniforms, "merge them into one struct",
            "there are more than {} uniform bindings", max_uniforms);
    require(!is_binding(memory.space) || bytes <= program_.target.binding_bytes, "lower its count",
            "binding `{}` takes {} bytes; this device binds {}", memory.name, bytes,
            program_.target.binding_bytes);
    // WebGPU counts each workgroup variable in steps of 16 bytes.
    workgroup_bytes_ += memory.space == Space::workgroup ? (bytes + 15) / 16 * 16 : 0;
    require(workgroup_bytes_ <= program_.target.workgroup_bytes,
            "size arrays by `target().workgroup_bytes`",
            "workgroup memory reaches {} bytes; this device has {}", workgroup_bytes_,
            program_.target.workgroup_bytes);
  }

  void check_access(const MemoryInfo& memory) const {
    const OpInfo& op = info(at_->op);
    require(!is_indexed(memory) || program_.code[at_->slots[0]].type == Type::u32,
            "convert the index first", "an index is not u32");
    require(!is_read_only(memory.space) || op.effect != Effect::writes, "declare it Out or InOut",
            "input `{}` is written", memory.name);
    require(!op.is_atomic() || (!is_read_only(memory.space) && memory.space != Space::private_),
            "use plain accesses there", "`{}` needs writable, shared memory", op.name);
    require(!op.is_atomic() || !memory.element.vector, "use an array of scalars",
            "`{}` cannot address part of a vector", op.name);
    require(bytes_moved(at_->op) == 0 || (is_indexed(memory) && memory.element.fields.size() == 1 &&
                                          memory.element.fields[0].type == Type::u32),
            "use an array of u32", "`{}` needs an array of words", op.name);
    require(at_->op != Op::uniform_load || memory.space == Space::workgroup,
            "copy the value to workgroup memory first", "`uniform_load` needs workgroup memory");
    require((at_->op != Op::load_element && at_->op != Op::store_element) || memory.element.vector,
            "access its fields one by one", "`{}` needs a vector", op.name);
  }

  void follow_regions() {
    const Op op = at_->op;
    if (op == Op::else_ || op == Op::end) {
      require(op == Op::end ? open_.size() > 1 : open_.back().op == Op::if_,
              "open the region first", "`{}` has no matching start", info(op).name);
      closed_[open_.back().number] = true;
      open_.pop_back();
    }
    if (op == Op::else_ || opens_region(op)) {
      open_.push_back({static_cast<u32>(closed_.size()), op});
      closed_.push_back(false);
    }
    if (op == Op::break_ || op == Op::continue_) {
      const auto is_loop = [](Region region) {
        return region.op == Op::loop || region.op == Op::for_;
      };
      require(std::ranges::any_of(open_, is_loop), "use `return_` to leave the kernel",
              "`{}` is outside any loop", info(op).name);
    }
  }

  const Program& program_;
  const Instruction* at_ = nullptr;
  std::vector<Region> open_{{0, Op::end}};
  std::vector<bool> closed_{false};
  std::vector<u32> value_region_;
  std::vector<u32> memory_region_;
  u64 workgroup_bytes_ = 0;
  std::size_t uniforms_ = 0;
};

void at_most(const Program& program, std::size_t count, std::size_t limit, const char* what,
             const char* fix) {
  if (count > limit) {
    throw Error(
        ErrorCode::invalid_program,
        fmt::format("kernel `{}` has {} {}; the limit is {}", program.name, count, what, limit),
        fix);
  }
}

void check_limits(const Program& program) {
  if (program.options.workgroup_size == 0) {
    throw Error(ErrorCode::invalid_program,
                fmt::format("kernel `{}` has a workgroup size of 0", program.name),
                "use at least 1");
  }
  at_most(program, program.options.workgroup_size, program.target.workgroup_size,
          "invocations in a workgroup", "lower `workgroup_size`");
  std::size_t words = 0;
  for (const Argument& argument : program.arguments) {
    words += argument.is_binding ? 0 : word_count(program.parameters[argument.number].type);
  }
  at_most(program, words, max_parameters, "parameters (one of 64 bits counts twice)",
          "pass a struct in a buffer");
  at_most(program, program.bindings().size(), program.target.bindings,
          "bindings (one is the sidecar, if it traps or prints)", "merge buffers");
}

}  // namespace

void reject(const Program& program, const Instruction& instruction, const std::string& problem,
            const std::string& fix) {
  throw Error(
      ErrorCode::invalid_program,
      fmt::format("kernel `{}`, {}: {}", program.name, short_location(instruction.where), problem),
      fix);
}

void verify_size(const Program& program) {
  at_most(program, program.code.size(), max_instructions, "instructions",
          "turn long C++ loops, which unroll, into `for_`");
  std::ptrdiff_t depth = 0;
  for (const Instruction& instruction : program.code) {
    depth += opens_region(instruction.op) ? 1 : instruction.op == Op::end ? -1 : 0;
    if (std::cmp_greater(depth, max_nesting)) {
      reject(program, instruction, fmt::format("blocks nest more than {} deep", max_nesting),
             "flatten the conditions");
    }
  }
}

Verified verify(Program program) {
  check_limits(program);
  Verifier(program).run();
  verify_uniformity(program);
  return Verified(std::move(program));
}

}  // namespace billow::ir
