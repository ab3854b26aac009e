#include "codec/formats/lz4/rows.hpp"

#include "codec/checksum/xxhash.hpp"
#include "codec/formats/head.hpp"
#include "codec/formats/lz4/frames.hpp"
#include "codec/formats/lz4/kernels.hpp"
#include "codec/formats/lz4/spec.hpp"
#include "codec/wave/parse_stage.hpp"
#include "codec/wave/verify.hpp"

namespace billow::codec::lz4 {
namespace {

using namespace std::string_view_literals;

void record_parse(const ParseStage& stage) {
  stage.parse_by_sections(kernels());
  if (const Wave& wave = stage.wave; wave.plan.setup.resumable != 0) {
    stage.commands.run(close_slab(), threads(1),
                       {.starts = wave.scratch.starts, .outcomes = wave.scratch.outcomes});
  }
}

std::vector<Kernel> list_kernels() {
  std::vector<Kernel> all = kernels().list();
  all.push_back(close_slab());
  return all;
}

constexpr Parser block_parser{.variant = static_cast<u32>(Framing::raw_block),
                              .expansion = block_expansion,
                              .spans_for = span_for_each_section<byte_tokens::sections>,
                              .segment_bytes = byte_tokens::segment_bytes,
                              .splits_cheaply = true,
                              .record = record_parse,
                              .direct = direct_kernel,
                              .kernels = list_kernels,
                              .dictionary_use = DictionaryUse::accepted};

constexpr Parser frame_parser = [] {
  Parser parser = block_parser;
  parser.variant = static_cast<u32>(Framing::frames);
  parser.expansion.least_frame_input = 7;
  parser.direct = nullptr;
  parser.verifier = verifier_of<xxh32>;
  parser.dictionary_use = DictionaryUse::refused;
  return parser;
}();

constexpr Parser sized_parser = [] {
  Parser parser = block_parser;
  parser.variant = static_cast<u32>(Framing::sized_block);
  parser.verifier = Verifier::of_sizes;
  return parser;
}();

Evidence detect_sized(Head head) {
  const bool is_mozillas = Vec2<u32>{word_at(head, 0), word_at(head, 4)} == mozilla_magic;
  return is_mozillas ? Evidence::magic_number : Evidence::needs_suffix;
}

Evidence detect_frame(Head head) {
  return magic_if(word_at(head, 0) == magic_number || word_at(head, 0) == legacy_magic_number);
}

constexpr std::array frame_suffixes{".lz4"sv, ".tlz4"sv};
constexpr std::array block_suffixes{".lz4-block"sv};
/// Billow writes no magic number of Mozilla's, so its own suffix comes first.
constexpr std::array sized_suffixes{".lz4-sized"sv, ".mozlz4"sv, ".jsonlz4"sv, ".baklz4"sv};

}  // namespace

constexpr FormatRow frame_row{.info = {Format::lz4, "lz4", frame_suffixes},
                              .detect = detect_frame,
                              .parser = &frame_parser,
                              .encoder = frame_encoder};
constexpr FormatRow block_row{.info = {Format::lz4_block, "lz4-block", block_suffixes},
                              .detect = only_by_suffix,
                              .parser = &block_parser,
                              .encoder = raw_block_encoder};
constexpr FormatRow sized_row{.info = {Format::lz4_sized, "lz4-sized", sized_suffixes},
                              .detect = detect_sized,
                              .parser = &sized_parser,
                              .encoder = sized_block_encoder};

}  // namespace billow::codec::lz4
