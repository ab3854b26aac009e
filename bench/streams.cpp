#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "cases.hpp"
#include "stock/process.hpp"

namespace billow::bench {
namespace {

struct Case {
  Format format;
  View input;
  View original;
  std::span<std::byte> host;  ///< Room for the output.

  Trial on_host(std::function<void()> run) const {
    return {original.size(), [this] { fill_with_poison(host); }, std::move(run),
            [this] { return are_equal(host, original); }};
  }
};

/// The sink takes each slab's output as the next kernel would. Only the run that is compared keeps
/// it.
void measure_resident(Bench& bench, Row row, const Case& stream) {
  const Buffer<std::byte> input = bench.device.upload(stream.input);
  const auto decode = [&](const Stream::DeviceSink& sink) {
    Stream decoder(bench.device, {.verify = row.verify, .memory = bench.memory}, sink);
    decoder.write(input);
    return decoder.finish().output_bytes;
  };
  const auto is_right = [&] {
    fill_with_poison(stream.host);
    std::span<std::byte> left = stream.host;
    decode([&](const Buffer<std::byte>& bytes) {
      bench.device.read(left, bytes);
      left = left.subspan(bytes.size());
    });
    return are_equal(stream.host, stream.original);
  };
  row.mode = "resident";
  row.figures = sizes_of(stream.input, stream.original);
  bench.measure_billow(row, {.output_bytes = stream.original.size(),
                             .run = [&] { decode([](const Buffer<std::byte>&) {}); },
                             .is_right = is_right});
}

void measure_host(Bench& bench, Row row, const Case& stream) {
  row.mode = "host";
  bench.measure_billow(row, stream.on_host([&] {
    decompress(bench.device, stream.input, stream.host,
               {.verify = row.verify, .memory = bench.memory});
  }));
}

void measure_one_core(Bench& bench, Row row, const Case& stream, bool with_libdeflate) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  row.engine = "cpu";
  row.mode = "host";
  bench.measure(row, stream.on_host([&] {
    if (with_libdeflate) {
      libdeflate_gzip_decompress(inflater.get(), stream.input.data(), stream.input.size(),
                                 stream.host.data(), stream.host.size(), nullptr);
    } else {
      stock::decode(stream.format, stream.input, stream.host, row.verify);
    }
  }));
}

/// Its time for an empty file is taken off, so that its start-up does not count.
void measure_rapidgzip(Bench& bench, Row row, const Case& stream) {
  const stock::TemporaryFolder folder;
  stock::write_file(folder / "whole.gz", stream.input);
  stock::write_file(folder / "empty.gz", gzip_member({}));
  int status = 0;
  const auto seconds = [&](const char* file) {
    return bench.seconds(
        {.run = [&] { status |= stock::Process(rapidgzip_command(folder / file), {}).wait(); }});
  };
  const double start_up = seconds("empty.gz");
  if (status == 0) {
    row.engine = "rapidgzip";
    row.mode = "host";
    row.gbps = static_cast<double>(stream.original.size()) / (seconds("whole.gz") - start_up) / 1e9;
  }
  if (status == 0) {
    bench.add(row);
  }
}

/// Members of this many bytes each.
Data members(View data, u64 bytes) {
  return make_batch(Format::gzip, data, bytes, {.libdeflate = true}).input;
}

/// Empty if the tool is not there.
Data from_tool(const std::vector<std::string>& command, View data) {
  const stock::TemporaryFolder folder;
  stock::write_file(folder / "in", data);
  return stock::Process(command, {.in = folder / "in", .out = folder / "out"}).wait() == 0
             ? stock::read_file(folder / "out")
             : Data{};
}

}  // namespace

void run_streams(Bench& bench) {
  if (std::ranges::none_of(stream_formats, [&](const auto& format) {
        return bench.wants("stream", format.first);
      })) {
    return;
  }
  const Data original = repeat_to(bench.corpus, (u64{1} << 30) / bench.shrink);
  Data host(original.size());
  std::array<Data, stream_formats.size()> inputs;
  on_all_cores(inputs.size(), [&](u64 number) {
    const auto [name, format] = stream_formats.at(number);
    inputs.at(number) = bench.wants("stream", name) ? make_stream(format, original) : Data{};
  });
  for (std::size_t number = 0; number < inputs.size(); ++number) {
    const auto [name, format] = stream_formats.at(number);
    const Case stream{format, inputs.at(number), original, host};
    for (const bool verify : {false, true}) {
      const Row row{.name = "stream", .format = name, .verify = verify};
      if (stream.input.empty() || (format == Format::gzip && !verify)) {
        continue;
      }
      bench.on_each_device([&] {
        if (!verify || format == Format::gzip) {
          measure_resident(bench, row, stream);
        }
        if (verify) {
          measure_host(bench, row, stream);
        }
      });
      if (bench.has_peers) {
        measure_one_core(bench, row, stream, format == Format::gzip);
      }
      if (bench.has_peers && format == Format::gzip) {
        measure_rapidgzip(bench, row, stream);
      }
    }
    if (!stream.input.empty() && bench.has_peers) {
      const View sample = View(original).first(original.size() / 32);
      const u32 repeats = std::exchange(bench.repeats, 1);
      measure_nvcomp(bench, {.name = "stream", .format = name, .mode = "resident"},
                     make_batch(format == Format::lz4 ? Format::lz4_block : format, sample,
                                sample.size(), {.checksum = false}));
      bench.repeats = repeats;
    }
  }
}

void run_awkward_streams(Bench& bench) {
  if (!bench.wants("awkward", "deflate")) {
    return;
  }
  const Data text = repeat_to(bench.corpus, (u64{256} << 20) / bench.shrink);
  const Data zeros(text.size());
  const Data gzipped = repeat_to(gzip_member(text), text.size());
  const auto with = [](View data, stock::Settings settings) {
    return [=] { return stock::encode(Format::gzip, data, settings); };
  };
  const std::vector<std::tuple<const char*, View, std::function<Data()>>> kinds{
      {"tiny-members", text, [&] { return members(text, 100); }},
      {"bgzf-members", text, [&] { return members(text, 65280); }},
      {"pigz", text, [&] { return from_tool({"pigz"}, text); }},
      {"pigz-i", text, [&] { return from_tool({"pigz", "-i"}, text); }},
      {"one-block", text, [&] { return from_tool({"igzip", "-0", "-c"}, text); }},
      {"fixed-only", text, with(text, {.level = 1, .strategy = Z_FIXED})},
      {"stored-only", text, with(text, {.level = 0})},
      {"gzip-in-gzip", gzipped, with(gzipped, {.level = 1})},
      {"sync-flushes", text, with(text, {.level = 1, .flush_every = 80})},
      {"partial-flushes", text,
       with(text, {.level = 1, .flush_every = 80, .flush = Z_PARTIAL_FLUSH})},
      {"zeros", zeros, with(zeros, {})}};
  std::vector<Data> inputs(kinds.size());
  on_all_cores(kinds.size(), [&](u64 number) { inputs[number] = get<2>(kinds[number])(); });
  Data host(text.size());
  for (std::size_t number = 0; number < kinds.size(); ++number) {
    const Case stream{Format::gzip, inputs[number], get<1>(kinds[number]), host};
    const Row row{.name = get<0>(kinds[number]), .format = "deflate", .verify = true};
    if (!stream.input.empty()) {
      bench.on_each_device([&] { measure_host(bench, row, stream); });
    }
    if (!stream.input.empty() && bench.has_peers) {
      const u32 repeats = std::exchange(bench.repeats, 1);  // Each takes seconds.
      measure_one_core(bench, row, stream, false);
      bench.repeats = repeats;
    }
  }
}

}  // namespace billow::bench
