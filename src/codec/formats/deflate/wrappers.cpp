#include "codec/formats/deflate/wrappers.hpp"

#include "codec/bits/field.hpp"
#include "codec/checksum/crc32.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec::deflate {
namespace {

namespace gzip_flag {
constexpr u32 header_crc = 2;
constexpr u32 extra = 4;
constexpr u32 name = 8;
constexpr u32 comment = 16;
}  // namespace gzip_flag

constexpr u32 zlib_has_dictionary = 0x20;
/// Few names or comments have more bytes.
constexpr u32 long_text = 4096;
constexpr u32 max_text = 1 << 20;
constexpr u32 header_bytes_per_effort = 32;

Val<u32> big_endian(const Val<u32>& word) {
  return (rotl(word, 8) & 0x00FF00FF) | (rotl(word, 24) & 0xFF00FF00);
}

/// Returns the header's size.
Val<u32> read_gzip_header(Span& span) {
  const Val<u32> at = span.cursor.at;
  const Val<u32> start = span.input.load32(at);
  const Val<u32> flags = start >> 24;
  Var<u32> size = 10;
  span.need(4);
  span.stop_if((start & 0xFFFF) != gzip_magic, Stop::bad_magic);
  span.stop_if(!starts_gzip_member(start), Stop::bad_frame_header);
  if_(has(flags, gzip_flag::extra), [&] { size += 2 + span.input.load16(at + size); });
  for (const u32 text : {gzip_flag::name, gzip_flag::comment}) {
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
  if_(has(flags, gzip_flag::header_crc), [&] {
    span.need(size + 2);
    if_(span.is_running() && span.setup.verify != 0, [&] {
      Var<u32> crc = ~0U;
      for_(at, at + size,
           [&](const Val<u32>& byte) { crc = crc32_of_byte(crc ^ span.input.load8(byte)); });
      span.stop_if((~crc & 0xFFFF) != span.input.load16(at + size), Stop::bad_checksum);
    });
    size += 2;
  });
  span.spend(size / header_bytes_per_effort);
  return size;
}

Val<u32> read_zlib_header(Span& span, Var<FrameInfo>& frame) {
  const Val<u32> header = big_endian(span.input.load32(span.cursor.at)) >> 16;
  span.need(2);
  span.stop_if(
      header % 31 != 0 || Field{8, 4}.of(header) != deflate_method || Field{12, 4}.of(header) > 7,
      Stop::bad_magic);
  const Val<bool> has_dictionary = has(header, zlib_has_dictionary);
  if_(has_dictionary, [&] {
    span.need(6);
    const Val<u32> id = big_endian(span.input.load32(span.cursor.at + 2));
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

Val<FrameInfo> frame_info(const Val<Format>& format) {
  return {{.flags = flag_if(format != Format::deflate, flag::has_checksum) |
                    flag_if(format == Format::gzip, flag::has_size | flag::size_wraps),
           .window = 32768}};
}

void read_header(Span& span) {
  // A member cut short after one byte is still a member.
  const Val<u32> seen = low_bytes(min(span.left(), 2));
  const Val<bool> is_member =
      span.left() != 0 && ((span.input.load16(span.cursor.at) ^ gzip_magic) & seen) == 0;
  if_(span.cursor.phase == Phase::next_frame && !is_member, [&] {
    span.stop_if(span.left() != 0 && span.input.load8(span.cursor.at) != 0,
                 Stop::finished_before_stray_bytes);
    span.then([&] { skip_padding(span); });
  }).else_([&] {
    Var<FrameInfo> frame = frame_info(span.setup.format);
    Var<u32> size;
    if_(span.setup.format == Format::gzip, [&] { size = read_gzip_header(span); });
    if_(span.setup.format == Format::zlib, [&] { size = read_zlib_header(span, frame); });
    span.need(size);
    span.then([&] {
      span.cursor.at += size;
      span.cursor.frame = frame;
      span.cursor.phase = Phase::block;
    });
  });
}

void read_trailer(Span& span) {
  const Val<bool> is_gzip = span.setup.format == Format::gzip;
  const Val<u32> padding = convert<u32>(span.cursor.bit != 0);
  const Val<u32> size =
      select(is_gzip, 8, select(span.setup.format == Format::zlib, 4, Val<u32>(0)));
  const Val<Vec2<u32>> words = span.input.load64(span.cursor.at + padding);
  span.need(padding + size);
  span.need_room({{.frames = 1}});
  span.then([&] {
    span.cursor.frame.size.low = words.y;
    span.end_frame(select(is_gzip, words.x, big_endian(words.x)));
    span.cursor.at += padding + size;
    span.cursor.bit = 0;
    span.cursor.last_block = 0;
    span.cursor.phase = Phase::next_frame;
    span.stop_if(!is_gzip, Stop::finished);
  });
}

}  // namespace billow::codec::deflate
