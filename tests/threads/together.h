#ifndef BERTH_TESTS_THREADS_TOGETHER_H_
#define BERTH_TESTS_THREADS_TOGETHER_H_

#include <functional>
#include <thread>
#include <vector>

namespace berth {

// Runs `work` on `count` threads at once, with the number of each, and waits.
inline void Together(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
}

}  // namespace berth

#endif  // BERTH_TESTS_THREADS_TOGETHER_H_
