#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "objects.hpp"

namespace billow::python {
namespace {

using View = std::span<const std::byte>;

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const FormatInfo& info : formats()) {
    names.emplace_back(info.name);
  }
  return names;
}

/// The Python side has checked that `name` is a format's, or "auto".
Format format_named(std::string_view name) {
  const auto found = std::ranges::find(formats(), name, &FormatInfo::name);
  return found != formats().end() ? found->format : Format::automatic;
}

void construct(PyDecoder* self, const PyDevice& device, const std::string& format,
               nb::handle dictionary, bool verify, bool allow_stray_bytes,
               std::optional<u64> max_output, std::optional<u64> memory) {
  const HostBytes given(dictionary);
  const auto kept =
      std::make_shared<const std::vector<std::byte>>(given.span().begin(), given.span().end());
  DecompressOptions options{.format = format_named(format),
                            .dictionary = *kept,
                            .verify = verify,
                            .allow_stray_bytes = allow_stray_bytes};
  options.max_output = max_output.value_or(options.max_output);
  options.memory = memory.value_or(options.memory);
  new (self) PyDecoder({*device, options, kept});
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

/// The output, and each chunk's offset in it, size, status and bytes of input consumed.
using BatchOutput =
    std::tuple<PyBuffer, std::vector<u64>, std::vector<u32>, std::vector<u32>, std::vector<u32>>;

BatchOutput decode_batch(const Decoder& self, std::span<const View> parts,
                         const std::optional<std::vector<u64>>& sizes,
                         const std::optional<PyBuffer>& out) {
  const BatchDecoder decoder(self.device, self.options);
  const Buffer<std::byte> input = self.device.gather(parts);
  std::vector<Extent> extents;
  for (const View part : parts) {
    extents.push_back(
        {extents.empty() ? 0 : extents.back().offset + extents.back().size, part.size()});
  }
  const std::vector<ChunkResult> measured =
      sizes ? std::vector<ChunkResult>(parts.size()) : decoder.sizes(input, extents);

  std::vector<Chunk> chunks;
  u64 total = 0;
  for (std::size_t number = 0; number < parts.size(); ++number) {
    const u64 size = sizes ? sizes->at(number) : measured[number].size;
    if (size > self.options.max_output - total) {
      throw Error(ErrorCode::limit_exceeded, "the chunks' output is larger than `max_output`",
                  "raise the limit, if you trust the input");
    }
    chunks.push_back({extents[number], {total, size}});
    total += size;
  }
  if (out && total > (*out)->bytes.size()) {
    throw Error(ErrorCode::invalid_argument,
                "the chunks need " + std::to_string(total) + " bytes of `out`", "make it larger");
  }
  const Buffer<std::byte> output =
      out ? (*out)->bytes.slice(0, total) : self.device.allocate<std::byte>(total);
  std::vector<u32> consumed(parts.size());
  const std::vector<ChunkResult> results = decoder.run(input, chunks, output, consumed);

  BatchOutput all{PyBuffer({self.device, output}), {}, {}, {}, consumed};
  for (std::size_t number = 0; number < parts.size(); ++number) {
    const bool was_refused = measured[number].status > ChunkStatus::stray_bytes;
    get<1>(all).push_back(chunks[number].slot.offset);
    get<2>(all).push_back(results[number].size);
    get<3>(all).push_back(static_cast<u32>((was_refused ? measured : results)[number].status));
  }
  return all;
}

BatchOutput batch(const PyDecoder& self, const nb::list& chunks,
                  const std::optional<std::vector<u64>>& sizes,
                  const std::optional<PyBuffer>& out) {
  std::vector<HostBytes> held;
  std::vector<View> parts;
  for (const nb::handle chunk : chunks) {
    parts.emplace_back(held.emplace_back(chunk).span());
  }
  const WithoutGil released;
  return decode_batch(*self, parts, sizes, out);
}

}  // namespace

void bind_decoders(nb::module_& module) {
  using nb::arg;
  module.def("format_names", format_names);
  nb::class_<PyDecoder>(module, "Decoder")
      .def("__init__", construct, arg("device"), arg("format"), arg("dictionary"), arg("verify"),
           arg("allow_stray_bytes"), arg("max_output").none(), arg("memory").none())
      .def("to_bytes", to_bytes, arg().none())
      .def("to_device", to_device, arg().none(), arg().none())
      .def("batch", batch, arg(), arg().none(), arg().none());
}

}  // namespace billow::python
