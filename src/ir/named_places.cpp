#include "ir/named_places.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/op_table.hpp"

namespace billow::ir {
namespace {

bool is_plain_load(const Instruction& instruction) {
  return instruction.op == Op::load || instruction.op == Op::load_element;
}

/// The loads that must move, by the instruction that they must come before.
std::multimap<Id, Id> find_stale_loads(const Program& program) {
  const std::vector<Instruction>& code = program.code;
  std::vector<std::vector<Id>> writes(program.memories.size());
  std::vector<bool> is_reference(program.name_starts.size());
  for (Id id = 0; id < code.size(); ++id) {
    if (info(code[id].op).effect == Effect::writes) {
      writes[code[id].memory].push_back(id);
    }
    is_reference[code[id].name] = is_reference[code[id].name] || !is_plain_load(code[id]);
  }

  const std::vector<Id> ends = program.region_ends();
  std::multimap<Id, Id> stale;
  std::vector<Id> loops;
  for (Id id = 0; id < code.size(); ++id) {
    const Instruction& load = code[id];
    if (load.op == Op::loop || load.op == Op::for_) {
      loops.push_back(id);
    } else if (!loops.empty() && ends[loops.back()] == id) {
      loops.pop_back();
    }
    if (load.name == 0 || is_reference[load.name]) {
      continue;
    }
    // A write later in a loop comes before the load of the next trip.
    const Id start = program.name_starts[load.name];
    const auto loop = std::ranges::lower_bound(loops, start);
    const std::vector<Id>& all = writes[load.memory];
    const auto overlaps = [&](Id write) {
      return code[write].field == load.field || code[write].op == Op::store_element ||
             load.op == Op::load_element;
    };
    if (std::any_of(std::ranges::lower_bound(all, start),
                    std::ranges::lower_bound(all, loop == loops.end() ? id : ends[*loop]),
                    overlaps)) {
      stale.emplace(start, id);
    }
  }
  return stale;
}

}  // namespace

Program keep_named_values(Program program) {
  // Regions that do not match are the verifier's to report.
  const std::multimap<Id, Id> stale =
      program.regions_match() ? find_stale_loads(program) : std::multimap<Id, Id>{};
  if (stale.empty()) {
    return program;
  }
  const std::vector<Instruction> old = std::exchange(program.code, {});
  std::vector<std::optional<Id>> moved(old.size());
  const auto copy = [&](Id id) {
    if (!moved[id]) {
      moved[id] = program.code.size();
      for (Id& operand : program.code.emplace_back(old[id]).operands()) {
        operand = moved[operand].value_or(0);
      }
    }
  };
  auto next = stale.begin();
  for (Id id = 0; id < old.size(); ++id) {
    for (; next != stale.end() && next->first == id; ++next) {
      copy(next->second);
    }
    copy(id);
  }
  return program;
}

}  // namespace billow::ir
