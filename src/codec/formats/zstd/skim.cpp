#include "codec/formats/zstd/skim.hpp"

namespace billow::codec::zstd {
namespace {

/// Returns the cursor at which this lane's step starts, but for its tables.
Val<Cursor> skim(Walk& ahead) {
  Var<Cursor> own = Val<Cursor>(ahead.cursor);
  Var<u32> lane;
  while_([&] { return lane < skimming_lanes && ahead.is_running(); },
         [&] {
           if_(lane <= local_index(), [&] { own = ahead.cursor; });
           skim_inner_blocks(ahead, skimming_lanes - 1 - lane, [&] {
             lane += 1;
             own.at = select(lane <= local_index(), ahead.cursor.at, own.at);
           });
           skim_step(ahead);
           lane += 1;
         });
  return own;
}

}  // namespace

LaneStep::LaneStep(Walk& ahead)
    : Walk(ahead.setup, ahead.job, ahead.input.words(), skim(ahead), {}), begin(cursor.at) {
  state<State>().tables = constant(Tables{inherited, inherited, inherited, inherited});
  count_step(*this);
}

}  // namespace billow::codec::zstd
