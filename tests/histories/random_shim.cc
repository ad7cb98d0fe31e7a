#include "tests/histories/random_shim.h"

#include <array>
#include <set>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/books/partition.h"
#include "scheduler/views/controls.h"
#include "scheduler/views/views.h"
#include "tests/histories/random_queues.h"
#include "tests/scheduler/harness/entries.h"

namespace berth::testing {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kPartition = CheckedCluster::kPartition;

// Whether a release of `name` takes in the task `other`.
template <typename Name>
bool Matches(const Name& name, const Name& other) {
  const auto& [application, key, id] = name;
  if (application != std::get<0>(other)) return false;
  return id.empty() ? key.empty() || key == std::get<1>(other)
                    : id == std::get<2>(other);
}

}  // namespace

RandomShim::RandomShim(uint64_t seed, absl::Duration retry_interval,
                       RandomOutside* outside, bool machines)
    : Dice(seed),
      outside_(outside),
      machines_(machines),
      node_ids_(3 + Below(8)),
      odd_sizes_(OneIn(4)),
      cluster_(RandomQueues(),
               {.victim_wait = absl::Seconds(10),
                .retry_interval = retry_interval,
                .pools = outside != nullptr ? outside->pools()
                                            : decltype(outside->pools())()},
               {.predicates = outside != nullptr && seed % 5 != 0,
                .scheduling_states = outside != nullptr,
                .assumptions = outside != nullptr && seed % 3 == 0},
               machines) {
  for (int i = 1; i < node_ids_; ++i) CreateNode(absl::StrCat("n", i));
  for (int i = 0; i < 5; ++i) AddApplication(absl::StrCat("app", i));
}

std::string RandomShim::RandomQueues() {
  return absl::StrCat("partitions: [",
                      RandomPartition(*this, {.machines = machines_}), "]");
}

std::string RandomShim::RandomSize() {
  // Many guarantees name only cores.
  if (OneIn(12)) return absl::StrCat("memory=", 1 + Below(3));
  const int cores = 1000 * (OneIn(5) ? 3 + Below(3) : 1 + Below(2));
  std::string size =
      absl::StrCat("vcore=", cores - (odd_sizes_ ? Below(300) : 0), "m");
  if (!OneIn(4)) absl::StrAppend(&size, ",memory=", 1 + Below(2));
  if (machines_ && !OneIn(4)) {
    absl::StrAppend(&size,
                    ",gpu=", AnyOf(std::array{3, 5, 6, 6, 10, 10, 15, 20}));
  } else if (OneIn(12)) {
    absl::StrAppend(&size, ",gpu=1");
  }
  return size;
}

// Any count of devices here divides any capacity.
Tags RandomShim::RandomAttributes() {
  Tags attributes;
  if (machines_ && !OneIn(8))
    attributes.emplace_back(kDevicesTag, OneIn(4) ? "gpu=4" : "gpu=2");
  if (machines_ && !OneIn(10))
    attributes.emplace_back("rack", OneIn(3) ? "1" : "2");
  attributes.emplace_back("zone", OneIn(2) ? "a" : "b");
  return attributes;
}

void RandomShim::AddRandomLevels(Tags& tags) {
  for (const char* tag : {kPreferredLevelTag, kRequiredLevelTag}) {
    if (OneIn(2)) tags.emplace_back(tag, OneIn(2) ? "zone" : "rack");
  }
}

AllocationEntry RandomShim::RandomAsk(const std::string& application) {
  AskOptions options{.priority = OneIn(4) ? Below(3) - 1 : 0,
                     .traits = {.originator = OneIn(8),
                                .allow_preempt_self = !OneIn(6),
                                .allow_preempt_other = !OneIn(8)}};
  if (OneIn(3)) options.age = absl::Seconds(Below(6));
  if (OneIn(16)) options.tags.emplace_back(kRequiredNodeTag, RandomNode());
  if (OneIn(10))
    options.tags.emplace_back(kNodeSelectorTag,
                              AnyOf(Words{"zone=a", "zone notin (a)"}));
  if (!OneIn(3))
    options.tags.emplace_back(OneIn(8) ? kTimeLimitTag : kExpectedDurationTag,
                              absl::StrCat(1 << Below(6), "s"));
  if (OneIn(10)) options.count = 1 + Below(3);
  if (outside_ != nullptr && OneIn(4)) {
    options.tags.emplace_back(
        "berth.io/pool",
        AnyOf(Words{"few", "more", "more", "more=2", "few,more=2"}));
    options.tags.emplace_back("berth.io/project", AnyOf(Words{"a", "b"}));
  }
  // Now and then a key that may be in use.
  const int64_t key = OneIn(12) ? keys_ - Below(8) : ++keys_;
  return MakeAsk(application, absl::StrCat("k", key), RandomSize(), options,
                 cluster_.now());
}

void RandomShim::CreateNode(const std::string& id) {
  const int cores = 4 + Below(4);
  const int memory = 4 + Below(4);
  const char* gpus = OneIn(3) ? ",gpu=2" : "";
  if (machines_) gpus = AnyOf(std::array{"", ",gpu=20", ",gpu=20", ",gpu=40"});
  Send(MakeNode(id, absl::StrCat("vcore=", cores, ",memory=", memory, gpus),
                {.drained = OneIn(12), .attributes = RandomAttributes()}));
}

void RandomShim::ChangeNode() {
  NodeEntry entry{.id = RandomNode(), .action = NodeAction::kUpdate};
  switch (Below(7)) {
    case 0:
      entry.action = NodeAction::kDrain;
      break;
    case 1:
      entry.capacity = Amounts(absl::StrCat("vcore=", 2 + Below(6), ",memory=6",
                                            machines_ ? ",gpu=20" : ""));
      break;
    case 2:
      entry.attributes = RandomAttributes();
      break;
    case 3:
      entry.occupied = Amounts(absl::StrCat("vcore=", Below(2)));
      break;
    default:
      entry.action = NodeAction::kResume;
  }
  Send(std::move(entry));
}

void RandomShim::RemoveNode() {
  Words busy;
  for (const auto& [name, task] : running_) {
    if (task.recalled) busy.push_back(task.placed.node);
  }
  for (const auto& [id, node] : cluster_.partition().nodes) {
    if (!node->incoming.empty()) busy.emplace_back(id);
  }
  std::ranges::sort(busy);
  Send(NodeEntry{.id = busy.empty() ? RandomNode() : AnyOf(busy),
                 .action = NodeAction::kDecommission});
}

void RandomShim::AddApplication(const std::string& id) {
  AppOptions options{.user = AnyOf(Words{"ann", "bob", "cy"}),
                     .forced = OneIn(10)};
  if (OneIn(8)) options.tags = {{kDisruptionTag, "all"}};
  if (machines_ && OneIn(4)) AddRandomLevels(options.tags);
  if (OneIn(3))
    options.queue_tags.guaranteed =
        Amounts(absl::StrCat("vcore=", 1 + Below(6)));
  if (OneIn(3))
    options.queue_tags.max = Amounts(absl::StrCat("vcore=", 3 + Below(6)));
  NewApplication entry =
      MakeApp(id,
              AnyOf(Words{"root.p.x", "root.p.y", "root.q.x", "root.q.y",
                          "root.r", "root.r.x", "root.p.new"}),
              options);
  entry.partition = kPartition;
  entry.gang.timeout = absl::Seconds(20);
  cluster_.Send(ApplicationUpdate{.added = {std::move(entry)}});
}

void RandomShim::AddGang() {
  const std::string id = absl::StrCat("gang", Below(5));
  cluster_.Send(
      ApplicationUpdate{.removed = {{.partition = kPartition, .id = id}}});

  NewApplication entry = MakeApp(
      id, AnyOf(Words{"root.p.x", "root.p.y", "root.q.x", "root.r"}),
      {.user = id, .tags = {{kDisruptionTag, OneIn(2) ? "all" : "single"}}});
  entry.partition = kPartition;
  if (machines_) AddRandomLevels(entry.tags);
  entry.gang = {.timeout = absl::Seconds(3 + Below(40)), .hard = OneIn(2)};
  if (OneIn(4)) entry.gang.timeout = absl::ZeroDuration();
  std::vector<AllocationEntry> members = {RandomAsk(id)};
  for (int more = 1 + Below(3); more > 0; --more)
    members.push_back(OneIn(4) ? RandomAsk(id) : members.back());
  for (AllocationEntry& member : members) {
    member.key = absl::StrCat("ph", ++keys_);
    member.traits.placeholder = true;
    AskDetails details =
        member.details != nullptr ? *member.details : AskDetails();
    details.task_group = OneIn(5) ? "driver" : "workers";
    member.details = std::make_shared<AskDetails>(details);
    for (const auto& [type, amount] : *member.size)
      entry.gang.placeholder_ask[type] += amount * member.count;
  }
  if (OneIn(10)) members.pop_back();
  if (OneIn(12)) entry.gang.placeholder_ask.clear();

  cluster_.Send(ApplicationUpdate{.added = {std::move(entry)}});
  for (AllocationEntry& member : members) {
    if (OneIn(14) && member.dialect == Dialect::kAllocations)
      member.node = RandomNode();
    Send(std::move(member));
    if (OneIn(2)) cluster_.Settle();
  }
}

void RandomShim::AddAsks() {
  AllocationEntry entry = RandomAsk(OneIn(12) ? absl::StrCat("gang", Below(5))
                                              : RandomApplication());
  for (int count = 1 + Below(3); count > 0; --count) {
    Send(entry);
    entry.key = absl::StrCat("k", ++keys_);
  }
}

void RandomShim::AddRealAsk() {
  std::vector<const Placed*> placeholders;
  for (const auto& [name, task] : running_) {
    if (task.placed.traits.placeholder) placeholders.push_back(&task.placed);
  }
  const Placed* model =
      placeholders.empty() || OneIn(6) ? nullptr : AnyOf(placeholders);
  AllocationEntry entry = RandomAsk(
      model != nullptr ? model->application : absl::StrCat("gang", Below(5)));
  if (model != nullptr && !OneIn(5)) entry.size = model->size;
  AskDetails details = entry.details != nullptr ? *entry.details : AskDetails();
  details.task_group =
      model != nullptr ? model->details->task_group : "workers";
  if (OneIn(4)) details.tags = {{kRequiredNodeTag, RandomNode()}};
  entry.details = std::make_shared<AskDetails>(details);
  Send(std::move(entry));
}

void RandomShim::Replay() {
  if (OneIn(4))
    return Send(
        MakeForeign(absl::StrCat("f", Below(2)), RandomNode(), "vcore=1"));
  AllocationEntry entry = RandomAsk(RandomApplication());
  entry.count = 1;
  entry.dialect = Dialect::kAllocations;
  entry.node = RandomNode();
  if (!running_.empty() && OneIn(3)) {
    // A resize or a move.
    const auto& [name, task] = AnyOf(running_);
    std::tie(entry.application, entry.key, entry.id) = name;
    if (OneIn(2)) entry.node = task.placed.node;
  }
  if (OneIn(4)) {
    auto details = entry.details == nullptr
                       ? std::make_shared<AskDetails>()
                       : std::make_shared<AskDetails>(*entry.details);
    details->tags.emplace_back(OneIn(2) ? kStoppingTag : kProtectedTag,
                               OneIn(4) ? "false" : "true");
    entry.details = std::move(details);
  } else if (machines_ && OneIn(2)) {
    entry.details = std::make_shared<AskDetails>(AskDetails{
        .tags = {{kDevicesTag,
                  AnyOf(Words{"gpu=0", "gpu=1", "gpu=0,1", "gpu=7"})}}});
  }
  Send(std::move(entry));
}

void RandomShim::Release() {
  if (outside_ != nullptr && OneIn(8)) {
    CatchUp();
    if (running_.empty()) return;
    const auto [application, key, id] = Name(AnyOf(running_).first);
    std::erase_if(running_,
                  [name = Name(application, key, id)](const auto& entry) {
                    return Matches(name, entry.first);
                  });
    return cluster_.Send(
        AllocationUpdate{.releases = {{.partition = kPartition,
                                       .application = application,
                                       .key = key,
                                       .id = id,
                                       .take_back = true}}});
  }
  if (!running_.empty() && !OneIn(4))
    return SendRelease(Name(AnyOf(running_).first), Termination::kStoppedByRm);
  const std::string application =
      OneIn(3) ? absl::StrCat("gang", Below(5)) : RandomApplication();
  const std::string key =
      OneIn(6) ? "" : absl::StrCat(OneIn(4) ? "ph" : "k", keys_ - Below(10));
  if (OneIn(4)) {
    cluster_.Send(AllocationUpdate{.releases = {{.partition = kPartition,
                                                 .application = application,
                                                 .key = key,
                                                 .pending_only = true}}});
  } else {
    SendRelease({application, key, ""}, OneIn(5)
                                            ? Termination::kPlaceholderReplaced
                                            : Termination::kStoppedByRm);
  }
}

void RandomShim::Confirm() {
  std::vector<std::pair<Name, Termination>> owed;
  for (const auto& [name, task] : running_) {
    if (task.recalled && !task.stuck) owed.emplace_back(name, *task.recalled);
  }
  if (owed.empty()) return;
  const auto& [name, termination] = AnyOf(owed);
  SendRelease(name,
              OneIn(10) ? static_cast<Termination>(Below(4)) : termination);
  if (OneIn(5)) SendRelease(name, termination);
}

void RandomShim::Act() {
  const int roll = Below(100);
  if (roll < 20) {
    AddAsks();
  } else if (roll < 36) {
    Release();
  } else if (roll < 52) {
    Confirm();
  } else if (roll < 64) {
    cluster_.Advance(absl::Milliseconds(100 * Below(30)));
  } else if (roll < 72) {
    AddRealAsk();
  } else if (roll < 78) {
    AddGang();
  } else if (roll < 83) {
    AddApplication(RandomApplication());
  } else if (roll < 87) {
    Replay();
  } else if (roll < 91) {
    ChangeNode();
  } else if (roll < 95) {
    CreateNode(RandomNode());
  } else if (roll < 96) {
    RemoveNode();
  } else if (roll < 99) {
    cluster_.Send(ApplicationUpdate{
        .removed = {{.partition = kPartition, .id = RandomApplication()}}});
  } else {
    cluster_.Reload(RandomQueues());
  }
  // Under load, several requests are applied before anything is scheduled.
  if (!OneIn(4)) cluster_.Settle();
  Listen(/*answer=*/outside_ != nullptr && OneIn(3));
  if (outside_ != nullptr) outside_->Act(cluster_);
  if (outside_ == nullptr || OneIn(6)) {
    CatchUp();
    CompareBooks();
  }

  // Reading why asks wait must change no decision.
  if (OneIn(4))
    ViewApplication(cluster_.partition(), OneIn(2)
                                              ? RandomApplication()
                                              : absl::StrCat("gang", Below(5)));
}

void RandomShim::Administer() {
  const auto kind = static_cast<ControlKind>(Below(OneIn(3) ? 6 : 5));
  const Words queues = {"root.p",   "root.p.x", "root.p.y",
                        "root.q.x", "root.r",   "root.p.new"};
  Control wanted{
      {"", kind,
       kind == ControlKind::kCordon  ? RandomNode()
       : kind == ControlKind::kPause ? AnyOf(queues)
       : OneIn(3)                    ? absl::StrCat("gang", Below(5))
                                     : RandomApplication()},
      ControlTerms{.priority = Below(5) - 2, .queue = AnyOf(queues)}};
  const Partition& partition = cluster_.partition();
  if (!partition.controls->empty() && OneIn(2)) {
    const ControlKey& key = AnyOf(*partition.controls).first;
    if (key.kind < ControlKind::kMove) wanted = {key};
  }
  const absl::StatusOr<Control> control =
      ResolveControl({&partition}, *partition.controls, wanted);
  if (control.ok()) cluster_.Send(*control);
}

int64_t RandomShim::Behave(absl::Duration duration) {
  const int64_t before = victims_;
  for (const absl::Time end = cluster_.now() + duration;
       cluster_.now() < end;) {
    for (const auto& [name, task] : std::map(running_)) {
      if (!task.recalled) continue;
      SendRelease(name, *task.recalled);
      const Placed& victim = task.placed;
      if (task.recalled == Termination::kPreempted) {
        Send(AllocationEntry{.application = victim.application,
                             .key = absl::StrCat("k", ++keys_),
                             .size = victim.size,
                             .details = victim.details,
                             .traits = victim.traits});
      }
      cluster_.Settle();
    }
    cluster_.Advance(absl::Seconds(1));
    CatchUp();
    CompareBooks();
  }
  return victims_ - before;
}

void RandomShim::Send(NodeEntry entry) {
  entry.partition = kPartition;
  cluster_.Send(NodeUpdate{.nodes = {std::move(entry)}});
}

void RandomShim::Send(AllocationEntry entry) {
  entry.partition = kPartition;
  cluster_.Send(AllocationUpdate{.allocations = {std::move(entry)}});
}

void RandomShim::SendRelease(const Name& name, Termination termination) {
  // A confirmation has no echo, so it must not cross a placement.
  Listen(/*answer=*/termination != Termination::kStoppedByRm);
  const auto& [application, key, id] = name;
  std::erase_if(running_, [&name](const auto& entry) {
    return Matches(name, entry.first);
  });
  cluster_.Send(AllocationUpdate{.releases = {{.partition = kPartition,
                                               .application = application,
                                               .key = key,
                                               .id = id,
                                               .termination = termination}}});
}

void RandomShim::Listen(bool answer) {
  for (;;) {
    for (Reply& reply : cluster_.TakeReplies())
      unheard_.push_back(std::move(reply));
    if (unheard_.empty()) return;
    const Reply reply = unheard_.front();
    const auto* proposal = std::get_if<Proposal>(&reply);
    const auto* question = std::get_if<Question>(&reply);
    if (!answer && (proposal != nullptr || question != nullptr)) return;
    unheard_.pop_front();
    if (question != nullptr) outside_->Answer(*question, cluster_);
    if (proposal == nullptr) {
      Hear(reply);
    } else {
      for (const Placed& taken : outside_->Answer(*proposal, cluster_))
        Hear(taken);
    }
  }
}

void RandomShim::CatchUp() {
  Listen(/*answer=*/true);
  for (int rounds = 0; outside_ != nullptr; ++rounds) {
    cluster_.Settle();
    const bool owed = outside_->ServeTokens(cluster_, /*all=*/true) ||
                      cluster_.partition().predicates.has_open_calls();
    Listen(/*answer=*/true);
    if (!owed) return outside_->CompareTokens(cluster_);
    if (rounds == 1000) throw std::runtime_error("the questions do not end");
  }
}

void RandomShim::Hear(const Reply& reply) {
  if (const auto* placed = std::get_if<Placed>(&reply))
    running_[{placed->application, placed->key, placed->id}].placed = *placed;
  const auto* released = std::get_if<Released>(&reply);
  if (released == nullptr || released->counted_ask) return;
  const auto found =
      running_.find({released->application, released->key, released->id});
  if (found == running_.end()) return;
  if (released->termination == Termination::kStoppedByRm) {
    running_.erase(found);
    return;
  }
  found->second.recalled = released->termination;
  found->second.stuck = OneIn(8);
  victims_ += released->termination == Termination::kPreempted ? 1 : 0;
}

void RandomShim::CompareBooks() {
  using Entry = std::pair<Name, std::string>;
  std::set<Entry> told;
  for (const auto& [name, task] : running_)
    told.emplace(name, task.placed.node);
  std::set<Entry> booked;
  for (const auto& [id, node] : cluster_.partition().nodes) {
    for (const Allocation* one : node->allocations) {
      if (one->application != nullptr)
        booked.emplace(Name(one->application->id, one->key, one->rare->id), id);
    }
  }
  std::vector<Entry> different;
  std::ranges::set_symmetric_difference(told, booked,
                                        std::back_inserter(different));
  if (different.empty()) return;
  const auto& [name, node] = different.front();
  throw std::runtime_error(absl::StrCat(
      absl::StrJoin(name, "/"), " on ", node, " is known only to the ",
      told.contains(different.front()) ? "shim" : "scheduler"));
}

}  // namespace berth::testing
