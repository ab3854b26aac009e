/// A warp parses a section. It looks at the next 32 positions at once, one a lane, and each lane
/// finds its best match. A match is wanted unless one of the next two is better. The warp takes the
/// wanted matches greedily, extends any that were not compared to their end, and goes on from where
/// the last one ends, so it never searches the inside of a long match.

#include "codec/lz/match.hpp"

#include "codec/bits/field.hpp"
#include "parallel/warp.hpp"

namespace billow::codec {
namespace {

using parallel::warp_lanes;

constexpr u32 byte_score = 4;
/// It keeps the score of the worst match above zero, which stands for none.
constexpr u32 base_score = 16;
/// After this long with no match, a position tries one candidate. In noise, chains hold nothing but
/// collisions.
constexpr u32 hopeful_bytes = 64;

BILLOW_ARGUMENTS(MatchArguments, (Uniform<MatchSearch>, search), (Val<u32>, sections),
                 (In<InputBlock>, blocks), (In<u32>, input), (In<u16>, links),
                 (Out<Vec2<u32>>, matches), (Out<u32>, match_counts));

BILLOW_STRUCT(Candidate, (u32, score), (u32, length), (u32, distance));

using Sixteen = std::array<Val<u32>, 4>;

/// How many of their first bytes are equal.
Val<u32> equal_bytes(const Sixteen& a, const Sixteen& b) {
  Var<u32> difference = a[3] ^ b[3];
  Var<u32> bytes = 12;
  for (u32 word = 3; word-- > 0;) {
    const Val<u32> here = a.at(word) ^ b.at(word);
    difference = select(here != 0, here, difference);
    bytes = select(here != 0, 4 * word, bytes);
  }
  return bytes + (ctz(difference) >> 3);
}

class SectionParser {
 public:
  SectionParser(const Parameters<MatchArguments>& p, const Val<MatchSearch>& search)
      : p_(p),
        search_(search),
        number_(warp_.number()),
        block_number_(number_ / p.sections),
        section_(number_ - block_number_ * p.sections),
        block_(p.blocks[block_number_]),
        begin_(section_ * match_section_bytes),
        search_end_(min(begin_ + match_section_bytes, sub_sat(block_.size, unsearched_bytes))),
        match_end_(min(begin_ + match_section_bytes, sub_sat(block_.size, unmatched_bytes))),
        covered_(begin_) {}

  void run() {
    Var<u32> at = begin_;
    while_([&] { return at < search_end_; },
           [&] {
             take_matches(at);
             at = max(at + (warp_lanes << search_.stride_log), covered_);
           });
    if_(warp_.lane() == 0,
        [&] { p_.match_counts[block_number_ * sections_per_block + section_] = count_; });
  }

 private:
  /// Positions count from the block's start, and wrap below it for those of its history.
  Val<u32> four_bytes(const Val<u32>& position) const {
    const Val<u32> at = block_.input + position;
    return funnel_shr(p_.input.unchecked(at >> 2), p_.input.unchecked((at >> 2) + 1), 8 * at);
  }

  Sixteen sixteen_bytes(const Val<u32>& position) const {
    const Val<u32> at = block_.input + position;
    const auto word = [&](u32 number) { return p_.input.unchecked((at >> 2) + number); };
    const std::array words{word(0), word(1), word(2), word(3), word(4)};
    const auto shifted = [&](u32 number) {
      return funnel_shr(words.at(number), words.at(number + 1), 8 * at);
    };
    return {shifted(0), shifted(1), shifted(2), shifted(3)};
  }

  Val<u32> link_at(const Val<u32>& position) const {
    return convert<u32>(p_.links.unchecked(block_.scratch + position));
  }

  Val<u32> match_length(const Val<u32>& position, const Sixteen& own,
                        const Val<u32>& distance) const {
    Var<u32> length = equal_bytes(own, sixteen_bytes(position - distance));
    for_(16, search_.compared, 16, [&](const Val<u32>& done) {
      break_if(length < done || position + done >= search_end_);
      length +=
          equal_bytes(sixteen_bytes(position + done), sixteen_bytes(position + done - distance));
    });
    return min(length, match_end_ - position);
  }

  Val<Candidate> best_match(const Val<u32>& position, const Val<bool>& is_hopeful) const {
    Var<u32> distance = link_at(position);
    const Sixteen own = sixteen_bytes(position);
    Var<Candidate> best;
    const auto try_distance = [&](const Val<u32>& back, const Val<u32>& cost_per_bit) {
      const Val<u32> length = match_length(position, own, back);
      const Val<u32> score = base_score + byte_score * length - cost_per_bit * (32 - clz(back));
      best = select(length >= shortest_match && score > best.score,
                    Val<Candidate>{{score, length, back}}, Val<Candidate>(best));
    };
    if_(search_.tries_repeat != 0 && last_distance_ <= position + block_.history,
        [&] { try_distance(last_distance_, search_.repeat_cost); });
    for_(0, search_.depth, [&](const Val<u32>& tried) {
      break_if(distance - 1 >= search_.window);
      Var<u32> further;
      if_(tried + 1 < search_.depth && is_hopeful, [&] { further = link_at(position - distance); });
      // A later candidate is further back, so it must be longer. Four bytes rule most of them out.
      const auto may_be_longer = [&] {
        const Val<u32> probe = position + sub_sat(best.length, 3);
        return four_bytes(probe) == four_bytes(probe - distance);
      };
      if_(tried == 0 || may_be_longer, [&] { try_distance(distance, search_.distance_cost); });
      distance = select(further == 0 || best.length == search_.compared, 0, distance + further);
    });
    return best;
  }

  /// Where a match ends that is known to reach `known`. Each lane compares four bytes at a time.
  Val<u32> extend_forward(const Val<u32>& known, const Val<u32>& distance) const {
    Var<u32> end = known;
    loop([&] {
      const Val<u32> position = min(end + 4 * warp_.lane(), match_end_);
      const Val<u32> equal = ctz(four_bytes(position) ^ four_bytes(position - distance)) >> 3;
      const Val<u32> stops = warp_.ballot(equal < 4 || position == match_end_);
      if_(stops != 0, [&] {
        end = warp_.broadcast(position + equal, ctz(stops));
        break_();
      });
      end += 4 * warp_lanes;
    });
    return min(end, match_end_);
  }

  /// Takes in up to four of the literals before a match, which the hash table had lost.
  Val<u32> extend_back(const Val<u32>& position, const Val<u32>& distance,
                       const Val<u32>& literals) const {
    Var<u32> more;
    if_(literals != 0 && distance + 4 <= position + block_.history, [&] {
      const Val<u32> difference = four_bytes(position - 4) ^ four_bytes(position - 4 - distance);
      more = min(clz(difference) >> 3, literals);
    });
    return more;
  }

  void take_matches(const Val<u32>& first_position) {
    const Val<u32>& stride_log = search_.stride_log;
    const Val<u32> position = first_position + (warp_.lane() << stride_log);
    Var<Candidate> found;
    if_(position < search_end_,
        [&] { found = best_match(position, first_position - covered_ < hopeful_bytes); });
    const Val<u32> next_score = warp_.from_above(found.score, 1);
    const Val<u32> later_score = warp_.from_above(found.score, 2);
    Var<u32> wanted = warp_.ballot(found.score != 0 && next_score <= found.score &&
                                   later_score <= found.score + byte_score);

    const Val<u32> length_and_distance = found.length | found.distance << 16;
    Var<u32> index = parallel::none;
    Var<u32> literals_begin;
    Var<u32> end;
    while_([&] { return wanted != 0; },
           [&] {
             const Val<u32> lane = ctz(wanted);
             const Val<u32> taken = warp_.broadcast(length_and_distance, lane);
             const Val<u32> previous_end = covered_;
             covered_ = first_position + (lane << stride_log) + (taken & 0xFFFF);
             last_distance_ = taken >> 16;
             if_((taken & 0xFFFF) == search_.compared,
                 [&] { covered_ = extend_forward(covered_, last_distance_); });
             if_(warp_.lane() == lane, [&] {
               index = count_;
               literals_begin = previous_end;
               end = covered_;
             });
             count_ += 1;
             const Val<u32> last_covered = (covered_ - 1 - first_position) >> stride_log;
             wanted &= ~1U << min(last_covered, warp_lanes - 1);
           });

    if_(index != parallel::none, [&] {
      const Val<u32> start =
          position - extend_back(position, found.distance, position - literals_begin);
      p_.matches.unchecked((block_.scratch + begin_) / shortest_match + index) =
          Val<Vec2<u32>>{{start | (end - start) << 16, found.distance}};
    });
  }

  const Parameters<MatchArguments>& p_;
  Val<MatchSearch> search_;
  parallel::Warp warp_;
  Val<u32> number_;
  Val<u32> block_number_;
  Val<u32> section_;
  Val<InputBlock> block_;
  Val<u32> begin_;
  Val<u32> search_end_;
  Val<u32> match_end_;
  Var<u32> covered_;  ///< The end of the last match.
  Var<u32> count_;
  Var<u32> last_distance_ = 1;  ///< At first that of a run, which is the cheapest to code.
};

/// The searches of the default level that try one candidate. Their time goes to instructions rather
/// than to memory, and a quarter of those fall away where the settings are constants.
constexpr MatchSearch plain_search{.depth = 1, .compared = 16, .window = 0xFFFF};
constexpr MatchSearch search_with_repeats{
    .depth = 1, .compared = 16, .window = 0xFFFF, .tries_repeat = 1, .distance_cost = 1};

/// The same parse in four forms. All but the first need subgroups that are warps.
struct MatchKernels {
  using Form = TypedKernel<MatchArguments>;

  static Form make(const char* name, u32 warps, std::optional<MatchSearch> fixed = {}) {
    return {name, {.workgroup_size = warps * warp_lanes}, [=](const Parameters<MatchArguments>& p) {
              SectionParser(p, fixed ? constant(*fixed) : Val<MatchSearch>(p.search)).run();
            }};
  }

  const Form& choose(const Limits& limits, const MatchSearch& search) const {
    if (!parallel::subgroups_are_warps(limits) ||
        limits.workgroup_size < wide.options().workgroup_size) {
      return narrow;
    }
    return search == plain_search ? plain : search == search_with_repeats ? with_repeats : wide;
  }

  Form narrow = make("find_matches", 1);
  /// A workgroup has a whole block, so that its chains stay in one multiprocessor's cache.
  Form wide = make("find_matches_wide", sections_per_block);
  Form plain = make("find_matches_plain", 8, plain_search);
  Form with_repeats = make("find_matches_with_repeats", 8, search_with_repeats);
};

const MatchKernels& forms() {
  static const MatchKernels kernels;
  return kernels;
}

}  // namespace

MatchSettings match_settings(const MatchCosts& costs, u32 level) {
  constexpr std::array<u32, 9> stride_logs{2, 1, 0, 0, 0, 0, 0, 0, 0};
  constexpr std::array<u32, 9> table_logs{12, 13, 13, 13, 13, 14, 14, 15, 15};
  constexpr std::array<u32, 9> compared{16, 16, 16, 16, 32, 32, 32, 64, 64};
  const u32 depth = costs.depths.at(level - 1);
  // Short matches gain little where literals are coded too, and crowd a short chain.
  const u32 hashed_bytes = costs.codes_distances && depth < 4 ? 6 : 5;
  return {.hashing = {.bytes = hashed_bytes,
                      .table_log = table_logs.at(level - 1),
                      .window = costs.window,
                      .exact = depth == 1},
          .search = {.stride_log = stride_logs.at(level - 1),
                     .depth = depth,
                     .compared = compared.at(level - 1),
                     .window = costs.window,
                     .tries_repeat = costs.codes_distances || depth > 1,
                     .distance_cost = costs.codes_distances,
                     .repeat_cost = costs.codes_distances && !costs.has_repeats}};
}

void record_matching(Commands& commands, const MatchSettings& settings, const MatchStage& stage) {
  commands.run(link_chains(), groups(stage.blocks.size()),
               {.hashing = settings.hashing,
                .blocks = stage.blocks,
                .input = stage.input,
                .links = stage.links});
  const u32 sections = (stage.largest_block + match_section_bytes - 1) / match_section_bytes;
  commands.run(forms().choose(commands.device().info().limits, settings.search),
               threads(stage.blocks.size() * sections * warp_lanes),
               {.search = settings.search,
                .sections = sections,
                .blocks = stage.blocks,
                .input = stage.input,
                .links = stage.links.as<u16>(),
                .matches = stage.matches,
                .match_counts = stage.match_counts});
}

std::vector<Kernel> match_kernels() {
  return {link_chains(), forms().narrow, forms().wide, forms().plain, forms().with_repeats};
}

}  // namespace billow::codec
