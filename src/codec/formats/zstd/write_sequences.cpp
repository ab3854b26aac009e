/// Writes a block's sequences section (RFC 8878, 3.1.1.3.2).
///
/// A first pass finds the repeat offsets and counts the codes. The second goes backwards, as FSE
/// must. Only the walk of the three states is serial: three lanes do that for a few hundred
/// sequences at a time, and then all lanes write those sequences' bits.

#include "codec/entropy/fse_encoder.hpp"
#include "codec/formats/zstd/spec.hpp"
#include "codec/formats/zstd/write_blocks.hpp"
#include "codec/lz/matched_block.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::zstd {
namespace {

using parallel::share_out;

constexpr u32 lanes = 128;
constexpr u32 tables = max_logs.size();
/// The sequences of one lane, whose rules or states in one table are a vector.
constexpr u32 per_lane = 4;
/// The count, the modes and three descriptions fit in this.
constexpr u32 max_header_bytes = 192;

struct FieldCode {
  Val<u32> code;
  Val<BitCode> extra;
};

/// 3.1.1.3.2.1.1. Each code's baseline is a multiple of its range, and the last are powers of two.
FieldCode length_code(const Val<u32>& value, u32 plain_codes, std::span<const u32> long_bits) {
  Var<u32> bits;
  Var<u32> bias;
  u32 baseline = plain_codes;
  u32 index = 0;
  for (; baseline != 1U << long_bits[index]; baseline += 1U << long_bits[index++]) {
    if (index == 0 || long_bits[index] != long_bits[index - 1]) {
      bits = select(value >= baseline, long_bits[index], bits);
      bias = select(value >= baseline, plain_codes + index - (baseline >> long_bits[index]), bias);
    }
  }
  bits = select(value >= baseline, log2_floor(value), bits);
  bias = select(value >= baseline, plain_codes + index - long_bits[index] - 1 + bits, bias);
  return {bias + (value >> bits), {{low_bits(value, bits), bits}}};
}

/// A sequence is kept as its two lengths and its offset value. The codes are in `Table`'s order.
std::array<FieldCode, tables> codes_of(const Val<Vec2<u32>>& kept) {
  const Val<u32> offset_bits = log2_floor(kept.y);
  return {length_code(kept.x & 0xFFFF, plain_literal_codes, long_literal_bits),
          FieldCode{offset_bits, {{low_bits(kept.y, offset_bits), offset_bits}}},
          length_code((kept.x >> 16) - min_match, plain_match_codes, long_match_bits)};
}

/// 3.1.1.5, for a sequence in each lane. The first repeat offset is always the last sequence's. The
/// second is what the first was when it last changed, and the third is what the second was when it
/// last dropped a place, so a scan finds each. Those of earlier blocks are taken as unknown.
class RepeatOffsets {
 public:
  Val<u32> offset_value(const Val<BlockSequence>& sequence, const Val<u32>& first) {
    const Val<u32>& distance = sequence.distance;
    const Val<bool> has_literals = sequence.literals != 0;
    const Val<bool> is_first = has_literals && distance == first;
    const Val<u32> second = latest(!is_first, first, second_);
    const Val<bool> is_second = distance == second;
    const Val<u32> third = latest(!is_first && !is_second, second, third_);
    const Val<u32> repeat = select(is_second, 1, 2) + convert<u32>(has_literals);
    return select(is_first, 1, select(is_second || distance == third, repeat, distance + 3));
  }

 private:
  /// The `value` of the last earlier sequence that `sets` it.
  static Val<u32> latest(const Val<bool>& sets, const Val<u32>& value, Var<u32>& carried) {
    constexpr u32 is_set = 1U << 31;
    const Preceding<u32> found =
        workgroup_exclusive_scan(select(sets, value | is_set, 0), Val<u32>(carried),
                                 [](const Val<u32>& earlier, const Val<u32>& later) {
                                   return select(later != 0, later, earlier);
                                 });
    carried = found.total;
    return found.exclusive & ~is_set;
  }

  Var<u32> second_;
  Var<u32> third_;
};

BILLOW_ARGUMENTS(SequenceSectionArguments, (MatchedBlocks, matched), (InOut<Vec2<u32>>, kept),
                 (InOut<u32>, body_words), (InOut<BlockBody>, bodies));

class SequencesWriter {
 public:
  explicit SequencesWriter(const Parameters<SequenceSectionArguments>& p)
      : p_(p),
        block_(p.matched),
        count_(block_.matches()),
        stream_{p.body_words, first_scratch_word(block_.block())} {}

  void run() const {
    const Val<u32> begin =
        parallel::on_one_lane<u32>([&] { return p_.bodies[group_index()].bytes; });
    const Val<u32> most_state_bits = count_ * (max_logs[0] + max_logs[1] + max_logs[2]);
    stream_.clear(begin,
                  begin + max_header_bytes + bytes_for_bits(count_codes() + most_state_bits));
    Var<u32> end = begin + 1;
    if_(count_ != 0, [&] {
      for_(0, tables, [&](const Val<u32>& table) {
        code_.build(table, counts_, count_, pick(max_logs, table));
      });
      end = write_bits(parallel::on_one_lane<u32>([&] { return write_header(begin); }));
    });
    if_(local_index() == 0, [&] { p_.bodies[group_index()].bytes = end; });
  }

 private:
  Ref<Vec2<u32>> kept(const Val<u32>& index) const {
    return p_.kept.unchecked(stream_.first_word / 2 + index);
  }

  /// Keeps each sequence with its offset value, and returns the extra bits of them all.
  Val<u32> count_codes() const {
    share_out(0, tables * FseEncoder::max_symbols, [&](const Val<u32>& at) { counts_[at] = 0; });
    barrier();
    RepeatOffsets repeats;
    Var<u32> extra_bits;
    for_(0, count_, lanes, [&](const Val<u32>& first) {
      const Val<u32> index = min(first + local_index(), count_);
      const Val<BlockSequence> sequence = block_.sequence(index);
      const Val<Vec2<u32>> own{{sequence.literals | sequence.length << 16,
                                repeats.offset_value(sequence, block_.previous_distance(index))}};
      if_(index < count_, [&] {
        kept(index) = own;
        for (u32 table = 0; const FieldCode& field : codes_of(own)) {
          atomic_add(counts_.unchecked(table++ * FseEncoder::max_symbols + field.code), 1);
          extra_bits += field.extra.bits;
        }
      });
    });
    return workgroup_scan(extra_bits).total;
  }

  /// 3.1.1.3.2.1. One lane writes it, and returns the byte after it.
  Val<u32> write_header(const Val<u32>& begin) const {
    const Val<bool> is_short = count_ < 128;
    stream_.put(8 * begin,
                {{select(is_short, count_, 128 | count_ >> 8 | (count_ & 0xFF) << 8), 16}});
    const Val<u32> modes_at = begin + select(is_short, 1, 2);
    Var<u32> at = modes_at + 1;
    for_(0, tables, [&](const Val<u32>& table) {
      const Val<bool> is_run = code_.log(table) == 0;
      const Val<u32> mode =
          select(is_run, static_cast<u32>(Mode::rle), static_cast<u32>(Mode::described));
      stream_.put(8 * modes_at + 6 - 2 * table, {{mode, 2}});
      BitWriter writer(stream_, 8 * at);
      if_(is_run, [&] {
        Var<u32> symbol;
        while_([&] { return counts_[table * FseEncoder::max_symbols + symbol] == 0; },
               [&] { symbol += 1; });
        writer.put(symbol, 8);
      }).else_([&] { code_.describe(table, writer); });
      at = bytes_for_bits(writer.finish());
    });
    return at;
  }

  Ref<Vec4<u32>> steps(const Val<u32>& table, const Val<u32>& lane) const {
    return steps_.unchecked(table * (lanes + 1) + lane);
  }

  /// One lane for each table replaces each rule with the state that it is applied to.
  void walk_states(Var<u32>& state, const Val<u32>& busy_lanes) const {
    barrier();
    if_(local_index() < tables, [&] {
      for_(0, busy_lanes, [&](const Val<u32>& lane) {
        const Val<Vec4<u32>> rules = steps(local_index(), lane);
        const auto step = [&](const Val<u32>& rule) {
          const Val<u32> before = state;
          state = code_.next_state(before, rule);
          return before;
        };
        steps(local_index(), lane) =
            Val<Vec4<u32>>{{step(rules.x), step(rules.y), step(rules.z), step(rules.w)}};
      });
    });
    barrier();
  }

  /// This lane's codes for the sequences below `end`, from the last down. The last sequence of the
  /// block only sets the states, and so it can be repeated to fill a vector.
  std::vector<Val<BitCode>> encode(const Val<u32>& end, Var<u32>& state) const {
    const Val<bool> is_busy = per_lane * local_index() < end;
    const Val<u32> top = select(is_busy, end - 1 - per_lane * local_index(), per_lane - 1);
    std::vector<std::array<FieldCode, tables>> fields;
    fields.reserve(per_lane);
    for (u32 step = 0; step < per_lane; ++step) {
      fields.push_back(codes_of(kept(min(top - step, count_ - 1))));
    }
    std::vector<std::array<Val<u32>, per_lane>> rules;
    for (u32 table = 0; table < tables; ++table) {
      const auto rule = [&](u32 step) { return code_.rule(table, fields[step].at(table).code); };
      const auto& own = rules.emplace_back(std::array{rule(0), rule(1), rule(2), rule(3)});
      steps(table, local_index()) = Val<Vec4<u32>>{{own[0], own[1], own[2], own[3]}};
    }
    walk_states(state, min(end / per_lane, lanes));

    std::vector<std::array<Val<u32>, per_lane>> states;
    for (u32 table = 0; table < tables; ++table) {
      const Val<Vec4<u32>> own = steps(table, local_index());
      states.push_back({own.x, own.y, own.z, own.w});
    }
    std::vector<Val<BitCode>> codes;
    for (u32 step = 0; step < per_lane; ++step) {
      const auto moves = [&](Table table) {
        const auto number = static_cast<u32>(table);
        return FseEncoder::bits_between(states[number].at(step), rules[number].at(step));
      };
      const auto add_if = [&](const Val<bool>& condition, const Val<BitCode>& code) {
        codes.push_back(select(is_busy && condition, code, Val<BitCode>{}));
      };
      const auto& [literals, offset, match] = fields[step];
      add_if(top - step < count_ - 1,
             joined(joined(moves(Table::offsets), moves(Table::match_lengths)),
                    moves(Table::literal_lengths)));
      add_if(top - step < count_, joined(literals.extra, match.extra));
      add_if(top - step < count_, offset.extra);
    }
    return codes;
  }

  /// 3.1.1.3.2.2, from byte `begin`. Returns the byte after it.
  Val<u32> write_bits(const Val<u32>& begin) const {
    const Val<u32> padded = (count_ + per_lane - 1) / per_lane * per_lane;
    Var<u32> state = 1 << code_.log(local_index());
    Var<u32> at = 8 * begin;
    for_(0, padded, per_lane * lanes,
         [&](const Val<u32>& done) { at = stream_.put_in_turn(at, encode(padded - done, state)); });
    // The decoder reads the states in the order of the tables, and before them the end's mark.
    Var<u32> later_bits;
    for (u32 table = 0; table < tables; ++table) {
      later_bits += select(table > local_index(), code_.log(table), 0);
    }
    if_(local_index() < tables,
        [&] { stream_.put(at + later_bits, code_.last_bits(local_index(), state)); });
    const Val<u32> mark = at + code_.log(0) + code_.log(1) + code_.log(2);
    if_(local_index() == 0, [&] { stream_.put(mark, {{1, 1}}); });
    return bytes_for_bits(mark + 1);
  }

  const Parameters<SequenceSectionArguments>& p_;
  MatchedBlock block_;
  Val<u32> count_;
  BitStream stream_;
  FseEncoder code_{tables, max_logs[0]};
  SharedArray<u32> counts_{"counts", tables* FseEncoder::max_symbols};
  SharedArray<Vec4<u32>> steps_{"steps", tables*(lanes + 1)};
};

const TypedKernel<SequenceSectionArguments>& write_sections() {
  static const TypedKernel<SequenceSectionArguments> kernel(
      "zstd_code_sequences", {.workgroup_size = lanes, .resident_groups = 12},
      [](const Parameters<SequenceSectionArguments>& p) { SequencesWriter(p).run(); });
  return kernel;
}

}  // namespace

void record_sequence_sections(const BodyStage& stage) {
  stage.commands.run(write_sections(), stage.each_block,
                     {.matched = stage.matching.matched(),
                      .kept = stage.symbols.as<Vec2<u32>>(),
                      .body_words = stage.body_words,
                      .bodies = stage.bodies});
}

Kernel sequence_section_kernel() {
  return write_sections();
}

}  // namespace billow::codec::zstd
