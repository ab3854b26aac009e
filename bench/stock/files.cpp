#include <fstream>

#include "stock/stock.hpp"

namespace billow::stock {

Data read_file(const std::filesystem::path& path) {
  Data bytes(std::filesystem::file_size(path));
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  return bytes;
}

void write_file(const std::filesystem::path& path, View bytes) {
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

}  // namespace billow::stock
