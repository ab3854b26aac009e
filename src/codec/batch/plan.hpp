#pragma once

/// Cuts a batch into waves that fit the memory budget and the device's limits. It needs no device.
///
/// The cuts are made from sums of sizes alone, which is quick. A wave's jobs are made only when it
/// is asked for, so that the device can decode one wave while the host plans the next.

#include <span>
#include <vector>

#include "codec/batch/extents.hpp"
#include "codec/wave/plan.hpp"

namespace billow::codec {

/// How a wave's scratch is sized.
enum class Sizing : std::uint8_t {
  none,        ///< The wave only measures.
  worst_case,  ///< For all that its jobs could produce.
  /// For what they are likely to produce, if that saves many waves. A job that needs more is left
  /// as `deferred`. Where headers state what a job needs, it claims just that from an arena.
  likely,
};

struct BatchRequest {
  Setup setup;
  u64 memory = 0;
  Sizing sizing = Sizing::worst_case;
  std::span<const Chunk> chunks;
  std::span<const u32> numbers;  ///< Of the chunks to plan, in the order of their input.
  /// Where the input and the output start in their allocations. A kernel's view of each is aligned.
  u64 input_offset = 0;
  u64 output_offset = 0;
  Crowd crowd;
};

/// A wave, and the parts of the input and the output that it binds.
struct PlannedWave {
  WavePlan plan;
  Extent input;
  Extent output;
};

class BatchPlan {
 public:
  /// The request's chunks and numbers must outlive the plan.
  BatchPlan(const Parser& parser, const DeviceInfo& device, const BatchRequest& request);

  std::size_t waves() const { return waves_.size(); }
  PlannedWave wave(std::size_t number) const;
  /// No wave needs more of any buffer.
  ScratchSizes most_scratch() const;

 private:
  /// Chunks that are neighbours in `BatchRequest::numbers`, and what they come to.
  struct Group {
    void join(const Group& next);

    std::span<const u32> numbers;
    Cover input;
    Cover output;
    u64 input_bytes = 0;
    u64 output_bytes = 0;
    u64 largest_input = 0;
    u64 largest_output = 0;
  };

  u32 room_in_slot(const Chunk& chunk) const;
  void give_room(Job& job, const Chunk& chunk) const;
  ScratchSizes scratch_for(const Group& group, Sizing sizing) const;
  OutputSizes arena_beside(const ScratchSizes& scratch) const;
  bool fits(const Group& group, Sizing sizing) const;
  Group sum_of(std::span<const u32> numbers) const;
  void add_parts(const Group& part);
  std::vector<Group> join_parts(Sizing sizing, u64 most_input) const;
  void cut_into_waves();

  const Parser& parser_;
  Limits device_limits_;
  WaveLimits limits_;
  BatchRequest request_;
  u64 memory_;
  Sizing sizing_;
  std::vector<Group> parts_;  ///< Each is a single chunk, or a small part of a wave.
  std::vector<Group> waves_;
  OutputSizes arena_;
};

/// Throws if a chunk's input is more than `most`.
void require_chunk_fits(u32 number, const Chunk& chunk, u64 most);

}  // namespace billow::codec
