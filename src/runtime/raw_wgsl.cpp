/// The one door for code that the verifier has not seen.

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "runtime/command_list.hpp"

namespace billow {
namespace {

/// WebGPU's limit in one dimension. A raw shader cannot know of a grid that is folded.
constexpr u64 max_groups = 65535;

/// wgpu trusts its strings to be UTF-8, and takes a byte-order mark for code.
std::string clean_source(std::string_view source) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  std::string text(source.starts_with(mark) ? source.substr(mark.size()) : source);
  try {
    std::ignore = nlohmann::json(text).dump();
  } catch (const nlohmann::json::type_error&) {
    throw Error(ErrorCode::invalid_program, "the shader is not UTF-8 text", "save it as UTF-8");
  }
  return text;
}

/// The size in the shader's one `@workgroup_size`, if that is a plain number.
std::optional<u32> stated_size(std::string_view source) {
  constexpr std::string_view attribute = "@workgroup_size";
  static const std::regex number(R"(^\s*\(\s*(\d{1,9})[ui]?\s*(,\s*1[ui]?\s*){0,2},?\s*\))");
  const std::size_t at = source.find(attribute);
  if (at == std::string_view::npos || at != source.rfind(attribute)) {
    return std::nullopt;
  }
  const std::string after(source.substr(at + attribute.size(), 64));
  std::smatch found;
  return std::regex_search(after, found, number) ? std::optional<u32>(std::stoul(found[1]))
                                                 : std::nullopt;
}

u32 checked_size(std::optional<u32> given, std::optional<u32> stated) {
  const u32 size = given.value_or(stated.value_or(0));
  if (size == 0) {
    throw Error(ErrorCode::invalid_argument,
                given || stated ? "the workgroup size is 0" : "the workgroup size is not known",
                "pass the size in the shader's `@workgroup_size`, which is at least 1");
  }
  if (size != stated.value_or(size)) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("the workgroup size is {}, and the shader's is {}", size, stated.value_or(0)),
        "pass the shader's, or leave it out");
  }
  return size;
}

}  // namespace

std::vector<std::byte> Device::dispatch_wgsl(std::string_view source,
                                             std::span<const std::byte> input, u64 output_size,
                                             std::optional<u32> workgroup_size) const {
  const std::shared_ptr<const runtime::Pipeline> pipeline =
      context_->compile_wgsl(clean_source(source));
  const u32 size = checked_size(workgroup_size, stated_size(source));
  const u64 limit = std::min<u64>(info().limits.binding_bytes, ~u32{0});
  if (std::max<u64>(input.size(), output_size) > limit) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("the shader's {} is larger than the {} bytes that this device binds",
                            output_size > limit ? "output" : "input", limit),
                "run it on one piece at a time");
  }
  const u64 words = (output_size + 3) / 4;
  const u64 groups = (words + size - 1) / size;
  if (groups > max_groups) {
    throw Error(
        ErrorCode::limit_exceeded,
        fmt::format("the shader's grid has {} workgroups; the limit is {}", groups, max_groups),
        "use a larger workgroup size, or a smaller output");
  }

  std::vector<std::byte> output;
  detail::with_host_memory([&] { output.resize(output_size); });
  Commands list = commands();
  const auto lend = [&](std::span<const std::byte> host, u64 bytes) {
    return list.lend(host, std::max<u64>((bytes + 3) / 4 * 4, 4));
  };
  const detail::Region from = lend(input, input.size());
  const detail::Region to = lend({}, output_size);
  list.list_->add({.pipeline = pipeline.get(),
                   .parameters = {static_cast<u32>(input.size()), static_cast<u32>(words), 0, 0},
                   .bindings = {list.list_->use(from), list.list_->use(to)},
                   .groups = static_cast<u32>(groups)},
                  pipeline, "wgsl");
  list.read_bytes(output, to.slice(0, output_size, 1));
  list.submit().wait();
  return output;
}

}  // namespace billow
