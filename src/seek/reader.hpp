#pragma once

#include "seek/collector.hpp"
#include "seek/engine.hpp"

namespace billow::seek {

/// A `SeekableReader` on any engine.
class Reader {
 public:
  Reader(Engine engine, SeekableFile file, const DecompressOptions& options,
         const SeekOptions& seeking);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  /// Reads up to this many bytes, which last until the next call.
  View take(u64 most);
  u64 seek(u64 target);
  u64 tell() const { return position_; }
  StreamSummary summary() const { return summary_; }
  const std::optional<Device>& device() const { return device_; }

  /// The file, or an error if it is not gzip.
  File& gzip_file();
  void write_gzidx(const SeekableReader::Sink& sink);

 private:
  void guarded(const std::function<void()>& work);
  const SeekFormat* format();
  std::optional<Format> known_format() const;
  void let_caller_cancel();
  void look_for_index();
  void forget_points(u64 memory);
  Point point_before(u64 target);

  void move_to(u64 target);
  void jump_to(const Point& point, u64 target);
  void check_against(const Index& index, const Point& point);
  void skip_to(u64 target);

  void start_segment(const Point& point);
  std::size_t feed(std::span<std::byte> space);
  void decode_piece();
  View piece_of_segment();
  void end_segment();
  StreamSummary summary_in_file() const;

  Engine engine_;
  File file_;
  Data dictionary_;
  std::string name_;
  DecompressOptions options_;
  SeekOptions seeking_;

  std::optional<const SeekFormat*> format_;  ///< Once a seek has needed it.
  Points points_;
  Recorder recorder_;
  bool has_looked_for_index_ = false;
  std::optional<Index> index_;  ///< Of its points it keeps only the last.
  std::optional<u64> survey_stopped_at_;
  std::optional<StreamSummary> whole_;  ///< Once the end has been seen.
  StreamSummary summary_;
  std::optional<Device> device_;

  Point origin_;  ///< Of the last jump. The segments since then follow on from each other.
  Point start_;   ///< Of the segment.
  Segment segment_;
  DecompressOptions segment_options_;
  Feed feed_;
  u64 fed_ = 0;  ///< With the prefix.
  u64 pause_at_ = unbounded;
  std::unique_ptr<Collector> collector_;
  std::unique_ptr<Pieces> stream_;  ///< Null at the end of the file, and while `is_adrift_`.

  bool is_adrift_ = true;  ///< Nothing has been decoded up to the position, or that was lost.
  u64 position_ = 0;
  u64 decoded_ = 0;  ///< Where `piece_` ends in the output.
  View piece_;
  Data checked_;  ///< Output that was decoded ahead to check the index.
  std::exception_ptr failure_;
  std::chrono::steady_clock::time_point next_call_ = std::chrono::steady_clock::now() + patience;
};

}  // namespace billow::seek
