#ifndef BERTH_SCHEDULER_BOOKS_TOPOLOGY_H_
#define BERTH_SCHEDULER_BOOKS_TOPOLOGY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "scheduler/books/changes.h"
#include "scheduler/index/numbering.h"
#include "scheduler/model/application.h"
#include "scheduler/model/domain.h"

namespace berth {

// A partition's domains, as a tree, and in which of them each application that
// requires one has its members. Without levels it holds no nodes.
class Topology {
 public:
  Topology() { root_.number = numbering_.Add(root_); }

  // Node attributes, widest first.
  const std::vector<std::string>& levels() const { return levels_; }
  const Domain& root() const { return root_; }
  void SetLevels(std::vector<std::string> levels, const NodesById& nodes,
                 const std::vector<Application*>& applications);

  // Sets the depths of a new one. It fails, and sets them all the same, if it
  // names a level that there is not.
  absl::Status Resolve(Locality& locality) const;

  void On(NodeChanged change) { Touch(change.node); }
  void On(TrialChanged change) { Touch(change.node); }
  void On(NodeUpdated change);
  void On(NodeRemoved change) { Leave(change.node); }
  void On(AllocationCharged change) {
    if (KeepsToDomain(change.allocation))
      CountMember(change.allocation, change.sign);
  }

  // What is to confine a pending ask now.
  Confinement ConfinementOf(const Allocation& ask) const;
  // False if that is nothing, for each of the application's asks.
  static bool MayConfine(const Application& application) {
    return application.locality != nullptr ||
           !NodeSelectorOf(*application.queue).empty();
  }
  // An application whose home may have changed since it was last taken, or
  // null.
  Application* TakeMoved() {
    return moved_.empty() ? nullptr : moved_.extract(moved_.begin()).mapped();
  }
  void Forget(const Application& application) {
    moved_.erase(application.arrival);
  }

  // For caches. Whatever changes from now on gets a `changed_at` above the
  // result.
  uint64_t EndEpoch() const { return epoch_++; }

 private:
  void Touch(Node& node) {
    if (node.domain == nullptr) return;
    node.changed_at = epoch_;
    for (Domain* at = node.domain; at != nullptr && at->changed_at != epoch_;
         at = at->parent)
      at->changed_at = epoch_;
  }
  // The domain that has most of its members, or null if none has any.
  static const Domain* HomeOf(const Locality& locality);
  Tags PathOf(const Node& node) const;
  void Enter(Node& node);
  void Leave(Node& node);
  void CountMembersOn(const Node& node, int sign);
  void CountMember(const Allocation& member, int sign);

  std::vector<std::string> levels_;
  Numbering<Domain> numbering_;
  Domain root_;
  mutable uint64_t epoch_ = 1;
  // By arrival.
  absl::btree_map<uint64_t, Application*> moved_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_TOPOLOGY_H_
