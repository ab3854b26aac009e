#include "codec/formats/deflate/wrappers.hpp"

#include "codec/bits/field.hpp"
#include "codec/checksum/crc32.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::deflate {
namespace {

/// Few names or comments have more bytes than the first, and none may have more than the second.
constexpr u32 long_text = 4096;
constexpr u32 max_text = 1 << 20;
constexpr u32 header_bytes_per_effort = 32;

/// Returns the header's size.
Val<u32> read_gzip_header(Span& span) {
  const Val<u32> at = span.cursor.at;
  const Val<u32> start = span.input.load32(at);
  const Val<u32> flags = start >> 24;
  Var<u32> size = gzip::header_bytes;
  span.need(4);
  span.stop_if((start & 0xFFFF) != gzip::magic, Stop::bad_magic);
  span.stop_if(!starts_gzip_member(start), Stop::bad_frame_header);
  if_(has(flags, gzip::fextra), [&] { size += 2 + span.input.load16(at + size); });
  for (const u32 text : {gzip::fname, gzip::fcomment}) {
    if_(has(flags, text) && span.is_running(), [&] {
      // Only a job's first span is sure that this is a header, and so may read on.
      const Val<bool> is_sure = span.number == span.job.first_span && !span.guesses;
      const Val<u32> reach =
          min(span.left(), size + select(is_sure, max_text, Val<u32>(long_text)));
      while_([&] { return size < reach && span.input.load8(at + size) != 0; }, [&] { size += 1; });
      span.stop_if(size >= reach && reach < span.left(),
                   select(is_sure, Val<Stop>(Stop::long_header), Stop::work_limit));
      size += 1;
    });
  }
  if_(has(flags, gzip::fhcrc), [&] {
    span.need(size + 2);
    if_(span.is_running() && span.setup.verify != 0, [&] {
      const Val<u32> crc = crc32_by_one_lane(span.input, at, size);
      span.stop_if((crc & 0xFFFF) != span.input.load16(at + size), Stop::bad_checksum);
    });
    size += 2;
  });
  span.spend(size / header_bytes_per_effort);
  return size;
}

Val<u32> read_zlib_header(Span& span, Var<FrameInfo>& frame) {
  const Val<u32> header = swap_bytes(span.input.load32(span.cursor.at)) >> 16;
  span.need(2);
  span.stop_if(header % zlib::fcheck_divisor != 0 || zlib::cm.of(header) != deflate_method ||
                   zlib::cinfo.of(header) > zlib::max_cinfo,
               Stop::bad_magic);
  const Val<bool> has_dictionary = has(header, zlib::fdict);
  if_(has_dictionary, [&] {
    span.need(6);
    const Val<u32> id = swap_bytes(span.input.load32(span.cursor.at + 2));
    span.stop_if(span.setup.dictionary.has_id == 0 || id != span.setup.dictionary.id,
                 Stop::needs_dictionary);
  }).else_([&] { frame.flags |= flag::no_dictionary; });
  return select(has_dictionary, 6, Val<u32>(2));
}

/// Passes over some of the zeros after a gzip member, which tapes and some tools add.
void skip_padding(Span& span) {
  constexpr u32 words_per_lane = 16;
  const Val<u32> bytes = min(span.left(), 4 * words_per_lane * workgroup_size());
  Var<u32> zeros = parallel::none;
  for_(4 * local_index(), bytes, 4 * workgroup_size(), [&](const Val<u32>& offset) {
    const Val<u32> word = span.input.load32(span.cursor.at + offset);
    if_(word != 0, [&] { zeros = min(zeros, offset + (ctz(word) >> 3)); });
  });
  span.cursor.at += min(parallel::workgroup_min(zeros), bytes);
  span.stop_if(span.left() == 0,
               select(span.setup.last != 0, Val<Stop>(Stop::finished), Stop::needs_input));
}

}  // namespace

Val<FrameInfo> frame_info(const Val<u32>& wrapping) {
  return {{.flags = value_if(wrapping != Wrapping::raw, flag::has_checksum) |
                    value_if(wrapping == Wrapping::gzip, flag::has_size | flag::size_wraps),
           .window = max_distance}};
}

void read_header(Span& span) {
  // A member cut short after one byte is still a member.
  const Val<u32> seen = low_bytes(min(span.left(), 2));
  const Val<bool> is_member =
      span.left() != 0 && ((span.input.load16(span.cursor.at) ^ gzip::magic) & seen) == 0;
  if_(span.cursor.phase == Phase::next_frame && !is_member, [&] {
    span.stop_if(span.left() != 0 && span.input.load8(span.cursor.at) != 0,
                 Stop::finished_before_stray_bytes);
    span.then([&] { skip_padding(span); });
  }).else_([&] {
    Var<FrameInfo> frame = frame_info(span.setup.variant);
    Var<u32> size;
    if_(span.setup.variant == Wrapping::gzip, [&] { size = read_gzip_header(span); });
    if_(span.setup.variant == Wrapping::zlib, [&] { size = read_zlib_header(span, frame); });
    span.need(size);
    span.then([&] {
      span.cursor.at += size;
      span.cursor.frame = frame;
      span.cursor.phase = Phase::block;
    });
  });
}

void read_trailer(Span& span) {
  const Val<bool> is_gzip = span.setup.variant == Wrapping::gzip;
  const Val<u32> padding = convert<u32>(span.cursor.bit != 0);
  const Val<u32> size = select(is_gzip, gzip::trailer_bytes,
                               select(span.setup.variant == Wrapping::zlib, 4, Val<u32>(0)));
  const Val<Vec2<u32>> words = span.input.load64(span.cursor.at + padding);
  span.need(padding + size);
  span.need_room({{.frames = 1}});
  span.then([&] {
    span.cursor.frame.size.low = words.y;
    span.end_frame(select(is_gzip, words.x, swap_bytes(words.x)));
    span.cursor.at += padding + size;
    span.cursor.bit = 0;
    span.state<State>().is_last_block = 0;
    span.cursor.phase = Phase::next_frame;
    span.stop_if(!is_gzip, Stop::finished);
  });
}

}  // namespace billow::codec::deflate
