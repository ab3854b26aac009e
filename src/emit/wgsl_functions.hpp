#pragma once

/// The functions that a WGSL module needs beside the built-in ones.

#include <map>
#include <string>
#include <string_view>

#include "billow/ir.hpp"

namespace billow::emit {

class WgslFunctions {
 public:
  explicit WgslFunctions(const Limits& target) : has_int64_(target.int64) {}

  /// Adds a function of the library, with those that it calls.
  void use(std::string_view name);
  /// The same for a function of the caller's. `rest` starts at its parameters.
  void define(std::string_view name, std::string_view rest);

  std::string text() const;

 private:
  bool has_int64_;
  std::map<std::string, std::string, std::less<>> used_;
};

/// The library's functions of floats, as WGSL source.
extern const std::string_view wgsl_maths;

}  // namespace billow::emit
