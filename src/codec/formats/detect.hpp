#pragma once

/// Telling the format of some input from its head and its name.

#include <optional>

#include "codec/format.hpp"

namespace billow::codec {

/// Whether the head is valid data of a format, as far as it goes.
using Trial = std::function<bool(const FormatRow&)>;

/// Whether more input could still turn `head` into a magic number.
bool is_too_short_to_tell(Head head);

/// Whether the head, with no help from a name, shows input of this format.
bool begins_as(const FormatRow& row, Head head, const Trial& decodes);

/// The input's format. It is null for plain input, if the options allow that.
const FormatRow* identify(Head head, const DecompressOptions& options, const Trial& decodes);

/// Two formats share skippable frames, so only what follows those tells them apart. This is the
/// size of the one that starts `head`, if one does.
std::optional<u64> skippable_size(Head head);
const FormatRow& identify_after_skippable_frames(Head head);

/// Throws an error that says what the input is instead of `expected`.
[[noreturn]] void reject_unknown(Head head, Format expected);

}  // namespace billow::codec
