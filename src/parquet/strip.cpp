#include "parquet/strip.hpp"

#include "parallel/search.hpp"
#include "parallel/workgroup.hpp"

namespace billow::parquet {
namespace {

/// A page with no entries has the same first word as the next, which wins.
Val<u32> page_with(const In<DevicePage>& pages, const Val<u32>& word) {
  const auto starts_by_then = [&](const Val<u32>& page) { return pages[page].first_word <= word; };
  return parallel::partition_point(0, pages.size(), starts_by_then) - 1;
}

}  // namespace

PageOfWord::PageOfWord(const Parameters<StripArguments>& p, const Val<u32>& word)
    : number(page_with(p.pages, word)),
      page(p.pages[number]),
      first_entry((word - page.first_word) * word_entries),
      fault_(p.fault) {}

void PageOfWord::report(Fault fault) const {
  atomic_min(fault_[0], (number << fault_bits) | static_cast<u32>(fault));
}

void Strip::share_out(const Val<u32>& end,
                      const std::function<void(const Val<u32>&)>& visit) const {
  parallel::share_out(first_entry, min(first_entry + strip_words * word_entries, end), visit);
}

Passing::Passing(const Parameters<RankArguments>& p, const Val<DevicePage>& page,
                 const Val<u32>& test)
    : bits_(p.bits),
      first_(first_bits_of(page, test)),
      ranks_(p.first_rank + first_),
      before_page_(bits_[ranks_]),
      before_segment_(bits_[ranks_ - (page.first_word - page.segment.first_word)]) {}

Val<u32> Passing::rank(const Val<u32>& entry) const {
  return bits_[ranks_ + entry / word_entries] +
         popcount(extract_bits(word_of(entry), 0, entry % word_entries));
}

ValueFinder::ValueFinder(const Parameters<CodedArguments>& p, const PageOfWord& page)
    : has_dictionary(page.page.dictionary != nothing),
      source(p.parts[select(has_dictionary, page.page.dictionary, page.number) * u32{page_parts} +
                     u32{value_part}]),
      p_(p),
      page_(page),
      own_(p.parts[page.part_number(u32{value_part})]) {}

void ValueFinder::find(const Val<u32>& ordinal,
                       const std::function<void(const Val<u32>&)>& use) const {
  if_(ordinal >= own_.count, [&] { page_.report(Fault::few_values); }).else_([&] {
    Var<u32> position = ordinal;
    if_(own_.coding == Coding::runs || own_.coding == Coding::constant,
        [&] { position = RestOfRun(PageBytes(p_.data), p_.marks, own_, ordinal)[0]; });
    if_(has_dictionary && position >= source.count, [&] {
      page_.report(Fault::bad_index);
    }).else_([&] { use(position); });
  });
}

}  // namespace billow::parquet
