#include "support/samples.hpp"

#include <zdict.h>

#include <algorithm>

namespace billow::test {

Data text(u64 size, u32 seed) {
  std::mt19937 random(seed);
  Data data;
  while (data.size() < size) {
    const auto word = static_cast<u32>(random() % (1 + (random() % 2000)));
    for (u32 letters = word * 2654435761U, left = 2 + (word % 7); left > 0; --left, letters /= 13) {
      data.push_back(static_cast<std::byte>("etaoinshrdlcumwfg"[(letters % 13) + (left % 4)]));
    }
    data.push_back(static_cast<std::byte>(random() % 12 == 0 ? '\n' : ' '));
  }
  data.resize(size);
  return data;
}

Data noise(u64 size, u32 seed) {
  std::mt19937 random(seed);
  Data data(size);
  std::ranges::generate(data, [&] { return static_cast<std::byte>(random()); });
  return data;
}

Data mixture(u64 size, u32 seed) {
  std::mt19937 random(seed);
  Data data;
  while (data.size() < size) {
    const u64 length = 1 + (random() % (u64{2} << random() % 15));
    const auto copy_from = [&](u64 distance) {
      for (u64 done = 0; done < length && distance <= data.size(); ++done) {
        data.push_back(data[data.size() - distance]);
      }
    };
    switch (random() % 6) {
      case 0:
        append(data, noise(length, static_cast<u32>(random())));
        break;
      case 1:
        copy_from(1 + (random() % 9));
        break;
      case 2:
        copy_from(1 + (random() % (data.size() + 1)));
        break;
      case 3:
        std::generate_n(std::back_inserter(data), length, [&] {
          return static_cast<std::byte>((37 * std::countr_zero(random() | 1U << 20)) +
                                        (random() % 3));
        });
        break;
      default:
        append(data, text(length, static_cast<u32>(random())));
    }
  }
  data.resize(size);
  return data;
}

Data trained_dictionary() {
  const Data samples = text(400'000, 7);
  const std::vector<std::size_t> sizes(1000, 400);
  Data dictionary(8000);
  dictionary.resize(ZDICT_trainFromBuffer(dictionary.data(), dictionary.size(), samples.data(),
                                          sizes.data(), 1000));
  return dictionary;
}

Data joined(std::initializer_list<View> parts) {
  Data data;
  for (const View part : parts) {
    append(data, part);
  }
  return data;
}

Data bytes(std::initializer_list<int> values) {
  Data data;
  for (const int value : values) {
    data.push_back(static_cast<std::byte>(value));
  }
  return data;
}

Data little_endian(u64 number, u64 size) {
  return joined({std::as_bytes(std::span(&number, 1)).first(size)});
}

testing::AssertionResult same(View actual, View expected) {
  if (std::ranges::equal(actual, expected)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << actual.size() << " bytes differ from the " << expected.size() << " expected at byte "
         << std::ranges::mismatch(actual, expected).in1 - actual.begin();
}

std::string format_name(const testing::TestParamInfo<Format>& run) {
  std::string name(name_of(run.param));
  std::erase(name, '-');
  return name;
}

}  // namespace billow::test
