#pragma once

#include <string>

#include "codec/bits/byte_writer.hpp"
#include "codec/lz/sequence.hpp"
#include "codec/lz/walk.hpp"

namespace billow::codec {

/// The bits of a span kernel's `pass` argument.
namespace pass {
/// It is the first to see the span, and reports how the span ends.
inline constexpr u32 measures = 1;
/// It writes sequences, literals and frames.
inline constexpr u32 writes = 2;
/// It looks for a start in each section that has none, with one workgroup a section. From the last
/// start before that section it goes into the first block, jumps to just before the section, and
/// parses on in the hope of falling into step. A wrong guess is one that no span lands on.
inline constexpr u32 guesses = 4;
/// Another kernel has run ahead of it.
inline constexpr u32 stops_at_known_fault = 8;
}  // namespace pass

/// What things cost, in units of about a step that reads a header: two microseconds on a GPU.
namespace effort {
inline constexpr u32 round = 4;  ///< Of speculation.
inline constexpr u32 tables = 16;
/// A span is then tired, so that no input keeps a dispatch running until the driver resets it.
inline constexpr u32 most = 1 << 16;
}  // namespace effort

/// For formats whose spans end by landing on each other. After its first span, a job has a number
/// for each section of its input.
struct Sections {
  u32 bytes = 0;
  u32 least_gap = 1;  ///< Only a section this far from the last start gets a guess.

  Val<u32> span_at(const Val<Job>& job, const Val<u32>& position) const {
    return job.first_span + 1 + (position - job.input_begin) / bytes;
  }
};

/// What a span kernel binds.
struct SpanBindings {
  In<u32> work;
  In<Setup> setup;
  In<Job> jobs;
  In<SpanStart> starts;
  In<u32> input;
  In<u32> context;
  InOut<SpanEnd> ends;
  InOut<PackedSequence> sequences;
  InOut<u32> literals;
  InOut<FrameEnd> frames;
};

/// Who walks a span: a workgroup, whose state is then all uniform, or one lane.
enum class Team : std::uint8_t { workgroup, lane };

/// A walk over one span.
class Span : public Walk {
 public:
  /// It starts as span `number` does, and reports in `own_number`; they differ only for a guess.
  Span(const SpanBindings& bindings, Team team, const Sections& sections, const Val<u32>& number,
       const Val<u32>& own_number, const Val<u32>& pass);

  /// Takes steps until the walk stops or has taken the span's share, and then reports. A step that
  /// lands, starves or fills the room is not counted, and so is not taken again by a pass that only
  /// writes, unless it has called `keep_step`.
  void run(const std::function<void()>& step);
  /// The same, for a kernel that comes before the one which reports. That one stops at its fault.
  void run_ahead(const std::function<void()>& step);
  void spend(const Val<u32>& effort) { effort_ += effort; }
  void keep_step() { kept_ = true; }
  /// If `condition` holds, the next call of the step is more of the same one.
  void go_on_with_step(const Val<bool>& condition) { goes_on_ = condition; }

  /// Stops if a later span starts at the cursor.
  void stop_at_next_span();
  /// The bit at which a window should end so that the span can land, or all ones. For a guess, it
  /// is where its section begins.
  Val<u32> next_start_in_block() const;
  /// Ends the frame that the cursor is in. There must be room.
  void end_frame(const Val<u32>& checksum);

  /// Writes a sequence, given what the job has produced before its match.
  void put_match(const Val<OutputSizes>& before, const Val<u32>& length,
                 const Val<u32>& offset) const;
  /// Appends `count` literals, which `word_at(offset)` gives four at a time. There must be room.
  void put_literals(const Val<u32>& count, const WordAt& word_at) const;

  /// A word of the binding that holds a table's description.
  Val<u32> description_word(const Val<TableSource>& source, const Val<u32>& index) const;

  const SpanBindings bindings;
  const Val<u32> number;
  const Val<bool> measures;
  const Val<bool> writes;
  const Val<bool> guesses;

 private:
  Val<u32> take_steps(const Val<u32>& most, const std::function<void()>& step);

  /// Whether this lane writes what the team has in common.
  Val<bool> leads() const { return team_ == Team::lane || local_index() == 0; }

  Team team_;
  Val<bool> follows_;
  Sections sections_;
  Val<u32> own_number_;
  Var<u32> next_;
  Var<u32> effort_;
  Var<bool> kept_;
  Var<bool> goes_on_;
};

/// A kernel with one workgroup for each span on the work list. A span has much state that its inner
/// loops do not touch, so most gain from a high `resident_groups`.
Kernel span_kernel(std::string name, const KernelOptions& options, const Sections& sections,
                   const std::function<void(Span&)>& body);

/// The same with one lane for each span, and `lanes()` of those in a workgroup.
Kernel lane_span_kernel(std::string name, const KernelOptions& options, u32 (*lanes)(),
                        const std::function<void(Span&)>& body);

}  // namespace billow::codec
