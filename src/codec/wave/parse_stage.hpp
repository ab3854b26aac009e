#pragma once

#include "codec/lz/byte_tokens.hpp"
#include "codec/wave/wave.hpp"

namespace billow::codec {

/// What a format records its parse with. The wave's setup and jobs are on the device by then.
class ParseStage {
 public:
  ParseStage(Commands& list, const Wave& of)
      : commands(list), wave(of), most_spans_(of.plan.most_spans) {}

  /// The same stage, where each job is taken as one span.
  ParseStage of_whole_jobs() const;

  /// Whether any job has more than one span.
  bool is_split() const { return most_spans_ > 1; }
  u32 sections_per_job() const { return most_spans_ - 1; }
  Buffer<u32> early_faults() const {
    return wave.scratch.early_faults.slice(0, wave.plan.sizes.early_faults());
  }
  /// One workgroup for each span on the work list.
  Grid each_span() const;
  SplitArguments split_arguments(const Buffer<u32>& work_list) const;

  /// Starts each job's first span, and lists those alone.
  void seed_spans() const;
  /// Runs a span kernel on each span, with these bits of `pass`.
  void run_spans(const SpanKernel& kernel, u32 passes) const;
  /// Links each job's spans, which leaves its outcome.
  void link() const;

  /// The whole parse of a format whose spans end by meeting each other (span.hpp). `find_starts`
  /// records a kernel that starts spans in the large jobs. If `can_guess`, more are then guessed.
  void parse_by_sections(const SpanKernel& decode, const std::function<void()>& find_starts,
                         bool can_guess = true) const;
  /// The same for a byte-oriented format, in which one lane a job finds the starts.
  void parse_by_sections(const byte_tokens::Kernels& kernels, bool can_guess = true) const;

  Commands& commands;
  const Wave& wave;

 private:
  u32 most_spans_;
};

/// `Parser::spans_for`, for a format that `parse_by_sections` serves.
template <const Sections& sections>
u32 span_for_each_section(u32 input_bytes, u32 /*output_bytes*/, bool is_large) {
  return is_large ? sections.spans_for(input_bytes) : 1;
}

}  // namespace billow::codec
