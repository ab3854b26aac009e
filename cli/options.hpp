#pragma once

/// The options of the subcommands that stand in for other tools.

#include <CLI/CLI.hpp>

#include "commands.hpp"

namespace billow::cli {

/// Takes a number with K, M or G.
CLI::Validator size_in_bytes();

/// Those of `gzip -d` and `zstd -d`.
void add_decompress_options(CLI::App& app, DecompressArguments& arguments);
/// Those of `gzip` and `zstd`.
void add_compress_options(CLI::App& app, CompressArguments& arguments);
void add_index_options(CLI::App& app, IndexArguments& arguments);
/// Those of `grep -F`.
void add_grep_options(CLI::App& app, GrepArguments& arguments);

}  // namespace billow::cli
