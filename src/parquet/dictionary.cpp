#include "parquet/dictionary.hpp"

#include "parallel/sum.hpp"
#include "parquet/arrays.hpp"

namespace billow::parquet {
namespace {

BILLOW_ARGUMENTS(EntryArguments, (Val<u32>, count), (In<u32>, offsets), (In<u32>, text));

/// One value of the joined dictionaries.
struct Entry {
  Entry(const Parameters<EntryArguments>& p, const Val<u32>& number)
      : text(p.text), begin(p.offsets[number]), size(p.offsets[number + 1] - begin) {}

  /// It is padded with zeros.
  Val<u32> word(const Val<u32>& at) const {
    return extract_bits(text.load32(begin + at), 0, 8 * min(size - at, 4));
  }

  Val<u32> hash() const {
    Var<u32> hash = size;
    for_(0, size, 4, [&](const Val<u32>& at) {
      hash = (hash ^ word(at)) * 0x9E3779B1U;
      hash ^= hash >> 15;
    });
    return hash * 0x85EBCA77U;
  }

  Val<bool> equals(const Entry& other) const {
    Var<bool> is_equal = size == other.size;
    for_(0, size, 4, [&](const Val<u32>& at) {
      break_if(!is_equal);
      is_equal = word(at) == other.word(at);
    });
    return is_equal;
  }

  Bytes<In<u32>> text;
  Val<u32> begin;
  Val<u32> size;
};

/// A slot of `table` is zero, or the complement of the first entry so far that has its value.
BILLOW_ARGUMENTS(InsertArguments, (EntryArguments, entries), (InOut<u32>, table),
                 (Out<u32>, slots));

void insert_entry(const Parameters<InsertArguments>& p) {
  const Val<u32> number = global_index();
  if_(number < p.entries.count, [&] {
    const Entry entry(p.entries, number);
    Var<u32> slot = mul_hi(entry.hash(), p.table.size());
    loop([&] {
      const Val<u32> held = atomic_compare_exchange(p.table[slot], 0, ~number);
      break_if(held == 0 || [&] { return entry.equals(Entry(p.entries, ~held)); });
      slot = (slot + 1) % p.table.size();
    });
    atomic_max(p.table[slot], ~number);
    p.slots[number] = slot;
  });
}

/// Each of `firsts` goes from an entry's slot to the first entry with its value. The other two are
/// for scans, and have an element more.
BILLOW_ARGUMENTS(ChooseArguments, (EntryArguments, entries), (In<u32>, table), (InOut<u32>, firsts),
                 (Out<u32>, places), (Out<u32>, starts));

void choose_entry(const Parameters<ChooseArguments>& p) {
  const Val<u32> number = global_index();
  if_(number < p.entries.count, [&] {
    const Val<u32> first = ~p.table[p.firsts[number]];
    p.firsts[number] = first;
    p.places[number] = convert<u32>(first == number);
    p.starts[number] = select(first == number, Entry(p.entries, number).size, 0);
  });
}

BILLOW_ARGUMENTS(KeepArguments, (EntryArguments, entries), (In<u32>, places), (In<u32>, starts),
                 (Out<u32>, kept_offsets), (InOut<u32>, kept_text));

void keep_entry(const Parameters<KeepArguments>& p) {
  const Val<u32> number = global_index();
  const Val<u32> place = p.places[number];
  const Val<u32> start = p.starts[number];
  if_(number == p.entries.count, [&] {
    p.kept_offsets[place] = start;
  }).else_if(number < p.entries.count && p.places[number + 1] != place, [&] {
    const Entry entry(p.entries, number);
    p.kept_offsets[place] = start;
    for_(0, entry.size, [&](const Val<u32>& at) {
      Bytes(p.kept_text).store8(start + at, entry.text.load8(entry.begin + at));
    });
  });
}

BILLOW_ARGUMENTS(RenumberArguments, (Val<u32>, count), (Val<u32>, width), (In<u32>, firsts),
                 (In<u32>, places), (In<u32>, from), (InOut<u32>, to));

void renumber_index(const Parameters<RenumberArguments>& p) {
  const Val<u32> index = global_index();
  if_(index < p.count,
      [&] { store_number(p.to, p.width, index, {{p.places[p.firsts[p.from[index]]], 0}}); });
}

struct Kernels {
  TypedKernel<InsertArguments> insert{"parquet_insert_entries", insert_entry};
  TypedKernel<ChooseArguments> choose{"parquet_choose_entries", choose_entry};
  TypedKernel<KeepArguments> keep{"parquet_keep_entries", keep_entry};
  TypedKernel<RenumberArguments> renumber{"parquet_renumber_indices", renumber_index};
};

const Kernels& kernels() {
  static const Kernels all;
  return all;
}

}  // namespace

void unify_dictionary(const Device& device, Column& column, u32 index_width, const Budget& budget) {
  Column& dictionary = column.children.front();
  const u64 count = dictionary.length;
  const EntryArguments entries{count, dictionary.offsets, dictionary.values.as<u32>()};
  const Buffer<u32> table = device.allocate<u32>((2 * count) + 1);
  const Buffer<u32> firsts = device.allocate<u32>(count);
  const Buffer<u32> places = device.allocate<u32>(count + 1);
  const Buffer<u32> starts = device.allocate<u32>(count + 1);
  Commands commands = device.commands();
  commands.run(kernels().insert, threads(count), {entries, table, firsts});
  commands.run(kernels().choose, threads(count), {entries, table, firsts, places, starts});
  exclusive_scan(commands, places, places, parallel::sum());
  exclusive_scan(commands, starts, starts, parallel::sum());
  u32 kept = 0;
  u32 kept_bytes = 0;
  commands.read({&kept, 1}, places.slice(count, 1));
  commands.read({&kept_bytes, 1}, starts.slice(count, 1));
  commands.submit().wait();

  dictionary.length = kept;
  dictionary.offsets = allocate_array(device, kept + 1, sizeof(u32));
  dictionary.values = allocate_array(device, kept_bytes, 1);
  commands.run(kernels().keep, threads(count + 1),
               {entries, places, starts, dictionary.offsets, dictionary.values.as<u32>()});

  const bool is_too_narrow = index_width < sizeof(u32) && kept > 1U << ((8 * index_width) - 1);
  const u32 width = is_too_narrow ? sizeof(u32) : index_width;
  // Indices of the same width go back where they were, by way of a small buffer.
  const Buffer<std::byte> indices =
      width == sizeof(u32) ? column.values : allocate_array(device, column.length, width);
  const Budget small{.binding_bytes = std::min(budget.binding_bytes, budget.memory / 4)};
  in_pieces(column.length, sizeof(u64), small, [&](u64 first, u64 length) {
    const Buffer<u32> old = device.allocate<u32>(length, Contents::undefined);
    commands.copy(old, column.values.as<u32>().slice(first, length));
    commands.run(kernels().renumber, threads(length),
                 {length, width, firsts, places, old, Window(indices, width, first, length).words});
    commands.submit();
  });
  commands.submit().wait();
  column.values = indices;
  column.width = width;
}

std::vector<Kernel> dictionary_kernels() {
  return {kernels().insert, kernels().choose, kernels().keep, kernels().renumber};
}

}  // namespace billow::parquet
