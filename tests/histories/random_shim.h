#ifndef BERTH_TESTS_HISTORIES_RANDOM_SHIM_H_
#define BERTH_TESTS_HISTORIES_RANDOM_SHIM_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tests/histories/checked_cluster.h"
#include "tests/histories/dice.h"
#include "tests/histories/random_outside.h"

namespace berth::testing {

// A shim that does seeded random things to a small, crowded cluster. It
// confirms releases late, twice, wrongly or never, and removes nodes in
// mid-replacement.
class RandomShim : private Dice {
 public:
  // With `outside`, asks need tokens and, under most seeds, the shim's consent.
  // With `machines`, nodes have devices and lie in domains.
  RandomShim(uint64_t seed, absl::Duration retry_interval,
             RandomOutside* outside = nullptr, bool machines = false);

  // One random event. Throws if the cluster's checks fail, or if what the shim
  // has been told to run is not what the scheduler has on its books.
  void Act();

  // Sets or lifts a random control.
  void Administer();
  // Lets `duration` pass without a fault: each second, all releases are
  // confirmed and each victim is submitted again. Returns how many victims
  // there were.
  int64_t Behave(absl::Duration duration);

  CheckedCluster& cluster() { return cluster_; }

 private:
  // Application, key and id.
  using Name = std::tuple<std::string, std::string, std::string>;
  struct Task {
    Placed placed;
    // How the scheduler has asked for it to be stopped.
    std::optional<Termination> recalled;
    // Whether the shim sits on that while faults last.
    bool stuck = false;
  };

  std::string RandomQueues();
  std::string RandomNode() { return "n" + std::to_string(Below(node_ids_)); }
  std::string RandomApplication() { return "app" + std::to_string(Below(9)); }
  std::string RandomSize();
  Tags RandomAttributes();
  void AddRandomLevels(Tags& tags);
  AllocationEntry RandomAsk(const std::string& application);

  void CreateNode(const std::string& id);
  void ChangeNode();
  void RemoveNode();
  void AddApplication(const std::string& id);
  void AddGang();
  void AddAsks();
  void AddRealAsk();
  void Replay();
  void Release();
  void Confirm();

  void Send(NodeEntry entry);
  void Send(AllocationEntry entry);
  void SendRelease(const Name& name, Termination termination);
  // Hears the replies up to the first that needs an answer, or with `answer`
  // all.
  void Listen(bool answer = false);
  void Hear(const Reply& reply);
  // Until neither side owes the other anything.
  void CatchUp();
  void CompareBooks();

  RandomOutside* outside_;
  bool machines_;
  int node_ids_;
  // Whether sizes vary in their last digits, so that there are very many
  // shapes.
  bool odd_sizes_;
  CheckedCluster cluster_;
  std::deque<Reply> unheard_;
  std::map<Name, Task> running_;
  int64_t keys_ = 0;
  int64_t victims_ = 0;
};

}  // namespace berth::testing

#endif  // BERTH_TESTS_HISTORIES_RANDOM_SHIM_H_
