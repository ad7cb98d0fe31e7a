#ifndef BERTH_TESTS_SOAK_WORKLOAD_H_
#define BERTH_TESTS_SOAK_WORKLOAD_H_

#include <functional>
#include <string>
#include <vector>

#include "tests/soak/shim.h"

namespace berth::soak {

// What one shim does of its own accord: seeded random things to a small,
// crowded cluster while faults last, and then only its duties.
class Workload {
 public:
  // `pause` is the longest time between two actions.
  Workload(Site& site, Shim& shim, absl::Duration pause);

  // Sends requests whose rejections fill the outbox.
  void Flood();

  // These are for when the stage is calm.

  // Confirms all recalls, and finishes the tasks that hold tokens.
  void Tidy();
  void ReleaseEverything();
  void RemoveEverything();

 private:
  // Which kinds of entry this seed has.
  struct Habits {
    bool counted = false;
    bool reuses_keys = false;
    bool odd_sizes = false;
    bool pins = false;
    bool selects = false;
    bool states_times = false;
    // Whether it answers within callbacks.
    bool hasty = false;
    // Whether its connection tends to break in mid-replacement.
    bool unlucky = false;
    // How many keys it keeps at most.
    int keys = 0;
  };

  void Act();
  void React(Work& work);

  // In workload_nodes.cc.
  void CreateNode();
  void ChangeNode();
  void RemoveNode();
  void ChangeForeign();
  void AddApplication();
  void AddGang();
  void RemoveApplication();
  void SendBadEntry();
  void Reload();
  // Null if the id that it has tried is in use.
  App* NewApplication(const std::string& kind);
  void Remove(const std::string& id, App& application);
  std::string RandomId(const std::string& kind, int count);
  // Of the partition of `neighbour`. Mostly one that exists.
  std::string RandomNode(const std::string& neighbour);

  // In workload.cc.
  void AddAsks();
  void AddRealAsk();
  void Replay();
  void Resize();
  void FinishAny();
  void Withdraw();
  void ReleaseApplication();
  void ConfirmAny();
  void TakeBack();
  // These return null if there is none.
  App* AnyApplication();
  Work* AnyWork(bool (*suits)(const Work&));
  bool IsCrowded() const;
  Amounts RandomSize();
  Work& NewWork(App& application);
  void Ask(Work& work, v1::Request& request);
  void Finish(Work& work);
  void Confirm(Work& work);
  static void NoteReleaseByKey(Work& work);
  static void NoteAskRelease(Work& work);

  Site& site_;
  Stage& stage_;
  Shim& shim_;
  Beliefs& beliefs_;
  const absl::Duration pause_;
  const Habits habits_;
  const int node_ids_;
  Repertoire<Workload> repertoire_;
  Thread thread_;
  int64_t names_ = 0;
};

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_WORKLOAD_H_
