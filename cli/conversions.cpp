#include "conversions.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "progress.hpp"

namespace billow::cli {

int Conversions::run(std::span<const fs::path> inputs, const fs::path& also_read,
                     const std::function<void(const Conversion&)>& convert) {
  if (!arguments_.output.empty() && inputs.size() > 1) {
    throw Error(ErrorCode::invalid_argument, "-o names one output for several files",
                "join them with -c and redirect that");
  }
  std::vector<std::optional<FileId>> ids(inputs.size());
  std::ranges::transform(inputs, ids.begin(), [](const fs::path& input) {
    return input == "-" ? id_of_regular(STDIN_FILENO) : id_of(input);
  });
  needed_.insert(ids.begin(), ids.end());
  needed_.insert(id_of(also_read));
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const std::string name = inputs[at] == "-" ? "standard input" : inputs[at].string();
    try {
      convert({at, inputs[at], name, InputFile(inputs[at])});
    } catch (const Error& error) {
      const bool has_lost_stdout =
          dynamic_cast<const WriteError*>(&error) != nullptr && arguments_.to_stdout;
      if (has_lost_stdout || error.code() == ErrorCode::no_device ||
          error.code() == ErrorCode::uncertified) {
        throw;
      }
      complain(name, error.what());
      status_ = exit_error;
    }
    needed_.erase(needed_.find(ids[at]));
  }
  return status_;
}

void Conversions::make_output(const Conversion& conversion, const fs::path& usual_name,
                              const Write& write) {
  const auto& [number, path, name, input] = conversion;
  const fs::path destination = !arguments_.output.empty()            ? arguments_.output
                               : arguments_.to_stdout || path == "-" ? "-"
                                                                     : usual_name;
  require_expendable(destination, path);
  OutputFile output(destination, arguments_.force);
  const bool is_file = path != "-" && input.is_regular();
  const bool removes =
      arguments_.remove && is_file && output.is_new_file() && !descriptor_named(path);
  const bool is_whole = write(output, removes);

  output.commit(is_file ? std::optional(input.status()) : std::nullopt, removes);
  if (output.is_new_file()) {
    written_[id_of(destination)] = path;
  }
  if (!removes) {
    return;
  }
  if (!is_whole) {
    warn(name, "it was kept, because those bytes are not in the output", exit_warning);
  } else if (input.has_changed()) {
    warn(name, "it was kept, because it changed while it was read", exit_warning);
  } else if (std::error_code problem; !fs::remove(path, problem)) {
    throw Error(ErrorCode::invalid_argument,
                "the output is whole, but the input cannot be removed: " + problem.message(),
                "remove it yourself");
  }
}

void Conversions::warn(const std::string& name, std::string_view message, int status) {
  if (!arguments_.quiet) {
    complain(name, message);
  }
  status_ = status_ == exit_ok ? status : status_;
}

std::function<void(u64)> Conversions::progress_of(const Conversion& conversion,
                                                  const OutputFile* output) const {
  const std::optional<u64> size = conversion.input.size();
  if (!arguments_.shows_progress || arguments_.quiet || !size || isatty(STDERR_FILENO) == 0 ||
      (output != nullptr && output->is_terminal())) {
    return [](u64) {};
  }
  return std::bind_front(&Progress::show, std::make_shared<Progress>(conversion.name, *size));
}

/// Not even `-f` lets an output take the place of an input or of another input's output.
void Conversions::require_expendable(const fs::path& output, const fs::path& input) const {
  const std::optional<FileId> id = output == "-" ? id_of_regular(STDOUT_FILENO) : id_of(output);
  if (!id || (output != "-" && !fs::is_regular_file(output))) {
    return;
  }
  const std::string name = output == "-" ? "standard output" : output.string();
  if (needed_.contains(id)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the output would replace an input, which {} also is", name),
                "write to another file");
  }
  if (const auto earlier = written_.find(id);
      earlier != written_.end() && earlier->second != input) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} is the output of {}", name, earlier->second.string()),
                "take this file on its own, with -o");
  }
}

}  // namespace billow::cli
