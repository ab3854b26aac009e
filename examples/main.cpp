#include "example.hpp"

int main() try {
  return example(billow::Device::open()) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
