/// A gzip file can be entered at any member, and with the last 32 KiB of output at any block.

#include "seek/formats/gzip.hpp"

#include <filesystem>
#include <ranges>

#include "codec/formats/deflate/spec.hpp"

namespace billow::seek {
namespace {

namespace spec = codec::deflate;
namespace gzip = spec::gzip;

constexpr u32 member_start = gzip::magic | spec::deflate_method << 16;
/// The SAM specification, 4.1: the header with its one subfield, and the most output of a member.
constexpr u32 bgzf_header_bytes = 18;
constexpr u32 most_bgzf_output = 65536;

/// Writes fields from the lowest bit up (RFC 1951, 3.1.1).
class BitWriter {
 public:
  explicit BitWriter(Data& to) : to_(to) {}

  void put(u32 value, u32 bits) {
    for (; bits > 0; --bits, value >>= 1, place_ = (place_ + 1) % 8) {
      if (place_ == 0) {
        to_.emplace_back();
      }
      to_.back() |= static_cast<std::byte>((value & 1) << place_);
    }
  }
  /// The number of the next bit in its byte.
  u32 place() const { return place_; }

 private:
  Data& to_;
  u32 place_ = 0;
};

void put_block_type(BitWriter& bits, spec::BlockType type) {
  bits.put(static_cast<u32>(type) << spec::block_header::btype.first, spec::block_header::bits);
}

/// It takes 10 bits.
void put_empty_fixed_block(BitWriter& bits) {
  put_block_type(bits, spec::BlockType::fixed);
  bits.put(0, 7);
}

/// It takes 95 bits (RFC 1951, 3.2.7). Each of its three codes has two symbols of one bit.
void put_empty_dynamic_block(BitWriter& bits) {
  constexpr u32 zeros_symbol = 18;
  constexpr u32 least_zeros = 11;
  const auto put_length_one = [&] { bits.put(0, 1); };
  const auto put_zeros = [&](u32 count) { bits.put(1 | (count - least_zeros) << 1, 8); };
  put_block_type(bits, spec::BlockType::dynamic);
  bits.put(0, 5);   // 257 codes for literals and lengths,
  bits.put(1, 5);   // 2 for distances,
  bits.put(15, 4);  // and all 19 for their lengths.
  for (const u32 symbol : spec::precode_order) {
    bits.put(symbol == 1 || symbol == zeros_symbol ? 1 : 0, 3);
  }
  put_length_one();  // The literal 0.
  put_zeros(138);
  put_zeros(117);
  put_length_one();  // The end of the block.
  put_length_one();  // The two distances.
  put_length_one();
  bits.put(1, 1);  // The block ends.
}

/// The rest of a member is raw deflate. Empty blocks stand in for the bits before the point, so
/// that every later bit keeps its place in its byte, as stored blocks need.
Segment rest_of_member(File& file, const Point& point) {
  Segment segment{.format = Format::deflate,
                  .begin = point.input + 1,
                  .window = point.window,
                  .gap = gzip::trailer_bytes};
  BitWriter bits(segment.prefix);
  if (point.bit % 2 != 0) {
    put_empty_dynamic_block(bits);
  }
  while (bits.place() != point.bit) {
    put_empty_fixed_block(bits);
  }
  bits.put(file.word(point.input) >> point.bit, 8 - point.bit);
  return segment;
}

/// After a member, the file may also have zeros, stray bytes or its end. So the prefix is an empty
/// member. For BGZF it is the end marker, so that the decoder looks for the file's own.
Segment segment_from(File& file, const Point& point) {
  if (point.is_in_frame) {
    return rest_of_member(file, point);
  }
  constexpr u32 last_empty_block = 3;
  Segment segment{.format = Format::gzip, .begin = point.input};
  Data& member = segment.prefix;
  const bool has_subfield = is_bgzf(file);
  append_little_endian(member, member_start | (has_subfield ? gzip::fextra << 24 : 0),
                       gzip::header_bytes);
  if (has_subfield) {
    append_little_endian(member, 6 | u64{gzip::bgzf_subfield} << 16 | u64{27} << 48, 8);
  }
  append_little_endian(member, last_empty_block, 2 + gzip::trailer_bytes);
  return segment;
}

/// The members of BGZF state their sizes.
bool survey(File& file, Points& points, u64 target) {
  if (!is_bgzf(file)) {
    return false;
  }
  const auto newest_first = std::views::reverse(points.all());
  Point point = *std::ranges::find(newest_first, false, &Point::is_in_frame);
  while (point.output <= target) {
    const std::optional<Point> next = after_bgzf_member(file, point);
    if (!next || next->input == file.size()) {  // The decoder has to see whether the last is empty.
      return false;
    }
    points.add(point = *next);
  }
  return true;
}

std::optional<Point> point_at(const codec::Boundary& boundary) {
  Point point{boundary.output, boundary.input, boundary.bit,
              boundary.phase != codec::Phase::next_frame};
  // Where a stored block's header began is not known, but its length tells where the next one's
  // does. A span that was found by a search never starts in the last block.
  if (boundary.phase == codec::Phase::stored) {
    const u32 length = boundary.next_word & 0xFFFF;
    point.input += sizeof boundary.next_word + length;
    point.output += length;
  }
  return point;
}

std::optional<Index> find_index(File& file, const std::string& path) {
  if (!path.empty()) {
    return read_gzip_index(file, path);
  }
  // Another tool gives the second suffix to a format of its own, for plain gzip.
  for (const std::string_view suffix : {".gzidx", ".gzi"}) {
    const std::string beside = file.path() + std::string(suffix);
    if (std::error_code ignored; !file.path().empty() && std::filesystem::exists(beside, ignored) &&
                                 (suffix == ".gzidx" || is_bgzf(file))) {
      return read_gzip_index(file, beside);
    }
  }
  return std::nullopt;
}

bool starts_bgzf_member(File& file, u64 at) {
  return file.word(at) == (member_start | gzip::fextra << 24) &&
         file.word(at + gzip::header_bytes + 2) == gzip::bgzf_subfield;
}

}  // namespace

bool is_bgzf(File& file) {
  return starts_bgzf_member(file, 0);
}

std::optional<Point> after_bgzf_member(File& file, const Point& from) {
  if (!starts_bgzf_member(file, from.input)) {
    return std::nullopt;
  }
  const u64 bytes = file.number(from.input + bgzf_header_bytes - 2, 2) + 1;
  const u64 end = from.input + bytes;
  if (bytes < bgzf_header_bytes + gzip::trailer_bytes || end > file.size() ||
      file.word(end - 4) > most_bgzf_output) {
    return std::nullopt;
  }
  return Point{from.output + file.word(end - 4), end};
}

/// RFC 1952, 2.3.
std::optional<u64> after_gzip_header(File& file, u64 offset) {
  if (file.number(offset, 3) != member_start) {
    return std::nullopt;
  }
  const u64 flags = file.number(offset + 3, 1);
  u64 at = offset + gzip::header_bytes;
  at += (flags & gzip::fextra) != 0 ? 2 + file.number(at, 2) : 0;
  for (const u32 text : {gzip::fname, gzip::fcomment}) {
    while ((flags & text) != 0 && file.number(at++, 1) != 0) {
    }
  }
  return at + ((flags & gzip::fhcrc) != 0 ? 2 : 0);
}

constexpr SeekFormat gzip_seeking{.format = Format::gzip,
                                  .segment_from = segment_from,
                                  .survey = survey,
                                  .point_at = point_at,
                                  .find_index = find_index};

}  // namespace billow::seek
