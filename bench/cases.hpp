#pragma once

#include "inputs.hpp"

namespace billow::bench {

/// The corpus in chunks of several sizes, each of its `files`, and `shuffled`, `runs` and `noise`.
void run_batches(Bench& bench);
/// `stream`, in memory.
void run_streams(Bench& bench);
/// `awkward`: gzip streams that defeat one trick or another, beside one core of zlib.
void run_awkward_streams(Bench& bench);
/// `slow`: valid input that is built to be slow, at one and ten times a size.
void run_slow_inputs(Bench& bench);
/// `command`: whole processes on files of several sizes.
void run_commands(Bench& bench);

/// `encode-small`, `encode-large` and `encode-tiny` in batches, `encode-levels`, and
/// `encode-stream`.
void run_encoders(Bench& bench);

/// `algorithms`: reduce and scan, beside CUB.
void run_algorithms(Bench& bench);
/// `search` in resident text, and `grep`: the command on gzipped logs, beside ripgrep.
void run_searches(Bench& bench);
/// `runtime`: a dispatch, a copy kernel and transfers, beside wgpu's own calls.
void run_runtime(Bench& bench);

/// rapidgzip on all cores, with its CRC on.
std::vector<std::string> rapidgzip_command(const std::filesystem::path& file);

/// Adds nvCOMP's row, if the benchmark was built with it.
void measure_nvcomp(Bench& bench, const Row& row, const Batch& batch);

/// Chunks to compress.
struct Uncompressed {
  double ratio(std::span<const Extent> results) const;
  bool is_what_decodes(View output, std::span<const Extent> results) const;

  Format format;
  View original;
  std::vector<Extent> chunks;
};

/// The same for its encoders. Only that of deflate has algorithms.
void measure_nvcomp_encoder(Bench& bench, const Row& row, const Uncompressed& batch, int algorithm);

}  // namespace billow::bench
