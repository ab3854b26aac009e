#include "codec/stream/slabs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "codec/driver/formats.hpp"

namespace billow::codec {

Slabs::Slabs(Codec codec, InputQueue& input, SlabSizes& sizes, u64 memory, u64 skipped)
    : codec_(std::move(codec)),
      input_(input),
      sizes_(sizes),
      window_(codec_.device, std::max<u64>(memory / 4 * 3, 64 << 10)),
      setup_(codec_.setup),
      consumed_(skipped) {
  setup_.resumable = 1;
  setup_.start.phase = skipped > 0 ? Phase::next_frame : Phase::first_frame;
}

void Slabs::launch(bool input_has_ended) {
  const Device& device = codec_.device;
  const u64 given = std::min(input_.size(), sizes_.input_bytes());
  setup_.last = input_has_ended && given == input_.size() ? 1 : 0;

  Commands commands = device.commands();
  auto flight = std::make_unique<Flight>();
  flight->input = input_.front(commands, given);
  const BoundBytes input(flight->input);
  flight->job = {.input_begin = input.begin,
                 .input_end = static_cast<u32>(input.begin + given),
                 .room = sizes_.room_for(setup_.format, given)};
  flight->output = device.allocate<std::byte>(flight->job.room.bytes, Contents::undefined);

  const Wave wave(codec_, setup_, {flight->job}, false);
  ScratchSizes sizes = wave.sizes();
  sizes.spans = std::bit_ceil(sizes.spans);  // Few sizes, for the pool to keep.
  const Scratch scratch(device, sizes);
  flight->frames = scratch.frames;
  wave.parse(commands, scratch, input.words);
  wave.resolve(commands, scratch, input.words, window_.words(), flight->output.as<u32>());
  commands.read(std::span(&flight->outcome, 1), scratch.outcomes);
  commands.read(std::span(&flight->verdict, 1), scratch.verdicts);
  flight->submission = commands.submit();
  flight_ = std::move(flight);
}

/// What the parse produced comes before any fault of its own.
void Slabs::cut_at_any_fault(const Flight& flight, SlabOutput& output) {
  const Outcome& outcome = flight.outcome;
  const Verdict& verdict = flight.verdict;
  if (outcome.stop == Stop::bad_magic ||
      (consumed_ == 0 && setup_.last != 0 && input_.size() == 0)) {
    reject_unknown(input_.peek(telling_bytes), setup_.format);
  }
  if (verdict.fault != Stop::running) {
    const auto [fault, position] = first_fault_of(verdict);
    output.bytes = output.bytes.slice(0, position);
    output.fault = error_for(fault, setup_.format, Side::output, produced_ + position);
    if (fault == Stop::beyond_window && verdict.reach <= setup_.start.frame.window) {
      output.fault = std::make_exception_ptr(
          Error(ErrorCode::limit_exceeded,
                fmt::format("the data needs {} bytes of history, and the memory "
                            "budget and the device allow {}",
                            verdict.reach, window_.kept()),
                "allow more memory, or use a device with larger bindings"));
    }
  } else if (outcome.stop >= first_fault) {
    output.fault = error_for(outcome.stop, setup_.format, Side::input,
                             consumed_ + (outcome.cursor.at - flight.job.input_begin));
  } else if (outcome.stop == Stop::needs_input && setup_.last != 0) {
    output.fault =
        error_for(Stop::truncated, setup_.format, Side::input, consumed_ + flight.input.size());
  }
}

/// Only the host's hasher needs them, and only of the formats whose checksums are serial.
std::vector<FrameEnd> Slabs::frames_of(const Flight& flight) const {
  const Outcome& outcome = flight.outcome;
  if (outcome.size.frames == 0 || is_deflate(setup_.format) || setup_.verify == 0) {
    return {{.end = outcome.size.bytes, .flags = outcome.cursor.frame.flags | flag::open}};
  }
  return codec_.device.read(flight.frames.slice(0, outcome.size.frames + 1));
}

/// Saves what the next slab needs of this one's input and output.
void Slabs::carry_over(const Flight& flight) {
  Commands commands = codec_.device.commands();
  Cursor cursor = flight.outcome.cursor;
  u32 slot = 0;
  for (TableSource* source : {&cursor.tables.huffman, &cursor.tables.literal_lengths,
                              &cursor.tables.offsets, &cursor.tables.match_lengths}) {
    const u32 at = source->at - flight.job.input_begin;
    if (*source != TableSource{} && at < flight.input.size()) {
      record_copy(
          commands, codec_.context.as<std::byte>().slice(slot, table_slot_bytes),
          flight.input.slice(at, std::min<u64>(table_slot_bytes, flight.input.size() - at)));
      source->at = slot | in_context;
    }
    slot += table_slot_bytes;
  }
  const OutputSizes& size = flight.outcome.size;
  const Verdict& verdict = flight.verdict;
  if (sizes_.leave_to_window(window_.most_bytes(cursor.frame.window))) {
    codec_.device.trim();
  }
  window_.append(commands, flight.output.slice(size.bytes - verdict.open_bytes, verdict.open_bytes),
                 size.frames > 0, cursor.frame.window);
  commands.submit();
  setup_.start = cursor;
  setup_.history = {to_count64(window_.frame_bytes()), verdict.open_checksum, window_.kept(),
                    window_.end()};
}

SlabOutput Slabs::collect() {
  const std::unique_ptr<Flight> flight = std::move(flight_);
  flight->submission.wait();
  const Outcome& outcome = flight->outcome;
  const u64 consumed = outcome.cursor.at - flight->job.input_begin;
  const Stop stop = outcome.stop;
  SlabOutput output{flight->output.slice(0, outcome.size.bytes), frames_of(*flight), stop};
  cut_at_any_fault(*flight, output);
  if (output.fault) {
    return output;
  }
  if (stop == Stop::needs_input || stop == Stop::needs_room) {
    output.needs_more_input = stop == Stop::needs_input && flight->input.size() == input_.size();
    // A slab that was cut short by a pause in the input tells nothing of the sizes that suit.
    if (stop == Stop::needs_room || flight->input.size() == sizes_.input_bytes()) {
      sizes_.learn(stop, flight->input.size(), flight->job.room, consumed, outcome.size);
    }
    carry_over(*flight);
  }
  output.consumed = consumed;
  output.last_frame_is_empty = outcome.cursor.frame.size == Count64{};
  input_.drop(consumed);
  consumed_ += consumed;
  produced_ += outcome.size.bytes;
  return output;
}

}  // namespace billow::codec
