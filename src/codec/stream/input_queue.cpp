#include "codec/stream/input_queue.hpp"

#include <algorithm>

#include "codec/bits/buffers.hpp"

namespace billow::codec {

std::span<std::byte> InputQueue::space() {
  if (filling_.size() == 0) {
    filling_ = device_.staging(std::min(next_staging_bytes_, piece_bytes_), Direction::upload);
    next_staging_bytes_ = 8 * filling_.size();
  }
  return filling_.bytes().subspan(filled_);
}

void InputQueue::commit(u64 bytes) {
  filled_ += bytes;
  size_ += bytes;
  if (filled_ == filling_.size()) {
    send();
  }
}

void InputQueue::send() {
  if (filled_ == 0) {
    return;
  }
  const u64 whole_words = (filled_ + 3) / 4 * 4;
  const Buffer<std::byte> piece = temporary(device_, whole_words);
  Commands commands = device_.commands();
  commands.copy(piece, filling_.slice(0, whole_words));
  commands.submit();
  pieces_.push_back(piece.slice(0, filled_));
  filling_ = {};
  filled_ = 0;
}

void InputQueue::borrow(const Buffer<std::byte>& bytes) {
  send();
  pieces_.push_back(bytes);
  size_ += bytes.size();
}

void InputQueue::release() {
  if (pieces_.empty()) {
    return;
  }
  const Buffer<std::byte> own = temporary(device_, pieces_.back().size());
  Commands commands = device_.commands();
  record_copy(commands, own, pieces_.back());
  commands.submit();
  pieces_.back() = own;
}

Buffer<std::byte> InputQueue::front(Commands& commands, u64 bytes) {
  if (bytes > size_ - filled_) {
    send();
  }
  if (!pieces_.empty() && pieces_.front().size() >= bytes) {
    return pieces_.front().slice(0, bytes);
  }
  Buffer<std::byte> joined = temporary(device_, bytes);
  u64 at = 0;
  for (auto piece = pieces_.begin(); at < bytes; ++piece) {
    const u64 taken = std::min(piece->size(), bytes - at);
    record_copy(commands, joined.slice(at, taken), piece->slice(0, taken));
    at += taken;
  }
  return joined;
}

std::vector<std::byte> InputQueue::peek(u64 bytes) {
  std::vector<std::byte> head(std::min(bytes, size_));
  Commands commands = device_.commands();
  commands.read(head, front(commands, head.size()));
  commands.submit().wait();
  return head;
}

void InputQueue::drop(u64 bytes) {
  if (bytes > size_ - filled_) {
    send();
  }
  size_ -= bytes;
  while (!pieces_.empty() && pieces_.front().size() <= bytes) {
    bytes -= pieces_.front().size();
    pieces_.pop_front();
  }
  if (bytes > 0) {
    pieces_.front() = pieces_.front().slice(bytes, pieces_.front().size() - bytes);
  }
}

}  // namespace billow::codec
