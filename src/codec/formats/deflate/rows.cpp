#include "codec/formats/deflate/rows.hpp"

#include "codec/checksum/adler32.hpp"
#include "codec/checksum/crc32.hpp"
#include "codec/formats/deflate/kernels.hpp"
#include "codec/formats/deflate/spec.hpp"
#include "codec/formats/head.hpp"
#include "codec/wave/parse_stage.hpp"
#include "codec/wave/verify.hpp"

namespace billow::codec::deflate {
namespace {

using namespace std::string_view_literals;

void record_parse(const ParseStage& stage) {
  const Wave& wave = stage.wave;
  stage.parse_by_sections(decode_spans().of(wave.plan.parse_width), [&] {
    stage.commands.run(find_spans(), groups(u64{stage.sections_per_job()} * wave.plan.large_jobs),
                       {.sections_per_job = stage.sections_per_job(),
                        .split = stage.split_arguments(wave.scratch.work)});
  });
}

std::vector<Kernel> list_kernels() {
  std::vector<Kernel> all = decode_spans().list();
  all.push_back(find_spans());
  return all;
}

/// A literal takes at least a bit, and a match two.
constexpr Parser raw_parser{.variant = static_cast<u32>(Wrapping::raw),
                            .expansion = {.bytes_per_input_byte = 4 * max_length,
                                          .literals_per_input_byte = 8,
                                          .least_sequence_output = min_length,
                                          .least_sequence_input_bits = 2},
                            .spans_for = span_for_each_section<sections>,
                            .segment_bytes = segment_bits / 8,
                            .record = record_parse,
                            .direct = copy_stored_chunks,
                            .kernels = list_kernels,
                            .saved_tables = 1,
                            .dictionary_use = DictionaryUse::accepted};

constexpr Parser gzip_parser = [] {
  Parser parser = raw_parser;
  parser.variant = static_cast<u32>(Wrapping::gzip);
  parser.expansion.least_frame_input = gzip::header_bytes + 2 + gzip::trailer_bytes;
  parser.direct = nullptr;
  parser.verifier = verifier_of<crc32>;
  parser.dictionary_use = DictionaryUse::ignored;
  return parser;
}();

/// RFC 1950, 2.2: a stream names its dictionary by its Adler-32.
void name_dictionary(const Device& /*device*/, const Buffer<u32>& /*context*/,
                     std::span<const std::byte> bytes, Dictionary& dictionary) {
  dictionary.has_id = bytes.empty() ? 0 : 1;
  dictionary.id = adler32_on_host(bytes);
}

constexpr Parser zlib_parser = [] {
  Parser parser = raw_parser;
  parser.variant = static_cast<u32>(Wrapping::zlib);
  parser.direct = nullptr;
  parser.verifier = verifier_of<adler32>;
  parser.read_dictionary = name_dictionary;
  return parser;
}();

Evidence detect_gzip(Head head) {
  return magic_if((word_at(head, 0) & 0xFFFF) == gzip::magic);
}

bool is_bgzf(Head head) {
  return (word_at(head, 0) >> 24 & gzip::fextra) != 0 && word_at(head, 12) == gzip::bgzf_subfield;
}

/// About one pair of bytes in a thousand is a valid header, such as "HK" and "x^". Only the headers
/// that zlib writes by default are taken at their word, and only if they do not begin text.
Evidence detect_zlib(Head head) {
  constexpr u32 default_header = 0x789C;
  const u32 header = (word_at(head, 0) & 0xFF) << 8 | (word_at(head, 1) & 0xFF);
  const u32 cmf = header >> 8;
  if (head.size() < 2 || cmf % 16 != deflate_method || cmf / 16 > zlib::max_cinfo ||
      header % zlib::fcheck_divisor != 0) {
    return Evidence::none;
  }
  const bool is_usual = cmf == default_header >> 8 && (header & zlib::fdict) == 0;
  return header == default_header || (is_usual && !is_text(head)) ? Evidence::magic_number
                                                                  : Evidence::needs_trial;
}

constexpr std::array gzip_suffixes{".gz"sv, ".gzip"sv, ".bgz"sv, ".tgz"sv};
constexpr std::array zlib_suffixes{".zz"sv, ".zlib"sv};
constexpr std::array raw_suffixes{".deflate"sv};

}  // namespace

constexpr FormatRow gzip_row{.info = {Format::gzip, "gzip", gzip_suffixes},
                             .detect = detect_gzip,
                             .parser = &gzip_parser,
                             .has_end_marker = is_bgzf,
                             .encoder = gzip_encoder,
                             .seekable_encoder = bgzf_encoder};
constexpr FormatRow zlib_row{.info = {Format::zlib, "zlib", zlib_suffixes},
                             .detect = detect_zlib,
                             .parser = &zlib_parser,
                             .encoder = zlib_encoder};
constexpr FormatRow raw_row{.info = {Format::deflate, "deflate", raw_suffixes},
                            .detect = only_by_suffix,
                            .parser = &raw_parser,
                            .encoder = raw_encoder};

}  // namespace billow::codec::deflate
