#ifndef BERTH_TESTS_HISTORIES_DICE_H_
#define BERTH_TESTS_HISTORIES_DICE_H_

#include <cstdint>
#include <iterator>
#include <random>

namespace berth::testing {

// Seeded choices that are the same with every standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  int Below(int bound) {
    return static_cast<int>(random_() % static_cast<uint64_t>(bound));
  }
  bool OneIn(int count) { return Below(count) == 0; }
  // `all` is not empty.
  template <typename Container>
  auto& AnyOf(Container&& all) {
    return *std::next(std::begin(all), Below(static_cast<int>(std::size(all))));
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace berth::testing

#endif  // BERTH_TESTS_HISTORIES_DICE_H_
