#include "tests/limits/churn.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace berth {
namespace {

constexpr int64_t kRoundsOfWork = 8;
constexpr int64_t kRoundsOfNode = 12;

// What becomes of an application. The others complete.
enum Fate {
  kRejected,
  kUnknownUser,
  kRemoved,
  kGang,
  kLostReplay,
  kFates = 10
};

// All have one length, so that longer numbers are not taken for growth.
std::string Numbered(const char* kind, int64_t number) {
  return absl::StrFormat("%s-%012d", kind, number);
}

void SetAmounts(si::v1::Resource& resource, const std::string& type,
                int64_t units, int64_t memory) {
  auto& amounts = *resource.mutable_resources();
  amounts["vcore"].set_value(units);
  amounts[type].set_value(units);
  amounts["memory"].set_value(memory);
}

void AddNode(ChurnRound& round, int64_t number, const std::string& type) {
  si::v1::NodeInfo& node = *round.nodes.add_nodes();
  node.set_nodeid(Numbered("node", number));
  node.set_action(si::v1::NodeInfo::CREATE);
  (*node.mutable_attributes())["zone"] = Numbered("zone", number);
  (*node.mutable_attributes())["si/instance-type"] = Numbered("model", number);
  SetAmounts(*node.mutable_schedulableresource(), type, 1000, int64_t{1} << 50);
}

void AddWork(ChurnRound& round, int64_t number, int64_t serial,
             const std::string& type) {
  const int64_t fate = serial % kFates;
  si::v1::AddApplicationRequest& application = *round.applications.add_new_();
  application.set_applicationid(Numbered("app", serial));
  application.set_queuename(fate == kRejected
                                ? Numbered("root.no such queue", serial)
                                : absl::StrCat(Numbered("root.team", number),
                                               ".", Numbered("queue", serial)));
  application.mutable_ugi()->set_user(Numbered("user", serial));
  if (fate != kUnknownUser)
    application.mutable_ugi()->add_groups(Numbered("group", serial));
  if (fate == kRejected || fate == kUnknownUser) return;

  const auto ask = [&](const char* kind, int64_t units) -> si::v1::Allocation& {
    si::v1::Allocation& entry = *round.allocations.add_allocations();
    entry.set_applicationid(application.applicationid());
    entry.set_allocationkey(Numbered(kind, serial));
    SetAmounts(*entry.mutable_resourceperalloc(), type, units, serial + 1);
    (*entry.mutable_allocationtags())["berth.io/node-selector"] =
        Numbered("zone=zone", number);
    return entry;
  };
  if (fate == kGang) {
    SetAmounts(*application.mutable_placeholderask(), type, 2,
               2 * (serial + 1));
    for (const char* member : {"first", "second"}) {
      si::v1::Allocation& placeholder = ask(member, 1);
      placeholder.set_placeholder(true);
      placeholder.set_taskgroupname(Numbered("workers", serial));
    }
    return;
  }
  ask("runs", 1);
  ask("waits", 1001);
  if (fate == kLostReplay)
    ask("lost", 1).set_nodeid(Numbered("nowhere", serial));
}

void EndWork(ChurnRound& round, int64_t serial) {
  const int64_t fate = serial % kFates;
  if (fate == kRejected || fate == kUnknownUser) return;
  if (fate == kRemoved) {
    round.applications.add_remove()->set_applicationid(Numbered("app", serial));
    return;
  }
  si::v1::AllocationRelease& release =
      *round.allocations.mutable_releases()->add_allocationstorelease();
  release.set_applicationid(Numbered("app", serial));
  release.set_terminationtype(si::v1::STOPPED_BY_RM);
}

}  // namespace

ChurnRound Churn::Round(int64_t number) const {
  ChurnRound round;
  round.nodes.set_rmid(rm);
  round.applications.set_rmid(rm);
  round.allocations.set_rmid(rm);
  const std::string type =
      Numbered("example.com/device", number / rounds_per_type);
  AddNode(round, number, type);
  for (int i = 0; i < applications_per_round; ++i) {
    AddWork(round, number, number * applications_per_round + i, type);
    if (number >= kRoundsOfWork)
      EndWork(round, (number - kRoundsOfWork) * applications_per_round + i);
  }
  if (number >= kRoundsOfNode) {
    si::v1::NodeInfo& node = *round.nodes.add_nodes();
    node.set_nodeid(Numbered("node", number - kRoundsOfNode));
    node.set_action(si::v1::NodeInfo::DECOMISSION);
  }
  return round;
}

std::string ChurnQueues(int64_t generation) {
  return absl::StrFormat(R"(
partitions:
  - name: default
    usergroupresolver: {type: os}
    placementrules: [{name: provided, create: true}]
    queues:
      - name: root
        submitacl: "*"
        limits: [{users: ["*"], maxapplications: 10}]
        childtemplate: {resources: {guaranteed: {vcore: 1m}}}
        queues: [{name: %s}]
)",
                         Numbered("static", generation));
}

}  // namespace berth
