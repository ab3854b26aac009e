#include "codec/kernels.hpp"

#include <algorithm>

#include "codec/batch/device_table.hpp"
#include "codec/batch/inner_chunks.hpp"
#include "codec/bits/buffers.hpp"
#include "codec/encode/encoder.hpp"
#include "codec/lz/direct.hpp"
#include "codec/lz/link.hpp"
#include "codec/lz/resolve.hpp"
#include "codec/lz/resolve_rows.hpp"
#include "codec/wave/verify.hpp"

namespace billow::codec {

std::vector<Kernel> all_kernels() {
  std::vector<Kernel> all;
  const auto add = [&](const std::vector<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      if (std::ranges::count(all, kernel.name(), &Kernel::name) == 0) {
        all.push_back(kernel);
      }
    }
  };
  const auto add_parser = [&](const Parser& parser) {
    add(parser.kernels());
    if (parser.direct != nullptr) {
      add({parser.direct()});
    }
    if (parser.verifier != nullptr) {
      add(parser.verifier().kernels());
    }
  };
  for (const FormatRow* row : format_table()) {
    if (row->encoder != nullptr) {
      add(row->encoder({.format = row->info.format})->kernels());
    }
    if (row->wrapper == nullptr) {
      add_parser(*row->parser);
      continue;
    }
    add({row->wrapper->kernel()});
    for (const FormatRow* inner : row->wrapper->inner_formats) {
      add_parser(*inner->parser);
    }
  }
  const LinkKernels& link = link_kernels();
  const ResolveKernels& resolve = resolve_kernels();
  add({link.seed_spans, link.adopt_guesses, link.link_spans, link.link_spans_wide,
       link.link_lone_spans, resolve.resolve_island, resolve.accept_islands,
       resolve.expand_segments, resolve.resolve_cells, resolve.clear_heads, resolve.merge_tails,
       resolve_rows(), report_kernel(), copy_kernel()});
  add({resolve.resolve_job.begin(), resolve.resolve_job.end()});
  add(Verifier::of_sizes().kernels());
  add(device_table_kernels());
  add(inner_chunk_kernels());
  return all;
}

}  // namespace billow::codec
