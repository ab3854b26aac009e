#include "host/decoder.hpp"

#include "codec/formats/detect.hpp"
#include "codec/stream/faults.hpp"

namespace billow::host {

View Decoding::take(u64 count) {
  const View bytes = at_most(input.peek(count), count);
  fail_if(bytes.size() < count, Stop::truncated);
  input.drop(count);
  return bytes;
}

void Decoding::skip(u64 count) {
  fail_if(input.skip(count) < count, Stop::truncated);
}

std::optional<u32> Decoding::next_magic() {
  while (!input.is_at_end()) {
    const View magic = at_most(input.peek(4), 4);
    fail_if(magic.size() < 4, Stop::truncated);
    if (!codec::skippable_size(magic)) {
      return static_cast<u32>(little_endian(magic));
    }
    input.drop(magic.size());
    skip(take_word());
  }
  return std::nullopt;
}

void Decoding::fail(Stop fault) {
  if (fault == Stop::too_big) {
    throw codec::OutputLimitError(options.max_output);
  }
  const bool is_in_output =
      fault == Stop::bad_checksum || fault == Stop::bad_size || fault == Stop::bad_offset;
  const u64 in_input = input.position() + (fault == Stop::truncated ? input.buffered().size() : 0);
  std::rethrow_exception(codec::error_for(fault, name_of(options.format),
                                          is_in_output ? codec::Side::output : codec::Side::input,
                                          is_in_output ? summary.output_bytes : in_input));
}

void Decoding::fail_at_header() {
  fail_if(input.position() > 0, Stop::bytes_after_frame);
  codec::reject_unknown(at_most(input.buffered(), codec::head_bytes), options.format);
}

}  // namespace billow::host
