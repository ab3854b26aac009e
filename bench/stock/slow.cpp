#include "stock/slow.hpp"

#include <array>
#include <random>

namespace billow::stock {
namespace {

/// Writes deflate's bits (RFC 1951, 3.1.1), or whole bytes of any format.
class Bits {
 public:
  void put(u32 value, u32 count) {
    for (u32 bit = 0; bit < count; ++bit, ++size_) {
      data_.resize((size_ / 8) + 1);
      data_.back() |= static_cast<std::byte>((value >> bit & 1) << (size_ % 8));
    }
  }
  void put_code(u32 code, u32 length) {
    while (length-- > 0) {
      put(code >> length, 1);
    }
  }
  void put_bytes(std::initializer_list<u32> bytes, u64 times = 1) {
    for (; times > 0; --times) {
      for (const u32 byte : bytes) {
        data_.push_back(static_cast<std::byte>(byte));
      }
    }
    size_ = 8 * data_.size();
  }
  /// A dynamic block in which the first `literals` and the end have codes of `length`, 1 or 7.
  void put_header(u32 literals, u32 length) {
    put(0b100, 3);
    put(14 << 10, 14);
    for (const u32 symbol : {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1}) {
      put(symbol == 0 || symbol == 1 || symbol == 7 || symbol == 18 ? 2 : 0, 3);
    }
    const u32 used = length == 1 ? 0b01 : 0b10;
    for (u32 symbol = 0; symbol < literals; ++symbol) {
      put_code(used, 2);
    }
    for (u32 unused = 256 - literals; unused > 0; unused -= std::min(unused, 138U)) {
      put_code(0b11, 2);
      put(std::min(unused, 138U) - 11, 7);
    }
    put_code(used, 2);
    put_code(0, 2);  // No distances.
  }
  Data end_deflate() {
    put(0b011, 10);
    return data_;
  }
  const Data& data() const { return data_; }

 private:
  Data data_;
  u64 size_ = 0;
};

Data empty_stored_blocks(u64 count) {
  Bits bits;
  bits.put_bytes({0, 0, 0, 0xFF, 0xFF}, count);
  return bits.end_deflate();
}

Data empty_fixed_blocks(u64 count) {
  Bits bits;
  for (; count > 0; --count) {
    bits.put(0b010, 10);
  }
  return bits.end_deflate();
}

Data tiny_dynamic_blocks(u64 count) {
  Bits bits;
  for (; count > 0; --count) {
    bits.put_header(1, 1);
    bits.put(0b10, 2);
  }
  return bits.end_deflate();
}

/// Every code has seven bits, and no wrong start finds the end of the block.
void put_codes_out_of_step(Bits& bits, u64 count) {
  std::mt19937 random(1);
  bits.put_header(127, 7);
  for (; count > 0; --count) {
    bits.put_code(random() % 64, 7);
  }
}

Data codes_out_of_step(u64 count) {
  Bits bits;
  put_codes_out_of_step(bits, count);
  bits.put_code(127, 7);
  return bits.end_deflate();
}

/// Stored blocks, full of the header of a block that goes on for as long as the bytes let it.
Data false_headers(u64 bytes) {
  Bits header;
  put_codes_out_of_step(header, 100);
  Data content;
  while (content.size() < bytes) {
    append(content, header.data());
  }
  return encode(Format::deflate, content, {.level = 0});
}

/// Each match of three bytes copies the one before it.
Data chain_of_matches(u64 count) {
  Bits bits;
  bits.put(0b010, 3);
  for (const u32 literal : {1, 2, 3}) {
    bits.put_code(0x30 + literal, 8);
  }
  for (; count > 0; --count) {
    bits.put_code(1, 7);
    bits.put_code(2, 5);
  }
  bits.put(0, 7);
  return bits.end_deflate();
}

Data zstd_frame(std::initializer_list<u32> block, u64 count) {
  Bits bits;
  bits.put_bytes({0x28, 0xB5, 0x2F, 0xFD, 0, 0x38, 0x20, 0, 0, 'z', 's', 't', 'd'});
  bits.put_bytes(block, count);
  bits.put_bytes({1, 0, 0});
  return bits.data();
}

Data empty_zstd_blocks(u64 count) {
  return zstd_frame({0, 0, 0}, count);
}

/// Each has one sequence, and three tables of the largest size.
Data tiny_zstd_blocks(u64 count) {
  return zstd_frame({0x6C, 0, 0, 0, 1, 0xA8, 0xF4, 0x3F, 0xF3, 0x1F, 0xF4, 0x3F, 0, 0, 0, 4},
                    count);
}

Data tiny_lz4_blocks(u64 count) {
  Bits bits;
  bits.put_bytes({0x04, 0x22, 0x4D, 0x18, 0x60, 0x40, 0x82});
  bits.put_bytes({2, 0, 0, 0, 0x10, 'x'}, count);
  bits.put_bytes({0, 0, 0, 0});
  return bits.data();
}

/// To any lane that starts among them, its literals are a length with no end.
Data endless_lz4_lengths(u64 bytes) {
  Bits bits;
  bits.put_bytes({0xF0});
  bits.put_bytes({0xFF}, bytes / 255);
  bits.put_bytes({0});
  bits.put_bytes({0xFF}, 15 + (bytes / 255 * 255));
  return bits.data();
}

constexpr std::array inputs{
    SlowInput{"empty-stored-blocks", Format::deflate, 1'000'000, empty_stored_blocks},
    SlowInput{"empty-fixed-blocks", Format::deflate, 1'000'000, empty_fixed_blocks},
    SlowInput{"empty-zstd-blocks", Format::zstd, 1'000'000, empty_zstd_blocks},
    SlowInput{"tiny-lz4-blocks", Format::lz4, 100'000, tiny_lz4_blocks},
    SlowInput{"new-deflate-tables", Format::deflate, 1'000'000, tiny_dynamic_blocks},
    SlowInput{"new-zstd-tables", Format::zstd, 100'000, tiny_zstd_blocks},
    SlowInput{"codes-out-of-step", Format::deflate, 2'000'000, codes_out_of_step},
    SlowInput{"false-headers", Format::deflate, 16'000'000, false_headers},
    SlowInput{"endless-lz4-lengths", Format::lz4_block, 4'000'000, endless_lz4_lengths},
    SlowInput{"chain-of-matches", Format::deflate, 10'000'000, chain_of_matches},
};

}  // namespace

std::span<const SlowInput> slow_inputs() {
  return inputs;
}

}  // namespace billow::stock
