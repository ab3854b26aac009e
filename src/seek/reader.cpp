#include "seek/reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codec/stream/decoder.hpp"
#include "codec/stream/faults.hpp"
#include "seek/formats/gzip.hpp"

namespace billow::seek {
namespace {

constexpr u64 least_spacing = 2 * window_bytes;
constexpr u64 most_spacing = 1 << 30;
/// Decoding on for this far is quicker than starting a stream.
constexpr u64 least_jump = 256 << 10;
constexpr u64 most_checked_bytes = 16 << 20;
/// The remembered points take at most one part in this many of the memory budget.
constexpr u64 points_share = 8;

/// Some tools write zeros for the bytes of a window that nothing uses.
bool ends_in(View output, View window) {
  const u64 count = std::min(window.size(), output.size());
  return std::ranges::equal(
      window.last(count), output.last(count),
      [](std::byte stated, std::byte found) { return stated == found || stated == std::byte{0}; });
}

}  // namespace

Reader::Reader(Engine engine, SeekableFile file, const DecompressOptions& options,
               const SeekOptions& seeking)
    : engine_(std::move(engine)),
      file_(std::move(file)),
      dictionary_(options.dictionary.begin(), options.dictionary.end()),
      name_(options.name.empty() ? file_.path() : options.name),
      options_(options),
      seeking_(seeking),
      points_(options.memory / points_share),
      recorder_(points_) {
  options_.dictionary = dictionary_;
  options_.name = name_;
  if (seeking.spacing < least_spacing || seeking.spacing > most_spacing) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the spacing of seek points is {} bytes", seeking.spacing),
                "choose one from 64 KiB to 1 GiB");
  }
  if (!seeking.index.empty()) {
    gzip_file();
    look_for_index();
  }
}

View Reader::take(u64 most) {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  if (position_ == decoded_ && most > 0) {
    guarded([&] {
      if (is_adrift_) {  // A nearer point would lose the checksums that were under way.
        jump_to(origin_.output <= position_ ? origin_ : point_before(position_), position_);
        skip_to(position_);
      }
      if (position_ == decoded_) {
        decode_piece();
      }
    });
  }
  const View unread = piece_.last(decoded_ - position_);
  const View taken = unread.first(std::min(most, unread.size()));
  position_ += taken.size();
  return taken;
}

u64 Reader::seek(u64 target) {
  if (std::exchange(failure_, nullptr) || target != position_) {
    guarded([&] { move_to(target); });
  }
  return position_;
}

File& Reader::gzip_file() {
  if (format() != &gzip_seeking) {
    throw Error(ErrorCode::invalid_argument, "only gzip has index files, and this is not gzip",
                "do without one: zstd is entered at any frame, and LZ4 at any independent block. "
                "`billow compress --seekable` writes many frames");
  }
  return file_;
}

void Reader::write_gzidx(const SeekableReader::Sink& sink) {
  failure_ = nullptr;
  guarded([&] {
    forget_points(unbounded);
    jump_to({}, unbounded);
    skip_to(unbounded);
  });
  seek::write_gzidx(file_, points_, position_, seeking_.spacing, sink);
}

/// Runs `work`, and leaves the reader usable if that throws.
void Reader::guarded(const std::function<void()>& work) {
  try {
    try {
      work();
    } catch (const Error&) {
      failure_ = std::current_exception();
      // With those points, a second try could get past the checksum that has failed.
      forget_points(options_.memory / points_share);
      throw;
    }
  } catch (...) {
    stream_.reset();
    is_adrift_ = true;
    decoded_ = position_;
    piece_ = {};
    throw;
  }
}

const SeekFormat* Reader::format() {
  if (!format_) {
    format_ =
        options_.format == Format::automatic ? seek_format(file_) : seek_format(options_.format);
  }
  return *format_;
}

void Reader::look_for_index() {
  const SeekFormat* const seeking = format();
  std::optional<Index> found = seeking != nullptr && seeking->find_index != nullptr
                                   ? seeking->find_index(file_, seeking_.index)
                                   : std::nullopt;
  if (found) {
    forget_points(options_.memory / points_share);
    for (const Point& point : found->points) {
      points_.add(point);
    }
    found->points = {found->points.back()};
    index_ = std::move(found);
  }
  has_looked_for_index_ = true;
}

void Reader::forget_points(u64 memory) {
  points_ = Points(memory);
  index_.reset();
  has_looked_for_index_ = false;
  survey_stopped_at_.reset();
}

Point Reader::point_before(u64 target) {
  if (target == 0) {
    return {};
  }
  file_.refresh();
  if (!has_looked_for_index_) {
    look_for_index();
  }
  if (points_.last().output <= target && survey_stopped_at_ != points_.last().output) {
    const SeekFormat* const seeking = format();
    if (seeking == nullptr || !seeking->survey(file_, points_, target)) {
      survey_stopped_at_ = points_.last().output;
    }
  }
  return points_.before(target);
}

void Reader::move_to(u64 target) {
  const bool is_past = target < decoded_ - piece_.size();
  if (whole_ && target >= whole_->output_bytes) {
    stream_.reset();
    is_adrift_ = false;
    summary_ = *whole_;
    decoded_ = summary_.output_bytes;
    piece_ = {};
  } else if (is_adrift_ || is_past) {
    jump_to(point_before(target), target);
  } else if (target > decoded_ + least_jump) {
    if (const Point point = point_before(target); point.output > decoded_ + least_jump) {
      jump_to(point, target);
    }
  }
  skip_to(target);
}

void Reader::jump_to(const Point& point, u64 target) {
  stream_.reset();  // It may be reading ahead.
  device_.reset();
  origin_ = index_ ? index_->with_window(point) : point;
  // A device would otherwise take a whole slab of input before it gave any output.
  const Point* const next = points_.after(target);
  pause_at_ = target == 0 || target == unbounded ? unbounded
              : next != nullptr ? next->input + 1024
                                : origin_.input + least_jump + ((target - origin_.output) / 4);
  recorder_.restart(origin_);
  decoded_ = origin_.output;
  piece_ = {};
  start_segment(origin_);
  is_adrift_ = false;
  if (index_ && origin_.is_in_frame && origin_.output <= index_->points.back().output) {
    check_against(*index_, origin_);
  }
}

/// Deflate has no magic number inside a member, and from a wrong point it may give some garbage
/// before it fails. So nothing is handed out until the output has arrived at the next point's
/// window.
void Reader::check_against(const Index& index, const Point& point) {
  const Point* const after = points_.after(point.output);
  const Point next = after != nullptr ? index.with_window(*after) : Point{unbounded};
  const u64 end = std::min({next.output, point.output + most_checked_bytes, options_.max_output});
  checked_.clear();
  checked_.reserve(2 * std::min(next.output - point.output, most_checked_bytes));
  try {
    while (stream_ && decoded_ < end) {
      decode_piece();
      checked_.insert(checked_.end(), piece_.data(), piece_.data() + piece_.size());
    }
  } catch (const DataError& error) {
    if (!stream_) {  // The stream has ended well, and the error is about what that showed.
      throw;
    }
    index.refuse(error.message());
  }
  piece_ = checked_;
  if (next.window && decoded_ >= next.output &&
      !ends_in(piece_.first(next.output - point.output), *next.window)) {
    index.refuse(fmt::format("it has other output before byte {}", next.output));
  }
}

void Reader::skip_to(u64 target) {
  while (stream_ && decoded_ < target) {
    decode_piece();
  }
  position_ = std::min(target, decoded_);
}

void Reader::start_segment(const Point& point) {
  summary_ = {summary_.format, point.output, false, point.input};
  start_ = point;
  segment_ = point.input == 0 ? Segment{options_.format} : format()->segment_from(file_, point);
  segment_options_ = options_;
  segment_options_.format = segment_.format;
  segment_options_.max_output -= std::min(point.output, options_.max_output);
  segment_options_.allow_stray_bytes = true;
  if (segment_.gap) {
    segment_options_.dictionary = segment_.window ? View(*segment_.window) : View();
  }
  const bool takes_all = pause_at_ == unbounded;
  collector_ = std::make_unique<Collector>(
      known_format(), Point{point.output, segment_.begin - segment_.prefix.size()},
      std::max(points_.last().output + seeking_.spacing, point.output), seeking_.spacing);
  feed_ = {.read = std::bind_front(&Reader::feed, this),
           .rewind =
               [this] {
                 fed_ = 0;
                 collector_->has_ended = false;
               },
           .may_read_ahead = takes_all && file_.allows_threads(),
           .while_waiting = std::bind_front(&Reader::let_caller_cancel, this)};
  if (takes_all && file_.has_quick_size()) {
    feed_.size = file_.size() - std::min(point.input, file_.size());
  }
  fed_ = 0;
  stream_ = engine_(segment_options_, feed_, *collector_);
}

/// A short read makes a device decode what it has. After a jump, those come ever more seldom.
std::size_t Reader::feed(std::span<std::byte> space) {
  const View prefix = segment_.prefix;
  const View made_up = prefix.subspan(std::min(fed_, prefix.size()));
  std::size_t count = std::min(made_up.size(), space.size());
  std::ranges::copy(made_up.first(count), space.begin());
  const bool is_cut = segment_.gap && collector_->has_ended;  // The rest is the next segment's.
  if (count < space.size() && !is_cut) {
    const u64 at = segment_.begin + (fed_ + count - prefix.size());
    if (at >= pause_at_) {
      pause_at_ = at + std::max(3 * (at - origin_.input), least_jump);
    }
    const u64 end = std::min(pause_at_, segment_.end);
    count += file_.read(at, space.subspan(count, std::min(space.size() - count, end - at)));
  }
  fed_ += count;
  return count;
}

void Reader::decode_piece() {
  piece_ = {};
  while (stream_ && piece_.empty()) {
    let_caller_cancel();
    piece_ = piece_of_segment();
    std::ranges::for_each(collector_->take(), std::bind_front(&Recorder::expect, &recorder_));
    summary_ = summary_in_file();
    device_ = stream_->device ? stream_->device : device_;
    if (piece_.empty()) {
      end_segment();
    }
  }
  recorder_.pass(piece_);
  decoded_ += piece_.size();
}

View Reader::piece_of_segment() {
  try {
    return stream_->next();
  } catch (const codec::OutputLimitError&) {
    throw codec::OutputLimitError(options_.max_output);
  } catch (const DataError& error) {
    if (start_.input == 0) {
      throw;
    }
    throw DataError(error.status(),
                    fmt::format("{}, counted from the seek point at byte {} (output byte {})",
                                error.message(), start_.input, start_.output),
                    error.fix());
  }
}

StreamSummary Reader::summary_in_file() const {
  StreamSummary summary = stream_->summary();
  const u64 made_up = segment_.prefix.size();
  summary.format = known_format().value_or(summary.format);
  summary.input_bytes = segment_.begin + std::max(summary.input_bytes, made_up) - made_up;
  summary.output_bytes += start_.output;
  return summary;
}

void Reader::end_segment() {
  stream_.reset();
  if (segment_.gap) {
    const u64 next_frame = summary_.input_bytes + *segment_.gap;
    file_.refresh();
    if (next_frame > file_.size()) {
      std::rethrow_exception(codec::error_for(codec::Stop::truncated, name_of(summary_.format),
                                              codec::Side::input, file_.size()));
    }
    start_segment({decoded_, next_frame});
    return;
  }
  if (index_ && (decoded_ < index_->points.back().output ||
                 decoded_ != index_->output_bytes.value_or(decoded_))) {
    index_->refuse(fmt::format("the output has {} bytes, which is not what it states", decoded_));
  }
  if (!options_.allow_stray_bytes) {
    codec::refuse_stray_bytes(summary_);
  }
  whole_ = summary_;
}

/// Once a seek has needed it. A segment may then be decoded as another format than the file's.
std::optional<Format> Reader::known_format() const {
  return format_ && *format_ != nullptr ? std::optional((*format_)->format) : std::nullopt;
}

void Reader::let_caller_cancel() {
  if (const auto now = std::chrono::steady_clock::now();
      seeking_.while_waiting && now >= next_call_) {
    next_call_ = now + patience;
    seeking_.while_waiting();
  }
}

}  // namespace billow::seek
