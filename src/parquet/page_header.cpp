#include "parquet/page_header.hpp"

#include "billow/decompress.hpp"

namespace billow::parquet {
namespace {

/// The types of the compact protocol. A boolean field's value is its type.
enum class Wire : std::uint8_t {
  stop,
  boolean_true,
  boolean_false,
  i8,
  i16,
  i32,
  i64,
  f64,
  binary,
  list,
  set,
  map,
  structure,
  uuid,
};

constexpr u32 max_depth = 32;

[[noreturn]] void reject_header() {
  reject_page("its header is corrupt");
}

/// Past the end of its bytes it reads zeros, which end every number and struct.
class ThriftReader {
 public:
  explicit ThriftReader(std::span<const std::byte> bytes) : bytes_(bytes) {}

  u64 position() const { return position_; }
  bool has_overrun() const { return position_ > bytes_.size(); }

  /// Calls `read_field(id, type)` for each field, which must read or skip it. Returns a bit for
  /// each of the small ids that it saw.
  template <class ReadField>
  u32 read_struct(Wire type, const ReadField& read_field) {
    ++depth_;
    require(type == Wire::structure && depth_ <= max_depth);
    u32 seen = 0;
    u32 id = 0;
    for (u32 head = next_byte(); (head & 15) != 0; head = next_byte()) {
      id = head >> 4 != 0 ? id + (head >> 4) : zigzag();
      seen |= id < 32 ? 1U << id : 0;
      read_field(id, static_cast<Wire>(head & 15));
    }
    --depth_;
    return seen;
  }

  u32 read_word(Wire type) {
    require(type == Wire::i32);
    return zigzag();
  }

  u32 read_size(Wire type) {
    const u32 size = read_word(type);
    require(size >> 31 == 0);
    return size;
  }

  bool read_boolean(Wire type) const {
    require(is_boolean(type));
    return type == Wire::boolean_true;
  }

  void skip(Wire type) {
    switch (type) {
      case Wire::boolean_true:
      case Wire::boolean_false:
        return;
      case Wire::i8:
        return skip_bytes(1);
      case Wire::i16:
      case Wire::i32:
      case Wire::i64:
        varint();
        return;
      case Wire::f64:
        return skip_bytes(8);
      case Wire::uuid:
        return skip_bytes(16);
      case Wire::binary:
        return skip_bytes(varint());
      case Wire::list:
      case Wire::set: {
        const u32 head = next_byte();
        return skip_elements(head >> 4 == 15 ? varint() : head >> 4, {head & 15});
      }
      case Wire::map: {
        const u64 count = varint();
        const u32 types = count > 0 ? next_byte() : 0;
        return skip_elements(count, {types >> 4, types & 15});
      }
      default:
        read_struct(type, [&](u32 /*id*/, Wire inner) { skip(inner); });
    }
  }

  /// What was read past the end proves nothing.
  void require(bool holds) const {
    if (!holds && !has_overrun()) {
      reject_header();
    }
  }

 private:
  static bool is_boolean(Wire type) {
    return type == Wire::boolean_true || type == Wire::boolean_false;
  }

  u32 next_byte() {
    const u64 at = position_++;
    return at < bytes_.size() ? std::to_integer<u32>(bytes_[at]) : 0;
  }

  void skip_bytes(u64 count) { position_ += std::min<u64>(count, bytes_.size() + 1); }

  u64 varint() {
    u64 value = 0;
    for (u32 shift = 0; shift < 64; shift += 7) {
      const u32 byte = next_byte();
      value |= u64{byte & 0x7F} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    reject_header();
  }

  u32 zigzag() {
    const u64 value = varint();
    require(value >> 32 == 0);
    return static_cast<u32>((value >> 1) ^ -(value & 1));
  }

  /// Each element takes at least a byte, so the bytes bound the time.
  void skip_elements(u64 count, std::initializer_list<u32> types) {
    ++depth_;
    require(depth_ <= max_depth);
    for (; count > 0 && !has_overrun(); --count) {
      for (const u32 number : types) {
        const auto type = static_cast<Wire>(number);
        skip(is_boolean(type) ? Wire::i8 : type);
      }
    }
    --depth_;
  }

  std::span<const std::byte> bytes_;
  u64 position_ = 0;
  u32 depth_ = 0;
};

/// The bits of the ids from 1 to `last`, which are the required fields of each struct here.
constexpr u32 ids_up_to(u32 last) {
  return (2U << last) - 2;
}

void read_data_page_header(ThriftReader& in, Wire wire, PageHeader& header) {
  const u32 seen = in.read_struct(wire, [&](u32 id, Wire type) {
    if (id == 1) {
      header.num_values = in.read_size(type);
    } else if (id == 2) {
      header.encoding = Encoding{in.read_size(type)};
    } else if (id == 3) {
      header.definition_level_encoding = Encoding{in.read_size(type)};
    } else if (id == 4) {
      header.repetition_level_encoding = Encoding{in.read_size(type)};
    } else {
      in.skip(type);
    }
  });
  in.require((~seen & ids_up_to(4)) == 0);
}

void read_dictionary_page_header(ThriftReader& in, Wire wire, PageHeader& header) {
  const u32 seen = in.read_struct(wire, [&](u32 id, Wire type) {
    if (id == 1) {
      header.num_values = in.read_size(type);
    } else if (id == 2) {
      header.encoding = Encoding{in.read_size(type)};
    } else {
      in.skip(type);
    }
  });
  in.require((~seen & ids_up_to(2)) == 0);
}

void read_data_page_header_v2(ThriftReader& in, Wire wire, PageHeader& header) {
  const u32 seen = in.read_struct(wire, [&](u32 id, Wire type) {
    if (id == 1) {
      header.num_values = in.read_size(type);
    } else if (id == 4) {
      header.encoding = Encoding{in.read_size(type)};
    } else if (id == 5) {
      header.definition_levels_byte_length = in.read_size(type);
    } else if (id == 6) {
      header.repetition_levels_byte_length = in.read_size(type);
    } else if (id == 7) {
      header.is_compressed = in.read_boolean(type);
    } else {
      in.skip(type);
    }
  });
  in.require((~seen & ids_up_to(6)) == 0);
}

}  // namespace

void reject_page(const std::string& problem) {
  throw DataError(ChunkStatus::corrupt, problem, "get an intact copy of the file");
}

std::optional<PageHeader> parse_page_header(std::span<const std::byte> bytes) {
  // The header of a page of type t has the id 5 + t.
  constexpr u32 first_inner_id = 5;
  ThriftReader in(bytes);
  PageHeader header;
  const u32 seen = in.read_struct(Wire::structure, [&](u32 id, Wire type) {
    if (id == 1) {
      header.type = PageType{in.read_size(type)};
    } else if (id == 2) {
      header.uncompressed_page_size = in.read_size(type);
    } else if (id == 3) {
      header.compressed_page_size = in.read_size(type);
    } else if (id == 4) {
      header.crc = in.read_word(type);
    } else if (id == 5) {
      read_data_page_header(in, type, header);
    } else if (id == 7) {
      read_dictionary_page_header(in, type, header);
    } else if (id == 8) {
      read_data_page_header_v2(in, type, header);
    } else {
      in.skip(type);
    }
  });
  if (in.has_overrun()) {
    return std::nullopt;
  }
  in.require((~seen & ids_up_to(3)) == 0);
  if (header.type <= PageType::data_page_v2 && header.type != PageType::index_page) {
    in.require((seen >> first_inner_id & 15) == 1U << static_cast<u32>(header.type));
  }
  in.require(header.level_bytes() <=
             std::min(header.compressed_page_size, header.uncompressed_page_size));
  header.header_bytes = static_cast<u32>(in.position());
  return header;
}

}  // namespace billow::parquet
