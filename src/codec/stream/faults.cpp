#include "codec/stream/faults.hpp"

#include <fmt/format.h>

namespace billow::codec {
namespace {

constexpr const char* get_again = "get an intact copy of it";

std::pair<const char*, const char*> describe(Stop fault) {
  switch (fault) {
    case Stop::bad_checksum:
      return {"is corrupt: a checksum does not match", get_again};
    case Stop::bad_size:
      return {"is corrupt: its output is not of the size that it states", get_again};
    case Stop::beyond_window:
    case Stop::bad_offset:
      return {"has a match that copies from outside its window",
              "pass the dictionary if it was compressed with one, or get an intact copy of it"};
    case Stop::truncated:
      return {"is truncated", "check that it was written or downloaded whole"};
    case Stop::long_header:
      return {"has a name or comment longer than the limit of 1 MiB", "use `gzip -d`"};
    case Stop::long_window:
      return {"has a window of 4 GiB or more, which is over the limit",
              "compress it with a smaller one"};
    case Stop::needs_dictionary:
      return {"needs a dictionary that was not given", "pass the one that it was compressed with"};
    case Stop::bytes_after_frame:
      return {"has bytes after its last frame", "cut them off, if they are not a damaged frame"};
    case Stop::bad_frame_header:
      return {"is corrupt: a frame's header is not valid", get_again};
    case Stop::bad_block_header:
      return {"is corrupt: a block's header is not valid", get_again};
    case Stop::bad_table:
      return {"is corrupt: a block's code table is not valid", get_again};
    default:
      return {"is corrupt: a block's contents are not valid", get_again};
  }
}

}  // namespace

OutputLimitError::OutputLimitError(u64 limit)
    : Error(ErrorCode::limit_exceeded,
            fmt::format("the output is larger than the limit of {} bytes", limit),
            "raise the limit, if you trust the input") {}

std::exception_ptr error_for(Stop fault, std::string_view format, Side side, u64 position) {
  const auto [problem, fix] = describe(fault);
  const bool is_exact = fault == Stop::truncated || fault == Stop::bytes_after_frame;
  const char* place = side == Side::output ? " of its output" : is_exact ? "" : " or soon after";
  const std::string message =
      fmt::format("the {} data {} (at byte {}{})", format, problem, position, place);
  const ChunkStatus status = status_of(fault);
  return status == ChunkStatus::over_limit
             ? std::make_exception_ptr(Error(ErrorCode::limit_exceeded, message, fix))
             : std::make_exception_ptr(DataError(status, message, fix));
}

}  // namespace billow::codec
