#include "codec/formats/zstd/rows.hpp"

#include "codec/checksum/xxhash.hpp"
#include "codec/formats/head.hpp"
#include "codec/formats/zstd/entropy.hpp"
#include "codec/formats/zstd/frames.hpp"
#include "codec/formats/zstd/kernels.hpp"
#include "codec/wave/parse_stage.hpp"
#include "codec/wave/verify.hpp"

namespace billow::codec::zstd {
namespace {

using namespace std::string_view_literals;

constexpr u32 jobs_to_fill_a_gpu = 4096;
/// A plan allows for about ten times as many spans as there turn out to be, so these are a
/// thousand.
constexpr u32 spans_beside_literals = 12'000;
constexpr u32 spans_of_a_long_job = 16;
/// The hops through less input are too few to matter, and more does not fit a GPU's cache.
constexpr u32 least_prefetch = 1 << 20;
constexpr u32 most_prefetch = 48 << 20;

/// Headers state the size and the counts of each block, so spans are cut exactly, with no guesses.
void record_split(const ParseStage& stage) {
  Commands& commands = stage.commands;
  const Wave& wave = stage.wave;
  const Scratch& scratch = wave.scratch;
  if (wave.plan.setup.arena != OutputSizes{}) {
    commands.clear(scratch.claimed);
    commands.run(claim_room(), groups(wave.job_count()),
                 {.setup = scratch.setup,
                  .input = wave.input,
                  .jobs = wave.jobs(),
                  .claimed = scratch.claimed});
  }
  if (!stage.is_split()) {
    stage.seed_spans();
    return;
  }
  if (wave.job_count() == 1) {
    const u32 bytes = wave.plan.jobs[0].input_end - wave.plan.jobs[0].input_begin;
    if (bytes >= least_prefetch) {
      commands.run(prefetch_input(), threads(std::min(bytes, most_prefetch) / prefetch_stride),
                   {.jobs = wave.jobs(), .input = wave.input, .faults = stage.early_faults()});
    }
  }
  commands.clear(scratch.unordered_work.slice(0, 1));
  commands.run(split_spans(), groups(wave.job_count()),
               stage.split_arguments(scratch.unordered_work));
  commands.run(order_spans(), groups(2),
               {.unordered = scratch.unordered_work, .work = scratch.work});
}

SpanSources sources_of(const Wave& wave) {
  return {.work = wave.scratch.work,
          .setup = wave.scratch.setup,
          .jobs = wave.jobs(),
          .starts = wave.scratch.starts,
          .input = wave.input,
          .context = wave.decoder.context};
}

/// It leaves two words of faults for each job: all those of the states, and then all those of the
/// literals. WebGPU runs two kernels side by side only if each writes buffers of its own, so the
/// latter start in one that is free by now.
void record_entropy(const ParseStage& stage) {
  Commands& commands = stage.commands;
  const Wave& wave = stage.wave;
  const Scratch& scratch = wave.scratch;
  const Limits& limits = wave.decoder.device.info().limits;
  const u64 jobs = wave.job_count();
  const Buffer<u32> state_faults = scratch.early_faults.slice(0, jobs);
  const Buffer<u32> literal_faults = scratch.unordered_work.slice(0, jobs);
  commands.clear(state_faults);
  commands.clear(literal_faults);

  const EntropyKernels& kernels = entropy_kernels();
  const EntropyGroups count = entropy_groups(limits, wave.plan.sizes.spans);
  const StateArguments states{sources_of(wave), state_faults, scratch.sequences};
  const auto run_literals = [&] {
    commands.run(kernels.literals, groups(count.literals),
                 {stage.is_split() ? 1 : 0, sources_of(wave), literal_faults, scratch.literals});
  };
  // The states take the longer, and so go first, unless they would leave no memory for the others.
  if (wave.decoder.parser().borrowed_cells(limits, wave.plan.sizes) > 0) {
    commands.run(kernels.states_from_cache, groups(count.states_from_cache),
                 {states, scratch.cells});
    run_literals();
  } else if (wave.plan.sizes.spans <= spans_beside_literals) {
    commands.run(kernels.states, groups(count.states), states);
    run_literals();
  } else {
    run_literals();
    commands.run(kernels.states, groups(count.states), states);
  }
  commands.copy(scratch.early_faults.slice(jobs, jobs), literal_faults);
}

/// Sequences need no lanes to fall into step, so the best width is the least that fills a GPU.
Width width_for_sequences(const WavePlan& plan) {
  if (plan.sizes.jobs >= jobs_to_fill_a_gpu) {
    return Width::narrow;
  }
  const bool are_long = plan.sizes.spans >= plan.sizes.jobs * spans_of_a_long_job;
  return are_long && plan.sizes.jobs < jobs_to_fill_a_gpu / 4 ? Width::wide : plan.parse_width;
}

void record_sequences(const ParseStage& stage) {
  const Wave& wave = stage.wave;
  const Scratch& scratch = wave.scratch;
  stage.run_spans(write_sequences().of(width_for_sequences(wave.plan)),
                  pass::measures | pass::writes);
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

void record_parse(const ParseStage& stage) {
  const Wave& wave = stage.wave;
  record_split(stage);
  if (wave.plan.only_measures) {
    stage.commands.run(
        entropy_kernels().measure,
        groups(entropy_groups(wave.decoder.device.info().limits, wave.plan.sizes.spans).states),
        {.sources = sources_of(wave), .ends = wave.scratch.ends});
    stage.link();
    return;
  }
  record_entropy(stage);
  // A workgroup that takes a whole job knows its positions and repeat offsets as it goes, which
  // saves a pass over the sequences.
  if (stage.is_split() && wave.plan.large_jobs == 0 && wave.plan.setup.resumable == 0) {
    const ParseStage whole = stage.of_whole_jobs();
    whole.seed_spans();
    record_sequences(whole);
  } else {
    record_sequences(stage);
  }
}

std::vector<Kernel> list_kernels() {
  const EntropyKernels& entropy = entropy_kernels();
  std::vector<Kernel> all{
      read_dictionary(), claim_room(),     prefetch_input(), split_spans(),
      order_spans(),     entropy.literals, entropy.states,   entropy.states_from_cache,
      entropy.measure,   chain_repeats(),  rebase_spans()};
  std::ranges::copy(write_sequences().list(), std::back_inserter(all));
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
                        .borrowed_cells = cached_table_words,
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
