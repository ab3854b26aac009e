#include "parquet/decoder.hpp"

#include <array>

#include "parallel/sizes.hpp"
#include "parallel/sum.hpp"

namespace billow::parquet {
namespace {

/// In the order of `Fault`.
constexpr std::array problems{
    "its levels are corrupt, or fewer than its header says",
    "it has a level that is impossible there",
    "its values are corrupt, or fewer than its levels say",
    "it has an index past the end of its dictionary",
    "it has a value of an impossible length",
    "a list of a fixed size has another size, or is null",
};

/// Through WebGPU, a slice that starts at a multiple of this needs no second form of a kernel.
constexpr u64 aligned_words = 64;

const Operator<Count64>& wide_sum() {
  static const Operator<Count64> addition(
      {}, [](const Val<Count64>& a, const Val<Count64>& b) { return a + b; });
  return addition;
}

/// Words of a buffer that the host needs. It asks for each, and later takes them in the same order.
class Gathered {
 public:
  void ask(u64 index) { chosen_.push_back(static_cast<u32>(index)); }
  void record(Commands& commands, const Buffer<u32>& from) {
    words_.resize(chosen_.size());
    if (!chosen_.empty()) {
      commands.run(gather_words(), threads(chosen_.size()),
                   {.from = from, .chosen = chosen_, .to = words_});
    }
  }
  u32 take() { return words_[taken_++]; }
  u64 take_two() {
    const u64 low = take();
    return low | u64{take()} << 32;
  }

 private:
  std::vector<u32> chosen_;
  std::vector<u32> words_;
  std::size_t taken_ = 0;
};

class BatchRun {
 public:
  BatchRun(const Device& device, const Files& files, const Scratch& scratch, const Batch& batch)
      : files_(files),
        scratch_(scratch),
        batch_(batch),
        layout_(batch),
        commands_(device.commands()),
        all_strips_{0, scratch.pages.slice(0, batch.sizes.pages), scratch.fault},
        coded_{scratch.data, scratch.parts, scratch.marks} {
    for (const Segment& segment : layout_.segments) {
      segments_.push_back({scratch, batch, segment, Counts(*segment.leaf)});
    }
  }

  void run(Decompressor& decompressor, const Buffer<std::byte>& stored, const SegmentSink& sink) {
    decompressor.run(batch_.pages, layout_.places, stored, scratch_.data);
    if (batch_.has_raw_bytes) {
      const Buffer<u32> words = stored.as<u32>();
      commands_.copy(scratch_.data.as<u32>().slice(batch_.sizes.decompressed / 4, words.size()),
                     words);
    }
    commands_.write(scratch_.pages, layout_.pages);
    commands_.write(scratch_.parts, layout_.parts);
    commands_.write(scratch_.fault, std::array{nothing});
    index();
    undo_deltas();
    test();
    measure();
    count();
    for (const DecodedSegment& segment : segments_) {
      sink(commands_, segment);
    }
    wait();
  }

 private:
  void wait() {
    u32 fault = 0;
    commands_.read({&fault, 1}, scratch_.fault);
    commands_.submit().wait();
    if (fault != nothing) {
      const auto& [leaf, page] = batch_.pages.at(fault >> fault_bits);
      files_.reject(*leaf, *page, problems.at(fault % (1 << fault_bits)));
    }
  }

  std::vector<u32> parts_with(std::initializer_list<PartNumber> numbers,
                              std::initializer_list<Coding> codings) const {
    std::vector<u32> found;
    for (u32 first = 0; first < layout_.parts.size(); first += page_parts) {
      for (const u32 number : numbers) {
        if (std::ranges::find(codings, layout_.parts[first + number].coding) != codings.end()) {
          found.push_back(first + number);
        }
      }
    }
    return found;
  }

  void index() {
    const Buffer<Part> parts = scratch_.parts.slice(0, layout_.parts.size());
    commands_.run(locate_parts(), threads(layout_.pages.size()),
                  {.data = scratch_.data, .parts = parts});
    const auto index = [&](const TypedKernel<IndexArguments>& kernel,
                           const std::vector<u32>& chosen) {
      if (!chosen.empty()) {
        commands_.run(
            kernel, groups(chosen.size()),
            {chosen, scratch_.data, parts, scratch_.marks, scratch_.sums, scratch_.texts});
      }
    };
    index(index_runs(), parts_with({repetition_part, definition_part, value_part},
                                   {Coding::runs, Coding::sized_runs, Coding::index_runs}));
    index(index_texts(), parts_with({value_part}, {Coding::texts}));
    index(index_deltas(), parts_with({prefix_part}, {Coding::deltas}));
    index(index_deltas(), parts_with({value_part}, {Coding::deltas, Coding::lengths}));
  }

  void undo_deltas() {
    if (parts_with({value_part}, {Coding::deltas, Coding::lengths}).empty()) {
      return;
    }
    const Grid each_strip = groups(batch_.sizes.words / strip_words);
    const Buffer<Count64> sums = scratch_.sums.slice(0, batch_.sizes.sums);
    commands_.run(unpack_deltas(), each_strip, {all_strips_, coded_, sums});
    inclusive_scan(commands_, sums, sums, wide_sum());
    if (!parts_with({value_part}, {Coding::lengths}).empty()) {
      inclusive_scan(commands_, sums, scratch_.sums_of_sums, wide_sum());
      commands_.run(list_suffixes(), each_strip,
                    {all_strips_, scratch_.parts, sums, scratch_.sums_of_sums, scratch_.texts});
    }
    if (!parts_with({prefix_part}, {Coding::deltas}).empty()) {
      commands_.run(link_prefixes(), each_strip, {all_strips_, scratch_.parts, scratch_.texts});
    }
  }

  void test() {
    commands_.run(test_levels(), threads(batch_.sizes.words),
                  {all_strips_, coded_, scratch_.first_rank, layout_.tests, scratch_.bits});
    const Buffer<u32> ranks = scratch_.bits.slice(scratch_.first_rank, batch_.sizes.bits);
    exclusive_scan(commands_, ranks, ranks, parallel::sum());
  }

  void measure() {
    for (const DecodedSegment& one : segments_) {
      if (one.segment.ends.size > 0) {
        commands_.run(
            measure_texts(), one.each_strip(),
            {one.strips(), one.ranks(), coded_, scratch_.texts, scratch_.ends, scratch_.origins});
      }
    }
    if (const Buffer<Count64> ends = scratch_.ends.slice(0, batch_.sizes.ends); ends.size() > 1) {
      inclusive_scan(commands_, ends, ends, wide_sum());
    }
  }

  /// A segment's pages are neighbours within each test, and its tests are too. So the ranks at
  /// their starts, and one more, give every count.
  void count() {
    Gathered ranks;
    Gathered ends;
    for (const Segment& segment : layout_.segments) {
      const DeviceSegment& place = segment.on_device;
      for (u32 test = 0; test <= place.tests; ++test) {
        ranks.ask(scratch_.first_rank + place.first_bits + (test * place.words));
      }
      for (u64 page = 1; page < segment.pages.size; ++page) {
        ranks.ask(scratch_.first_rank +
                  first_bits_of(layout_.pages[segment.pages.offset + page], row_test));
      }
      if (segment.ends.size > 0) {
        for (const u64 end : {segment.ends.offset, segment.ends.offset + segment.ends.size}) {
          ends.ask(2 * (end - 1));
          ends.ask((2 * (end - 1)) + 1);
        }
      }
    }
    ranks.record(commands_, scratch_.bits);
    ends.record(commands_, scratch_.ends.as<u32>());
    wait();

    for (DecodedSegment& one : segments_) {
      const u32 first = ranks.take();
      u32 before = first;
      for (u64& passing : one.counts.passing) {
        const u32 after = ranks.take();
        passing = after - std::exchange(before, after);
      }
      before = first;
      for (u64 page = 1; page <= one.segment.pages.size; ++page) {
        const u32 after = page < one.segment.pages.size
                              ? ranks.take()
                              : first + static_cast<u32>(one.counts.passing[row_test]);
        one.rows.push_back(after - std::exchange(before, after));
      }
      if (one.segment.ends.size > 0) {
        one.text_start = ends.take_two();
        one.counts.text_bytes = ends.take_two() - one.text_start;
      }
    }
  }

  const Files& files_;
  const Scratch& scratch_;
  const Batch& batch_;
  BatchLayout layout_;
  Commands commands_;
  StripArguments all_strips_;
  CodedArguments coded_;
  std::vector<DecodedSegment> segments_;
};

}  // namespace

// All of it starts at zero, since a scan also covers the elements that a page has not needed.
Scratch::Scratch(const Device& device, const Sizes& sizes, u64 data_bytes)
    : data(device.allocate<std::byte>(parallel::parts_of(data_bytes, 4) * 4)),
      pages(device.allocate<DevicePage>(sizes.pages)),
      parts(device.allocate<Part>(page_parts * sizes.pages)),
      marks(device.allocate<Mark>(sizes.marks)),
      sums(device.allocate<Count64>(sizes.sums)),
      sums_of_sums(device.allocate<Count64>(sizes.texts > 0 ? sizes.sums : 0)),
      texts(device.allocate<Text>(sizes.texts)),
      first_rank(parallel::parts_of(sizes.bits, aligned_words) * aligned_words),
      bits(device.allocate<u32>(first_rank + sizes.bits)),
      ends(device.allocate<Count64>(sizes.ends)),
      origins(device.allocate<u32>(sizes.ends)),
      fault(device.allocate<u32>(1)) {}

void decode_batches(const Device& device, const Files& files, std::span<const Batch> batches,
                    const Budget& budget, u64 memory, bool verify, const SegmentSink& sink) {
  if (batches.empty()) {
    return;
  }
  Sizes largest;
  u64 data_bytes = 0;
  std::vector<std::vector<SourceRange>> ranges;
  for (const Batch& batch : batches) {
    largest.grow_to(batch.sizes);
    data_bytes = std::max(
        data_bytes, batch.sizes.decompressed + (batch.has_raw_bytes ? batch.sizes.stored : 0));
    ranges.push_back(batch.ranges());
  }
  // The pool rounds a buffer up by as much as an eighth.
  const u64 taken = (largest.scratch_bytes() + data_bytes - largest.decompressed) / 8 * 9;
  // What a codec leaves in the pool after one batch may not suit the next, so over a long read it
  // comes to hold about half as much again as it is given.
  const u64 for_codecs =
      std::clamp(memory - std::min(memory, taken), memory / 4, budget.memory * 3 / 8);
  constexpr u64 least_for_codecs = 1 << 20;
  Decompressor decompressor(device, files, verify, std::max(for_codecs, least_for_codecs));

  // No header's word is taken for more memory than the budget has anyway.
  const u64 usual_bytes = usual_sizes(budget).decompressed;
  for (const Batch& batch : batches) {
    for (const LeafPage& one : batch.pages) {
      if (one.page->is_compressed() &&
          one.page->bytes() - one.page->header.level_bytes() > usual_bytes) {
        decompressor.check_size(one);
      }
    }
  }
  const Scratch scratch(device, largest, data_bytes);
  upload_groups(device, files.sources, ranges,
                [&](std::size_t number, const Buffer<std::byte>& stored) {
                  BatchRun(device, files, scratch, batches[number]).run(decompressor, stored, sink);
                });
}

}  // namespace billow::parquet
