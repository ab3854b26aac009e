#pragma once

/// What the stages of a decode hand to each other. A job is one chunk of a batch or one slab of a
/// stream; a span is a run of a job's blocks that one workgroup decodes. Positions count bytes from
/// the start of a binding.

#include "billow/billow.hpp"
#include "codec/bits/count64.hpp"
#include "codec/lz/stop.hpp"

namespace billow::codec {

/// What comes next in the input.
enum class Phase : u32 {
  first_frame,
  next_frame,
  skipping,  ///< The rest of a skippable frame.
  block,
  stored,   ///< The lengths of a stored deflate block, or the bytes of an LZ4 one.
  symbols,  ///< More symbols of a deflate block, or tokens of an LZ4 one.
  trailer,
};

/// The bits of `FrameInfo::flags`.
namespace flag {
inline constexpr u32 has_checksum = 1;
inline constexpr u32 has_size = 2;
inline constexpr u32 size_wraps = 4;  ///< Only the low word of the size is stated.
inline constexpr u32 block_checksums = 8;
inline constexpr u32 independent_blocks = 16;
inline constexpr u32 no_dictionary = 32;
inline constexpr u32 legacy = 64;
inline constexpr u32 open = 128;  ///< The frame goes on past the job's end.
}  // namespace flag

/// What a frame's header said. `window` is the furthest that a match may reach.
BILLOW_STRUCT(FrameInfo, (u32, flags), (Count64, size), (u32, window), (u32, max_block));

/// Where an entropy table is described: at a byte of the input, or of the context if `in_context`
/// is set in `at`. `detail` is the bit in that byte for deflate, and the block's modes for zstd.
BILLOW_STRUCT(TableSource, (u32, at), (u32, detail));
inline constexpr u32 in_context = 1U << 31;
/// No description is longer. The context starts with one such slot for each of the four tables.
inline constexpr u32 table_slot_bytes = 1024;
inline constexpr u32 table_slots = 4;

BILLOW_STRUCT(Tables, (TableSource, huffman), (TableSource, literal_lengths),
              (TableSource, offsets), (TableSource, match_lengths));
BILLOW_STRUCT(Repeats, (u32, first), (u32, second), (u32, third));

/// An LZ4 block that has been entered, and the input that is `left` of it. Its output began `lead`
/// bytes before that of its job's span number `span`; until that is known, `span` is all ones.
BILLOW_STRUCT(OpenBlock, (u32, left), (u32, span), (u32, lead));

/// All that is needed to go on decoding from a point of the input. `bit` and `last_block` are
/// deflate's, `block` is LZ4's, and `repeats` zstd's.
BILLOW_STRUCT(Cursor, (u32, at), (u32, bit), (Phase, phase), (u32, last_block), (FrameInfo, frame),
              (OpenBlock, block), (Tables, tables), (Repeats, repeats));

/// Amounts of output, or places in the buffers that hold it.
BILLOW_STRUCT(OutputSizes, (u32, bytes), (u32, literals), (u32, sequences), (u32, frames));

/// The dictionary lies in the context, and its content runs from `begin` to `end`.
BILLOW_STRUCT(Dictionary, (u32, has_id), (u32, id), (u32, begin), (u32, end), (Tables, tables),
              (Repeats, repeats));

/// What earlier slabs produced of the frame that is open: its length, its running checksum, and how
/// many of its last bytes the window holds. The window is a ring, in which those stop at
/// `ring_end`.
BILLOW_STRUCT(History, (Count64, bytes), (u32, checksum), (u32, kept), (u32, ring_end));

/// What all jobs of a wave share. A batch is `last` and not `resumable`. If the scratch is an
/// `arena`, jobs claim their parts of it on the device.
BILLOW_STRUCT(Setup, (Format, format), (u32, verify), (u32, resumable), (u32, last),
              (Cursor, start), (History, history), (Dictionary, dictionary), (OutputSizes, arena));

/// One workgroup resolves this much in a fraction of a second.
inline constexpr u32 max_job_output = 256 << 20;

/// The status of a job that found its wave's arena used up. It is tried again.
inline constexpr auto deferred = static_cast<ChunkStatus>(~u32{0});
/// The `chunk` of a job that an earlier try has done.
inline constexpr u32 no_chunk = ~u32{0};

/// `first` is where the job's parts of the output and of the scratch begin, and `room` how much it
/// may put there; one more sequence and one more frame end the two lists. `if_full` is its status
/// if it needs more.
BILLOW_STRUCT(Job, (u32, chunk), (u32, input_begin), (u32, input_end), (OutputSizes, first),
              (OutputSizes, room), (ChunkStatus, if_full), (u32, first_span), (u32, spans),
              (u32, first_cell));

/// A span runs for at most `steps` steps of its format's walk, after which span `next` takes over,
/// unless that is zero. `before` is what the job's earlier
/// spans produce, once that is known. A span that no chain reaches has no steps.
BILLOW_STRUCT(SpanStart, (u32, job), (Cursor, cursor), (u32, steps), (u32, next),
              (OutputSizes, before));
/// A span that is still `running` has used up its steps.
BILLOW_STRUCT(SpanEnd, (Stop, stop), (Cursor, cursor), (u32, steps), (u32, next),
              (OutputSizes, size));

/// What a checksum is made from. A CRC has only the first.
BILLOW_STRUCT(Sums, (u32, plain), (u32, weighted));

/// The end of a frame in the output, what its header and trailer said, and the sums of its bytes.
BILLOW_STRUCT(FrameEnd, (u32, end), (u32, flags), (Count64, size), (u32, checksum), (Sums, sums));

/// How a job's parse ended. A chunk that failed has no size; a slab has that of what came before.
BILLOW_STRUCT(Outcome, (Stop, stop), (Cursor, cursor), (OutputSizes, size));

/// What the stages after the parse found. `fault` is the gravest fault, and `first_fault` the first
/// in a slab's output. `tail` is the job's last, partial word of output, and `reach` the longest
/// offset that passed the window. The last two are of the frame left open.
BILLOW_STRUCT(Verdict, (Stop, fault), (u32, first_fault), (u32, tail), (u32, reach),
              (u32, open_bytes), (u32, open_checksum));

/// For the first four faults. The inverse of the position and the fault is kept, so that the
/// greatest comes first and zero is none.
inline void note_fault(const Ref<Verdict>& verdict, Stop fault, const Val<u32>& position) {
  atomic_max(verdict.fault, fault);
  atomic_max(verdict.first_fault,
             ~(position << 2 | (static_cast<u32>(fault) - static_cast<u32>(first_fault))));
}

inline std::pair<Stop, u32> first_fault_of(const Verdict& verdict) {
  return {static_cast<Stop>(static_cast<u32>(first_fault) + (~verdict.first_fault & 3)),
          ~verdict.first_fault >> 2};
}

/// The cursor as a position in bits.
inline Val<u32> bit_position(const Val<Cursor>& cursor) {
  return 8 * cursor.at + cursor.bit;
}

/// For amounts that cannot overflow.
inline Val<OutputSizes> plus(const Val<OutputSizes>& a, const Val<OutputSizes>& b) {
  return {
      {a.bytes + b.bytes, a.literals + b.literals, a.sequences + b.sequences, a.frames + b.frames}};
}

/// Sums stop at the largest word, which no room reaches.
inline Val<OutputSizes> sum(const Val<OutputSizes>& a, const Val<OutputSizes>& b) {
  return {{add_sat(a.bytes, b.bytes), add_sat(a.literals, b.literals),
           add_sat(a.sequences, b.sequences), add_sat(a.frames, b.frames)}};
}

inline Val<OutputSizes> difference(const Val<OutputSizes>& a, const Val<OutputSizes>& b) {
  return {
      {a.bytes - b.bytes, a.literals - b.literals, a.sequences - b.sequences, a.frames - b.frames}};
}

inline Val<bool> fits(const Val<OutputSizes>& size, const Val<OutputSizes>& room) {
  return size.bytes <= room.bytes && size.literals <= room.literals &&
         size.sequences <= room.sequences && size.frames <= room.frames;
}

inline Val<bool> has(const Val<u32>& flags, u32 bits) {
  return (flags & bits) != 0;
}

/// `bits` where `condition` holds, and otherwise none.
inline Val<u32> flag_if(const Val<bool>& condition, u32 bits) {
  return select(condition, bits, 0);
}

}  // namespace billow::codec
