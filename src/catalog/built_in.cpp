#include "billow/decompress.hpp"
#include "codec/kernels.hpp"
#include "search/kernels.hpp"

std::vector<billow::Kernel> billow::built_in_kernels() {
  std::vector<Kernel> all = codec::all_kernels();
  all.insert(all.end(), {search::append_text, search::skim_rows, search::mark_rows,
                         search::list_matches, search::list_lines, search::gather_lines});
  return all;
}
