#include "runtime/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/evaluate.hpp"
#include "ir/fail.hpp"
#include "runtime/command_list.hpp"

namespace billow::runtime {
namespace {

using detail::Region;

class ArgumentChecker {
 public:
  ArgumentChecker(const Context& context, const ir::Program& program)
      : context_(context), program_(program) {
    checked_.parameters.resize(program.parameters.size());
  }

  CheckedArguments check(std::span<const Argument> given) {
    const std::size_t count = program_.arguments.size();
    if (given.size() < count) {
      at_ = given.size();
      fail(fmt::format("is missing: it takes {} arguments and got {}", count, given.size()),
           "pass one for each parameter of its body, in order");
    }
    if (given.size() > count) {
      at_ = count - 1;
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("kernel `{}` takes {} arguments and got {}", program_.name, count,
                              given.size()),
                  count == 0 ? "pass none"
                             : fmt::format("pass nothing after {}; workgroup memory and the trap "
                                           "sidecar are not the caller's",
                                           subject()));
    }
    for (at_ = 0; at_ < given.size(); ++at_) {
      const ir::Argument& wanted = program_.arguments[at_];
      if (wanted.is_binding) {
        add_binding(program_.memories[wanted.number], given[at_]);
      } else {
        checked_.parameters[wanted.number] =
            bits_for(program_.parameters[wanted.number].type, given[at_]);
      }
    }
    return std::move(checked_);
  }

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

  /// An integer of another type will do if it fits, as a plain `3` does for a `u32`.
  u64 bits_for(ir::Type type, const Argument& argument) const {
    const auto* number = std::get_if<Argument::Number>(&argument.value());
    if (number != nullptr && number->type == type) {
      return number->bits;
    }
    if (number != nullptr && !ir::is_float(number->type) && !ir::is_float(type)) {
      const u64 bits = ir::eval::convert({number->type, type, &number->bits});
      if (ir::eval::real_of(type, bits) == ir::eval::real_of(number->type, number->bits)) {
        return bits;
      }
    }
    fail(fmt::format("is {} and got {}", ir::name_of(type),
                     number != nullptr ? ir::name_of(number->type) : "a buffer"),
         "pass a value of that type");
  }

  void add_binding(const ir::MemoryInfo& memory, const Argument& argument) {
    Binding binding{.memory = &memory};
    if (const auto* resident = std::get_if<Argument::Resident>(&argument.value())) {
      binding.region = resident_range(memory, *resident);
      check_placement(binding);
    } else if (const auto* borrowed = std::get_if<Argument::Borrowed>(&argument.value())) {
      binding.borrowed = *borrowed;
      check_borrowed(binding, *borrowed);
    } else {
      fail("is a buffer and got a scalar", "pass a Buffer or host memory");
    }
    checked_.bindings.push_back(std::move(binding));
  }

  static u64 fixed_bytes(const ir::MemoryInfo& memory) {
    return u64{ir::fixed_count(memory)} * ir::byte_size(memory.element);
  }

  void check_contents(const ir::MemoryInfo& memory, const ir::Element* element, u64 bytes) const {
    if (!can_stand_for(element, memory.element)) {
      fail(fmt::format("holds {} and got {}", ir::name_of(memory.element), ir::name_of(*element)),
           "pass that type, or view the buffer with `as<T>()`");
    }
    const u64 limit = context_.info().limits.binding_bytes;
    if (fixed_bytes(memory) == 0 && bytes > limit - (limit % ir::byte_size(memory.element))) {
      fail(fmt::format("got {} bytes, and this device binds at most {}", bytes, limit),
           "run the kernel on one slice at a time", ErrorCode::limit_exceeded);
    }
  }

  void check_borrowed(const Binding& binding, const Argument::Borrowed& borrowed) const {
    const u64 bytes = borrowed.bytes.size();
    check_contents(*binding.memory, borrowed.element, bytes);
    if (const u64 room = fixed_bytes(*binding.memory); room > 0 && bytes > room) {
      fail(fmt::format("holds {} bytes and got {} to start with", room, bytes),
           "pass no more than its fixed count, or raise that");
    }
    if (binding.is_written() && borrowed.writable.size() != bytes) {
      fail("is written, and got const or temporary host memory",
           "pass memory that can take the result");
    }
    for (const Binding& other : checked_.bindings) {
      if (binding.is_written() && other.is_written() && other.borrowed &&
          overlap(borrowed.bytes, other.borrowed->bytes)) {
        fail_for_overlap(other);
      }
    }
  }

  static bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
    const std::less<> before;
    return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
           before(b.data(), a.data() + a.size());
  }

  [[noreturn]] void fail_for_overlap(const Binding& other) const {
    fail(fmt::format("overlaps `{}`, and both are writable", other.memory->name),
         "pass ranges that are apart, or one binding");
  }

  /// The part of the buffer that the kernel sees.
  Region resident_range(const ir::MemoryInfo& memory, const Argument::Resident& resident) const {
    const Region& region = resident.region;
    if (!region.storage || &region.storage->context() != &context_) {
      require_own(context_, region, subject());
    }
    check_contents(memory, resident.element, region.bytes);
    const u64 needed = fixed_bytes(memory);
    if (region.bytes < needed) {
      fail(fmt::format("needs {} bytes and got a buffer of {}", needed, region.bytes),
           "allocate at least its fixed count");
    }
    if (needed == 0 && region.bytes % ir::byte_size(memory.element) != 0) {
      fail(fmt::format("got {} bytes, which end inside an element", region.bytes),
           "slice the buffer, or view it with `as<T>()`");
    }
    return {region.storage, region.offset, needed > 0 ? needed : region.bytes};
  }

  void check_placement(const Binding& binding) const {
    const Region& region = binding.region;
    if (region.bytes == 0) {
      return;
    }
    if (const u32 alignment = ir::alignment_of(binding.memory->element);
        region.offset % alignment != 0) {
      fail(fmt::format("got a slice that starts at byte {}, inside an element", region.offset),
           fmt::format("start it at a multiple of {} bytes", alignment));
    }
    if (const u64 limit =
            context_.info().limits.binding_bytes - (region.offset % binding_alignment);
        region.bytes > limit) {
      fail(fmt::format("got {} bytes, and from that start this device binds at most {}",
                       region.bytes, limit),
           "run the kernel on one slice at a time", ErrorCode::limit_exceeded);
    }
    for (const Binding& other : checked_.bindings) {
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
        fail_for_overlap(other);
      }
    }
  }

  const Context& context_;
  const ir::Program& program_;
  std::size_t at_ = 0;
  CheckedArguments checked_;
};

}  // namespace

bool can_stand_for(const ir::Element* given, const ir::Element& wanted) {
  const auto layout = [](const ir::Field& field) { return std::pair(field.type, field.padding); };
  return given == nullptr || std::ranges::equal(wanted.fields, given->fields, {}, layout, layout);
}

CheckedArguments check_arguments(const Context& context, const ir::Program& program,
                                 std::span<const Argument> given) {
  return ArgumentChecker(context, program).check(given);
}

}  // namespace billow::runtime

void billow::detail::fail_for_argument(const std::string& value, ir::Type type,
                                       const Location& where) {
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{}: the argument {} does not fit its type, {}", short_location(where),
                          value, ir::name_of(type)),
              "pass a value in the type's range, or cast it if you mean its low bits");
}
