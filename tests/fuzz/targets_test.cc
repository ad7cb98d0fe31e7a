// Runs each fuzz target on its seeds and on a few seeded mutations of them.

#include <gtest/gtest.h>

#include <random>

#include "absl/strings/escaping.h"
#include "tests/fuzz/requests.h"
#include "tests/fuzz/target.h"

namespace berth {
namespace {

std::string Mutation(const FuzzTarget& target, std::mt19937& random) {
  std::string input = target.seeds[random() % target.seeds.size()];
  do {
    const size_t at = random() % (input.size() + 1);
    const std::string word = random() % 2 == 0
                                 ? target.words[random() % target.words.size()]
                                 : std::string(1, static_cast<char>(random()));
    input.replace(at, random() % 3, word);
  } while (random() % 2 == 0);
  return input;
}

void ExpectHolds(const FuzzTarget& target, int mutations) {
  std::vector<std::string> inputs = target.seeds;
  std::mt19937 random(1);
  for (int i = 0; i < mutations; ++i)
    inputs.push_back(Mutation(target, random));
  for (const std::string& input : inputs)
    ASSERT_NO_THROW(target.check(input)) << absl::CHexEscape(input);
}

TEST(FuzzTargetTest, Quantities) { ExpectHolds(QuantitiesTarget(), 2000); }
TEST(FuzzTargetTest, Selectors) { ExpectHolds(SelectorsTarget(), 2000); }
TEST(FuzzTargetTest, Durations) { ExpectHolds(DurationsTarget(), 2000); }
TEST(FuzzTargetTest, Acls) { ExpectHolds(AclsTarget(), 1000); }
TEST(FuzzTargetTest, Config) { ExpectHolds(ConfigTarget(), 200); }
TEST(FuzzTargetTest, Traces) { ExpectHolds(TracesTarget(), 200); }
TEST(FuzzTargetTest, Urls) { ExpectHolds(UrlsTarget(), 1000); }

TEST(FuzzTargetTest, RequestsReachEachKindOfDecision) {
  const FuzzTarget target = RequestsTarget();
  fuzz::Happenings happenings;
  for (const std::string& script : target.seeds)
    fuzz::RunScript(script, happenings);
  for (const char* kind :
       {"placed", "placeholder placed", "replaced", "timed out", "preempted",
        "stopped", "reloaded", "asked the shim"})
    EXPECT_GT(happenings[kind], 0) << kind;
  for (const auto& [kind, count] : happenings) RecordProperty(kind, count);

  std::mt19937 random(1);
  for (int i = 0; i < 10; ++i)
    ASSERT_NO_THROW(target.check(Mutation(target, random))) << i;
}

}  // namespace
}  // namespace berth
