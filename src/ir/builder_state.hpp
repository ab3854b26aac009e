#pragma once

/// The inside of a `Builder`, which the typed language shares.

#include <map>

#include "ir/program.hpp"

namespace billow::ir {

/// Checks here are those without which an instruction cannot be stored; the rest are `verify`'s.
struct Builder::State {
  /// A library's device function that is being recorded, and the line that called it.
  struct Call {
    std::string_view file;
    Location caller;
  };

  State();

  [[noreturn]] void fail(const Location& where, const std::string& problem,
                         const std::string& fix) const;
  void require(bool holds, const Location& where, const char* problem, const char* fix) const;
  void require_own(u32 builder, const Location& where) const;

  /// The user's line that `where` stands for.
  Location blamed(Location where) const;
  Value append(Instruction instruction, std::span<const Value> operands = {});
  u64 add_trap(const std::string& tag, const Location& where);
  /// The workgroups of the grid along an axis, as a parameter that the runtime passes.
  Value grid_size(u32 axis, const Location& where);

  Program program;
  u32 serial;  ///< No other builder has it, so a value from another kernel is known.
  std::vector<Call> calls;
  /// Constants whose sign changed to fit their type, such as -1 for a `u32`, as they were written.
  std::map<Id, std::string> wrapped_constants;

 private:
  void check_constants(const Instruction& instruction) const;
};

/// A scalar's bits as one or two `u32`s, the low one first, and back.
std::vector<Value> to_words(Builder& builder, Value value, const Location& where);
Value from_words(Builder& builder, Type type, std::span<const Value> words, const Location& where);

}  // namespace billow::ir
