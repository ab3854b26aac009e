#pragma once

#include <functional>

#include "codec/lz/records.hpp"

namespace billow::codec {

using Input = Bytes<In<u32>>;

/// A walk parses a job's input in steps, each of which passes a header or part of a block. A step
/// moves the cursor only if it succeeds, so a walk that runs out of input or room can be resumed.
/// Bytes past the job's end belong to someone else: a step may load them, but must call `need`
/// before it acts on them.
struct Walk {
  Walk(const Val<Setup>& setup, const Val<Job>& job, const In<u32>& input, const Val<Cursor>& start,
       const Val<OutputSizes>& before);

  Val<bool> is_running() const { return stop == Stop::running; }
  /// The input from the cursor on.
  Val<u32> left() const { return job.input_end - cursor.at; }

  /// Stops for this reason, unless it has stopped already.
  void stop_if(const Val<bool>& condition, const Val<Stop>& reason);
  /// Stops unless this many bytes of input are left.
  void need(const Val<u32>& bytes);
  /// Stops unless this much more output fits.
  void need_room(const Val<OutputSizes>& more);
  /// Runs `body` unless the walk has stopped.
  void then(const std::function<void()>& body) const;

  /// The step of the phase `skipping`.
  void skip();

  /// The cursor's state, as the format's own struct.
  template <FitsFormatState State>
  Ref<State> state() const {
    return state_in<State>(cursor.state);
  }

  struct Case {
    Val<bool> applies;
    std::function<void()> step;
  };
  /// Runs each step that applied before any of them ran.
  static void choose(std::initializer_list<Case> cases);

  const Val<Setup> setup;
  const Val<Job> job;
  const Input input;
  Var<Cursor> cursor;
  Var<Stop> stop;
  Var<OutputSizes> done;  ///< What the job has produced up to the cursor.
};

/// The cursor at which a job starts.
Val<Cursor> first_cursor(const Val<Setup>& setup, const Val<Job>& job);

}  // namespace billow::codec
