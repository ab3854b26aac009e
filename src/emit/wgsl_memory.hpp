#pragma once

/// The names and WGSL types of a program's arguments and memory.

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "emit/naming.hpp"

namespace billow::emit {

/// A narrow integer is held extended to 32 bits, and a 16-bit float as its bits.
std::string_view wgsl_type(ir::Type type);
std::string wgsl_vector(const ir::Element& element);

class WgslMemory {
 public:
  explicit WgslMemory(const ir::Program& program);

  /// Structs, bindings and workgroup memory.
  const std::string& declarations() const { return declarations_; }

  std::string name(u32 memory) const { return memory_name(program_, memory); }
  const std::string& type(u32 memory) const { return types_[memory]; }
  std::string member(u32 memory, u32 field) const {
    return member_name(program_.memories[memory].element, field);
  }
  std::string size(u32 memory) const;

  /// In WGSL a field is atomic for all its accesses or for none.
  bool is_atomic(u32 memory, u32 field) const { return atomic_.contains({memory, field}); }
  bool has_atomics(u32 memory) const;
  /// The plain variable through which `uniform_load` reads memory that has atomic fields.
  std::string plain_copy(u32 memory) const { return name(memory) + "_plain"; }

 private:
  std::string element_type(u32 memory, bool with_atomics);
  std::string declare_arguments() const;

  const ir::Program& program_;
  std::set<std::pair<u32, u32>> atomic_;
  std::vector<std::string> types_;
  std::vector<std::pair<std::string, std::string>> structs_;  ///< Members, and their struct.
  std::string declarations_;
};

}  // namespace billow::emit
