#include "codec/bits/byte_writer.hpp"

#include "parallel/workgroup.hpp"

namespace billow::codec {

void write_word(const Array<u32>& words, const Val<u32>& index, const Val<u32>& begin,
                const Val<u32>& end, const WordAt& word_at) {
  const Val<u32> skipped = sub_sat(begin, 4 * index);
  const Val<u32> bits = word_at(4 * index + skipped - begin) << (8 * skipped);
  const Val<u32> mask = low_bytes(end - 4 * index) & ~low_bytes(skipped);
  if_(mask == ~0U, [&] { atomic_store(words[index], bits); }).else_([&] {
    Bytes(words).merge(index, bits, mask);
  });
}

void write_together(const Array<u32>& words, const Val<u32>& begin, const Val<u32>& count,
                    const WordAt& word_at) {
  const Val<u32> end = begin + count;
  parallel::share_out(begin >> 2, (end + 3) >> 2, [&](const Val<u32>& index) {
    write_word(words, index, begin, end, word_at);
  });
}

void ByteWriter::put(const Val<u32>& byte) {
  recent_ = (recent_ >> 8) | (byte << 24);
  at_ += 1;
  if_((at_ & 3) == 0, [&] {
    if_(at_ - begin_ < 4, [&] { head_ = recent_; }).else_([&] {
      atomic_store(words_.unchecked((at_ >> 2) - 1), recent_);
    });
  });
}

void ByteWriter::finish() {
  const Bytes bytes(words_);
  const Val<u32> owned = ~low_bytes(begin_ & 3);
  const Val<bool> left_first_word = (at_ >> 2) != (begin_ >> 2);
  if_(left_first_word && (begin_ & 3) != 0, [&] { bytes.merge(begin_ >> 2, head_, owned); });
  const Val<u32> tail = low_bytes(at_ & 3) & select(left_first_word, ~0U, owned);
  if_(tail != 0, [&] { bytes.merge(at_ >> 2, recent_ >> (32 - 8 * (at_ & 3)), tail); });
}

}  // namespace billow::codec
