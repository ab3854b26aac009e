#include "codec/formats/zstd/rows.hpp"

#include "codec/checksum/xxhash.hpp"
#include "codec/formats/head.hpp"
#include "codec/formats/zstd/frames.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/wave/parse_stage.hpp"
#include "codec/wave/verify.hpp"

namespace billow::codec::zstd {
namespace {

using namespace std::string_view_literals;

constexpr u32 jobs_to_fill_a_gpu = 4096;

/// Headers state the size and the counts of each block, so spans are cut exactly, with no guesses.
void record_split(const ParseStage& stage) {
  Commands& commands = stage.commands;
  const Wave& wave = stage.wave;
  const Scratch& scratch = wave.scratch;
  if (wave.plan.setup.arena != OutputSizes{}) {
    commands.clear(scratch.claimed);
    commands.run(claim_room(), threads(wave.job_count()),
                 {.setup = scratch.setup,
                  .input = wave.input,
                  .jobs = wave.jobs(),
                  .claimed = scratch.claimed});
  }
  if (!stage.is_split()) {
    stage.seed_spans();
    return;
  }
  commands.clear(scratch.unordered_work.slice(0, 1));
  commands.run(split_spans(), groups(wave.job_count()),
               stage.split_arguments(scratch.unordered_work));
  commands.run(order_spans(), groups(1),
               {.unordered = scratch.unordered_work, .work = scratch.work});
}

void record_parse(const ParseStage& stage) {
  const Wave& wave = stage.wave;
  const Scratch& scratch = wave.scratch;
  record_split(stage);
  if (wave.plan.only_measures) {
    stage.run_spans(measure_spans(), pass::measures);
    stage.link();
    return;
  }
  stage.run_spans(decode_literals().of(wave.plan.parse_width), pass::writes);
  stage.run_spans(walk_states(), pass::writes | pass::stops_at_known_fault);
  // Sequences need no lanes to fall into step, so with enough jobs the narrowest team is the best.
  const Width width =
      wave.job_count() >= jobs_to_fill_a_gpu ? Width::narrow : wave.plan.parse_width;
  stage.run_spans(write_sequences().of(width),
                  pass::measures | pass::writes | pass::stops_at_known_fault);
  if (!stage.is_split()) {
    stage.link();
    return;
  }
  stage.commands.run(chain_repeats(), groups(wave.job_count()),
                     {.jobs = wave.jobs(), .starts = scratch.starts, .ends = scratch.ends});
  stage.link();
  stage.commands.run(rebase_spans(), stage.each_span(),
                     {.work = scratch.work,
                      .jobs = wave.jobs(),
                      .starts = scratch.starts,
                      .ends = scratch.ends,
                      .sequences = scratch.sequences,
                      .frames = scratch.frames});
}

std::vector<Kernel> list_kernels() {
  std::vector<Kernel> all{read_dictionary(), claim_room(),  split_spans(),   order_spans(),
                          measure_spans(),   walk_states(), chain_repeats(), rebase_spans()};
  for (const SpanKernels* kernels : {&decode_literals(), &write_sequences()}) {
    std::ranges::copy(kernels->list(), std::back_inserter(all));
  }
  return all;
}

/// A dictionary that does not start with the magic number is all content (RFC 8878, 5).
void prepare_dictionary(const Device& device, const Buffer<u32>& context,
                        std::span<const std::byte> bytes, Dictionary& dictionary) {
  if (bytes.size() < 8 || word_at(bytes, 0) != dictionary_magic_number) {
    dictionary.state = to_format_state(first_state);
    return;
  }
  device.run(read_dictionary(), groups(1),
             {.context = context,
              .begin = dictionary.begin,
              .end = dictionary.end,
              .dictionary = std::span(&dictionary, 1)});
  if (dictionary.has_id == 0) {
    throw DataError(ChunkStatus::corrupt, "the zstd dictionary is corrupt",
                    "use the file that the data was compressed with");
  }
}

constexpr Parser parser{// A block of four bytes can be the largest that there is.
                        .expansion = {.bytes_per_input_byte = max_block_bytes / 4,
                                      .literals_per_input_byte = max_block_bytes / 4,
                                      .least_sequence_output = min_match,
                                      .least_frame_input = 9},
                        .spans_for =
                            [](u32 input_bytes, u32 output_bytes, bool /*is_large*/) {
                              return 1 + (input_bytes / span_input) + (output_bytes / span_output);
                            },
                        .claims_scratch = true,
                        .record = record_parse,
                        .direct = copy_stored_chunks,
                        .kernels = list_kernels,
                        .verifier = verifier_of<xxh64>,
                        .saved_tables = sizeof(Tables) / sizeof(TableSource),
                        .dictionary_use = DictionaryUse::accepted,
                        .read_dictionary = prepare_dictionary};

constexpr std::array suffixes{".zst"sv, ".zstd"sv, ".tzst"sv};

}  // namespace

constexpr FormatRow row{
    .info = {Format::zstd, "zstd", suffixes},
    .detect = [](Head head) { return magic_if(word_at(head, 0) == magic_number); },
    .parser = &parser,
    .encoder = frame_encoder,
    .seekable_encoder = frame_encoder};

}  // namespace billow::codec::zstd
