/// A workgroup walks its block a step of 256 positions at a time, with a hash table in its memory.
/// Each position reads its entry, then all write theirs by `atomic_max`, and then each reads again.
/// Entries are ordered so that the first position of the latest step wins. A position links to that
/// winner if it is another, and otherwise to the old entry. So no link depends on the lanes' order.
///
/// A table that does not fit the device's workgroup memory is handled a part at a time, which gives
/// the same links.

#include "codec/lz/chains.hpp"

#include "codec/bits/field.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

constexpr u32 lanes = 128;
constexpr u32 step = 2 * lanes;
/// The steps whose input is loaded together, while those before them are linked.
constexpr u32 steps_at_once = 4;
/// An entry is a position, counted from a block before this one, above some bits of its hash.
constexpr u32 tag_bits = 15;

/// The three words that hold the first bytes of an even position and of the next.
using Words = std::array<Val<u32>, 3>;

struct Hashed {
  Val<u32> position;
  Val<bool> is_listed;  ///< Whether it belongs in this part of the table.
  Val<u32> slot;
  Val<u32> entry;
};

class ChainBuilder {
 public:
  explicit ChainBuilder(const Parameters<ChainArguments>& p)
      : p_(p),
        block_(p.blocks[group_index()]),
        part_log_(target().workgroup_bytes >= (sizeof(u32) << 13) ? 13 : 12),
        table_("table", 1U << part_log_) {}

  void run() const {
    if_(block_.size <= unsearched_bytes, [] { return_(); });
    for_(0, 1 << sub_sat(p_.hashing.table_log, part_log_), [&](const Val<u32>& part) {
      parallel::share_out(0, min(1 << p_.hashing.table_log, 1U << part_log_),
                          [&](const Val<u32>& slot) { table_.unchecked(slot) = 0; });
      barrier();
      list_history(part);
      barrier();
      link_block(part);
      barrier();
    });
  }

 private:
  Words words_at(const Val<u32>& position) const {
    const Val<u32> word = (block_.input + position - max_block_input) >> 2;
    return {p_.input.unchecked(word), p_.input.unchecked(word + 1), p_.input.unchecked(word + 2)};
  }

  std::array<Hashed, 2> hash_pair(const Words& words, const Val<u32>& position, const Val<u32>& end,
                                  const Val<u32>& part) const {
    const Val<u32> shift = 8 * (block_.input + position);
    const Val<u32> low = funnel_shr(words[0], words[1], shift);
    const Val<u32> high = funnel_shr(words[1], words[2], shift);
    const auto hash_one = [&](u32 next) {
      const Val<u32> rest = low_bits(high >> (8 * next), 8 * (p_.hashing.bytes - 4));
      const Val<u32> hash = (funnel_shr(low, high, 8 * next) + rest * 0x2C1B3C6D) * 0x9E3779B1U;
      const Val<u32> slot = hash >> (32 - p_.hashing.table_log);
      const Val<u32> tag = (hash >> 3) & value_if(p_.hashing.exact != 0, (1U << tag_bits) - 1);
      return Hashed{.position = position + next,
                    .is_listed = position + next < end && (slot >> part_log_) == part,
                    .slot = slot & ((1U << part_log_) - 1),
                    .entry = ((position + next) ^ (step - 1)) << tag_bits | tag};
    };
    return {hash_one(0), hash_one(1)};
  }

  void list(const std::array<Hashed, 2>& pair) const {
    for (const Hashed& one : pair) {
      if_(one.is_listed, [&] { atomic_max(table_.unchecked(one.slot), one.entry); });
    }
  }

  /// The words of this lane's pair in each of the next few steps.
  std::vector<Words> load_steps(const Val<u32>& first, const Val<u32>& end) const {
    std::vector<Words> loaded;
    loaded.reserve(steps_at_once);
    for (u32 number = 0; number < steps_at_once; ++number) {
      loaded.push_back(words_at(min(first + number * step + 2 * local_index(), (end - 1) & ~1U)));
    }
    return loaded;
  }

  /// The order in which entries are written does not matter, so this needs no barrier.
  void list_history(const Val<u32>& part) const {
    constexpr u32 end = max_block_input - unsearched_bytes;
    const Val<u32> begin = (max_block_input - min(block_.history, p_.hashing.window)) & ~1U;
    for_(begin, end, steps_at_once * step, [&](const Val<u32>& first) {
      for (u32 number = 0; const Words& words : load_steps(first, end)) {
        list(hash_pair(words, first + number++ * step + 2 * local_index(), end, part));
      }
    });
  }

  static Val<u32> link_of(const Hashed& one, const Val<u32>& old, const Val<u32>& winner) {
    const auto has_same_tag = [&](const Val<u32>& entry) {
      return ((entry ^ one.entry) << (32 - tag_bits)) == 0;
    };
    const Val<u32> entry = select(winner != one.entry && has_same_tag(winner), winner, old);
    const Val<u32> distance = one.position - ((entry >> tag_bits) ^ (step - 1));
    return select(one.is_listed && entry != 0 && has_same_tag(entry) && distance <= 0xFFFF,
                  distance, 0);
  }

  void link_step(const Words& words, const Val<u32>& position, const Val<u32>& end,
                 const Val<u32>& part) const {
    const std::array pair = hash_pair(words, position, end, part);
    const auto read = [&](u32 which) -> Val<u32> { return table_.unchecked(pair.at(which).slot); };
    const std::array old{read(0), read(1)};
    barrier();
    list(pair);
    barrier();
    const Val<u32> both = link_of(pair[0], old[0], read(0)) | link_of(pair[1], old[1], read(1))
                                                                  << 16;
    if_(position < end, [&] {
      Ref<u32> links = p_.links.unchecked((block_.scratch + position - max_block_input) >> 1);
      if_(part == 0, [&] { links = both; }).else_([&] { links |= both; });
    });
  }

  void link_block(const Val<u32>& part) const {
    const Val<u32> end = max_block_input + block_.size - unsearched_bytes;
    std::vector<std::array<Var<u32>, 3>> ahead(steps_at_once);
    const auto load_ahead = [&](const Val<u32>& first) {
      for (u32 number = 0; const Words& words : load_steps(first, end)) {
        for (std::size_t word = 0; word < words.size(); ++word) {
          ahead[number].at(word) = words.at(word);
        }
        ++number;
      }
    };
    load_ahead(max_block_input);
    for_(max_block_input, end, steps_at_once * step, [&](const Val<u32>& first) {
      std::vector<Words> loaded;
      loaded.reserve(steps_at_once);
      for (const auto& words : ahead) {
        loaded.push_back({words[0], words[1], words[2]});
      }
      load_ahead(first + steps_at_once * step);
      for (u32 number = 0; number < steps_at_once; ++number) {
        link_step(loaded[number], first + number * step + 2 * local_index(), end, part);
      }
    });
  }

  const Parameters<ChainArguments>& p_;
  Val<InputBlock> block_;
  u32 part_log_;
  SharedArray<u32> table_;
};

}  // namespace

const TypedKernel<ChainArguments>& link_chains() {
  static const TypedKernel<ChainArguments> kernel(
      "link_chains", {.workgroup_size = lanes},
      [](const Parameters<ChainArguments>& p) { ChainBuilder(p).run(); });
  return kernel;
}

}  // namespace billow::codec
