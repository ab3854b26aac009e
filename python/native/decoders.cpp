#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "objects.hpp"

namespace billow::python {
namespace {

using View = std::span<const std::byte>;

Format format_named(const std::string& name) {
  std::string names;
  for (u32 number = 0; number <= static_cast<u32>(Format::lz4_block); ++number) {
    if (name_of(static_cast<Format>(number)) == name) {
      return static_cast<Format>(number);
    }
    names.append(number > 0 ? ", " : "").append(name_of(static_cast<Format>(number)));
  }
  throw Error(ErrorCode::invalid_argument, "there is no format `" + name + "`",
              "choose one of " + names);
}

void construct(PyDecoder* self, const PyDevice& device, const std::string& format,
               nb::handle dictionary, bool verify, std::optional<u64> max_output,
               std::optional<u64> memory) {
  const HostBytes given(dictionary);
  const auto kept =
      std::make_shared<const std::vector<std::byte>>(given.span().begin(), given.span().end());
  DecompressOptions options{.format = format_named(format), .dictionary = *kept, .verify = verify};
  options.max_output = max_output.value_or(options.max_output);
  options.memory = memory.value_or(options.memory);
  new (self) PyDecoder({*device, options, kept});
}

/// `read` returns the next piece of input, and `write` gets each piece of output.
void stream(const PyDecoder& self, const nb::callable& read, const nb::callable& write) {
  const nb::gil_scoped_release released;
  Stream decoder(self->device, self->options, [&](View piece) {
    const nb::gil_scoped_acquire acquired;
    write(nb::bytes(piece.data(), piece.size()));
  });
  while (true) {
    const nb::gil_scoped_acquire acquired;
    const HostBytes piece(read());
    if (piece.span().empty()) {
      break;
    }
    const nb::gil_scoped_release again;
    decoder.write(piece.span());
  }
  decoder.finish();
}

PyBuffer to_device(const PyDecoder& self, nb::handle data, const std::optional<PyBuffer>& out) {
  const HostBytes input(data);
  const nb::gil_scoped_release released;
  const Device& device = self->device;
  return PyBuffer(
      {device, out ? (*out)->bytes.slice(0, decompress_to_device(device, input.span(),
                                                                 (*out)->bytes, self->options))
                   : decompress_to_device(device, input.span(), self->options)});
}

/// The output, and each chunk's offset in it, size and status.
using BatchOutput = std::tuple<PyBuffer, std::vector<u64>, std::vector<u32>, std::vector<u32>>;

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
  const std::vector<ChunkResult> results = decoder.run(input, chunks, output);

  BatchOutput all{PyBuffer({self.device, output}), {}, {}, {}};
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
  const nb::gil_scoped_release released;
  return decode_batch(*self, parts, sizes, out);
}

}  // namespace

void bind_decoders(nb::module_& module) {
  using nb::arg;
  nb::class_<PyDecoder>(module, "Decoder")
      .def("__init__", construct, arg(), arg(), arg(), arg(), arg().none(), arg().none())
      .def("stream", stream)
      .def("to_device", to_device, arg(), arg().none())
      .def("batch", batch, arg(), arg().none(), arg().none());
}

}  // namespace billow::python
