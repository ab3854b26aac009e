#pragma once

/// The automaton's walk over rows of text, on the device.

#include "search/kernels.hpp"

namespace billow::search {

constexpr u32 in_each_byte(u32 byte) {
  return byte * 0x01010101;
}

/// Makes the ASCII letters among four bytes small, if case is ignored.
inline Val<u32> fold(const Val<Shape>& shape, const Val<u32>& word) {
  const Val<u32> low = word & in_each_byte(0x7F);
  const Val<u32> capitals = (low + in_each_byte(0x80 - 'A')) & ~(low + in_each_byte(0x7F - 'Z')) &
                            ~word & in_each_byte(0x80);
  return word | capitals * shape.ignores_case >> 2;
}

inline Val<u32> lowest_bits(const Val<u32>& count) {
  return extract_bits(~0U, 0, count);
}

/// One bit for each byte of a row that lies before `end`.
inline Val<u32> bytes_before(const Val<u32>& end, const Val<u32>& row) {
  return lowest_bits(sub_sat(end, row_bytes * row));
}

struct Rows {
  Val<u32> begin;
  Val<u32> end;
};

class Walk {
 public:
  using OnStart = std::function<void(const Val<u32>& output)>;
  using OnRow = std::function<void(const Val<u32>& row, const Val<u32>& starts)>;

  Walk(const Val<Shape>& shape, const In<Step>& steps, const Parameters<Text>& text)
      : shape_(shape), steps_(steps), text_(text) {}

  /// From the last byte of `rows` to the first, calls `on_start` with the longest output that
  /// starts at each. After each row it calls `on_row`, with a bit for each of those bytes.
  void over(const Rows& rows, const OnStart& on_start, const OnRow& on_row) {
    const Val<u32> text_rows = (text_.size + (row_bytes - 1)) / row_bytes;
    Var<u32> row =
        select(rows.begin < rows.end, min(rows.end + shape_.overlap_rows, text_rows), rows.begin);
    while_([&] { return row > rows.begin; },
           [&] {
             row -= 1;
             const Val<bool> is_own = row < rows.end;
             const Val<u32> starts =
                 read_row(row, select(is_own, bytes_before(text_.owned, row), 0), on_start);
             if_(is_own, [&] { on_row(row, starts); });
           });
  }

 private:
  /// Returns those of the `wanted` bytes at which a match starts.
  Val<u32> read_row(const Val<u32>& row, const Val<u32>& wanted, const OnStart& on_start) {
    const Val<u32> in_text = bytes_before(text_.size, row);
    const std::array<Val<Vec4<u32>>, 2> halves{text_.vectors[2 * row], text_.vectors[2 * row + 1]};
    Var<u32> starts;
    for_(0, row_bytes / 4, [&](const Val<u32>& words_done) {
      const Val<u32> number = (row_bytes / 4 - 1) - words_done;
      const Val<u32> word = fold(shape_, word_of(select(number < 4, halves[0], halves[1]), number));
      for (u32 byte = 4; byte-- > 0;) {
        const Val<u32> bit = 1 << (4 * number + byte);
        const Val<u32> output = read((word >> (8 * byte)) & 0xFF);
        next_ = select((in_text & bit) != 0, next_, root);
        if_(output != no_output && (wanted & bit) != 0, [&] {
          starts |= bit;
          on_start(output);
        });
      }
    });
    return starts;
  }

  static Val<u32> word_of(const Val<Vec4<u32>>& vector, const Val<u32>& number) {
    const Val<bool> is_even = (number & 1) == 0;
    return select((number & 2) == 0, select(is_even, vector.x, vector.y),
                  select(is_even, vector.z, vector.w));
  }

  /// Returns the longest output that starts with this byte.
  Val<u32> read(const Val<u32>& byte) {
    Var<u32> output;
    loop([&] {
      const Val<Step> step = steps_.unchecked(next_ + select(next_ < shape_.table_steps, byte, 0));
      const Val<u32> expected = step.x & 0xFF;
      output = step.x >> 8;
      next_ = select(byte == expected, step.y, select(byte < expected, step.z, step.w));
      break_if(byte == expected);
    });
    return output;
  }

  Val<Shape> shape_;
  In<Step> steps_;
  Parameters<Text> text_;
  Var<u32> next_ = root;  ///< The step that looks at the next byte.
};

}  // namespace billow::search
