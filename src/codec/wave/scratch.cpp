#include "codec/wave/scratch.hpp"

#include <algorithm>

namespace billow::codec {
namespace {

std::array<u64, 4> list_bytes(const ScratchSizes& sizes) {
  return {sizes.spans * sizeof(SpanEnd), sizes.sequences * sizeof(PackedSequence),
          sizes.literal_bytes, sizes.frames * sizeof(FrameEnd)};
}

}  // namespace

void ScratchSizes::add_job(const OutputSizes& room) {
  jobs += 1;
  sequences += u64{room.sequences} + 1;
  literal_bytes += (u64{room.literals} + 3) / 4 * 4;
  frames += u64{room.frames} + 1;
}

void ScratchSizes::grow_to(const ScratchSizes& other) {
  for (const auto member :
       {&ScratchSizes::jobs, &ScratchSizes::spans, &ScratchSizes::sequences,
        &ScratchSizes::literal_bytes, &ScratchSizes::frames, &ScratchSizes::cells}) {
    this->*member = std::max(this->*member, other.*member);
  }
}

u64 ScratchSizes::bytes() const {
  u64 total = (jobs * (sizeof(Job) + sizeof(Outcome) + sizeof(Verdict))) +
              (spans * sizeof(SpanStart)) + ((cells + early_faults()) * sizeof(u32));
  for (const u64 list : list_bytes(*this)) {
    total += list;
  }
  return total;
}

u64 ScratchSizes::largest_list() const {
  return std::ranges::max(list_bytes(*this));
}

Scratch::Scratch(const Device& device, const ScratchSizes& sizes)
    : setup(device.allocate<Setup>(1, Contents::undefined)),
      jobs(device.allocate<Job>(sizes.jobs, Contents::undefined)),
      claimed(device.allocate<OutputSizes>(1, Contents::undefined)),
      guesses(device.allocate<u32>(1, Contents::undefined)),
      work(device.allocate<u32>((2 * sizes.spans) + 1, Contents::undefined)),
      unordered_work(device.allocate<u32>((2 * sizes.spans) + 1, Contents::undefined)),
      starts(device.allocate<SpanStart>(sizes.spans, Contents::undefined)),
      ends(device.allocate<SpanEnd>(sizes.spans, Contents::undefined)),
      early_faults(device.allocate<u32>(sizes.early_faults(), Contents::undefined)),
      sequences(device.allocate<PackedSequence>(sizes.sequences, Contents::undefined)),
      literals(device.allocate<u32>((sizes.literal_bytes + 3) / 4, Contents::undefined)),
      frames(device.allocate<FrameEnd>(sizes.frames, Contents::undefined)),
      cells(device.allocate<u32>(sizes.cells, Contents::undefined)),
      outcomes(device.allocate<Outcome>(sizes.jobs, Contents::undefined)),
      verdicts(device.allocate<Verdict>(sizes.jobs, Contents::undefined)) {}

}  // namespace billow::codec
