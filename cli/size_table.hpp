#pragma once

#include <fmt/format.h>

#include <billow/types.hpp>

#include "output.hpp"

namespace billow::cli {

/// Prints the table of `-l`, in gzip's columns.
class SizeTable {
 public:
  /// A bare one has no heading and no totals.
  explicit SizeTable(bool is_bare) : is_bare_(is_bare) {}

  void add(u64 compressed, u64 size, const std::string& name) {
    if (rows_++ == 0 && !is_bare_) {
      print(fmt::format("{:>19} {:>19}  ratio uncompressed_name\n", "compressed", "uncompressed"));
    }
    print_row(compressed, size, name);
    compressed_ += compressed;
    size_ += size;
  }

  void finish() const {
    if (rows_ > 1 && !is_bare_) {
      print_row(compressed_, size_, "(totals)");
    }
  }

 private:
  static void print_row(u64 compressed, u64 size, const std::string& name) {
    const double saved =
        size == 0 ? 0 : 1 - (static_cast<double>(compressed) / static_cast<double>(size));
    print(fmt::format("{:19} {:19} {:5.1f}% {}\n", compressed, size, 100 * saved, name));
  }

  bool is_bare_;
  u64 rows_ = 0;
  u64 compressed_ = 0;
  u64 size_ = 0;
};

}  // namespace billow::cli
