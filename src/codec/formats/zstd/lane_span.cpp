#include "codec/formats/zstd/lane_span.hpp"

namespace billow::codec::zstd {

LaneSpan::LaneSpan(const Parameters<SpanSources>& sources, const Val<u32>& number)
    : Walk(sources.setup[0], sources.jobs[sources.starts[number].job], sources.input,
           sources.starts[number].cursor, sources.starts[number].before),
      number(number),
      start(sources.starts[number]),
      context_(sources.context) {}

void LaneSpan::take_step(const Visitor& visitor) {
  step_begin = cursor.at;
  stop_if(effort_ > effort::limit, Stop::work_limit);
  then([&] { step(*this, visitor); });
  steps += 1;
  spend(1);
}

Words LaneSpan::words_of(const Val<TableSource>& source) const {
  return [=, this](const Val<u32>& index) {
    return description_word(source, input.words(), context_, index);
  };
}

void decode_sections(LaneSpan& span, SectionDecoder& decoder) {
  // Lanes leave this loop together, however many headers each has passed, and so build their
  // tables together.
  const auto begin_next_block = [&] {
    Var<Block> found;
    Var<OutputSizes> before;
    Var<bool> has_work;
    const Visitor visitor{[&](const Val<Block>& block) {
                            found = block;
                            before = Val<OutputSizes>(span.done);
                            has_work = decoder.has_work_in(block);
                            return Val<u32>(0);
                          },
                          [&](const Val<u32>&) { span.done.frames += 1; }};
    while_([&] { return !has_work && span.has_steps(); }, [&] { span.take_step(visitor); });
    break_if(!has_work);
    decoder.begin(found, plus(span.job.first, before));
  };
  while_([&] { return span.is_running(); },
         [&] {
           if_(!decoder.is_in_a_block(), begin_next_block);
           span.then([&] { decoder.take_turn(); });
         });
}

}  // namespace billow::codec::zstd
