#pragma once

/// Decoding many small files ahead of their turn: as one batch on a device, or on all of the host's
/// cores. It keeps only what decodes with no error and no warning. Any other file is left to be
/// decoded alone, which gives it its own message in its own place.

#include "decoding.hpp"

namespace billow::cli {

class SmallFiles {
 public:
  struct File {
    Decoded decoded;
    std::span<const std::byte> output;
  };

  SmallFiles(const host::Chooser& chooser, const Decoding& decoding,
             std::span<const fs::path> paths)
      : chooser_(chooser), decoding_(decoding), paths_(paths) {}

  /// The file of this number, if it has been decoded and is still what `input` holds. Numbers must
  /// not go down. The result lasts until the next call.
  const File* find(std::size_t number, const InputFile& input);

 private:
  using Data = std::vector<std::byte>;

  struct Member {
    std::size_t number = 0;
    struct stat status{};
    Format format = Format::automatic;
    std::span<std::byte> input;
    std::optional<File> file;
  };

  void choose_group(std::size_t first);
  void read(Member& member) const;
  void decode_on_host();
  void decode_on(const Device& device, Format format);
  void ask_for_gpu(std::size_t group_files, host::Seconds took);

  const host::Chooser& chooser_;
  const Decoding& decoding_;
  std::span<const fs::path> paths_;
  std::optional<Device> device_;
  std::size_t group_end_ = 0;  ///< The number of the first file that no group has looked at.
  std::vector<Member> group_;
  Data input_;
  std::vector<Data> outputs_;
};

}  // namespace billow::cli
