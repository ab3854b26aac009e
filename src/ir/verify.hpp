#pragma once

#include <memory>

#include "ir/program.hpp"

namespace billow::ir {

inline constexpr std::size_t max_instructions = 1 << 20;
inline constexpr std::size_t max_nesting = 60;
inline constexpr std::size_t max_parameters = 64;
inline constexpr std::size_t max_uniforms = 8;
inline constexpr u64 max_uniform_bytes = 16384;
inline constexpr u64 max_private_bytes = 8192;

/// A program that has passed `verify`, which alone can make one.
class Verified {
 public:
  const Program& operator*() const { return *program_; }
  const Program* operator->() const { return program_.get(); }

 private:
  explicit Verified(Program program)
      : program_(std::make_shared<const Program>(std::move(program))) {}
  friend Verified verify(Program program);

  std::shared_ptr<const Program> program_;
};

/// Checks types, scopes, access rights, uniformity and the target's limits. Throws an `Error`
/// that points at the C++ which recorded the first offending instruction.
Verified verify(Program program);

/// Throws that error.
[[noreturn]] void reject(const Program& program, const Instruction& instruction,
                         const std::string& problem, const std::string& fix);

/// The part of `verify` that checks that barriers and subgroup ops are reached together.
void verify_uniformity(const Program& program);

}  // namespace billow::ir
