#include "progress.hpp"

#include <algorithm>
#include <indicators/progress_bar.hpp>
#include <iostream>

namespace billow::cli {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Progress::Progress(std::string name, std::uint64_t total)
    : name_(std::move(name)), total_(total), next_(Clock::now() + 250ms) {}

Progress::~Progress() {
  if (bar_) {
    std::cerr << "\r\033[K" << std::flush;
  }
}

void Progress::show(std::uint64_t done) {
  if (Clock::now() < next_) {
    return;
  }
  next_ = Clock::now() + 100ms;
  if (!bar_) {
    namespace option = indicators::option;
    bar_ = std::make_unique<indicators::ProgressBar>(
        option::BarWidth{30}, option::PostfixText{name_}, option::ShowPercentage{true},
        option::Stream{std::cerr});
  }
  // At 100 the bar would end its line.
  bar_->set_progress(std::min<std::uint64_t>(100 * done / std::max<std::uint64_t>(total_, 1), 99));
}

}  // namespace billow::cli
