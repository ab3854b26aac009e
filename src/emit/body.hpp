#pragma once

/// The statements of a kernel, in a language with C's braces.

#include <functional>

#include "emit/expression.hpp"
#include "ir/program.hpp"

namespace billow::emit {

class Body {
 public:
  /// `let` gives the start of a statement that names a value of some type.
  Body(const ir::Program& program, std::string (*let)(ir::Type));

  /// Calls `write` for each instruction on which the languages differ, with the operands that its
  /// signature lists.
  std::string write_all(
      const std::function<void(const ir::Instruction&, std::vector<Expression>)>& write);

  /// Appends a statement, with the C++ line that it came from where that has changed.
  void line(const std::string& statement);
  void open(const std::string& statement);
  void close();

  /// The current instruction's value. It gets a name unless it can be written where it is used.
  void define(const Expression& value);
  /// A name for that value, which the caller declares.
  std::string new_name(char letter = 'v');
  /// The element that an access names, in the memory of this name.
  std::string element(const std::string& name, const ir::Instruction& access) const;

 private:
  bool write_common(const ir::Instruction& instruction, const std::vector<Expression>& operands);

  const ir::Program& program_;
  std::string (*let_)(ir::Type);
  std::vector<bool> inlinable_;
  std::vector<Expression> values_;
  ir::Id at_ = 0;
  u32 names_ = 0;
  std::size_t depth_ = 1;
  std::string source_;
  std::string text_;
};

}  // namespace billow::emit
