#include "codec/bits/bit_writer.hpp"

#include "codec/bits/field.hpp"
#include "parallel/workgroup.hpp"

namespace billow::codec {

void BitStream::clear(const Val<u32>& begin, const Val<u32>& end) const {
  parallel::share_out(begin >> 2, (end + 3) >> 2, [&](const Val<u32>& word) {
    Ref<u32> place = words[first_word + word];
    Var<u32> kept;
    if_(4 * word < begin, [&] { kept = low_bits(place, 8 * (begin & 3)); });
    place = kept;
  });
  storage_barrier();
}

void BitStream::put(const Val<u32>& at, const Val<BitCode>& code) const {
  BitWriter writer(*this, at);
  writer.put(code.value, code.bits);
  writer.finish();
}

Val<u32> BitStream::put_in_turn(const Val<u32>& at, const std::vector<Val<BitCode>>& codes) const {
  Var<u32> bits;
  for (const Val<BitCode>& code : codes) {
    bits += code.bits;
  }
  const Scanned<u32> sums = workgroup_scan(bits);
  BitWriter writer(*this, at + sums.inclusive - bits);
  for (const Val<BitCode>& code : codes) {
    writer.put(code.value, code.bits);
  }
  writer.finish();
  return at + sums.total;
}

Val<u32> BitStream::put_together(const Val<u32>& at, const Val<u32>& count, u32 items_per_lane,
                                 const CodesOf& codes_of) const {
  Var<u32> end = at;
  for_(0, count, workgroup_size() * items_per_lane, [&](const Val<u32>& first) {
    std::vector<Val<BitCode>> codes;
    for (u32 step = 0; step < items_per_lane; ++step) {
      const Val<u32> item = first + local_index() * items_per_lane + step;
      for (const Val<BitCode>& code : codes_of(min(item, count - 1))) {
        codes.push_back(select(item < count, code, Val<BitCode>{}));
      }
    }
    end = put_in_turn(end, codes);
  });
  return end;
}

void BitWriter::put(const Val<u32>& value, const Val<u32>& bits) {
  const Val<u32> total = filled_ + bits;
  pending_ |= value << filled_;
  if_(total >= 32, [&] {
    atomic_or(stream_.words.unchecked(word_), pending_);
    word_ += 1;
    pending_ = funnel_shl(value, 0, filled_);
  });
  filled_ = total & 31;
}

Val<u32> BitWriter::finish() {
  if_(pending_ != 0, [&] { atomic_or(stream_.words.unchecked(word_), pending_); });
  return 32 * (word_ - stream_.first_word) + filled_;
}

}  // namespace billow::codec
