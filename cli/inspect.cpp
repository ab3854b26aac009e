/// The subcommands that only show things.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "output.hpp"

namespace billow::cli {
namespace {

template <class... Values>
void print_formatted(fmt::format_string<Values...> form, Values&&... values) {
  print(fmt::format(form, std::forward<Values>(values)...));
}

nlohmann::ordered_json to_json(std::size_t index, const DeviceInfo& info) {
  const Limits& limits = info.limits;
  return {{"index", index},
          {"name", info.name},
          {"backend", info.backend},
          {"kind", name_of(info.kind)},
          {"driver", info.driver},
          {"limits",
           {{"binding_bytes", limits.binding_bytes},
            {"buffer_bytes", limits.buffer_bytes},
            {"bindings", limits.bindings},
            {"workgroup_size", limits.workgroup_size},
            {"workgroup_bytes", limits.workgroup_bytes},
            {"multiprocessor_bytes", limits.multiprocessor_bytes},
            {"subgroups", limits.subgroups},
            {"int64", limits.int64},
            {"float64", limits.float64},
            {"atomics64", limits.atomics64},
            {"subgroup_barrier", limits.subgroup_barrier},
            {"min_subgroup_size", limits.min_subgroup_size}}}};
}

/// As comments, so that a listing can follow.
void print_layout(const Reflection& kernel) {
  constexpr std::array kinds{"storage", "uniform", "workgroup"};
  constexpr const char* row = "// {:5} {:4} {:20} {:10} {:9} {:14} {:8} {}\n";
  const auto or_else = [](std::optional<u32> number, const char* word) {
    return number ? std::to_string(*number) : word;
  };
  print_formatted("// arguments: {}\n// layout: {:016x}\n", fmt::join(kernel.arguments, ", "),
                  kernel.fingerprint);
  print_formatted(row, "group", "slot", "name", "access", "memory", "element", "count", "notes");
  for (const BindingInfo& binding : kernel.bindings) {
    std::vector<const char*> notes;
    for (const auto& [holds, note] : {std::pair{binding.is_output, "output"},
                                      {binding.keeps_contents, "keeps contents"},
                                      {binding.is_internal, "internal"},
                                      {binding.hints.read_once, "read once"},
                                      {binding.hints.write_once, "written once"}}) {
      if (holds) {
        notes.push_back(note);
      }
    }
    print_formatted(row, or_else(binding.group, "-"), or_else(binding.slot, "-"), binding.name,
                    binding.access == Access::read ? "read" : "read_write",
                    kinds.at(static_cast<std::size_t>(binding.memory)),
                    ir::name_of(binding.element), or_else(binding.count, "run time"),
                    fmt::join(notes, ", "));
  }
  for (const TrapInfo& trap : kernel.traps) {
    print_formatted("// trap {}: {:?}\n", trap.code, trap.tag);
  }
  print_formatted("// traps: {}\n\n", kernel.traps.size());
}

}  // namespace

int list_devices(bool as_json) {
  const DeviceSurvey survey = Device::survey();
  nlohmann::ordered_json all = nlohmann::ordered_json::array();
  for (const DeviceInfo& info : survey.devices) {
    if (!as_json) {
      const std::string backend =
          info.cuda_ordinal < 0 ? info.backend : fmt::format("cuda:{}", info.cuda_ordinal);
      print_formatted("{}  {:9}  {:9}  {} ({})\n", all.size(), backend, name_of(info.kind),
                      info.name, info.driver);
    }
    all.push_back(to_json(all.size(), info));
  }
  if (as_json) {
    print_formatted("{}\n", all.dump(2));
  }
  const auto print_note = [&](const std::string& line) {
    as_json ? tell(line) : print(line + "\n");
  };
  print_note(fmt::format("   {:9}  {:9}  {}", "host", "libraries", host::libraries()));
  for (const std::string& reason : survey.absences) {
    print_note("-  " + reason);
  }
  const auto gpu = std::ranges::find(survey.devices, DeviceKind::gpu, &DeviceInfo::kind);
  print_note(gpu == survey.devices.end()
                 ? "auto takes the host, because no GPU was found"
                 : fmt::format("auto starts on the host, and hands long work to device {}",
                               gpu - survey.devices.begin()));
  return exit_ok;
}

int explain_kernel(const std::string& name, Listing listing) {
  // What any desktop GPU has, and for CUDA what it adds.
  const Limits target{.bindings = 16,
                      .workgroup_size = 1024,
                      .workgroup_bytes = 32768,
                      .subgroups = true,
                      .subgroup_barrier = listing != Listing::wgsl,
                      .min_subgroup_size = 32};
  for (const Kernel& kernel : built_in_kernels()) {
    if (name.empty()) {
      print_formatted("{}\n", kernel.name());
    } else if (kernel.name() == name) {
      print_layout(reflect(kernel, target));
      print_formatted("{}", explain(kernel, listing, target));
      return exit_ok;
    }
  }
  if (!name.empty()) {
    throw Error(ErrorCode::invalid_argument, fmt::format("no built-in kernel is named `{}`", name),
                "run `billow explain` for the list");
  }
  return exit_ok;
}

}  // namespace billow::cli
