#ifndef BERTH_TESTS_HISTORIES_RANDOM_OUTSIDE_H_
#define BERTH_TESTS_HISTORIES_RANDOM_OUTSIDE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "tests/histories/checked_cluster.h"

namespace berth::testing {

// What a scheduler waits for outside itself: predicates that change their mind,
// and a token store that is slow, full or down.
class RandomOutside {
 public:
  // It counts what happens in `tally`.
  RandomOutside(uint64_t seed, std::map<std::string, int64_t>& tally)
      : random_(seed), refusing_(10 * (seed % 8)), tally_(tally) {}

  absl::btree_map<std::string, int64_t> pools() const {
    return {{"few", 1}, {"more", 4}};
  }

  // May change its mind, and serve some requests.
  void Act(CheckedCluster& cluster);
  // From now on every answer is yes.
  void Relent() { relented_ = true; }

  // Returns the members that it has taken.
  std::vector<Placed> Answer(const Proposal& proposal, CheckedCluster& cluster);
  void Answer(const Question& question, CheckedCluster& cluster);

  // Returns whether there was any request.
  bool ServeTokens(CheckedCluster& cluster, bool all);
  // Throws unless the store has just the tokens of what is placed.
  void CompareTokens(CheckedCluster& cluster) const;

 private:
  bool OneIn(uint64_t count) { return !relented_ && random_() % count == 0; }
  bool Refuses(const std::string& key, const std::string& node) const;
  TokenVerdict Acquire(const AskToken& token);

  std::mt19937_64 random_;
  // In percent.
  const uint64_t refusing_;
  std::map<std::string, int64_t>& tally_;
  uint64_t mood_ = 0;
  bool relented_ = false;
  std::deque<TokenRequest> requests_;
  std::set<AskToken> tokens_;
};

}  // namespace berth::testing

#endif  // BERTH_TESTS_HISTORIES_RANDOM_OUTSIDE_H_
