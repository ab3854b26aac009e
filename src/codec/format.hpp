#pragma once

/// What a format tells the pipeline. Each folder under formats/ defines a `FormatRow`, and
/// formats/table.cpp lists them. No other code asks which format it has.

#include <span>
#include <vector>

#include "billow/decompress.hpp"
#include "codec/lz/records.hpp"

namespace billow {
struct CompressOptions;
}

namespace billow::codec {

class Encoder;
class ParseStage;
class Verifier;
struct DirectKernel;
struct ScratchSizes;
struct Wrapper;

/// The first bytes of some input: `head_bytes` of them, where there are that many.
using Head = std::span<const std::byte>;
inline constexpr u64 head_bytes = 1024;

/// How far the head of some input shows that it is of a format.
enum class Evidence : std::uint8_t {
  none,
  /// It could be. That counts if the file has one of the format's suffixes, and the head decodes.
  needs_suffix,
  /// It has a header that other data often has by chance. That counts if the head decodes.
  needs_trial,
  magic_number,
};

/// The bounds on what valid input can produce, from which scratch is sized.
struct Expansion {
  u32 bytes_per_input_byte = 0;
  /// Zero if the literals stay in the input, and are not copied to the scratch.
  u32 literals_per_input_byte = 0;
  u32 least_sequence_output = 1;      ///< In bytes.
  u32 least_sequence_input_bits = 0;  ///< Zero if a sequence can take no input at all.
  u32 least_frame_input = 0;          ///< In bytes; zero if there is only ever one frame.
};

enum class DictionaryUse : std::uint8_t { refused, ignored, accepted };

/// How a format's input is parsed into sequences, and what is checked after they are resolved.
struct Parser {
  u32 variant = 0;  ///< Its kernels find this in `Setup`.
  Expansion expansion;
  /// The entries that a job needs in the lists of spans. `is_large` says that it is too large a
  /// part of its wave for one workgroup. `output_bytes` is its room, or zero if it is only
  /// measured.
  u32 (*spans_for)(u32 input_bytes, u32 output_bytes, bool is_large) = nullptr;
  /// The bytes of input in one lane's segment (lz/segments.hpp), or zero if it has no segments.
  u32 segment_bytes = 0;
  /// The cells that it borrows as memory of its own, given a wave's jobs and spans.
  u64 (*borrowed_cells)(const Limits& limits, const ScratchSizes& wave) =
      [](const Limits&, const ScratchSizes&) { return u64{0}; };
  /// Whether its spans can start anywhere, with no search and no tables to build.
  bool splits_cheaply = false;
  /// Whether its headers state the scratch that a job needs, so that jobs can share an arena.
  bool claims_scratch = false;
  /// Whether its usual compressors make output that is all islands (lz/resolve.hpp).
  bool has_islands = false;
  /// Records the kernels that leave each job's outcome, sequences, literals and frames.
  void (*record)(const ParseStage& stage) = nullptr;
  /// The kernel that decodes a chunk in one pass and with no scratch, if it has one.
  const DirectKernel& (*direct)() = nullptr;
  /// Its other kernels, for `built_in_kernels`.
  std::vector<Kernel> (*kernels)() = nullptr;
  /// What checks its frames' sizes and checksums, unless they state neither.
  const Verifier& (*verifier)() = nullptr;
  /// Its state starts with this many `TableSource`s, whose descriptions a stream must keep.
  u32 saved_tables = 0;
  DictionaryUse dictionary_use = DictionaryUse::refused;
  /// Fills in the rest of a dictionary whose `bytes`, which may be none, have been put in
  /// `context`.
  void (*read_dictionary)(const Device& device, const Buffer<u32>& context,
                          std::span<const std::byte> bytes, Dictionary& dictionary) = nullptr;
};

/// Makes what encode/encoder.hpp describes.
using MakeEncoder = std::unique_ptr<Encoder>(const CompressOptions& options);

struct FormatRow {
  FormatInfo info;
  Evidence (*detect)(Head head) = nullptr;
  /// It has one of these two. wrapper.hpp describes the second.
  const Parser* parser = nullptr;
  const Wrapper* wrapper = nullptr;
  /// Whether input with this head should end with an empty frame, which shows that it is whole.
  bool (*has_end_marker)(Head head) = nullptr;
  /// If Billow writes it, and if it has a form for `CompressOptions::seekable`.
  MakeEncoder* encoder = nullptr;
  MakeEncoder* seekable_encoder = nullptr;
};

/// Every format, in the order of `Format`.
std::span<const FormatRow* const> format_table();
/// Not for `automatic`.
const FormatRow& row_of(Format format);

}  // namespace billow::codec
