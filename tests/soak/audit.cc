#include "tests/soak/audit.h"

#include <algorithm>
#include <set>
#include <variant>
#include <vector>

#include "absl/strings/str_join.h"
#include "scheduler/books/partition.h"
#include "scheduler/views/invariants.h"
#include "tests/reference/scheduler.h"

namespace berth::soak {
namespace {

std::vector<const Partition*> PartitionsOf(Site& site, const std::string& rm) {
  return site.server->dispatcher.cluster().Partitions(rm);
}

// The partition of a node or an application, or null.
const Partition* HomeOf(Site& site, const Books& books, const std::string& id) {
  for (const Partition* partition : PartitionsOf(site, books.rm)) {
    if (partition->name == PartitionOf(id)) return partition;
  }
  return nullptr;
}

// With `absent` for the types that it does not name.
Amounts AmountsOf(const Partition& partition, const Resource& resource,
                  int64_t absent = 0) {
  Amounts amounts = {absent, absent, absent};
  for (const auto& [type, amount] : resource)
    amounts.at(std::ranges::find(kTypes, partition.types.name(type)) -
               kTypes.begin()) = amount;
  return amounts;
}

// In some type of `size`.
bool Exceeds(const Amounts& used, const Amounts& limit, const Amounts& size) {
  for (size_t i = 0; i < size.size(); ++i) {
    if (size[i] > 0 && used[i] > limit[i]) return true;
  }
  return false;
}

Amounts OccupiedOn(const Machine& machine) {
  Amounts occupied = machine.occupied;
  for (const auto& [key, size] : machine.foreign) AddTo(occupied, size);
  return occupied;
}

// Of its tasks on `node`, or with "" of all.
Amounts UsageOf(const App& application, const std::string& node) {
  Amounts used = {};
  for (const auto& [key, work] : application.work) {
    for (const auto& [id, task] : work.tasks) {
      if (node.empty() || task.node == node) AddTo(used, task.size);
    }
  }
  return used;
}

void CheckQuotas(const Partition& partition, const Books& books,
                 const Application& own, const Work& work, const Task& task) {
  const auto check = [&](const Resource& max, const std::string& name,
                         const auto& counts) {
    if (max.empty()) return;
    Amounts used = {};
    for (const auto& [id, application] : books.applications) {
      const Application* other = partition.FindApplication(id);
      if (other != nullptr && counts(*other))
        AddTo(used, UsageOf(application, ""));
    }
    Require(!Exceeds(used, AmountsOf(partition, max, INT64_MAX), task.size),
            "shim: placing ", work.key, " of ", books.rm,
            " overfills the quota of ", name);
  };
  for (const Queue* queue = own.queue; !queue->is_root();
       queue = queue->parent) {
    check(*queue->own_max, queue->path, [queue](const Application& other) {
      const Queue* above = other.queue;
      while (above != nullptr && above != queue) above = above->parent;
      return above != nullptr;
    });
  }
  for (const Account* account : own.accounts) {
    check(*account->max, account->name, [account](const Application& other) {
      return std::ranges::count(other.accounts, account) > 0;
    });
  }
}

void CompareNode(const Partition* partition, const Books& books,
                 const std::string& id, const Machine& machine) {
  const Node* node = partition == nullptr ? nullptr : partition->FindNode(id);
  const auto agree = [&](bool holds, const char* what) {
    Require(holds, "books: ", books.rm, " and the scheduler differ on ", what,
            " node ", id);
  };
  agree(node != nullptr, "the existence of");
  agree(AmountsOf(*partition, *node->capacity) == machine.capacity,
        "the capacity of");
  agree(AmountsOf(*partition, node->occupied) == OccupiedOn(machine),
        "the foreign work on");
  agree(node->schedulable != machine.drained, "the draining of");
}

// Returns how many of the scheduler's records have that key.
size_t CompareWork(const Partition* partition, const Books& books,
                   const Application* application, Work& work) {
  const auto agree = [&](bool holds, const char* what) {
    Require(holds, "books: ", books.rm, " and the scheduler differ on ", what,
            " ", work.application, "/", work.key);
  };
  std::vector<Allocation*> all;
  if (application != nullptr) all = application->allocations.WithKey(work.key);
  std::map<std::string, Task> former;
  if (work.doubt == Doubt::kAll) former.swap(work.tasks);
  int pending = 0;
  size_t placed = 0;
  for (const Allocation* one : all) {
    const Amounts size = AmountsOf(*partition, one->size());
    if (!work.terms.counted || one->pending()) {
      if (work.doubt == Doubt::kAll) work.size = size;
      agree(size == work.size || work.terms.counted, "the size of");
    }
    if (!one->placed()) {
      pending += one->replacing() ? 1 : one->remaining;
      continue;
    }
    ++placed;
    if (work.doubt == Doubt::kAll) {
      Task& task = work.tasks[one->id] = former[one->id];
      task.node = one->node->id;
      task.size = size;
      if (one->departure != Departure::kNone &&
          task.recall == si::v1::UNKNOWN_TERMINATION_TYPE)
        task.recall = si::v1::STOPPED_BY_RM;
    }
    const auto task = work.tasks.find(one->id);
    agree(task != work.tasks.end(), "what is placed of");
    agree(task->second.node == one->node->id && task->second.size == size,
          "the node or size of");
    agree(one->departure == Departure::kNone ||
              task->second.recall != si::v1::UNKNOWN_TERMINATION_TYPE,
          "the recall of");
  }
  agree(placed == work.tasks.size(), "what runs of");
  if (work.doubt < Doubt::kPending) {
    agree(pending == work.pending, "what is pending of");
    agree(work.echoes.empty(), "a replay of");
  }
  work.pending = pending;
  work.echoes.clear();
  work.doubt = Doubt::kNone;
  return all.size();
}

void CompareApplication(const Partition* partition, const Books& books,
                        const std::string& id, App& own) {
  const Application* application =
      partition == nullptr ? nullptr : partition->FindApplication(id);
  if (std::exchange(own.doubted, false)) own.live = application != nullptr;
  Require(own.live == (application != nullptr), "books: ", books.rm,
          " and the scheduler differ on the existence of ", id);
  size_t records = 0;
  for (auto& [key, work] : own.work)
    records += CompareWork(partition, books, application, work);
  Require(!own.live || records == application->allocations.size(),
          "books: the scheduler has work of ", id, " that ", books.rm,
          " has not");
  std::erase_if(own.work,
                [](const auto& entry) { return entry.second.empty(); });
}

bool IsUncharged(const Queue& queue) {
  return queue.allocated.empty() && queue.pending.empty() &&
         queue.preempting.empty() && queue.promised.empty() &&
         std::ranges::all_of(queue.accounts,
                             [](const auto& account) {
                               return account.second.allocated.empty();
                             }) &&
         std::ranges::all_of(queue.children, [](const auto& child) {
           return IsUncharged(*child.second);
         });
}

}  // namespace

void CheckPartitions(Site& site) {
  for (const Partition* partition :
       site.server->dispatcher.cluster().Partitions()) {
    site.stage.Count("check: a partition's invariants");
    const std::vector<std::string> faults = CheckInvariants(*partition);
    if (!faults.empty())
      Fail(absl::StrCat("invariants: ", partition->qualified_name, ": ",
                        absl::StrJoin(faults, "; ")));
  }
}

void CheckPlacement(Site& site, const Books& books, const Work& work,
                    const Task& task) {
  // A real ask takes over its placeholder's room, whatever the limits are now.
  if (!work.terms.task_group.empty() && !work.terms.placeholder) return;
  if (!books.nodes_forced) {
    site.stage.Count("check: a placement against its node");
    const auto machine = books.nodes.find(task.node);
    Require(machine != books.nodes.end(), "shim: ", books.rm, " has no node ",
            task.node);
    Amounts used = OccupiedOn(machine->second);
    for (const auto& [id, application] : books.applications)
      AddTo(used, UsageOf(application, task.node));
    Require(!Exceeds(used, machine->second.capacity, task.size),
            "shim: placing ", work.key, " of ", books.rm, " overfills node ",
            task.node);
  }
  if (books.quotas_forced) return;
  const Partition* partition = HomeOf(site, books, work.application);
  const Application* application =
      partition == nullptr ? nullptr
                           : partition->FindApplication(work.application);
  if (application == nullptr) return;
  site.stage.Count("check: a placement against its quotas");
  CheckQuotas(*partition, books, *application, work, task);
}

bool IsAtRest(Site& site, const std::string& rm) {
  return site.server->loop.waiting() == 0 &&
         std::ranges::all_of(PartitionsOf(site, rm),
                             [](const Partition* partition) {
                               return partition->waiting_replays.empty() &&
                                      partition->user_look_ups.empty() &&
                                      !partition->predicates.has_open_calls() &&
                                      !partition->tokens.has_requests();
                             });
}

bool HasNode(Site& site, const Books& books, const std::string& id) {
  const Partition* partition = HomeOf(site, books, id);
  return partition != nullptr && partition->FindNode(id) != nullptr;
}

void CompareBooks(Site& site, Books& books) {
  site.stage.Count("check: a shim's books against the scheduler's");
  const Partition* usual = HomeOf(site, books, "");
  const Partition* extra = HomeOf(site, books, "x");
  std::erase_if(books.nodes,
                [](const auto& node) { return !node.second.live; });
  for (const auto& [id, machine] : books.nodes)
    CompareNode(id.starts_with('x') ? extra : usual, books, id, machine);
  for (auto& [id, application] : books.applications)
    CompareApplication(id.starts_with('x') ? extra : usual, books, id,
                       application);
  std::erase_if(books.applications,
                [](const auto& one) { return !one.second.live; });

  size_t records = 0;
  for (const Partition* partition : {usual, extra}) {
    if (partition != nullptr)
      records += partition->nodes.size() + partition->applications.size();
  }
  Require(records == books.nodes.size() + books.applications.size(),
          "books: the scheduler has a node or application that ", books.rm,
          " has not");
  books.nodes_forced = books.quotas_forced = false;
}

bool CompareTokens(Site& site, const std::string& rm, absl::Time lapse_by) {
  if (site.settings.pools.empty()) return true;
  const absl::Time now = site.stage.now();
  // What has failed is tried again twice a second.
  if (!site.server->tokens_at_rest() ||
      now < site.store.last_trouble() + absl::Seconds(1))
    return false;
  site.stage.Count("check: the store's tokens against what runs");

  std::set<std::pair<std::string, std::string>> needed;
  for (const Partition* partition : PartitionsOf(site, rm)) {
    for (const auto& [id, application] : partition->applications) {
      for (const Allocation* one : application->allocations.All()) {
        if (!NeedsToken(*one) || (one->pending() && !one->has_token)) continue;
        const TokenScope& scope = one->shape->terms.scope;
        needed.emplace(
            scope.pool,
            absl::StrCat("ex:", scope.project, ":", scope.domain, ":berth-",
                         partition->qualified_name, "/", id, "/", one->key));
      }
    }
  }
  const std::string own = absl::StrCat("[", rm, "]");
  for (const auto& [pool, leases] : site.store.pools()) {
    for (const auto& [token, ends] : leases) {
      if (ends <= now || token.find(own) == std::string::npos) continue;
      Require(needed.erase({pool, token}) > 0 || now < lapse_by,
              "tokens: ", token, " has leaked");
    }
  }
  if (!needed.empty())
    Fail(absl::StrCat("tokens: work runs without ", needed.begin()->second));
  return true;
}

std::string FindUndone(Site& site, const std::string& rm) {
  for (const Partition* partition : PartitionsOf(site, rm)) {
    const std::optional<Decision> decision =
        reference::FindDecision(*partition, site.stage.now());
    if (!decision.has_value()) continue;
    std::string subject;
    std::visit(
        [&](const auto& one) {
          if constexpr (requires { one.ask; })
            subject = absl::StrCat(" for ", one.ask->key);
        },
        *decision);
    return absl::StrCat("a decision of kind ", decision->index(), subject,
                        " in ", partition->qualified_name);
  }
  return "";
}

void CheckNothingIsCharged(Site& site, const std::string& rm) {
  for (const Partition* partition : PartitionsOf(site, rm)) {
    const bool nodes_free =
        std::ranges::all_of(partition->nodes, [](const auto& node) {
          return node.second->allocated.empty() &&
                 node.second->reservations.empty();
        });
    Require(nodes_free && IsUncharged(partition->root) &&
                partition->ledger.allocations() == 0,
            "zero: ", partition->qualified_name, " still charges something");
  }
}

void CheckNothingIsLeft(Site& site, const std::string& rm) {
  for (const Partition* partition : PartitionsOf(site, rm)) {
    // This bounded cache keeps shapes until a node is removed, and there may
    // have been none.
    partition->victim_cache.Clear();
    const auto none = [&](bool holds, const char* what) {
      Require(holds, "zero: ", partition->qualified_name, " still has ", what);
    };
    none(partition->root.total.empty(), "capacity");
    none(partition->root.running == 0, "a running application");
    none(partition->foreign.empty(), "foreign work");
    none(partition->shapes.size() == 0, "a shape");
    none(partition->predicates.size() == 0, "predicate state");
    none(partition->shared.waiting_entries == 0, "a waiting entry");
    none(partition->shared.pending + partition->shared.placed == 0,
         "a count of asks or allocations");
  }
}

}  // namespace berth::soak
