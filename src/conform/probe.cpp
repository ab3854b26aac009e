#include "conform/probe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/builder_state.hpp"

namespace billow {
namespace conform {
namespace {

using ir::Type;

Kernel kernel_of(const Probe& probe) {
  const auto body = [probe](Val<u32> count, In<Vec2<u32>> operands, Out<u32> results) {
    Case one{{}, probe.groups == 1 ? group_index() : group_index() / probe.groups, count, results};
    for (const Type type : probe.info.operands) {
      const Val<Vec2<u32>> words =
          operands.unchecked(one.number * probe.info.operands.size() + one.operands.size());
      one.operands.push_back(ir::from_words(
          detail::builder(), type, std::array{words.x.ir(), words.y.ir()}, Location::current()));
    }
    probe.body(one);
  };
  return {"probe " + probe.info.name,
          {"count", "operands", "results"},
          {.workgroup_size = probe.lanes, .optimize = false},
          body};
}

Probe find(const Device& device, std::string_view name) {
  for (Probe& probe : all_probes(device.info().limits)) {
    const std::string& full = probe.info.name;
    if (full == name || full == fmt::format("{}.f32", name) ||
        full == fmt::format("div.f32/{}", name)) {
      return probe;
    }
  }
  throw Error(ErrorCode::invalid_argument,
              fmt::format("{} has no probe named `{}`", device.info().name, name),
              "choose one that `probes` lists, such as `sin.f32`");
}

}  // namespace

void Case::give(const Val<u32>& value, u32 word) const {
  if_(local_index() == workgroup_size() - 1, [&] { results.unchecked(2 * number + word) = value; });
}

void give_any(const Case& of, ir::Value value) {
  u32 at = 0;
  for (const ir::Value word : ir::to_words(detail::builder(), value, Location::current())) {
    of.give(Val<u32>(word), at++);
  }
}

std::vector<Probe> all_probes(const Limits& limits) {
  std::vector<Probe> probes;
  add_table_probes(probes, limits);
  add_structure_probes(probes, limits);
  add_data_probes(probes, limits);
  return probes;
}

std::vector<u64> run(const Device& device, const Probe& probe, std::span<const u64> operands) {
  const std::size_t arity = probe.info.operands.size();
  if (operands.size() % arity != 0) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("probe `{}` takes {} operands a case, and got {} in all",
                            probe.info.name, arity, operands.size()),
                "pass whole cases");
  }
  std::vector<u64> results(operands.size() / arity);
  bool has_trapped = false;
  try {
    device.run(kernel_of(probe), groups(results.size() * probe.groups),
               static_cast<u32>(results.size()), std::as_bytes(operands),
               std::as_writable_bytes(std::span(results)));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::trap) {
      throw;
    }
    has_trapped = error.message().find(fmt::format("`{}` failed with value 42", expected_trap)) !=
                  std::string::npos;
  }
  const bool has_printed =
      probe.info.name == "print" && std::ranges::count(device.printed(), expected_line,
                                                       &PrintedLine::text) == std::ssize(results);
  // The upper word of each result says whether the host heard of the trap, or of the lines.
  for (u64& result : results) {
    result |= has_trapped || has_printed ? u64{1} << 32 : 0;
  }
  return results;
}

}  // namespace conform

std::vector<ProbeInfo> probes(const Limits& limits) {
  std::vector<ProbeInfo> infos;
  std::ranges::transform(conform::all_probes(limits), std::back_inserter(infos),
                         &conform::Probe::info);
  return infos;
}

std::vector<u64> probe(const Device& device, std::string_view name, std::span<const u64> operands) {
  return run(device, conform::find(device, name), operands);
}

std::vector<f32> probe(const Device& device, std::string_view name, std::span<const f32> operands) {
  const conform::Probe found = conform::find(device, name);
  const auto is_float = [](ir::Type type) { return type == ir::Type::f32; };
  if (!is_float(found.info.result) || !std::ranges::all_of(found.info.operands, is_float)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("probe `{}` is not on floats alone", name),
                "pass its operands' bits as `u64`");
  }
  std::vector<u64> bits;
  std::ranges::transform(operands, std::back_inserter(bits), ir::eval::to_bits<f32>);
  std::vector<f32> results;
  std::ranges::transform(run(device, found, bits), std::back_inserter(results),
                         ir::eval::from_bits<f32>);
  return results;
}

}  // namespace billow
