#include "codec/batch/device_table.hpp"

#include <fmt/format.h>

#include "codec/bits/buffers.hpp"
#include "codec/wave/wave.hpp"

namespace billow::codec {
namespace {

constexpr u32 literals_per_unit = 3;
/// However small the budget, a round may have this many, which take under a mebibyte.
constexpr u64 least_units = 1 << 15;

BILLOW_ARGUMENTS(CheckArguments, (In<DeviceChunk>, chunks), (Val<u32>, input_bytes),
                 (Val<u32>, output_bytes), (Out<ChunkResult>, results), (Out<u32>, consumed));

void check(const Parameters<CheckArguments>& p) {
  const Val<DeviceChunk> chunk = p.chunks[global_index()];
  const Val<bool> is_inside = add_sat(chunk.input_offset, chunk.input_size) <= p.input_bytes &&
                              add_sat(chunk.slot_offset, chunk.slot_size) <= p.output_bytes;
  p.results[global_index()] =
      Val<ChunkResult>{{select(is_inside, deferred, Val<ChunkStatus>(ChunkStatus::out_of_range))}};
  p.consumed[global_index()] = 0;
}

/// The plan and the format's expansion, and where the buffers begin in their bindings.
BILLOW_STRUCT(Round, (u32, units_per_frame), (u32, units), (u32, most_chunk_units), (u32, is_last),
              (u32, literals_per_unit), (u32, least_sequence_output),
              (u32, least_sequence_input_bits), (u32, least_frame_input), (u32, input_begin),
              (u32, output_begin));

BILLOW_ARGUMENTS(PlaceArguments, (Uniform<Round>, round), (In<DeviceChunk>, chunks),
                 (InOut<ChunkResult>, results), (InOut<OutputSizes>, claimed), (Out<Job>, jobs));

/// As `most_output` gives on the host, but for the literals, which follow from the sequences.
Val<OutputSizes> room_for(const Val<Round>& round, const Val<DeviceChunk>& chunk) {
  const Val<u32> bytes = min(chunk.slot_size, max_job_output);
  const Val<u32> by_input = select(round.least_sequence_input_bits == 0, ~0U,
                                   8 * chunk.input_size / round.least_sequence_input_bits + 1);
  return {{.bytes = bytes,
           .sequences = min(bytes / round.least_sequence_output, by_input),
           .frames = 1 + select(round.least_frame_input == 0, 0,
                                chunk.input_size / round.least_frame_input)}};
}

/// Job number n is for chunk number n, or has nothing to do. The lists of sequences and frames
/// start with an entry for each job, which is all that one with nothing to do needs.
void place(const Parameters<PlaceArguments>& p) {
  const Val<u32> number = global_index();
  const Val<u32> count = p.chunks.size();
  if_(number >= count, [] { return_(); });
  const Val<Round>& round = p.round;
  const Val<DeviceChunk> chunk = p.chunks[number];
  Var<Job> job = Val<Job>{{.chunk = no_chunk,
                           .first = {{.sequences = number, .frames = number}},
                           .first_span = number,
                           .spans = 1}};
  if_(p.results[number].status == deferred, [&] {
    const Val<OutputSizes> room = room_for(round, chunk);
    const Val<u32> frame_shares = room.sequences / round.units_per_frame + room.frames + 2;
    const Val<u32> units = frame_shares * round.units_per_frame;
    Var<u32> before = round.units;
    if_(units <= round.most_chunk_units,
        [&] { before = atomic_add(p.claimed[0].sequences, units); });
    if_(add_sat(before, units) <= round.units, [&] {
      job.chunk = number;
      job.input_begin = round.input_begin + chunk.input_offset;
      job.input_end = job.input_begin + chunk.input_size;
      job.first = Val<OutputSizes>{{round.output_begin + chunk.slot_offset,
                                    before * round.literals_per_unit, count + before,
                                    count + before / round.units_per_frame}};
      job.room = room;
      job.room.literals = units * round.literals_per_unit;
      job.if_full = select(room.bytes == chunk.slot_size, Val<ChunkStatus>(ChunkStatus::too_big),
                           ChunkStatus::over_limit);
    }).else_([&] {
      if_(round.is_last != 0, [&] { p.results[number].status = ChunkStatus::over_limit; });
    });
  });
  p.jobs[number] = job;
}

struct TableKernels {
  TypedKernel<CheckArguments> check_chunks{"check_chunks", check};
  TypedKernel<PlaceArguments> place_jobs{"place_jobs", place};
};

const TableKernels& kernels() {
  static const TableKernels all;
  return all;
}

ScratchSizes scratch_for(const TablePlan& table, const Expansion& expansion, u64 chunks) {
  return {.jobs = chunks,
          .spans = chunks,
          .sequences = chunks + table.units,
          .literal_bytes =
              expansion.literals_per_input_byte != 0 ? u64{literals_per_unit} * table.units : 0,
          .frames = chunks + (table.units / table.units_per_frame)};
}

}  // namespace

TablePlan plan_table(const Expansion& expansion, const DeviceInfo& device, u64 memory,
                     const TableSizes& sizes) {
  const u32 per_frame = expansion.least_frame_input != 0 ? 4 : 32;
  // A chunk takes its sequences and frames, rounded up, and the entry that ends each list.
  const OutputSizes most =
      most_output(expansion, sizes.input_bytes, static_cast<u32>(sizes.output_bytes));
  const u64 all_units = most.sequences + (per_frame * (most.frames + (4 * sizes.chunks)));

  const u64 budget = memory / 9 * 8;  // The pool rounds a buffer up by as much as an eighth.
  const u64 for_jobs = scratch_for({per_frame}, expansion, sizes.chunks).bytes();
  const u64 for_units = budget - std::min(budget / 2, for_jobs);
  const u64 affordable =
      for_units / scratch_for({per_frame, per_frame}, expansion, 0).bytes() * per_frame;
  const u64 bindable = (WaveLimits(device).binding / sizeof(PackedSequence)) - sizes.chunks;
  const u64 wanted = std::min({all_units + per_frame, std::max(affordable, least_units), bindable});
  const auto units = static_cast<u32>(wanted / per_frame * per_frame);
  if (units >= all_units) {
    return {per_frame, units, units, 1};
  }
  // A round that defers any chunk has less left over than that chunk needs.
  const u32 most_chunk_units = units / 3;
  return {per_frame, units, most_chunk_units,
          static_cast<u32>((all_units / (units - most_chunk_units)) + 1)};
}

void record_table_check(Commands& commands, const Device& device, const BatchBuffers& buffers,
                        const Buffer<DeviceChunk>& chunks, const DeviceResults& results) {
  const WaveLimits limits(device.info());
  const u64 output_bytes = buffers.output_or_none().size();
  const u64 most_chunks = std::min(limits.binding / sizeof(SpanEnd), u64{1} << span_number_bits);
  if (buffers.input.size() > limits.input || output_bytes > limits.output ||
      chunks.size() > most_chunks) {
    throw Error(
        ErrorCode::limit_exceeded,
        fmt::format("a table on this device may have {} chunks, {} bytes of input and {} of "
                    "output, and this one has {}, {} and {}",
                    most_chunks, limits.input, limits.output, chunks.size(), buffers.input.size(),
                    output_bytes),
        "record it in parts, each with slices of the buffers");
  }
  commands.run(kernels().check_chunks, threads(chunks.size()),
               {.chunks = chunks,
                .input_bytes = buffers.input.size(),
                .output_bytes = output_bytes,
                .results = results.results,
                .consumed = results.consumed});
}

void record_device_table(Commands& commands, const Decoder& decoder, u64 memory,
                         const BatchBuffers& buffers, const Buffer<DeviceChunk>& chunks,
                         const DeviceResults& results) {
  const Expansion& expansion = decoder.parser().expansion;
  const Buffer<std::byte> output_bytes = buffers.output_or_none();
  const u64 cells = decoder.parser().borrowed_cells(
      decoder.device.info().limits, {.jobs = chunks.size(), .spans = chunks.size()});
  const TablePlan table =
      plan_table(expansion, decoder.device.info(), memory - std::min(memory, cells * sizeof(u32)),
                 {chunks.size(), buffers.input.size(), output_bytes.size()});
  WavePlan plan{.setup = decoder.setup, .sizes = scratch_for(table, expansion, chunks.size())};
  plan.sizes.cells = cells;
  const Scratch scratch(decoder.device, plan.sizes);
  const BoundBytes input(buffers.input);
  const BoundBytes output(output_bytes);
  const Wave wave{decoder, plan, scratch, input.words, output.words};
  for (u32 number = 1; number <= table.rounds; ++number) {
    const Round round{.units_per_frame = table.units_per_frame,
                      .units = table.units,
                      .most_chunk_units = table.most_chunk_units,
                      .is_last = number == table.rounds ? 1U : 0U,
                      .literals_per_unit = plan.sizes.literal_bytes != 0 ? literals_per_unit : 0,
                      .least_sequence_output = expansion.least_sequence_output,
                      .least_sequence_input_bits = expansion.least_sequence_input_bits,
                      .least_frame_input = expansion.least_frame_input,
                      .input_begin = input.begin,
                      .output_begin = output.begin};
    commands.clear(scratch.claimed);
    commands.run(kernels().place_jobs, threads(chunks.size()),
                 {.round = round,
                  .chunks = chunks,
                  .results = results.results,
                  .claimed = scratch.claimed,
                  .jobs = wave.jobs()});
    record_wave(commands, wave);
    record_report(commands, wave, results.results, results.consumed);
  }
}

std::vector<Kernel> device_table_kernels() {
  return {kernels().check_chunks, kernels().place_jobs};
}

}  // namespace billow::codec
