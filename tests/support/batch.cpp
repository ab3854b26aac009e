#include "support/batch.hpp"

#include <algorithm>

#include "codec/batch/from_host.hpp"

namespace billow::test {

const Device& row_device() {
  static const Device* const device =
      new Device(codec::can_write_rows(best_device().info().limits)
                     ? best_device()
                     : Device::open({.select = "reference",
                                     .reference = {.subgroup_size = codec::row_lanes, .seed = 1}}));
  return *device;
}

void TestBatch::add(View compressed, u64 slot_size) {
  input.resize(input.size() + (chunks.size() % 3), untouched);
  output.resize(output.size() + (chunks.size() % 4 == 1 ? 3 : 0), untouched);
  output.resize((output.size() + slot_alignment - 1) / slot_alignment * slot_alignment, untouched);
  chunks.push_back({{input.size(), compressed.size()}, {output.size(), slot_size}});
  append(input, compressed);
  output.resize(output.size() + slot_size, untouched);
}

void TestBatch::add_valid(View compressed, View original) {
  expected.emplace_back(chunks.size(), Data(original.begin(), original.end()));
  add(compressed, original.size() + (chunks.size() % 5 == 2 ? 9 : 0));
}

void TestBatch::run(const Device& device, const DecompressOptions& options) {
  run_with(device, [&](const Buffer<std::byte>& from, const Buffer<std::byte>& to) {
    return BatchDecoder(device, options).run(from, chunks, to);
  });
}

void TestBatch::run_by_rows(const Device& device, const codec::FormatRow& format) {
  run_with_crowd(device, format, 1);
}

void TestBatch::run_with_crowd(const Device& device, const codec::FormatRow& format, u64 jobs) {
  run_with(device, [&](const Buffer<std::byte>& from, const Buffer<std::byte>& to) {
    return codec::parsing_engine(device, format, {}, {jobs})->run({from, to}, chunks, {});
  });
}

std::vector<u32> TestBatch::run_from_host(const Device& device, const codec::FormatRow& format,
                                          u64 group_bytes) {
  std::ranges::fill(output, untouched);
  std::vector<u32> consumed(chunks.size());
  results = codec::run_from_host(device, *codec::parsing_engine(device, format, {}),
                                 {input, chunks, output, consumed}, group_bytes);
  check_output();
  return consumed;
}

void TestBatch::run_with(const Device& device, const Decode& decode) {
  std::ranges::fill(output, untouched);
  const Buffer<std::byte> on_device = device.upload(output);
  results = decode(device.upload(input), on_device);
  output = device.read(on_device);
  check_output();
}

void TestBatch::check_output() const {
  for (const auto& [chunk, original] : expected) {
    ASSERT_EQ(results[chunk].status, ChunkStatus::ok)
        << "chunk " << chunk << " of " << original.size() << " bytes";
    ASSERT_TRUE(same(output_of(chunk), original)) << "chunk " << chunk;
  }
  Data outside = output;
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    ASSERT_LE(results[chunk].size, chunks[chunk].slot.size);
    std::ranges::fill(std::span(outside).subspan(chunks[chunk].slot.offset, results[chunk].size),
                      untouched);
  }
  ASSERT_TRUE(same(outside, Data(outside.size(), untouched)));
}

}  // namespace billow::test
