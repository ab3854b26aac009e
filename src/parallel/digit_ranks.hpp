#pragma once

/// A workgroup's stable counting sort of one tile of 8-bit digits.
///
/// A team is 16 neighbouring lanes. It owns a stretch of the tile, and takes 16 digits of that in
/// each round. For each value of a digit it has a counter, to which a lane adds this:
///
///     | 16 bits: 1 << the lane's number in the team | 16 bits: 1 |
///
/// So the low half counts the digits of earlier rounds, and the change in the high half shows which
/// lanes have that digit in this one. That needs no subgroups.

#include <vector>

#include "billow/workgroup.hpp"

namespace billow::parallel {

class DigitRanks {
 public:
  static constexpr u32 radix = 256;
  static constexpr u32 lanes = radix;  ///< Each looks after one value of a digit.
  /// A longer tile writes longer runs, and this one leaves room in 32 KiB of workgroup memory.
  static constexpr u32 rounds = 24;
  static constexpr u32 tile_size = lanes * rounds;

  /// The place in the tile of the digit that this lane takes in a round.
  static Val<u32> source(u32 round) { return (team() * rounds + round) * team_size + member(); }

  /// Takes a digit for each round. `counters` needs `radix` words for each team, and is free again
  /// after a barrier.
  DigitRanks(const std::vector<Val<u32>>& digits, const SharedArray<u32>& counters) {
    const auto counter = [&](const Val<u32>& of_team, const Val<u32>& digit) {
      return counters.unchecked(of_team * radix + digit);
    };
    for (u32 each = 0; each < teams; ++each) {
      counter(each, local_index()) = 0;
    }
    barrier();

    std::vector<Val<u32>> ranks_in_team;
    const Val<u32> own_bit = 0x10000 << member();
    for (const Val<u32>& digit : digits) {
      const Val<u32> before = counter(team(), digit);
      barrier();
      atomic_add(counter(team(), digit), own_bit + 1);
      barrier();
      const Val<u32> earlier_lanes = (counter(team(), digit) - before) & (own_bit - 0x10000);
      ranks_in_team.push_back((before & 0xFFFF) + popcount(earlier_lanes));
    }

    std::vector<Val<u32>> in_earlier_teams;
    Var<u32> count;
    for (u32 each = 0; each < teams; ++each) {
      in_earlier_teams.emplace_back(count);
      count += counter(each, local_index()) & 0xFFFF;
    }
    first_place_ = workgroup_scan(count).inclusive - count;
    for (u32 each = 0; each < teams; ++each) {
      counter(each, local_index()) = first_place_ + in_earlier_teams[each];
    }
    barrier();
    for (u32 round = 0; round < rounds; ++round) {
      places_.push_back(counter(team(), digits[round]) + ranks_in_team[round]);
    }
  }

  /// The place in the sorted tile of this lane's digit of a round.
  const Val<u32>& place(u32 round) const { return places_[round]; }
  /// Where the digits that equal this lane's number start.
  Val<u32> first_place() const { return first_place_; }

 private:
  static constexpr u32 team_size = 16;
  static constexpr u32 teams = lanes / team_size;

  static Val<u32> team() { return local_index() >> 4; }
  static Val<u32> member() { return local_index() & (team_size - 1); }

  std::vector<Val<u32>> places_;
  Var<u32> first_place_;
};

}  // namespace billow::parallel
