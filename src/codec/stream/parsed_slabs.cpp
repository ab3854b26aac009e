#include "codec/stream/parsed_slabs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "codec/bits/buffers.hpp"
#include "codec/entropy/table_source.hpp"
#include "codec/formats/detect.hpp"
#include "codec/formats/head.hpp"
#include "codec/stream/faults.hpp"
#include "codec/wave/verify.hpp"

namespace billow::codec {

const SerialChecksum* host_checksum_of(const FormatRow& format, bool verify) {
  const bool has_verifier = format.parser != nullptr && format.parser->verifier != nullptr;
  return verify && has_verifier ? format.parser->verifier().left_to_host() : nullptr;
}

ParsedSlabs::ParsedSlabs(Decoder decoder, InputQueue& input, SlabSizes& sizes, u64 skipped,
                         Observer* observer)
    : decoder_(std::move(decoder)),
      input_(input),
      sizes_(sizes),
      window_(decoder_.device, sizes.most_window_bytes()),
      setup_(decoder_.setup),
      consumed_(skipped),
      observer_(observer) {
  setup_.resumable = 1;
  setup_.start = {.phase = skipped > 0 ? Phase::next_frame : Phase::first_frame};
  setup_.history = {};
}

Buffer<std::byte> ParsedSlabs::saved_tables() const {
  return decoder_.context.as<std::byte>().slice(0, max_saved_tables * saved_table_bytes);
}

/// A slab is collected only once the input for the next is there, to follow it at once.
u64 ParsedSlabs::wanted_input() const {
  return (flight_ ? 2 : 1) * sizes_.input_bytes();
}

void ParsedSlabs::launch(bool input_has_ended) {
  const Device& device = decoder_.device;
  const u64 given = std::min(input_.size(), sizes_.input_bytes());
  setup_.last = input_has_ended && given == input_.size() ? 1 : 0;

  Commands commands = device.commands();
  auto flight = std::make_unique<Flight>();
  flight->input = input_.front(commands, given);
  const BoundBytes input(flight->input);
  flight->job = {.input_begin = input.begin,
                 .input_end = static_cast<u32>(input.begin + given),
                 .room = sizes_.room_for(decoder_.parser().expansion, given)};
  flight->output = device.allocate<std::byte>(flight->job.room.bytes, Contents::undefined);

  const WavePlan plan =
      plan_wave(decoder_.parser(), device.info().limits,
                {.setup = setup_, .jobs = {flight->job}, .most_cells = sizes_.most_cells()});
  ScratchSizes sizes = plan.sizes;
  sizes.spans = std::bit_ceil(sizes.spans);  // Few sizes, for the pool to keep.
  const Scratch scratch(device, sizes);
  flight->frames = scratch.frames;
  record_wave(commands,
              {decoder_, plan, scratch, input.words, flight->output.as<u32>(), window_.words()});
  commands.read(std::span(&flight->outcome, 1), scratch.outcomes);
  commands.read(std::span(&flight->verdict, 1), scratch.verdicts);
  if (observer_ != nullptr &&
      observer_->wanted_from(decoder_.row->info.format) <= produced_ + flight->job.room.bytes) {
    flight->starts.resize(plan.sizes.spans);
    commands.read(std::span(flight->starts), scratch.starts.slice(0, plan.sizes.spans));
  }
  flight->submission = commands.submit();
  flight_ = std::move(flight);
}

/// The later stages look only at what the parse produced, so their faults come before its own.
void ParsedSlabs::cut_at_any_fault(const Flight& flight, SlabOutput& output) {
  const Outcome& outcome = flight.outcome;
  const Verdict& verdict = flight.verdict;
  const FormatInfo& format = decoder_.row->info;
  if (outcome.stop == Stop::bad_magic ||
      (consumed_ == 0 && setup_.last != 0 && input_.size() == 0)) {
    reject_unknown(input_.peek(head_bytes), format.format);
  }
  const auto truncated = [&] {
    return error_for(Stop::truncated, format.name, Side::input, consumed_ + flight.input.size());
  };
  if (verdict.fault != Stop::running) {
    const auto [fault, position] = earliest_fault_of(verdict);
    output.bytes = output.bytes.slice(0, position);
    output.fault = fault == Stop::truncated
                       ? truncated()
                       : error_for(fault, format.name, Side::output, produced_ + position);
    if (fault == Stop::beyond_window && verdict.reach <= setup_.start.frame.window) {
      output.fault = std::make_exception_ptr(
          Error(ErrorCode::limit_exceeded,
                fmt::format("the data needs {} bytes of history, and the memory budget and the "
                            "device allow {}",
                            verdict.reach, setup_.history.kept),
                "allow more memory, or use a device with larger bindings"));
    }
  } else if (outcome.stop >= first_fault) {
    output.fault = error_for(outcome.stop, format.name, Side::input,
                             consumed_ + (outcome.cursor.at - flight.job.input_begin));
  } else if (outcome.stop == Stop::needs_input && setup_.last != 0) {
    output.fault = truncated();
  }
}

/// Only the host's hasher needs the frames that have ended.
std::vector<FrameEnd> ParsedSlabs::frames_of(const Flight& flight) const {
  const Outcome& outcome = flight.outcome;
  if (outcome.size.frames == 0 || host_checksum_of(*decoder_.row, setup_.verify != 0) == nullptr) {
    return {{.end = outcome.size.bytes, .flags = outcome.cursor.frame.flags | flag::open}};
  }
  return decoder_.device.read(flight.frames.slice(0, outcome.size.frames + 1));
}

/// The spans on the job's chain start at true cursors, and know the output before them.
void ParsedSlabs::report_boundaries(const Flight& flight) const {
  // A stored block costs a read-back, so it is taken only if nothing else has come for this long.
  constexpr u64 stored_delay = 128 << 10;
  const Format format = decoder_.row->info.format;
  for (const SpanStart& start : flight.starts) {
    const Phase phase = start.cursor.phase;
    const u64 at = start.cursor.at - flight.job.input_begin;
    Boundary boundary{phase, consumed_ + at, start.cursor.bit, produced_ + start.before.bytes};
    const u64 wanted = observer_->wanted_from(format);
    if (start.steps == 0 || boundary.output < wanted) {
      continue;
    }
    if (phase == Phase::next_frame || phase == Phase::block) {
      observer_->pass(format, boundary);
    } else if (phase == Phase::stored && &start != flight.starts.data() &&
               boundary.output - wanted >= stored_delay) {
      boundary.next_word = word_at(
          decoder_.device.read(flight.input.slice(at, std::min<u64>(4, flight.input.size() - at))),
          0);
      observer_->pass(format, boundary);
    }
  }
}

/// Copies the descriptions of the tables in force out of the slab's input, which is to be dropped.
void ParsedSlabs::save_tables(Commands& commands, const Flight& flight, FormatState& state) const {
  auto sources = std::bit_cast<std::array<TableSource, sizeof state / sizeof(TableSource)>>(state);
  u32 place = 0;
  for (TableSource& source : std::span(sources).first(decoder_.parser().saved_tables)) {
    const u32 at = source.at - flight.job.input_begin;
    if (source != TableSource{} && at < flight.input.size()) {
      const u64 bytes = std::min<u64>(saved_table_bytes, flight.input.size() - at);
      record_copy(commands, saved_tables().slice(place, bytes), flight.input.slice(at, bytes));
      source.at = place | in_context;
    }
    place += saved_table_bytes;
  }
  state = std::bit_cast<FormatState>(sources);
}

/// Saves what the next slab needs of this one's input and output.
void ParsedSlabs::carry_over(const Flight& flight) {
  Commands commands = decoder_.device.commands();
  Cursor cursor = flight.outcome.cursor;
  save_tables(commands, flight, cursor.state);
  const OutputSizes& size = flight.outcome.size;
  const Verdict& verdict = flight.verdict;
  if (sizes_.leave_to_window(window_.most_bytes(cursor.frame.window))) {
    decoder_.device.trim();
  }
  window_.append(commands, flight.output.slice(size.bytes - verdict.open_bytes, verdict.open_bytes),
                 size.frames > 0, cursor.frame.window);
  commands.submit();
  setup_.start = cursor;
  setup_.history = window_.history(verdict.open_checksum);
}

SlabOutput ParsedSlabs::collect() {
  const std::unique_ptr<Flight> flight = std::move(flight_);
  flight->submission.wait();
  const Outcome& outcome = flight->outcome;
  const u64 given = flight->input.size();
  const Stop stop = outcome.stop;
  SlabOutput output{.bytes = flight->output.slice(0, outcome.size.bytes),
                    .frames = frames_of(*flight),
                    .stop = stop,
                    .needs_more_input = stop == Stop::needs_input && given == input_.size(),
                    .last_frame_is_empty = outcome.cursor.frame.size == Count64{}};
  cut_at_any_fault(*flight, output);
  if (output.fault) {
    return output;
  }
  report_boundaries(*flight);
  output.consumed = outcome.cursor.at - flight->job.input_begin;
  if (stop == Stop::needs_input || stop == Stop::needs_room) {
    // A slab that was cut short by a pause in the input tells nothing of the sizes that suit.
    if (stop == Stop::needs_room || given == sizes_.input_bytes()) {
      sizes_.learn(stop, given, flight->job.room, output.consumed, outcome.size);
    }
    carry_over(*flight);
  }
  input_.drop(output.consumed);
  consumed_ += output.consumed;
  produced_ += outcome.size.bytes;
  return output;
}

}  // namespace billow::codec
