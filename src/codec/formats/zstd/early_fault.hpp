#pragma once

/// How a kernel of entropy.cpp tells the next one where a job's input is faulty. Each job has a
/// word: the position of a step and a number for its stop, all inverted. So the greatest word is
/// the earliest, and zero is none.

#include <array>

#include "codec/lz/walk.hpp"

namespace billow::codec::zstd::early_fault {

/// The next kernel reads the same headers, and so finds any other stop for itself.
inline constexpr std::array stops{
    static_cast<u32>(Stop::work_limit), static_cast<u32>(Stop::bad_table),
    static_cast<u32>(Stop::bad_block_header), static_cast<u32>(Stop::bad_symbols)};
inline constexpr Field stop_field{0, 2};
inline constexpr Field position_field{2, 30};

inline void note(const Ref<u32>& of_job, const Val<Stop>& stop, const Val<u32>& position) {
  Var<u32> number = stops.size();
  for (u32 listed = 0; listed < stops.size(); ++listed) {
    number = select(stop == static_cast<Stop>(stops.at(listed)), listed, number);
  }
  if_(number < stops.size(),
      [&] { atomic_max(of_job, ~(position_field.holding(position) | number)); });
}

/// Stops a walk that has come to the step which was noted, or is past it.
inline void obey(const Val<u32>& of_job, Walk& walk) {
  walk.stop_if(walk.cursor.at >= position_field.of(~of_job),
               convert<Stop>(pick(stops, stop_field.of(~of_job))));
}

}  // namespace billow::codec::zstd::early_fault
