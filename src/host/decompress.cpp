/// Tells a stream's format, and holds its decoder to the options, as the kernels' driver does.

#include "codec/formats/detect.hpp"
#include "codec/stream/decoder.hpp"
#include "codec/wave/decoder.hpp"
#include "host/formats/table.hpp"

namespace billow::host {
namespace {

using codec::FormatRow;

class PlainDecoder final : public Decoder {
 public:
  explicit PlainDecoder(Input& input) : input_(input) {}

  std::optional<View> step() override {
    const View bytes = input_.peek();
    input_.drop(bytes.size());
    return bytes.empty() ? std::nullopt : std::optional(bytes);
  }

 private:
  Input& input_;
};

/// Whether the head is valid data of a format, as far as it goes.
bool decodes(View head, const FormatRow& format, const DecompressOptions& options) try {
  StreamReader trial(
      {.format = format.info.format, .dictionary = options.dictionary, .allow_stray_bytes = true},
      source_of(head));
  while (!trial.next().empty()) {
  }
  return true;
} catch (const DataError& error) {
  return error.status() == ChunkStatus::truncated && head.size() == codec::head_bytes;
}

}  // namespace

class StreamReader::State {
 public:
  State(const DecompressOptions& options, Source source, codec::Observer* observer)
      : dictionary_(options.dictionary.begin(), options.dictionary.end()),
        name_(options.name),
        decoding_{Input(std::move(source)), options, observer} {
    decoding_.options.dictionary = dictionary_;
    decoding_.options.name = name_;
  }

  View next() {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    try {
      return next_output();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  const StreamSummary& summary() const { return decoding_.summary; }

 private:
  View next_output() {
    decoding_.fail_if(is_over_limit_, Stop::too_big);
    if (!decoder_) {
      start();
    }
    while (!has_ended_) {
      const std::optional<View> output = decoder_->step();
      decoding_.summary.input_bytes = decoding_.input.position();
      if (!output) {
        finish();
      } else if (!output->empty()) {
        decoding_.fail_if(decoding_.room() == 0, Stop::too_big);
        const View allowed = at_most(*output, decoding_.room());
        is_over_limit_ = allowed.size() < output->size();
        decoding_.summary.output_bytes += allowed.size();
        return allowed;
      }
    }
    return {};
  }

  /// As much as has come, once that is enough to tell a format by. A live pipe may give no more.
  View head() {
    Input& input = decoding_.input;
    View bytes = input.peek();
    while (codec::is_too_short_to_tell(bytes) &&
           input.peek(bytes.size() + 1).size() > bytes.size()) {
      bytes = input.buffered();
    }
    return at_most(input.buffered(), codec::head_bytes);
  }

  codec::Trial trial_of(View head) const {
    return [this, head](const FormatRow& row) { return decodes(head, row, decoding_.options); };
  }

  /// Null for plain input.
  const FormatRow* identify() {
    DecompressOptions& options = decoding_.options;
    if (options.format != Format::automatic) {
      return &codec::row_of(options.format);
    }
    if (!codec::skippable_size(head())) {
      return codec::identify(head(), options, trial_of(head()));
    }
    options.format = codec::identify_after_skippable_frames({}).info.format;  // For an error.
    decoding_.next_magic();
    return &codec::identify_after_skippable_frames(decoding_.input.buffered());
  }

  void start() {
    const FormatRow* const row = identify();
    if (row == nullptr) {
      decoder_ = std::make_unique<PlainDecoder>(decoding_.input);
      return;
    }
    const Format format = decoding_.options.format = decoding_.summary.format = row->info.format;
    decoding_.options.dictionary = codec::usable_dictionary(*row, dictionary_);
    if (decoding_.input.position() == 0 && decoding_.input.is_at_end()) {
      decoding_.fail_at_header();
    }
    needs_end_marker_ = row->has_end_marker != nullptr && row->has_end_marker(head());
    decoder_ = host_format(format).decoder(decoding_);
  }

  /// Counts the input that follows the compressed data, and looks at how it begins.
  void finish() {
    has_ended_ = true;
    if (decoding_.observer != nullptr) {
      decoding_.observer->end();
    }
    StreamSummary& summary = decoding_.summary;
    Input& input = decoding_.input;
    summary.lacks_end_marker = needs_end_marker_ && !decoding_.last_frame_is_empty;
    if (const View rest = at_most(input.peek(codec::head_bytes), codec::head_bytes);
        !rest.empty()) {
      summary.another_stream_follows =
          codec::begins_as(codec::row_of(summary.format), rest, trial_of(rest));
      summary.trailing_bytes = input.skip(~u64{0});
    }
    if (!decoding_.options.allow_stray_bytes) {
      codec::refuse_stray_bytes(summary);
    }
  }

  Data dictionary_;
  std::string name_;
  Decoding decoding_;
  std::unique_ptr<Decoder> decoder_;
  bool needs_end_marker_ = false;
  bool is_over_limit_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

StreamReader::StreamReader(const DecompressOptions& options, Source source,
                           codec::Observer* observer)
    : state_(std::make_unique<State>(options, std::move(source), observer)) {}
StreamReader::StreamReader(StreamReader&&) noexcept = default;
StreamReader& StreamReader::operator=(StreamReader&&) noexcept = default;
StreamReader::~StreamReader() = default;

View StreamReader::next() {
  return state_->next();
}

StreamSummary StreamReader::summary() const {
  return state_->summary();
}

Data decompress(View input, const DecompressOptions& options) {
  StreamReader reader(options, source_of(input));
  Data output;
  for (View piece = reader.next(); !piece.empty(); piece = reader.next()) {
    append(output, piece);
  }
  return output;
}

Format format_by_magic(View input) {
  for (const FormatRow* row : codec::format_table()) {
    if (row->detect(at_most(input, codec::head_bytes)) == codec::Evidence::magic_number) {
      return row->info.format;
    }
  }
  return Format::automatic;
}

bool may_lack_end_marker(View input) {
  using namespace std::string_view_literals;
  // The SAM specification, 4.1.2.
  constexpr std::string_view marker =
      "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x1B\0\x03\0\0\0\0\0\0\0\0\0"sv;
  return format_by_magic(input) == Format::gzip &&
         codec::row_of(Format::gzip).has_end_marker(at_most(input, codec::head_bytes)) &&
         !std::string_view(pointer_to(input), input.size()).ends_with(marker);
}

}  // namespace billow::host
