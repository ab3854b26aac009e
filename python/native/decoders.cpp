#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "objects.hpp"

namespace billow::python {
namespace {

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const FormatInfo& info : formats()) {
    names.emplace_back(info.name);
  }
  return names;
}

void construct(Settings* self, const std::string& format, nb::handle dictionary, bool verify,
               bool allow_stray_bytes, std::optional<u64> max_output, std::optional<u64> memory) {
  const HostBytes given(dictionary);
  const auto kept =
      std::make_shared<const std::vector<std::byte>>(given.span().begin(), given.span().end());
  DecompressOptions options{.format = format_named(format),
                            .dictionary = *kept,
                            .verify = verify,
                            .allow_stray_bytes = allow_stray_bytes};
  options.max_output = max_output.value_or(options.max_output);
  options.memory = memory.value_or(options.memory);
  new (self) Settings{options, kept};
}

PyBuffer to_device(const PyDecoder& self, nb::handle data, const std::optional<PyBuffer>& out) {
  const HostBytes input(data);
  const WithoutGil released;
  const Device& device = self->device;
  return PyBuffer(
      {device, out ? (*out)->bytes.slice(0, decompress_to_device(device, input.span(),
                                                                 (*out)->bytes, self->options))
                   : decompress_to_device(device, input.span(), self->options)});
}

/// Whether data that has been decoded is BGZF without its end marker. Only a stream's summary tells
/// that for sure, so the rare input that may be is decoded again.
bool lacks_end_marker(const PyDecoder& self, nb::handle data) {
  const HostBytes input(data);
  if (!host::may_lack_end_marker(input.span())) {
    return false;
  }
  const WithoutGil released;
  Stream stream(self->device, self->options, Stream::DeviceSink([](const Buffer<std::byte>&) {}));
  stream.write(input.span());
  return stream.finish().lacks_end_marker;
}

/// The output, and each chunk's offset in it, size, status and bytes of input consumed.
using BatchOutput =
    std::tuple<PyBuffer, std::vector<u64>, std::vector<u32>, std::vector<u32>, std::vector<u32>>;

/// The room for each chunk's output, unless that is to be measured, and what slots are aligned to.
using Slots = std::tuple<std::optional<std::vector<u64>>, u64>;

/// Gets the number of a group's first chunk, where the group's chunks lie, and the buffer of those.
using ChunkSink = std::function<void(std::size_t first, std::span<const Extent> extents,
                                     const Buffer<std::byte>& input)>;

/// A batch's input, which need not all be on the device at once.
struct BatchInput {
  std::size_t count = 0;
  std::function<void(const ChunkSink&)> for_each_group;
};

BatchInput in_one_group(const Buffer<std::byte>& input, std::span<const Extent> extents) {
  return {extents.size(), [=](const ChunkSink& sink) { sink(0, extents, input); }};
}

BatchOutput decode_batch(const Decoder& self, const BatchInput& input, const Slots& slots,
                         const std::optional<PyBuffer>& out) {
  const auto& [sizes, alignment] = slots;
  const BatchDecoder decoder(self.device, self.options);
  std::vector<ChunkResult> measured(input.count);
  if (!sizes) {
    input.for_each_group([&](std::size_t first, auto extents, const Buffer<std::byte>& bytes) {
      std::ranges::copy(decoder.sizes(bytes, extents), std::span(measured).subspan(first).begin());
    });
  }

  std::vector<Chunk> chunks;
  u64 total = 0;
  for (std::size_t number = 0; number < input.count; ++number) {
    const u64 size = sizes ? sizes->at(number) : measured[number].size;
    const u64 padding = (alignment - (total % alignment)) % alignment;
    const u64 left = self.options.max_output - total;
    if (padding > left || size > left - padding) {
      throw Error(ErrorCode::limit_exceeded, "the chunks' output is larger than `max_output`",
                  "raise the limit, if you trust the input");
    }
    chunks.push_back({.slot = {total + padding, size}});
    total += padding + size;
  }
  if (out && total > (*out)->bytes.size()) {
    throw Error(ErrorCode::invalid_argument,
                "the chunks need " + std::to_string(total) + " bytes of `out`", "make it larger");
  }
  const Buffer<std::byte> output =
      out ? (*out)->bytes.slice(0, total) : self.device.allocate<std::byte>(total);
  std::vector<u32> consumed(input.count);
  std::vector<ChunkResult> results(input.count);
  input.for_each_group([&](std::size_t first, auto extents, const Buffer<std::byte>& bytes) {
    const std::span group = std::span(chunks).subspan(first, extents.size());
    for (std::size_t number = 0; number < group.size(); ++number) {
      group[number].input = extents[number];
    }
    std::ranges::copy(
        decoder.run(bytes, group, output, std::span(consumed).subspan(first, group.size())),
        std::span(results).subspan(first).begin());
  });

  BatchOutput all{PyBuffer({self.device, output}), {}, {}, {}, consumed};
  for (std::size_t number = 0; number < input.count; ++number) {
    const bool was_refused = measured[number].status > ChunkStatus::stray_bytes;
    get<1>(all).push_back(chunks[number].slot.offset);
    get<2>(all).push_back(results[number].size);
    get<3>(all).push_back(static_cast<u32>((was_refused ? measured : results)[number].status));
  }
  return all;
}

/// Adds an extent that follows the others.
void append(std::vector<Extent>& extents, u64 size) {
  extents.push_back({extents.empty() ? 0 : extents.back().offset + extents.back().size, size});
}

BatchOutput batch(const PyDecoder& self, const nb::list& chunks, const Slots& slots,
                  const std::optional<PyBuffer>& out) {
  std::vector<HostBytes> held;
  std::vector<std::span<const std::byte>> parts;
  std::vector<Extent> extents;
  for (const nb::handle chunk : chunks) {
    append(extents, parts.emplace_back(held.emplace_back(chunk).span()).size());
  }
  const WithoutGil released;
  return decode_batch(*self, in_one_group(self->device.gather(parts), extents), slots, out);
}

/// One group of files is decoded while the next is read. Two of them may be on the device and two
/// in staging, so each takes a sixteenth of the budget and the decoder three quarters.
BatchOutput file_batch(const PyDecoder& self, const nb::list& paths, const Slots& slots,
                       const std::optional<PyBuffer>& out) {
  const Sources files(paths);
  const WithoutGil released;
  const std::vector<SourceRange> ranges = whole_ranges(files.list());
  const auto for_each_group = [&](const ChunkSink& sink) {
    upload_whole_ranges(self->device, files.list(), ranges, self->options.memory / 16,
                        [&](std::size_t first, auto group, const Buffer<std::byte>& bytes) {
                          std::vector<Extent> extents;
                          for (const SourceRange& range : group) {
                            append(extents, range.size);
                          }
                          sink(first, extents, bytes);
                        });
  };
  Decoder decoder = *self;
  decoder.options.memory -= decoder.options.memory / 4;
  return decode_batch(decoder, {ranges.size(), for_each_group}, slots, out);
}

BatchOutput resident_batch(const PyDecoder& self, const PyBuffer& input,
                           const std::vector<std::tuple<u64, u64>>& places, const Slots& slots,
                           const std::optional<PyBuffer>& out) {
  const WithoutGil released;
  const std::vector<Extent> extents = to_extents(places);
  return decode_batch(*self, in_one_group(input->bytes, extents), slots, out);
}

}  // namespace

void bind_decoders(nb::module_& module) {
  using nb::arg;
  module.def("format_names", format_names);
  nb::class_<Settings>(module, "Settings")
      .def("__init__", construct, arg("format"), arg("dictionary"), arg("verify"),
           arg("allow_stray_bytes"), arg("max_output").none(), arg("memory").none());
  nb::class_<PyDecoder>(module, "Decoder")
      .def("__init__",
           [](PyDecoder* self, const PyDevice& device, const Settings& settings) {
             new (self) PyDecoder({*device, settings.options, settings.dictionary});
           })
      .def("lacks_end_marker", lacks_end_marker)
      .def("to_device", to_device, arg().none(), arg().none())
      .def("device", [](const PyDecoder& self) { return PyDevice(self->device); })
      .def("memory", [](const PyDecoder& self) { return self->options.memory; })
      .def("batch", batch, arg(), arg(), arg().none())
      .def("file_batch", file_batch, arg(), arg(), arg().none())
      .def("resident_batch", resident_batch, arg(), arg(), arg(), arg().none());
}

}  // namespace billow::python
