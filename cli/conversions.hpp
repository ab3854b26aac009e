#pragma once

/// What `compress` and `decompress` share: turning each input into an output, and losing no file.

#include <map>
#include <set>

#include "commands.hpp"
#include "output.hpp"

namespace billow::cli {

/// One input, while it is converted.
struct Conversion {
  std::size_t number;
  const fs::path& path;
  std::string name;  ///< For messages.
  const InputFile& input;
};

class Conversions {
 public:
  /// Writes the output, and returns whether that holds all of the input. `removes` says that the
  /// input is then to go.
  using Write = std::function<bool(const OutputFile& output, bool removes)>;

  explicit Conversions(const FileArguments& arguments) : arguments_(arguments) {}

  /// Opens each input and calls `convert`. A failure that concerns one file alone is reported, and
  /// the next is taken. No output may replace the file `also_read`. Returns the exit status.
  int run(std::span<const fs::path> inputs, const fs::path& also_read,
          const std::function<void(const Conversion&)>& convert);

  /// Makes the output, under `usual_name` unless the arguments say otherwise. Then it removes the
  /// input, if they ask for that.
  void make_output(const Conversion& conversion, const fs::path& usual_name, const Write& write);

  void warn(const std::string& name, std::string_view message, int status);
  /// What to call with the bytes of input read so far. It shows a bar while it lives, if any is
  /// due.
  std::function<void(u64)> progress_of(const Conversion& conversion,
                                       const OutputFile* output) const;

 private:
  void require_expendable(const fs::path& output, const fs::path& input) const;

  const FileArguments& arguments_;
  /// The files that have yet to be read.
  std::multiset<std::optional<FileId>> needed_;
  /// Each output so far, and its input.
  std::map<std::optional<FileId>, fs::path> written_;
  int status_ = exit_ok;
};

}  // namespace billow::cli
