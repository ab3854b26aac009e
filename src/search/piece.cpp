#include "search/piece.hpp"

#include <algorithm>

#include "parallel/sizes.hpp"
#include "parallel/sum.hpp"
#include "parallel/temporary.hpp"

namespace billow::search {
namespace {

using parallel::parts_of;
using parallel::temporary;

/// A workgroup skims this many rows for each time that it loads the filter.
constexpr u64 skimmed_rows = u64{4} * lanes;

/// The words that hold some bytes, and the byte in them at which those begin.
std::pair<Buffer<u32>, u64> in_words(const Buffer<std::byte>& bytes) {
  const u64 begin = bytes.offset() % sizeof(u32);
  return {bytes.whole().slice(bytes.offset() - begin, begin + bytes.size()).as<u32>(), begin};
}

const Operator<Tally>& join_tallies() {
  static const Operator<Tally> joining({}, join);
  return joining;
}

}  // namespace

Buffer<std::byte> concatenate(const Device& device, const Buffer<std::byte>& head,
                              const Buffer<std::byte>& tail) {
  const u64 bytes = head.size() + tail.size();
  const auto joined = temporary<Vec4<u32>>(device, parts_of(bytes, sizeof(Vec4<u32>)));
  const auto [head_words, head_begin] = in_words(head);
  const auto [tail_words, tail_begin] = in_words(tail);
  Commands commands = device.commands();
  commands.run(append_text(), threads(joined.size()),
               {head_words, head_begin, head.size(), tail_words, tail_begin, tail.size(), joined});
  commands.submit();
  return joined.as<std::byte>().slice(0, bytes);
}

Piece::Piece(const Patterns::State& patterns, Buffer<std::byte> text, u64 owned)
    : patterns_(patterns),
      text_(std::move(text)),
      owned_(owned),
      rows_(temporary<Marks>(patterns.device, parts_of(owned, row_bytes))),
      tallies_(temporary<Tally>(patterns.device,
                                parts_of(rows_.size(), u64{lanes} * patterns.shape.segment_rows))),
      counts_(patterns.outputs.size()) {
  const Buffer<u32> counts = temporary<u32>(patterns.device, counts_.size());
  Commands commands = patterns.device.commands();
  commands.clear(counts);
  commands.run(skim_rows(), groups(parts_of(rows_.size(), skimmed_rows)),
               {patterns.resident_shape, patterns.filter, this->text(), rows_});
  commands.run(mark_rows(), groups(tallies_.size()),
               {patterns.resident_shape, patterns.steps, this->text(), rows_, tallies_, counts});
  inclusive_scan(commands, tallies_, tallies_, join_tallies());
  commands.read(std::span(&tally_, 1), tallies_.slice(tallies_.size() - 1, 1));
  commands.read(counts_, counts);
  submission_ = commands.submit();
}

void Piece::each_match(const std::function<void(std::span<const PieceMatch>)>& visit) const {
  for (u32 first = 0; first < tally_.starts; first += findings_at_once) {
    std::vector<PieceMatch> found(std::min(findings_at_once, tally_.starts - first));
    patterns_.device.run(list_matches(), groups(tallies_.size()),
                         {marked(first), patterns_.steps, text(), found});
    visit(found);
  }
}

void Piece::each_line(const std::function<void(u32, std::span<const std::byte>)>& visit) const {
  const Device& device = patterns_.device;
  for (u32 first = 0; first < tally_.matching_lines; first += findings_at_once) {
    std::vector<PieceLine> lines(std::min(findings_at_once, tally_.matching_lines - first));
    const Buffer<PieceLine> found = temporary<PieceLine>(device, lines.size());
    const Buffer<u32> ends = temporary<u32>(device, lines.size());
    Commands commands = device.commands();
    commands.run(list_lines(), groups(tallies_.size()), {marked(first), found, ends});
    inclusive_scan(commands, ends, ends, parallel::sum());
    commands.submit();
    device.read(lines, found);

    u64 bytes = 0;
    for (const PieceLine& line : lines) {
      bytes += line.end - line.begin;
    }
    const Buffer<u32> joined = temporary<u32>(device, parts_of(bytes, sizeof(u32)));
    commands.run(gather_lines(), threads(joined.size()), {text_.as<u32>(), found, ends, joined});
    commands.submit();
    const std::vector<u32> words = device.read(joined);
    std::span<const std::byte> left = std::as_bytes(std::span(words));
    for (const PieceLine& line : lines) {
      visit(line.line, left.first(line.end - line.begin));
      left = left.subspan(line.end - line.begin);
    }
  }
}

}  // namespace billow::search
