#include "codec/checksum/kernels.hpp"
#include "codec/formats/deflate/kernels.hpp"
#include "codec/formats/lz4/kernels.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/lz/kernels.hpp"
#include "search/kernels.hpp"

std::vector<billow::Kernel> billow::built_in_kernels() {
  using namespace codec;
  return {seed_spans,
          adopt_guesses,
          deflate::find_spans,
          deflate::decode_spans,
          deflate::decode_spans_wide,
          lz4::split_spans,
          lz4::decode_spans,
          zstd::read_dictionary,
          zstd::claim_room,
          zstd::split_spans,
          zstd::order_spans,
          zstd::measure_spans,
          zstd::decode_literals,
          zstd::decode_literals_wide,
          zstd::walk_states,
          zstd::write_sequences,
          zstd::chain_repeats,
          zstd::rebase_spans,
          link_spans,
          resolve_job,
          resolve_job_wide,
          expand_segments,
          resolve_cells,
          merge_tails,
          sum_crc32,
          sum_adler32,
          verify_sizes,
          verify_crc32,
          verify_adler32,
          verify_xxh32,
          verify_xxh64,
          report_jobs,
          copy_bytes,
          search::append_text,
          search::skim_rows,
          search::mark_rows,
          search::list_matches,
          search::list_lines,
          search::gather_lines};
}
