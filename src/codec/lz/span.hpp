#pragma once

/// A span is the part of a job that one workgroup parses.
///
/// Most formats do not say where their blocks begin. So a large job's input is cut into sections of
/// equal size, and each section may get one span, at a place where parsing could plausibly resume.
/// A span runs until its cursor is exactly that of a later span:
///
///     input   |  section   |  section   |  section   |  section   |
///     spans   0-------------->2------------------------>4---------->
///                                   3---> a false start: no span ever reaches it
///
/// Only the chain from the job's first span counts, so a false start costs time and nothing else.

#include <string>

#include "codec/bits/byte_writer.hpp"
#include "codec/entropy/table_source.hpp"
#include "codec/lz/notes.hpp"
#include "codec/lz/sequence.hpp"
#include "codec/lz/walk.hpp"

namespace billow::codec {

/// The bits of a span kernel's argument `pass`, which say what this run of it is for.
namespace pass {
/// Report where each span ends, and what it produces.
inline constexpr u32 measures = 1;
/// Write the sequences, literals and frames.
inline constexpr u32 writes = 2;
/// Look for a start in each section that has none, with one workgroup a section. It enters the
/// block that the last earlier span starts in, jumps to just before its section, and parses on in
/// the hope of falling into step with the true tokens.
inline constexpr u32 guesses = 4;
/// One of the two passes over a split job. The first also `measures`: it writes the job's first
/// span, whose place in the output is known, and keeps notes of the others (notes.hpp). The second
/// writes those others from their notes.
inline constexpr u32 uses_notes = 8;
}  // namespace pass

/// The stop of a guess that has found no start. One that has found one has `reached_next_span`.
inline constexpr Stop no_guess = Stop::needs_room;

/// A span counts its work, so that no input keeps a dispatch running until the driver resets it.
/// The unit is about a step that reads a header: two microseconds on a GPU.
namespace effort {
inline constexpr u32 round = 4;    ///< One round of lane speculation.
inline constexpr u32 tables = 16;  ///< Building a block's entropy tables.
inline constexpr u32 limit = 1 << 16;
}  // namespace effort

/// How a format cuts its input into sections. Span `1 + n` of a job is for its section `n`.
struct Sections {
  u32 bytes = 0;
  u32 least_gap = 1;      ///< Only a section this far from the last start gets a guess.
  u32 most_passed = 256;  ///< By one span. That bounds the work spent on a false start.

  Val<u32> span_at(const Val<Job>& job, const Val<u32>& position) const {
    return job.first_span + 1 + (position - job.input_begin) / bytes;
  }
  /// The spans of a job with this much input.
  constexpr u32 spans_for(u32 input_bytes) const {
    return input_bytes > bytes ? 2 + ((input_bytes - 1) / bytes) : 1;
  }
};

/// `notes` is the arena of notes.hpp in a pass with `uses_notes`. WebGPU has few bindings to spare,
/// so in any other pass it is `Scratch::early_faults`.
BILLOW_ARGUMENTS(SpanArguments, (Val<u32>, pass), (Val<u32>, sections_per_job), (In<u32>, work),
                 (In<Setup>, setup), (In<Job>, jobs), (In<SpanStart>, starts), (In<u32>, input),
                 (In<u32>, context), (InOut<SpanEnd>, ends), (InOut<u32>, notes),
                 (InOut<PackedSequence>, sequences), (InOut<u32>, literals),
                 (InOut<FrameEnd>, frames));
using SpanKernel = TypedKernel<SpanArguments>;

/// For a format's kernel that finds where spans start.
BILLOW_ARGUMENTS(SplitArguments, (In<Setup>, setup), (In<Job>, jobs), (In<u32>, input),
                 (InOut<SpanStart>, starts), (InOut<u32>, work));
using SplitKernel = TypedKernel<SplitArguments>;

/// A workgroup's walk over one span. All of its state is uniform.
class Span : public Walk {
 public:
  /// Whether parsing from a span's start, at the same position and phase, would go just as from
  /// here.
  using HasSameState = std::function<Val<bool>(const Val<Cursor>& start)>;

  /// It starts as the span `number` does, and reports as `own_number`. They differ only for a
  /// guess.
  Span(const Parameters<SpanArguments>& bindings, const Sections& sections, const Val<u32>& number,
       const Val<u32>& own_number);

  /// Calls `step` until the walk stops or has taken the span's steps, and then reports. A pass that
  /// only writes takes as many steps as were counted here. A step that ends in a pause rather than
  /// a fault is not counted, unless it calls `keep_step` to say that it has produced something.
  void run(const std::function<void()>& step, u32 most_effort = effort::limit);
  void spend(const Val<u32>& effort) { effort_ += effort; }
  void keep_step() { kept_ = true; }

  /// Stops if a later span starts at the cursor.
  void stop_at_next_span(const HasSameState& has_same_state);
  /// The bit at which a later span starts inside the current block, or all ones. Parsing should
  /// pause there, to see whether it meets that span. For a guess, it is where its section begins.
  Val<u32> next_start_in_block() const;
  /// Ends the frame that the cursor is in. There must be room.
  void end_frame(const Val<u32>& checksum);

  /// The sequence that ends in a match, given what the job has produced before that.
  Sequence sequence_of(const Val<OutputSizes>& before, const Val<u32>& length,
                       const Val<u32>& offset) const;
  /// Writes a sequence at `index`, which counts from the job's first.
  void put_sequence(const Val<u32>& index, const Sequence& sequence) const;
  /// Appends `count` literals, which `word_at(offset)` gives four at a time. There must be room.
  void put_literals(const Val<u32>& count, const WordAt& word_at) const;

  const Parameters<SpanArguments>& bindings;
  const Sections sections;
  const Val<u32> number;
  const Val<bool> uses_notes;
  const Val<bool> measures;
  const Val<bool> writes;
  const Val<bool> guesses;
  SpanNotes notes;

 private:
  Val<u32> own_number_;
  Var<u32> next_;
  Var<u32> effort_;
  Var<bool> kept_;
};

/// A kernel with one workgroup for each span on the work list. A span has much state that its inner
/// loops do not touch, so most gain from a high `resident_groups`.
SpanKernel span_kernel(std::string name, const KernelOptions& options, const Sections& sections,
                       const std::function<void(Span&)>& body);

/// One such kernel in each `Width`.
class SpanKernels {
 public:
  /// `options` are in the order of `Width`.
  SpanKernels(const std::string& name, const std::array<KernelOptions, 3>& options,
              const Sections& sections, const std::function<void(Span&)>& body);

  const SpanKernel& of(Width width) const { return kernels_.at(static_cast<std::size_t>(width)); }
  std::vector<Kernel> list() const { return {kernels_.begin(), kernels_.end()}; }

 private:
  std::array<SpanKernel, 3> kernels_;
};

}  // namespace billow::codec
