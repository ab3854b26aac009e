#include "commands.hpp"
#include "input.hpp"

namespace billow::cli {

void Decoding::read_dictionary() {
  if (!dictionary_file.empty()) {
    dictionary = read_whole("the dictionary", dictionary_file);
  }
}

DecompressOptions Decoding::for_file(const fs::path& path) const {
  DecompressOptions for_it = options;
  for_it.dictionary = dictionary;
  for_it.name = path.native();
  return for_it;
}

}  // namespace billow::cli
