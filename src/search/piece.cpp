#include "search/piece.hpp"

#include <algorithm>

#include "codec/driver/codec.hpp"
#include "parallel/sum.hpp"

namespace billow {
namespace {

constexpr u64 max_piece_bytes = 64 << 20;
/// Steps through the trie that a GPU takes in a fraction of a second.
constexpr u64 max_piece_steps = u64{1} << 34;
constexpr u64 max_piece_matches = u64{1} << 31;
constexpr u32 findings_at_once = 1 << 20;

}  // namespace

Patterns::State::State(Device on, const search::Trie& trie, u64 patterns)
    : device(std::move(on)),
      shape(device.upload(std::array{trie.shape})),
      edges(device.upload(trie.edges)),
      filter(device.upload(trie.filter)),
      bytes_used(trie.bytes_used),
      count(patterns),
      overlap(std::max<u64>(trie.longest, 1) - 1),
      piece_bytes(std::min({max_piece_bytes, max_piece_steps / (overlap + 1),
                            max_piece_matches / trie.most_at_a_place})) {}

Patterns::Patterns(const Device& device, std::span<const std::string> patterns,
                   const PatternOptions& options)
    : state_(std::make_shared<const State>(device, search::Trie(patterns, options.ignore_case),
                                           patterns.size())) {}

namespace search {

Piece::Piece(const Patterns::State& patterns, Buffer<std::byte> text, u64 owned)
    : patterns_(patterns),
      text_(std::move(text)),
      owned_(owned),
      rows_(codec::temporary<Marks>(patterns.device, (owned + row_bytes - 1) / row_bytes)),
      tallies_(codec::temporary<Tally>(patterns.device, (rows_.size() + lanes - 1) / lanes)),
      counts_(patterns.count) {
  const Device& device = patterns.device;
  const Buffer<u32> counts = device.allocate<u32>(std::max<u64>(patterns.count, 1));
  Commands commands = device.commands();
  commands.run(mark_rows, groups(tallies_.size()), static_cast<u32>(owned),
               static_cast<u32>(text_.size()), patterns.shape, patterns.filter, patterns.edges,
               text_.as<Vec4<u32>>(), text_.as<u32>(), rows_, tallies_, counts);
  commands.submit();
  inclusive_scan(device, tallies_, tallies_, join_tallies());
  commands.read(std::span(&tally_, 1), tallies_.slice(tallies_.size() - 1, 1));
  commands.read(counts_, counts.slice(0, patterns.count));
  submission_ = commands.submit();
}

void Piece::each_match(const std::function<void(std::span<const PieceMatch>)>& visit) const {
  for (u32 first = 0; first < tally_.matches; first += findings_at_once) {
    std::vector<PieceMatch> found(std::min(findings_at_once, tally_.matches - first));
    patterns_.device.run(list_matches, groups(tallies_.size()), first,
                         static_cast<u32>(text_.size()), patterns_.shape, patterns_.edges,
                         text_.as<u32>(), rows_, tallies_, found);
    visit(found);
  }
}

void Piece::each_line(const std::function<void(u32, std::span<const std::byte>)>& visit) const {
  const Device& device = patterns_.device;
  for (u32 first = 0; first < tally_.matching_lines; first += findings_at_once) {
    const u32 count = std::min(findings_at_once, tally_.matching_lines - first);
    const Buffer<PieceLine> found = codec::temporary<PieceLine>(device, count);
    const Buffer<u32> ends = codec::temporary<u32>(device, count);
    Commands commands = device.commands();
    commands.run(list_lines, groups(tallies_.size()), first, rows_, tallies_, found, ends);
    commands.submit();
    inclusive_scan(device, ends, ends, parallel::sum());
    const std::vector<PieceLine> lines = device.read(found);

    u64 bytes = 0;
    for (const PieceLine& line : lines) {
      bytes += line.end - line.begin;
    }
    const Buffer<u32> joined = codec::temporary<u32>(device, (bytes + 3) / 4);
    commands.run(gather_lines, threads(joined.size()), text_.as<u32>(), found, ends, joined);
    commands.submit();
    const std::vector<u32> words = device.read(joined);
    std::span<const std::byte> left = std::as_bytes(std::span(words));
    for (const PieceLine& line : lines) {
      visit(line.line, left.first(line.end - line.begin));
      left = left.subspan(line.end - line.begin);
    }
  }
}

}  // namespace search
}  // namespace billow
