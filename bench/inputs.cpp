#include "inputs.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

namespace billow::bench {
namespace {

std::map<std::string, Data> tar_files(View archive) {
  constexpr u64 block = 512;
  std::map<std::string, Data> files;
  while (archive.size() >= block && archive[0] != std::byte{0}) {
    const std::string header(stock::text_of(archive.first(block)));
    const u64 size = std::stoull(header.substr(124, 12), nullptr, 8);
    if (header[156] == '0' && size > 0) {
      const std::filesystem::path path = header.substr(0, header.find('\0'));
      stock::append(files[path.filename()], archive.subspan(block, size));
    }
    archive = archive.subspan(block + ((size + block - 1) / block * block));
  }
  return files;
}

/// Whole blocks, none of them the last, for `piece` after `history`.
Data deflate_piece(View history, View piece) {
  constexpr int gzip_sized_blocks = 9;
  Data out(compressBound(piece.size()) + 16);
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(piece.data()),
                  .avail_in = static_cast<uInt>(piece.size()),
                  .next_out = reinterpret_cast<Bytef*>(out.data()),
                  .avail_out = static_cast<uInt>(out.size())};
  deflateInit2(&stream, 6, Z_DEFLATED, -MAX_WBITS, gzip_sized_blocks, Z_DEFAULT_STRATEGY);
  deflateSetDictionary(&stream, reinterpret_cast<const Bytef*>(history.data()),
                       static_cast<uInt>(history.size()));
  deflate(&stream, Z_SYNC_FLUSH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

/// Fills each chunk from a generator of its own, so that all cores can share the work.
Data by_chunks(u64 bytes, void (*fill)(std::span<std::byte> chunk, std::mt19937_64& random)) {
  const u64 chunks = (bytes + made_chunk_bytes - 1) / made_chunk_bytes;
  Data data(chunks * made_chunk_bytes);
  on_all_cores(chunks, [&](u64 number) {
    std::mt19937_64 random(number);
    fill(std::span(data).subspan(number * made_chunk_bytes, made_chunk_bytes), random);
  });
  data.resize(bytes);
  return data;
}

}  // namespace

Data shuffled_floats(u64 bytes) {
  return by_chunks(bytes, [](std::span<std::byte> chunk, std::mt19937_64& random) {
    constexpr u64 row = 4096;
    const u64 count = chunk.size() / sizeof(float);
    std::normal_distribution step(0.0, 0.02);
    double value = 0;
    for (u64 index = 0; index < count; ++index) {
      value = (index % row == 0 ? 280 : value) + step(random);
      const auto word = std::bit_cast<u32>(static_cast<float>(std::round(100 * value) / 100));
      for (u64 plane = 0; plane < sizeof word; ++plane) {
        chunk[(plane * count) + index] = static_cast<std::byte>(word >> (8 * plane));
      }
    }
  });
}

Data byte_runs(u64 bytes) {
  return by_chunks(bytes, [](std::span<std::byte> chunk, std::mt19937_64& random) {
    std::geometric_distribution<u64> more(1.0 / 500);
    while (!chunk.empty()) {
      const u64 length = std::min(1 + more(random), chunk.size());
      std::ranges::fill(chunk.first(length), static_cast<std::byte>(random() % 4));
      chunk = chunk.subspan(length);
    }
  });
}

Data random_bytes(u64 bytes) {
  return by_chunks(bytes, [](std::span<std::byte> chunk, std::mt19937_64& random) {
    for (u64 at = 0; at < chunk.size(); at += sizeof(u64)) {
      const u64 word = random();
      std::memcpy(&chunk[at], &word, sizeof word);
    }
  });
}

std::map<std::string, Data> load_corpus(const std::filesystem::path& path) {
  Data file = stock::read_file(path);
  if (!path.string().ends_with(".tar.zst")) {
    return {{path.filename(), file}};
  }
  Data archive(64 * file.size());
  const std::optional<u64> size = stock::decode(Format::zstd, file, archive);
  if (!size) {
    throw std::runtime_error("the corpus is not zstd data, or is more than 64 times its size");
  }
  return tar_files(View(archive).first(*size));
}

Data repeat_to(View corpus, u64 bytes) {
  Data data;
  data.reserve(bytes);
  while (data.size() < bytes) {
    stock::append(data, corpus.first(std::min(corpus.size(), bytes - data.size())));
  }
  return data;
}

Batch make_batch(Format format, View original, u64 chunk_bytes, const stock::Settings& settings) {
  std::vector<Data> pieces((original.size() + chunk_bytes - 1) / chunk_bytes);
  const auto slot = [&](u64 number) {
    return Extent{number * chunk_bytes,
                  std::min(chunk_bytes, original.size() - (number * chunk_bytes))};
  };
  on_all_cores(pieces.size(), [&](u64 number) {
    pieces[number] =
        stock::encode(format, original.subspan(slot(number).offset, slot(number).size), settings);
  });
  Batch batch{format, original};
  batch.input.reserve(
      std::transform_reduce(pieces.begin(), pieces.end(), u64{0}, std::plus{}, std::ranges::size));
  for (const Data& piece : pieces) {
    batch.chunks.push_back({{batch.input.size(), piece.size()}, slot(batch.chunks.size())});
    stock::append(batch.input, piece);
  }
  return batch;
}

Data gzip_member(View data, u64 repeats) {
  constexpr u64 piece_bytes = 16 << 20;
  std::vector<Data> pieces((data.size() + piece_bytes - 1) / piece_bytes);
  on_all_cores(pieces.size(), [&](u64 number) {
    const u64 at = number * piece_bytes;
    pieces[number] = deflate_piece(data.first(at).last(std::min<u64>(at, 32768)),
                                   data.subspan(at, std::min(piece_bytes, data.size() - at)));
  });
  const uLong crc_of_one = crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size());
  uLong crc = 0;
  Data member;
  stock::append(member, stock::bytes_of({"\x1F\x8B\x08\0\0\0\0\0\0\x03", 10}));
  for (u64 repeat = 0; repeat < repeats; ++repeat) {
    for (const Data& piece : pieces) {
      stock::append(member, piece);
    }
    crc = crc32_combine(crc, crc_of_one, std::ssize(data));
  }
  stock::append(member, stock::bytes_of({"\x03\0", 2}));  // An empty last block.
  const std::array trailer{static_cast<u32>(crc), static_cast<u32>(repeats * data.size())};
  stock::append(member, std::as_bytes(std::span(trailer)));
  return member;
}

Data make_stream(Format format, View data) {
  return format == Format::gzip
             ? gzip_member(data)
             : stock::encode(format, data, {.content_size = format == Format::zstd});
}

}  // namespace billow::bench
