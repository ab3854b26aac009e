#include "codec/formats/snappy/rows.hpp"

#include "codec/checksum/crc32.hpp"
#include "codec/formats/head.hpp"
#include "codec/formats/snappy/frames.hpp"
#include "codec/formats/snappy/spec.hpp"
#include "codec/formats/snappy/tokens.hpp"
#include "codec/lz/direct.hpp"
#include "codec/wave/parse_stage.hpp"
#include "codec/wave/verify.hpp"

namespace billow::codec::snappy {
namespace {

using namespace std::string_view_literals;

const byte_tokens::Kernels& kernels() {
  static const byte_tokens::Kernels both("snappy", step, read_tokens);
  return both;
}

DirectKernel::Opening open_block(const Val<u32>& /*framing*/, const Input& input,
                                 const Val<u32>& at) {
  const Preamble preamble = read_preamble(input, at);
  return {.tokens = select(preamble.is_valid, at + preamble.bytes, ~0U),
          .has_size = true,
          .size = preamble.size};
}

const DirectKernel& direct_kernel() {
  static const DirectKernel kernel("snappy", open_block, read_tokens);
  return kernel;
}

constexpr Parser raw_parser{
    .variant = static_cast<u32>(Framing::raw_block),
    .expansion = block_expansion,
    .spans_for = span_for_each_section<byte_tokens::sections>,
    .segment_bytes = byte_tokens::segment_bytes,
    .splits_cheaply = true,
    .has_islands = true,
    .record = [](const ParseStage& stage) { stage.parse_by_sections(kernels()); },
    .direct = direct_kernel,
    .kernels = [] { return kernels().list(); },
    .verifier = Verifier::of_sizes};

constexpr Parser framed_parser = [] {
  Parser parser = raw_parser;
  parser.variant = static_cast<u32>(Framing::chunks);
  parser.expansion.least_frame_input = chunk::header_bytes + chunk::checksum_bytes;
  parser.direct = nullptr;
  parser.verifier = verifier_of<crc32c>;
  return parser;
}();

/// A block that states no output has nothing after that.
Evidence detect_raw(Head head) {
  return head.size() > 1 && head[0] == std::byte{0} ? Evidence::none : Evidence::needs_suffix;
}

constexpr std::array raw_suffixes{".snappy"sv};
constexpr std::array framed_suffixes{".sz"sv};

}  // namespace

constexpr FormatRow raw_row{.info = {Format::snappy, "snappy", raw_suffixes},
                            .detect = detect_raw,
                            .parser = &raw_parser,
                            .encoder = raw_encoder};
constexpr FormatRow framed_row{
    .info = {Format::snappy_framed, "snappy-framed", framed_suffixes},
    .detect = [](Head head) { return magic_if(text_of(head).starts_with(stream_identifier)); },
    .parser = &framed_parser,
    .encoder = framed_encoder};

}  // namespace billow::codec::snappy
