#include "codec/wave/wave.hpp"

#include <algorithm>

#include "codec/lz/resolve.hpp"
#include "codec/lz/resolve_rows.hpp"
#include "codec/wave/parse_stage.hpp"
#include "codec/wave/verify.hpp"

namespace billow::codec {
namespace {

/// Enough workgroups to fill a large GPU.
constexpr u32 parts_in_a_wave = 512;

void record_parse(Commands& commands, const Wave& wave) {
  commands.write(wave.scratch.setup, std::span(&wave.plan.setup, 1));
  if (!wave.plan.jobs.empty()) {
    commands.write(wave.jobs(), wave.plan.jobs);
  }
  commands.clear(wave.scratch.starts.slice(0, wave.plan.sizes.spans));
  wave.decoder.parser().record(ParseStage(commands, wave));
}

void record_resolve(Commands& commands, const Wave& wave) {
  const WavePlan& plan = wave.plan;
  const Scratch& scratch = wave.scratch;
  const ResolveKernels& kernels = resolve_kernels();
  const bool copies_literals = wave.decoder.parser().expansion.literals_per_input_byte != 0;
  const TileSources sources{.setup = scratch.setup,
                            .sequences = scratch.sequences,
                            .literals = copies_literals ? scratch.literals : wave.input,
                            .frames = scratch.frames,
                            .window = wave.window.size() > 0 ? wave.window : wave.decoder.context,
                            .context = wave.decoder.context,
                            .verdicts = scratch.verdicts};
  if (!plan.starts_at_words) {
    commands.run(kernels.clear_heads, threads(wave.job_count()),
                 {.parsed = wave.parsed_jobs(), .output = wave.output});
  }
  if (plan.most_row_bytes > 0) {
    commands.run(resolve_rows(), threads((wave.job_count() - plan.spread_jobs) * row_lanes),
                 {.first_job = plan.spread_jobs,
                  .most_bytes = plan.most_row_bytes,
                  .jobs = wave.jobs(),
                  .outcomes = scratch.outcomes,
                  .sequences = scratch.sequences,
                  .literals = sources.literals,
                  .verdicts = scratch.verdicts,
                  .output = wave.output});
  }
  if (plan.most_islands > 0) {
    commands.run(kernels.resolve_island, groups(wave.job_count() * plan.most_islands),
                 {.islands_per_job = plan.most_islands,
                  .parsed = wave.parsed_jobs(),
                  .sources = sources,
                  .output = wave.output});
    commands.run(
        kernels.accept_islands, threads(wave.job_count()),
        {.verdicts = scratch.verdicts, .outcomes = scratch.outcomes.slice(0, wave.job_count())});
  }
  for (u32 portion = 0; plan.spread_jobs > 0 && portion < plan.portions; ++portion) {
    const u32 parts =
        std::clamp(plan.most_spread_tiles / 4, 1U, parts_in_a_wave / plan.spread_jobs);
    commands.run(kernels.expand_segments, groups(u64{parts} * plan.spread_jobs),
                 {.portion = {portion, plan.portions},
                  .parts_per_job = parts,
                  .parsed = wave.parsed_jobs(),
                  .sources = sources,
                  .output = wave.output,
                  .cells = scratch.cells});
    const u32 tiles = (plan.most_spread_tiles + parts - 1) / parts * parts;
    commands.run(kernels.resolve_cells, groups(u64{tiles} * plan.spread_jobs),
                 {.portion = {portion, plan.portions},
                  .parts_per_job = parts,
                  .tiles_per_job = tiles,
                  .parsed = wave.parsed_jobs(),
                  .cells = scratch.cells,
                  .verdicts = scratch.verdicts,
                  .output = wave.output});
  }
  if (plan.spread_jobs < wave.job_count()) {
    commands.run(kernels.resolve_job.at(static_cast<std::size_t>(plan.resolve_width)),
                 groups(wave.job_count() - plan.spread_jobs),
                 {.first_job = plan.spread_jobs,
                  .parsed = wave.parsed_jobs(),
                  .sources = sources,
                  .output = wave.output});
  }
  commands.run(kernels.merge_tails, threads(wave.job_count()),
               {.parsed = wave.parsed_jobs(), .verdicts = scratch.verdicts, .output = wave.output});
}

}  // namespace

void record_wave(Commands& commands, const Wave& wave) {
  record_parse(commands, wave);
  if (wave.plan.only_measures) {
    return;
  }
  record_resolve(commands, wave);
  if (const auto verifier = wave.decoder.parser().verifier) {
    verifier().record(commands, wave);
  } else if (wave.plan.setup.resumable != 0) {
    Verifier::of_sizes().record(commands, wave);  // It also measures the frame that is left open.
  }
}

}  // namespace billow::codec
