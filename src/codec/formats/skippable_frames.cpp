#include "codec/formats/skippable_frames.hpp"

namespace billow::codec {

Walk::Case between_frames(Walk& walk,
                          const std::function<Val<bool>(const Val<u32>& magic)>& is_known,
                          const std::function<void(const Val<u32>& magic)>& read_header) {
  const auto begin_frame = [=, &walk] {
    const Val<bool> is_first = walk.cursor.phase == Phase::first_frame;
    const Val<u32> magic = walk.input.load32(walk.cursor.at);
    walk.stop_if(!is_first && walk.left() == 0 && walk.setup.last != 0, Stop::finished);
    walk.need(4);
    if_((magic & skippable_mask) == skippable_magic, [&] {
      walk.need(8);
      walk.then([&] {
        walk.cursor.frame.size.low = walk.input.load32(walk.cursor.at + 4);
        walk.cursor.at += 8;
        walk.cursor.phase = Phase::skipping;
      });
    }).else_([&] {
      walk.stop_if(!is_known(magic), select(is_first, Stop::bad_magic, Stop::bytes_after_frame));
      walk.then([&] { read_header(magic); });
    });
  };
  return {walk.cursor.phase <= Phase::skipping, [=, &walk] {
            if_(walk.cursor.phase == Phase::skipping, [&] { walk.skip(); }).else_(begin_frame);
          }};
}

}  // namespace billow::codec
