#pragma once

/// What the stages of a decode hand to each other on the device. docs/architecture.md has a
/// glossary. Positions count bytes from the start of the buffer that a kernel has bound.

#include "codec/bits/field.hpp"
#include "codec/checksum/checksum.hpp"
#include "codec/lz/cursor.hpp"
#include "codec/lz/output_sizes.hpp"
#include "codec/lz/stop.hpp"

namespace billow::codec {

/// A dictionary's content lies in the context from `begin` to `end`. A frame that names one must
/// give this `id`. `state` is what the format has read from it, such as entropy tables.
BILLOW_STRUCT(Dictionary, (u32, has_id), (u32, id), (u32, begin), (u32, end), (FormatState, state));

/// What earlier slabs produced of the frame that is open: its length, its running checksum, and how
/// many of its last bytes the window holds. The window is a ring, in which those stop at
/// `ring_end`.
BILLOW_STRUCT(History, (Count64, bytes), (u32, checksum), (u32, kept), (u32, ring_end));

/// What all jobs of a wave share. `variant` tells apart formats that share kernels. A slab is
/// `resumable`, and `last` if no input will follow it; a batch is `last` only. `arena` is the size
/// of the scratch if jobs claim their parts of it on the device, and otherwise zero.
BILLOW_STRUCT(Setup, (u32, variant), (u32, verify), (u32, resumable), (u32, last), (Cursor, start),
              (History, history), (Dictionary, dictionary), (OutputSizes, arena));

/// How many lanes take a span or a job. More are quicker for each, and slower for very many.
enum class Width : std::uint8_t { narrow, usual, wide };

/// One workgroup resolves this much in a fraction of a second.
inline constexpr u32 max_job_output = 256 << 20;

/// The number of a span in its wave has at most this many bits.
inline constexpr u32 span_number_bits = 24;

/// The status of a chunk that has yet to be decoded, because its wave's scratch was used up.
inline constexpr auto deferred = static_cast<ChunkStatus>(~u32{0});
/// The `chunk` of a job that has nothing to do.
inline constexpr u32 no_chunk = ~u32{0};

/// One chunk of a batch, or one slab of a stream. `first` is where its parts of the output and of
/// the scratch begin, and `room` is how much it may put there. One more sequence and one more frame
/// end the two lists. `if_full` is its status if it needs more room. It owns `spans` entries of the
/// lists of spans, from `first_span` on.
BILLOW_STRUCT(Job, (u32, chunk), (u32, input_begin), (u32, input_end), (OutputSizes, first),
              (OutputSizes, room), (ChunkStatus, if_full), (u32, first_span), (u32, spans),
              (u32, first_cell));

/// Where a span starts. It takes at most `steps` steps, and then the span `next` takes over, unless
/// that is zero. `before` is what the job's earlier spans produce, once that is known. An entry
/// with no steps is unused, or was a false start.
BILLOW_STRUCT(SpanStart, (u32, job), (Cursor, cursor), (u32, steps), (u32, next),
              (OutputSizes, before));
/// Where a span ended, and what it produces. One that is still `running` has used up its steps.
BILLOW_STRUCT(SpanEnd, (Stop, stop), (Cursor, cursor), (u32, steps), (u32, next),
              (OutputSizes, size));

/// The end of a frame in the output, what its header and trailer said, and the sums of its bytes.
BILLOW_STRUCT(FrameEnd, (u32, end), (u32, flags), (Count64, size), (u32, checksum), (Sums, sums));

/// Whether one of the ways that come first has written a job's output.
enum class Resolved : u32 { not_yet, by_rows, by_islands };

/// How a job's parse ended. A chunk that failed has no size; a slab has that of what came before.
BILLOW_STRUCT(Outcome, (Stop, stop), (Cursor, cursor), (OutputSizes, size), (Resolved, resolved));

/// What the stages after the parse found. `fault` is the gravest fault, and `earliest_fault` tells
/// of the first in a slab's output. `tail` is the job's last, partial word of output, and `reach`
/// is the longest offset that passed the window. It `has_bridge` if a match leaves its island. The
/// last two are of the frame that is left open.
BILLOW_STRUCT(Verdict, (Stop, fault), (u32, earliest_fault), (u32, tail), (u32, reach),
              (u32, has_bridge), (u32, open_bytes), (u32, open_checksum));

/// `Verdict::earliest_fault` is a position above this many bits for the fault, all inverted. So the
/// greatest value is the earliest, and zero is none.
inline constexpr u32 fault_bits = 3;

/// For a fault up to `Stop::truncated`.
inline void note_fault(const Ref<Verdict>& verdict, Stop fault, const Val<u32>& position) {
  const u32 number = static_cast<u32>(fault) - static_cast<u32>(first_fault);
  atomic_max(verdict.fault, fault);
  atomic_max(verdict.earliest_fault, ~(position << fault_bits | number));
}

/// The fault, and its position in the slab's output.
inline std::pair<Stop, u32> earliest_fault_of(const Verdict& verdict) {
  const u32 number = ~verdict.earliest_fault % (1U << fault_bits);
  return {static_cast<Stop>(static_cast<u32>(first_fault) + number),
          ~verdict.earliest_fault >> fault_bits};
}

}  // namespace billow::codec
