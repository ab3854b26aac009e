#pragma once

#include "billow/billow.hpp"

namespace billow::codec {

/// An array in workgroup memory for each of the first `owners` lanes. Indices must be in range.
class LaneArray {
 public:
  LaneArray(std::string name, u32 count, u32 owners)
      : words_(std::move(name), count * owners), first_(local_index() * count) {}

  Ref<u32> operator[](const Val<u32>& index) const { return words_.unchecked(first_ + index); }

 private:
  SharedArray<u32> words_;
  Val<u32> first_;
};

}  // namespace billow::codec
