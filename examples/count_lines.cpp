// Decompresses a stream, and runs a kernel on each slab. Only one word comes back to the host.

#include "example.hpp"

using namespace billow;

// [slabs]
const Kernel count_newlines{
    "count_newlines", {"size", "slab", "total"}, [](Val<u32> size, In<u32> slab, InOut<u32> total) {
      const Val<u32> at = global_index();
      const Val<bool> is_newline = at < size && Bytes(slab).load8(at) == '\n';
      const Val<u32> in_group = workgroup_reduce(convert<u32>(is_newline), std::plus{});
      if_(local_index() == 0, [&] { atomic_add(total[0], in_group); });
    }};

u32 count_lines(const Device& device, std::span<const std::byte> compressed) {
  const Buffer<u32> total = device.allocate<u32>(1);
  Stream stream(device, {}, [&](const Buffer<std::byte>& slab) {
    device.run(count_newlines, threads(slab.size()), static_cast<u32>(slab.size()), slab.as<u32>(),
               total);
  });
  stream.write(compressed);
  stream.finish();
  return device.read(total)[0];
}
// [end]

bool example(const Device& device) {
  using namespace std::string_view_literals;
  const auto three_lines = "\x28\xB5\x2F\xFD\x20\x0E\x71\x00\x00one\ntwo\nthree\n"sv;
  return count_lines(device, std::as_bytes(std::span(three_lines))) == 3;
}
