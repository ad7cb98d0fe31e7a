#ifndef BERTH_TESTS_HISTORIES_SEEDS_H_
#define BERTH_TESTS_HISTORIES_SEEDS_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <exception>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace berth::testing {

// BERTH_SEEDS=N runs N histories of each kind instead of the usual few, and
// BERTH_FIRST_SEED=N starts there.

inline uint64_t FromEnvironment(const char* name, uint64_t usual) {
  const char* text = std::getenv(name);
  uint64_t value = 0;
  return text != nullptr && absl::SimpleAtoi(text, &value) ? value : usual;
}

inline constexpr uint64_t kUsualSeeds = 50;

inline uint64_t Seeds() { return FromEnvironment("BERTH_SEEDS", kUsualSeeds); }

// Fewer seeds than usual, as under the sanitizers, may miss the rare kinds.
inline void ExpectReached(const char* kind, int64_t count) {
  EXPECT_TRUE(count > 0 || Seeds() < kUsualSeeds)
      << "no history came to " << kind;
  ::testing::Test::RecordProperty(kind, static_cast<int>(count));
}

// Gives `run` each seed, and a count of events to keep for the failure message.
inline void ForEachSeed(
    absl::FunctionRef<void(uint64_t seed, int& event)> run) {
  const uint64_t first = FromEnvironment("BERTH_FIRST_SEED", 1);
  for (uint64_t seed = first; seed < first + Seeds(); ++seed) {
    SCOPED_TRACE(absl::StrCat("repeat it with BERTH_FIRST_SEED=", seed,
                              " BERTH_SEEDS=1"));
    int event = 0;
    try {
      run(seed, event);
    } catch (const std::exception& fault) {
      ADD_FAILURE() << "event " << event << ": " << fault.what();
    }
  }
}

}  // namespace berth::testing

#endif  // BERTH_TESTS_HISTORIES_SEEDS_H_
