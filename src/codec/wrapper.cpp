#include "codec/wrapper.hpp"

#include "parallel/workgroup.hpp"

namespace billow::codec {
namespace {

/// A chunk's header, and where its inner chunks start in their table and in their output.
BILLOW_STRUCT(Opened, (WrapperHeader, header), (InnerCounts, first));

/// Checks the header against the slot, claims room for the inner chunks, and leaves the chunk's
/// result as it will be if they all decode.
Val<Opened> open_chunk(const Parameters<UnwrapArguments>& p, const Val<DeviceChunk>& place,
                       const Val<WrapperHeader>& stated) {
  Var<Opened> opened = Val<Opened>{{stated}};
  Ref<WrapperHeader> header = opened.header;
  if_(place.input_size == 0, [&] { header = Val<WrapperHeader>{}; });
  const auto fail_if = [&](const Val<bool>& condition, ChunkStatus status) {
    header.status = select(header.status == ChunkStatus::ok && condition, status, header.status);
  };
  fail_if(p.only_measures == 0 && header.output_bytes > place.slot_size, ChunkStatus::too_big);
  fail_if(p.output_per_inner_chunk != 0 &&
              header.inner_chunks >
                  inner_chunks_of_any_slot + place.slot_size / p.output_per_inner_chunk,
          ChunkStatus::over_limit);
  if_(header.status == ChunkStatus::ok, [&] {
    opened.first.chunks = atomic_add(p.claimed[0].chunks, header.inner_chunks);
    opened.first.bytes = atomic_add(p.claimed[0].bytes, (header.output_bytes + 3) & ~3U);
  });
  const Val<bool> has_stray_bytes =
      header.status == ChunkStatus::ok && header.input_bytes < place.input_size;
  p.results[group_index()] = Val<ChunkResult>{
      {select(has_stray_bytes, ChunkStatus::stray_bytes, header.status), header.output_bytes}};
  p.consumed[group_index()] = header.input_bytes;
  return opened;
}

}  // namespace

UnwrapKernel unwrap_kernel(std::string name, Val<WrapperHeader> (*read_header)(const OuterChunk&),
                           Val<bool> (*list)(const OuterChunk&, const Val<WrapperHeader>&,
                                             const AddInner&)) {
  const auto unwrap = [=](const Parameters<UnwrapArguments>& p) {
    const Val<u32> number = group_index();
    const Val<DeviceChunk> place = p.chunks[number];
    const OuterChunk chunk{
        [&](const Val<u32>& offset) {
          return Input(p.input).load32(p.input_begin + place.input_offset + offset);
        },
        place.input_size};
    const Val<Opened> opened = parallel::on_one_lane<Opened>([&] {
      Var<Opened> found = constant(Opened{{.status = ChunkStatus::out_of_range}});
      if_(p.results[number].status == deferred,
          [&] { found = open_chunk(p, place, read_header(chunk)); });
      p.filters[number] = Val<FilterJob>{{found.first.bytes, p.output_begin + place.slot_offset,
                                          found.header.output_bytes, found.header.shuffle}};
      return Val<Opened>(found);
    });
    if_(opened.header.status != ChunkStatus::ok, [] { return_(); });
    const AddInner add = [&](const Val<u32>& index, const Val<u32>& codec,
                             const Val<DeviceChunk>& inner) {
      p.inner[opened.first.chunks + index] =
          Val<DeviceChunk>{{place.input_offset + inner.input_offset, inner.input_size,
                            opened.first.bytes + inner.slot_offset, inner.slot_size}};
      p.roles[opened.first.chunks + index] = Val<InnerRole>{{number, codec}};
    };
    const Val<bool> is_corrupt = workgroup_any(!list(chunk, opened.header, add));
    if_(is_corrupt && local_index() == 0, [&] { p.results[number].status = ChunkStatus::corrupt; });
  };
  return {std::move(name), {.workgroup_size = 32}, unwrap};
}

}  // namespace billow::codec
