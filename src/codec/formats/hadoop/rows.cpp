#include "codec/formats/hadoop/rows.hpp"

#include "codec/formats/hadoop/blocks.hpp"
#include "codec/formats/hadoop/spec.hpp"
#include "codec/formats/head.hpp"
#include "codec/formats/lz4/rows.hpp"
#include "codec/formats/snappy/rows.hpp"
#include "codec/wave/parse_stage.hpp"
#include "codec/wave/verify.hpp"

namespace billow::codec::hadoop {
namespace {

using namespace std::string_view_literals;

constexpr Expansion in_chunks(Expansion expansion) {
  expansion.least_frame_input = size_bytes + 1;
  return expansion;
}

void record_snappy(const ParseStage& stage) {
  stage.parse_by_sections(snappy_kernels());
}

/// A span that started inside a chunk would not know how much its block had already given.
void record_lz4(const ParseStage& stage) {
  stage.parse_by_sections(lz4_kernels(), /*can_guess=*/false);
}

constexpr Parser snappy_parser{.expansion = in_chunks(snappy::block_expansion),
                               .spans_for = span_for_each_section<byte_tokens::sections>,
                               .segment_bytes = byte_tokens::segment_bytes,
                               .splits_cheaply = true,
                               .record = record_snappy,
                               .kernels = [] { return snappy_kernels().list(); },
                               .verifier = Verifier::of_sizes};
constexpr Parser lz4_parser{.expansion = in_chunks(lz4::block_expansion),
                            .spans_for = span_for_each_section<byte_tokens::sections>,
                            .segment_bytes = byte_tokens::segment_bytes,
                            .record = record_lz4,
                            .kernels = [] { return lz4_kernels().list(); }};

constexpr std::array snappy_suffixes{".snappy"sv};
constexpr std::array lz4_suffixes{".lz4"sv};

}  // namespace

constexpr FormatRow snappy_row{.info = {Format::hadoop_snappy, "hadoop-snappy", snappy_suffixes},
                               .detect = only_by_suffix,
                               .parser = &snappy_parser};
constexpr FormatRow lz4_row{.info = {Format::hadoop_lz4, "hadoop-lz4", lz4_suffixes},
                            .detect = only_by_suffix,
                            .parser = &lz4_parser};

}  // namespace billow::codec::hadoop
