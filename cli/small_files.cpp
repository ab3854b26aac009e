#include "small_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <billow/threads.hpp>

namespace billow::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// A file with more than this keeps a device busy enough by itself.
constexpr u64 largest_input = 4 << 20;
constexpr u64 largest_output = 32 << 20;

/// A device gains from many files at once. The host's groups are small, to stay in its caches.
struct GroupLimits {
  u64 files;
  u64 bytes;
};
constexpr GroupLimits device_limits{16384, 64 << 20};
constexpr GroupLimits host_limits{256, 16 << 20};

bool is_small(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_size > 0 &&
         std::cmp_less_equal(status.st_size, largest_input);
}

host::Task::Rehearsal rehearsal_of_batch(DecompressOptions options,
                                         std::span<const std::byte> sample) {
  return [options, dictionary = std::vector(options.dictionary.begin(), options.dictionary.end()),
          input = std::vector(sample.begin(), sample.end())](const Device& device) mutable {
    options.dictionary = dictionary;
    const BatchDecoder decoder(device, options);
    const Extent whole{0, input.size()};
    std::vector<std::byte> output(decoder.sizes(input, {&whole, 1}).front().size);
    decoder.run(input, std::array{Chunk{whole, {0, output.size()}}}, output);
  };
}

}  // namespace

const SmallFiles::File* SmallFiles::find(std::size_t number, const InputFile& input) {
  if (!is_small(input.status())) {
    return nullptr;
  }
  if (number >= group_end_) {
    device_ = device_ ? device_ : chooser_.named_device();
    const Clock::time_point start = Clock::now();
    choose_group(number);
    parallel_for(group_.size(), [&](std::size_t at) { read(group_[at]); });
    if (device_) {
      std::ranges::for_each(formats(), [&](auto info) { decode_on(*device_, info.format); });
    } else {
      decode_on_host();
      ask_for_gpu(group_end_ - number, Clock::now() - start);
    }
  }
  const auto member = std::ranges::lower_bound(group_, number, {}, &Member::number);
  if (member == group_.end() || member->number != number ||
      !is_same_version(member->status, input.status())) {
    return nullptr;
  }
  const std::optional<File>& file = member->file;
  return file ? &*file : nullptr;
}

void SmallFiles::choose_group(std::size_t first) {
  const GroupLimits limits = device_ ? device_limits : host_limits;
  const u64 most_bytes = std::min(limits.bytes, decoding_.options.memory / 16);
  group_.clear();
  outputs_.clear();
  u64 bytes = 0;
  for (group_end_ = first;
       group_end_ < paths_.size() && group_.size() < limits.files && bytes < most_bytes;
       ++group_end_) {
    const fs::path& path = paths_[group_end_];
    Member member{.number = group_end_};
    if (path != "-" && stat(path.c_str(), &member.status) == 0 && is_small(member.status)) {
      bytes += member.status.st_size;
      group_.push_back(member);
    }
  }
  if (group_.size() == 1) {
    group_.clear();
    return;
  }
  input_.resize(bytes);
  std::span rest(input_);
  for (Member& member : group_) {
    member.input = rest.first(member.status.st_size);
    rest = rest.subspan(member.input.size());
  }
}

/// It leaves the member with no format if the file has to be decoded alone.
void SmallFiles::read(Member& member) const {
  try {
    const InputFile file(paths_[member.number]);
    const Format named = decoding_.options.format;
    if (is_same_version(member.status, file.status()) &&
        file.read(member.input) == member.input.size() &&
        !host::may_lack_end_marker(member.input)) {
      member.format = named != Format::automatic ? named : host::format_by_magic(member.input);
    }
  } catch (const ReadError&) {
    member.format = Format::automatic;
  }
}

void SmallFiles::decode_on_host() {
  outputs_.resize(group_.size());
  std::atomic<u64> held = 0;
  parallel_for(group_.size(), [&](std::size_t at) {
    Member& member = group_[at];
    if (member.format == Format::automatic) {
      return;
    }
    DecompressOptions options = decoding_.for_file(paths_[member.number]);
    options.max_output = std::min(options.max_output, largest_output);
    host::StreamReader reader(options, host::source_of(member.input));
    Data output;
    try {
      for (auto piece = reader.next(); !piece.empty(); piece = reader.next()) {
        if (held.fetch_add(piece.size()) > options.memory / 4) {
          return;
        }
        output.insert(output.end(), piece.begin(), piece.end());
      }
    } catch (const Error&) {
      return;
    }
    outputs_[at] = std::move(output);
    member.file = File{{reader.summary()}, outputs_[at]};
  });
}

void SmallFiles::decode_on(const Device& device, Format format) {
  std::vector<Member*> members;
  std::vector<Extent> extents;
  for (Member& member : group_) {
    if (member.format == format) {
      members.push_back(&member);
      extents.push_back(
          {static_cast<u64>(member.input.data() - input_.data()), member.input.size()});
    }
  }
  if (members.size() < 2) {
    return;
  }
  DecompressOptions options = decoding_.for_file(paths_.front());
  options.format = format;
  u64 room = options.memory / 4;
  for (const Data& output : outputs_) {
    room -= output.size();
  }
  options.memory /= 2;
  try {
    const BatchDecoder decoder(device, options);
    const Buffer<std::byte> input = device.upload(input_);
    const std::vector<ChunkResult> sizes = decoder.sizes(input, extents);
    std::vector<Member*> chosen;
    std::vector<Chunk> chunks;
    u64 total = 0;
    for (std::size_t at = 0; at < members.size(); ++at) {
      const auto [status, size] = sizes[at];
      if (status == ChunkStatus::ok && size <= std::min(options.max_output, room - total)) {
        chosen.push_back(members[at]);
        chunks.push_back({extents[at], {std::exchange(total, total + size), size}});
      }
    }
    const Buffer<std::byte> slots = device.allocate<std::byte>(total);
    std::vector<u32> consumed(chunks.size());
    const std::vector<ChunkResult> results = decoder.run(input, chunks, slots, consumed);
    const std::span<const std::byte> output = outputs_.emplace_back(device.read(slots));
    for (std::size_t at = 0; at < chunks.size(); ++at) {
      const auto [status, size] = results[at];
      if (status == ChunkStatus::ok && consumed[at] == chunks[at].input.size) {
        chosen[at]->file =
            File{{{.format = format, .output_bytes = size, .input_bytes = consumed[at]},
                  {.host = false, .device = device}},
                 output.subspan(chunks[at].slot.offset, size)};
      }
    }
  } catch (const Error&) {
    return;  // Alone, each file needs less, or is told what is wrong.
  }
}

void SmallFiles::ask_for_gpu(std::size_t group_files, host::Seconds took) {
  const Member* sample = nullptr;
  u64 bytes = 0;
  for (const Member& member : group_) {
    if (member.file) {
      sample = &member;
      bytes += member.file->output.size();
    }
  }
  if (sample == nullptr) {
    return;
  }
  DecompressOptions options = decoding_.for_file(paths_.front());
  options.format = sample->format;
  options.name = {};
  const host::Seconds saved =
      std::max(took - host::gpu_time(static_cast<double>(bytes)), host::Seconds(0));
  const double groups_left =
      static_cast<double>(paths_.size() - group_end_) / static_cast<double>(group_files);
  device_ = chooser_.choose({fmt::format("batch {}", name_of(options.format)),
                             [&] { return rehearsal_of_batch(options, sample->input); }},
                            {.ahead = saved * groups_left, .missed = saved});
}

}  // namespace billow::cli
