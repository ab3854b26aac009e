#pragma once

#include <functional>

#include "codec/lz/records.hpp"

namespace billow::codec {

using Input = Bytes<In<u32>>;

/// A parse of a job's input, step by step. A step moves the cursor only if it succeeds, so a walk
/// that starves or fills its room can be taken up again. Bytes past the job's end belong to
/// someone else: a step may load them, but asks `need` before it judges them.
struct Walk {
  Walk(const Val<Setup>& setup, const Val<Job>& job, const In<u32>& input, const Val<Cursor>& start,
       const Val<OutputSizes>& before);

  Val<bool> is_running() const { return stop == Stop::running; }
  /// The input from the cursor on.
  Val<u32> left() const { return job.input_end - cursor.at; }

  /// Stops for this reason, unless it has stopped already.
  void stop_if(const Val<bool>& condition, const Val<Stop>& reason);
  /// Starves unless this many bytes are left.
  void need(const Val<u32>& bytes);
  /// Stops as full unless this much more output fits.
  void need_room(const Val<OutputSizes>& more);
  /// Runs `body` unless the walk has stopped.
  void then(const std::function<void()>& body) const;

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
