#pragma once

#include "support/samples.hpp"

namespace billow::codec {
struct FormatRow;
}

namespace billow::test {

/// The best device if it can write by rows, and otherwise a reference device that can.
const Device& row_device();

/// A batch whose chunks and slots lie at odd offsets, some with gaps and some sharing words.
class TestBatch {
 public:
  static constexpr std::byte untouched{0xEE};

  void add(View compressed, u64 slot_size);
  /// Adds a chunk that must decode to `original`.
  void add_valid(View compressed, View original);

  /// Decodes on the device, and checks the valid chunks and that no other byte has changed.
  void run(const Device& device, const DecompressOptions& options);
  /// The same with rows (codec/lz/rows.hpp) wherever the format and the device allow them.
  void run_by_rows(const Device& device, const codec::FormatRow& format);
  /// The same as if so many jobs were a `codec::Crowd`.
  void run_with_crowd(const Device& device, const codec::FormatRow& format, u64 jobs);
  /// The same from host memory, in groups of so much output. Returns what each chunk consumed.
  std::vector<u32> run_from_host(const Device& device, const codec::FormatRow& format,
                                 u64 group_bytes);
  View output_of(std::size_t chunk) const {
    return View(output).subspan(chunks[chunk].slot.offset, results[chunk].size);
  }

  u64 slot_alignment = 1;
  Data input;
  Data output;
  std::vector<Chunk> chunks;
  std::vector<ChunkResult> results;
  std::vector<std::pair<std::size_t, Data>> expected;

 private:
  using Decode = std::function<std::vector<ChunkResult>(const Buffer<std::byte>& input,
                                                        const Buffer<std::byte>& output)>;
  void run_with(const Device& device, const Decode& decode);
  void check_output() const;
};

}  // namespace billow::test
