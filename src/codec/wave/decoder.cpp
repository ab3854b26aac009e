#include "codec/wave/decoder.hpp"

#include <fmt/format.h>

#include "codec/entropy/table_source.hpp"

namespace billow::codec {
namespace {

constexpr u32 dictionary_begin = max_saved_tables * saved_table_bytes;
constexpr u64 max_dictionary_bytes = u64{120} << 20;

}  // namespace

std::span<const std::byte> usable_dictionary(const FormatRow& format,
                                             std::span<const std::byte> dictionary) {
  const DictionaryUse use =
      format.parser != nullptr ? format.parser->dictionary_use : DictionaryUse::refused;
  if (use == DictionaryUse::refused && !dictionary.empty()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("Billow takes no dictionary for {} data", format.info.name),
                "leave it out, or use the format's own tool");
  }
  if (dictionary.size() > max_dictionary_bytes) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("a dictionary of {} bytes is larger than the limit of {}",
                            dictionary.size(), max_dictionary_bytes),
                "check that it is the right file");
  }
  return dictionary.first(use == DictionaryUse::accepted ? dictionary.size() : 0);
}

Decoder::Decoder(Device on, const FormatRow& format, std::span<const std::byte> dictionary,
                 bool verify)
    : device(std::move(on)),
      row(&format),
      setup{.variant = parser().variant, .verify = verify ? 1U : 0U, .last = 1} {
  dictionary = usable_dictionary(format, dictionary);
  setup.dictionary.begin = dictionary_begin;
  setup.dictionary.end = static_cast<u32>(dictionary_begin + dictionary.size());
  const Buffer<std::byte> bytes = device.allocate<std::byte>(setup.dictionary.end);
  device.write(bytes.slice(dictionary_begin, dictionary.size()), dictionary);
  context = bytes.as<u32>();
  if (parser().read_dictionary != nullptr) {
    parser().read_dictionary(device, context, dictionary, setup.dictionary);
  }
}

}  // namespace billow::codec
