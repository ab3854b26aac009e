#include "codec/lz/walk.hpp"

namespace billow::codec {

// NOLINTNEXTLINE(modernize-pass-by-value): device values are handles.
Walk::Walk(const Val<Setup>& setup, const Val<Job>& job, const In<u32>& input,
           const Val<Cursor>& start, const Val<OutputSizes>& before)
    : setup(setup), job(job), input(input), cursor(start), done(before) {}

void Walk::stop_if(const Val<bool>& condition, const Val<Stop>& reason) {
  stop = select(is_running() && condition, reason, stop);
}

void Walk::need(const Val<u32>& bytes) {
  stop_if(bytes > left(), Stop::needs_input);
}

void Walk::need_room(const Val<OutputSizes>& more) {
  stop_if(!fits(saturating_plus(done, more), job.room), Stop::needs_room);
}

void Walk::then(const std::function<void()>& body) const {
  if_(is_running(), body);
}

void Walk::skip() {
  const Val<u32> bytes = min(cursor.frame.size.low, left());
  cursor.at += bytes;
  cursor.frame.size.low -= bytes;
  if_(cursor.frame.size.low == 0, [&] { cursor.phase = Phase::next_frame; }).else_([&] {
    stop = Stop::needs_input;
  });
}

void Walk::choose(std::initializer_list<Case> cases) {
  for (const Case& option : cases) {
    if_(option.applies, option.step);
  }
}

Val<Cursor> first_cursor(const Val<Setup>& setup, const Val<Job>& job) {
  Var<Cursor> cursor = setup.start;
  cursor.at = job.input_begin;
  return cursor;
}

}  // namespace billow::codec
