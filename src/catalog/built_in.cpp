#include "array/blocks.hpp"
#include "array/checksums.hpp"
#include "array/filled.hpp"
#include "array/place.hpp"
#include "billow/decompress.hpp"
#include "codec/kernels.hpp"
#include "parquet/read.hpp"
#include "search/kernels.hpp"

std::vector<billow::Kernel> billow::built_in_kernels() {
  std::vector<Kernel> all = codec::all_kernels();
  all.insert(all.end(), {search::append_text(), search::skim_rows(), search::mark_rows(),
                         search::list_matches(), search::list_lines(), search::gather_lines()});
  const std::vector<Kernel> checksums = array::checksum_kernels();
  all.insert(all.end(), checksums.begin(), checksums.end());
  all.insert(all.end(),
             {array::list_blocks_kernel(), array::place_kernel(), array::find_filled_kernel()});
  std::ranges::copy(parquet::all_kernels(), std::back_inserter(all));
  return all;
}
