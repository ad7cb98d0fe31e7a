#include "tests/fuzz/script.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "scheduler/model/input.h"

namespace berth::fuzz {
namespace {

using WireMap = google::protobuf::Map<std::string, std::string>;
using Pair = std::pair<const char*, const char*>;

constexpr int64_t kHalf = int64_t{1} << 62;

int64_t AnyAmount(Choices& choices, int64_t unit) {
  return choices.Mostly<int64_t>(
      {unit, 2 * unit, unit, 3 * unit, unit / 2},
      {0, 1, -1, kHalf - 1, kHalf, INT64_MAX - unit, INT64_MAX, INT64_MIN});
}

// Takes three choices.
void SetAnySize(Choices& choices, int64_t unit, si::v1::Resource& size) {
  auto& amounts = *size.mutable_resources();
  amounts[kVcore].set_value(AnyAmount(choices, unit));
  const char* type = choices.Mostly<const char*>(
      {nullptr, nullptr, kMemory}, {"gpu", "", kVcore, "g\u00e9"});
  const int64_t amount = AnyAmount(choices, unit);
  if (type != nullptr) amounts[type].set_value(amount);
}

const char* AnyApplication(Choices& choices) {
  return choices.Mostly({"a", "b", "a", "b", "c", "d", "g"},
                        {"h", "h", "e", ""});
}

const char* AnyNode(Choices& choices) {
  return choices.Mostly({"n1", "n2", "n3"}, {"n4", "n5", "n6", ""});
}

const char* AnyKey(Choices& choices) {
  return choices.Mostly({"k1", "k2", "k3", "k4", "k5", "k6", "k7", "k8"},
                        {"p0", "p1", "m0", "m1", "k1-0", ""});
}

void SetAnyAskTag(Choices& choices, WireMap& tags) {
  const Pair tag =
      choices.Mostly<Pair>({{},
                            {},
                            {},
                            {},
                            {},
                            {},
                            {},
                            {},
                            {kRequiredNodeTag, "n1"},
                            {kNodeSelectorTag, "zone=x"},
                            {"berth.io/pool", "pool"}},
                           {{kRequiredNodeTag, "n3"},
                            {kNodeSelectorTag, "!zone"},
                            {kNodeSelectorTag, "("},
                            {"foreign", "static"},
                            {"foreign", "default"},
                            {"creationTime", "9223372036854775807"},
                            {"creationTime", "-9223372036854775808"},
                            {"creationTime", "1"},
                            {"berth.io/pool", "none"}});
  if (tag.first != nullptr) tags[tag.first] = tag.second;
}

// What Allocation and AllocationAsk have in common. Takes four choices.
template <typename Ask>
void SetAnyTraits(Choices& choices, Ask& ask) {
  ask.set_applicationid(AnyApplication(choices));
  ask.set_allocationkey(AnyKey(choices));
  ask.set_priority(choices.Mostly({0, 0, 0, 1, 5}, {-1, INT32_MAX, INT32_MIN}));
  const size_t flags = choices.Below(256);
  ask.mutable_preemptionpolicy()->set_allowpreemptself(flags % 8 != 1);
  ask.mutable_preemptionpolicy()->set_allowpreemptother(flags % 8 != 2);
  ask.set_originator(flags % 8 == 3);
  ask.set_placeholder(flags / 8 >= 29);
  if (flags / 8 >= 27 && flags / 8 < 31) ask.set_taskgroupname("t");
  if (flags / 8 == 26) ask.set_partitionname("other");
}

void SetAnyReplay(Choices& choices, si::v1::Allocation& replay) {
  SetAnyTraits(choices, replay);
  SetAnySize(choices, 1000, *replay.mutable_resourceperalloc());
  SetAnyAskTag(choices, *replay.mutable_allocationtags());
}

void SetCores(int64_t thousandths, si::v1::Resource& size) {
  (*size.mutable_resources())[kVcore].set_value(thousandths);
}

}  // namespace

si::v1::ApplicationRequest FirstApplications() {
  si::v1::ApplicationRequest request;
  for (const auto& [id, queue] :
       {Pair{"a", "root.a"}, Pair{"b", "root.p.b"}, Pair{"c", "root.p.c"},
        Pair{"g", "root.a"}, Pair{"h", "root.p.b"}}) {
    si::v1::AddApplicationRequest& application = *request.add_new_();
    application.set_applicationid(id);
    application.set_queuename(queue);
    application.mutable_ugi()->set_user("ann");
    application.mutable_ugi()->add_groups("ops");
    if (*id >= 'g') SetCores(2000, *application.mutable_placeholderask());
    if (*id == 'h') application.set_gangschedulingstyle("Hard");
  }
  return request;
}

si::v1::NodeRequest FirstNodes() {
  si::v1::NodeRequest request;
  for (const char* id : {"n1", "n2"}) {
    si::v1::NodeInfo& node = *request.add_nodes();
    node.set_nodeid(id);
    node.set_action(si::v1::NodeInfo::CREATE);
    SetCores(4000, *node.mutable_schedulableresource());
    (*node.mutable_schedulableresource()->mutable_resources())[kMemory]
        .set_value(4000);
  }
  return request;
}

void AddNode(Choices& choices, si::v1::NodeRequest& request) {
  si::v1::NodeInfo& node = *request.add_nodes();
  node.set_nodeid(AnyNode(choices));
  node.set_action(static_cast<si::v1::NodeInfo::ActionFromRM>(
      choices.Of({1, 1, 1, 2, 2, 2, 3, 4, 5, 5, 6, 0, 7})));
  const size_t parts = choices.Below(256);
  if (parts % 8 != 7)
    SetAnySize(choices, 2000, *node.mutable_schedulableresource());
  if (parts % 2 == 1) (*node.mutable_attributes())["zone"] = "x";
  if (parts / 8 == 31)
    (*node.mutable_attributes())[kPartitionAttribute] = "other";
  if (parts / 8 % 4 == 1)
    SetAnySize(choices, 1000, *node.mutable_occupiedresource());
  if (parts / 8 % 4 == 2)
    SetAnyReplay(choices, *node.add_existingallocations());
}

void AddApplication(Choices& choices, si::v1::ApplicationRequest& request) {
  si::v1::AddApplicationRequest& application = *request.add_new_();
  application.set_applicationid(
      choices.Mostly({"a", "b", "c", "d", "d", "g", "h"}, {"e", ""}));
  application.set_queuename(choices.Mostly(
      {"root.a", "root.p.b", "root.p.c", "root.p.new", "root.new"},
      {"root.p", "ROOT.A.x", "root.x.y", "root..", "", "root.@recovery@"}));
  application.set_partitionname(
      choices.Mostly({""}, {"default", "other", "[rm]default", "[x]"}));
  application.mutable_ugi()->set_user(
      choices.Mostly({"ann", "bob"}, {"", "*", "a.b"}));
  if (const char* group = choices.Of<const char*>({"ops", "dev", nullptr}))
    application.mutable_ugi()->add_groups(group);
  const Pair tag = choices.Of<Pair>(
      {{"other", ""},
       {"application.create.force", "true"},
       {"namespace.resourcemaxapps", "1"},
       {"namespace.resourcemaxapps", "9223372036854775807"},
       {"namespace.resourcequota", R"({"resources":{"vcore":{"value":2000}}})"},
       {"namespace.resourcequota",
        R"({"resources":{"x":{"value":9223372036854775807}}})"},
       {"namespace.resourceguaranteed",
        R"({"resources":{"vcore":{"value":9223372036854775807}}})"},
       {"namespace.resourceguaranteed",
        R"({"resources":{"vcore":{"value":1}}})"},
       {"yunikorn.apache.org/creationTime", "9223372036854775807"},
       {"yunikorn.apache.org/creationTime", "-9223372036854775808"}});
  (*application.mutable_tags())[tag.first] = tag.second;
  if (choices.Below(2) == 0) return;
  SetAnySize(choices, 2000, *application.mutable_placeholderask());
  application.set_executiontimeoutmilliseconds(choices.Mostly<int64_t>(
      {0, 1000, 60'000}, {1, -1, INT64_MAX, INT64_MIN}));
  application.set_gangschedulingstyle(choices.Of({"Soft", "Hard"}));
}

void RemoveApplication(Choices& choices, si::v1::ApplicationRequest& request) {
  si::v1::RemoveApplicationRequest& removal = *request.add_remove();
  removal.set_applicationid(AnyApplication(choices));
  removal.set_partitionname(choices.Mostly({""}, {"other"}));
}

void AddAllocation(Choices& choices, bool on_node,
                   si::v1::AllocationRequest& request) {
  si::v1::Allocation& allocation = *request.add_allocations();
  SetAnyReplay(choices, allocation);
  if (!on_node) return;
  allocation.set_nodeid(AnyNode(choices));
  allocation.set_allocationid(
      choices.Mostly({""}, {"k1-0", "k1-1", "k2", "k2-9223372036854775807"}));
}

void AddCountedAsk(Choices& choices, si::v1::AllocationRequest& request) {
  si::v1::AllocationAsk& ask = *request.add_asks();
  SetAnyTraits(choices, ask);
  SetAnySize(choices, 1000, *ask.mutable_resourceask());
  SetAnyAskTag(choices, *ask.mutable_tags());
  // A gang is placed in one step, and a million would leave time for no other.
  ask.set_maxallocations(choices.Mostly(
      {1, 2, 3, 8},
      {0, -1, ask.placeholder() ? 40 : 1'000'000, 1'000'001, INT32_MAX}));
}

void AddGangMembers(Choices& choices, si::v1::AllocationRequest& request) {
  const char* application = choices.Mostly({"g", "h"}, {"d"});
  const bool placeholders = choices.Below(2) == 0;
  // Mostly just what the first gangs have announced.
  if (choices.Below(4) < 3) choices = Choices("");
  for (size_t i = choices.Mostly({2, 2, 1}, {3, 5}); i-- > 0;) {
    si::v1::Allocation& member = *request.add_allocations();
    member.set_applicationid(application);
    member.set_allocationkey(absl::StrCat(placeholders ? "p" : "m", i));
    member.set_taskgroupname(choices.Mostly({"t"}, {"u"}));
    member.set_placeholder(placeholders);
    member.mutable_preemptionpolicy()->set_allowpreemptother(true);
    SetCores(AnyAmount(choices, 1000), *member.mutable_resourceperalloc());
    SetAnyAskTag(choices, *member.mutable_allocationtags());
  }
}

void AddRelease(Choices& choices, si::v1::AllocationRequest& request) {
  const auto set_any = [&](auto& release) {
    release.set_applicationid(AnyApplication(choices));
    release.set_allocationkey(AnyKey(choices));
    release.set_terminationtype(static_cast<si::v1::TerminationType>(
        choices.Mostly({1}, {0, 2, 3, 4, 7})));
  };
  if (choices.Below(4) == 3)
    return set_any(*request.mutable_releases()->add_allocationaskstorelease());
  si::v1::AllocationRelease& release =
      *request.mutable_releases()->add_allocationstorelease();
  set_any(release);
  release.set_uuid(choices.Mostly({""}, {"k1-0", "k1-1", "k2"}));
}

void QueuesFile::Change(Choices& choices) {
  Queue& queue = queues_[choices.Below(queues_.size())];
  const char* amounts =
      choices.Mostly({"", "vcore: 1", "vcore: 2", "vcore: 5", "memory: 2000"},
                     {"vcore: 9223372036854775807m", "vcore: 1m",
                      "vcore: 0, gpu: 1", "memory: 4Ei"});
  switch (choices.Below(8)) {
    case 0:
      queue.guaranteed = amounts;
      break;
    case 1:
    case 2:
      queue.max = amounts;
      break;
    case 3:
      queue.property = choices.Of(
          {"", "application.sort.policy: fair",
           "application.sort.priority: disabled", "priority.policy: fence",
           "priority.offset: 2147483647", "priority.offset: -2147483648",
           "preemption.policy: fence", "preemption.policy: disabled",
           "preemption.delay: 1ns", "preemption.delay: 2562047h",
           "berth.io/queue.order: history"});
      break;
    case 4:
      queue.other =
          choices.Of({"", "parent: true,", "maxapplications: 1,",
                      "limits: [{users: [ann], maxresources: {vcore: 2}}],",
                      "limits: [{users: ['*'], maxapplications: 1}],",
                      "limits: [{groups: [ops], maxresources: {vcore: 1}}],",
                      ("childtemplate: {resources: {guaranteed: {vcore: 1}, "
                       "max: {vcore: 2}}},")});
      break;
    case 5:
      queue.present = !queue.present;
      break;
    case 6:
      node_order_ = choices.Of(
          {"", "type: binpacking", "resourceweights: {vcore: 0}",
           "resourceweights: {vcore: 1e308, memory: 1e308, gpu: 1e-308}"});
      break;
    default:
      partition_ = choices.Of({"default", "default", "other"});
  }
}

std::string QueuesFile::QueueText(size_t index, const char* name,
                                  const std::string& children) const {
  const Queue& queue = queues_[index];
  if (!queue.present) return "";
  return absl::StrFormat(
      "{name: %s, %s resources: {guaranteed: {%s}, max: {%s}}, properties: "
      "{%s}, queues: [%s]},",
      name, queue.other, queue.guaranteed, queue.max, queue.property, children);
}

std::string QueuesFile::Text() const {
  return absl::StrFormat(
      R"(partitions:
- name: %s
  nodesortpolicy: {%s}
  preemption: {quotapreemptionenabled: true}
  placementrules: [{name: provided, create: true}]
  queues: [{name: root, submitacl: '*', properties: {quota.preemption.delay: 1s}, queues: [%s %s]}])",
      partition_, node_order_, QueueText(0, "a", ""),
      QueueText(1, "p", QueueText(2, "b", "") + QueueText(3, "c", "")));
}

}  // namespace berth::fuzz
