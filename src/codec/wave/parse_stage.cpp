#include "codec/wave/parse_stage.hpp"

#include "codec/lz/link.hpp"

namespace billow::codec {
namespace {

/// A job with more spans than this is linked by the wide kernel.
constexpr u32 many_spans = 256;

}  // namespace

ParseStage ParseStage::of_whole_jobs() const {
  ParseStage whole = *this;
  whole.most_spans_ = 1;
  return whole;
}

Grid ParseStage::each_span() const {
  return is_split() ? groups(wave.scratch.work) : groups(wave.job_count());
}

SplitArguments ParseStage::split_arguments(const Buffer<u32>& work_list) const {
  return {.setup = wave.scratch.setup,
          .jobs = wave.jobs(),
          .input = wave.input,
          .starts = wave.scratch.starts,
          .work = work_list};
}

void ParseStage::seed_spans() const {
  const Scratch& scratch = wave.scratch;
  commands.clear(scratch.work.slice(0, 1));
  commands.run(link_kernels().seed_spans, threads(wave.job_count()),
               {.setup = scratch.setup,
                .jobs = wave.jobs(),
                .starts = scratch.starts,
                .work = scratch.work});
}

void ParseStage::run_spans(const SpanKernel& kernel, u32 passes) const {
  const Scratch& scratch = wave.scratch;
  const Buffer<u32> notes = (passes & pass::uses_notes) != 0
                                ? scratch.cells.slice(0, wave.plan.sizes.cells)
                                : early_faults();
  // The kernel learns the number of spans, and so where pages of notes begin, from `starts`.
  commands.run(kernel, passes == pass::guesses ? groups(scratch.guesses) : each_span(),
               {.pass = passes,
                .sections_per_job = sections_per_job(),
                .work = scratch.work,
                .setup = scratch.setup,
                .jobs = wave.jobs(),
                .starts = scratch.starts.slice(0, wave.plan.sizes.spans),
                .input = wave.input,
                .context = wave.decoder.context,
                .ends = scratch.ends,
                .notes = notes,
                .sequences = scratch.sequences,
                .literals = scratch.literals,
                .frames = scratch.frames});
}

void ParseStage::link() const {
  const Scratch& scratch = wave.scratch;
  const LinkKernels& kernels = link_kernels();
  // A stream keeps to one kernel, so that its first run need not stop to compile another.
  const bool is_wide = most_spans_ > many_spans || wave.plan.setup.resumable != 0;
  const auto& for_many = is_wide ? kernels.link_spans_wide : kernels.link_spans;
  commands.run(is_split() ? for_many : kernels.link_lone_spans,
               is_split() ? groups(wave.job_count()) : threads(wave.job_count()),
               {.setup = scratch.setup,
                .jobs = wave.jobs(),
                .ends = scratch.ends,
                .starts = scratch.starts,
                .sequences = scratch.sequences,
                .frames = scratch.frames,
                .outcomes = scratch.outcomes,
                .verdicts = scratch.verdicts});
}

void ParseStage::parse_by_sections(const SpanKernel& decode,
                                   const std::function<void()>& find_starts, bool can_guess) const {
  const Scratch& scratch = wave.scratch;
  const bool writes = !wave.plan.only_measures;
  seed_spans();
  if (!is_split()) {
    run_spans(decode, pass::measures | (writes ? pass::writes : 0));
    link();
    return;
  }
  find_starts();
  if (can_guess) {
    // The other passes have indirect grids, and CUDA would compile the kernel again for a direct
    // one.
    commands.write(scratch.guesses, std::array{sections_per_job() * wave.plan.large_jobs});
    run_spans(decode, pass::guesses);
    commands.run(link_kernels().adopt_guesses,
                 threads(u64{sections_per_job()} * wave.plan.large_jobs),
                 {.sections_per_job = sections_per_job(),
                  .jobs = wave.jobs(),
                  .ends = scratch.ends,
                  .starts = scratch.starts,
                  .work = scratch.work});
  }
  if (!writes) {
    run_spans(decode, pass::measures);
    link();
    return;
  }
  commands.clear(scratch.cells.slice(0, SpanNotes::head_words(wave.plan.sizes.spans)));
  run_spans(decode, pass::measures | pass::writes | pass::uses_notes);
  link();
  run_spans(decode, pass::writes | pass::uses_notes);
}

void ParseStage::parse_by_sections(const byte_tokens::Kernels& kernels, bool can_guess) const {
  const auto find_starts = [&] {
    commands.run(kernels.split, threads(wave.plan.large_jobs), split_arguments(wave.scratch.work));
  };
  parse_by_sections(kernels.decode, find_starts, can_guess);
}

}  // namespace billow::codec
