#include "tests/soak/audit.h"

#include <algorithm>
#include <set>
#include <variant>
#include <vector>

#include "absl/strings/str_join.h"
#include "scheduler/books/partition.h"
#include "scheduler/views/invariants.h"
#include "tests/reference/machine_laws.h"
#include "tests/reference/scheduler.h"

namespace berth::soak {
namespace {

std::vector<const Partition*> PartitionsOf(Site& site, const std::string& rm) {
  return site.server->dispatcher.cluster().Partitions(rm);
}

// The partition of a node or an application, or null.
const Partition* HomeOf(const std::vector<const Partition*>& partitions,
                        const std::string& id) {
  for (const Partition* partition : partitions) {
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

// Of what it has on `node`, or with "" on all.
Amounts UsageOf(const Books::Keys& keys, const std::string& node) {
  Amounts used = {};
  for (const auto& [name, key] : keys) {
    for (const Books::Piece& piece : key.pieces) {
      if (node.empty() || piece.node == node) AddTo(used, piece.size);
    }
  }
  return used;
}

void CheckNodeRoom(const Books& books, const Books::Piece& piece) {
  const Machine& machine = books.nodes().at(piece.node);
  Amounts used = OccupiedOn(machine);
  for (const auto& [id, keys] : books.applications())
    AddTo(used, UsageOf(keys, piece.node));
  Require(!Exceeds(used, machine.capacity, piece.size),
          "shim: a placement overfills node ", piece.node);
}

void CheckQuotas(const Partition& partition, const Books& books,
                 const Application& own, const Books::Piece& piece) {
  const auto check = [&](const Resource& max, const std::string& name,
                         const auto& counts) {
    if (max.empty()) return;
    Amounts used = {};
    for (const auto& [id, application] : books.applications()) {
      const Application* other = partition.FindApplication(id);
      if (other != nullptr && counts(*other))
        AddTo(used, UsageOf(application, ""));
    }
    Require(!Exceeds(used, AmountsOf(partition, max, INT64_MAX), piece.size),
            "shim: a placement of ", own.id, " overfills the quota of ", name);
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

void Agree(bool holds, const char* what, const std::string& name) {
  Require(holds, "books: the shim and the scheduler differ on ", what, " ",
          name);
}

void CompareNode(const Partition* partition, const std::string& id,
                 const Machine& machine) {
  const Node* node = partition == nullptr ? nullptr : partition->FindNode(id);
  Agree(node != nullptr, "the existence of node", id);
  Agree(AmountsOf(*partition, *node->capacity) == machine.capacity,
        "the capacity of", id);
  Agree(AmountsOf(*partition, node->occupied) == OccupiedOn(machine),
        "the foreign work on", id);
  Agree(node->schedulable != machine.drained, "the draining of", id);
}

si::v1::TerminationType RecallOf(const Allocation& one) {
  if (one.is_victim()) return si::v1::PREEMPTED_BY_SCHEDULER;
  if (one.departure == Departure::kReplaced)
    return si::v1::PLACEHOLDER_REPLACED;
  return one.departure == Departure::kTimedOut
             ? si::v1::TIMEOUT
             : si::v1::UNKNOWN_TERMINATION_TYPE;
}

// Returns how many of the scheduler's entries have that key.
size_t CompareKey(const Partition& partition, const Application& application,
                  const std::string& name, const Books::Key& key) {
  const std::vector<Allocation*> all = application.allocations.WithKey(name);
  int pending = 0;
  size_t placed = 0;
  for (const Allocation* one : all) {
    const Amounts size = AmountsOf(partition, one->size());
    if (!one->announced()) {
      pending += std::max(one->remaining, 1);
      Agree(size == key.size, "the size of", name);
      continue;
    }
    ++placed;
    const auto piece =
        std::ranges::find(key.pieces, one->rare->id, &Books::Piece::id);
    Agree(piece != key.pieces.end(), "what is placed of", name);
    Agree(piece->node == one->node->id && piece->size == size,
          "the node or size of", name);
    Agree(piece->recall == RecallOf(*one), "the recall of", name);
    Agree(piece->proposal ==
              (one->is_held() ? partition.predicates.SeatOf(*one).proposal : 0),
          "the proposal of", name);
  }
  Agree(placed == key.pieces.size(), "what runs of", name);
  Agree(pending == key.pending, "what is pending of", name);
  return all.size();
}

void CompareBooks(const Books& books,
                  const std::vector<const Partition*>& partitions) {
  for (const auto& [id, machine] : books.nodes())
    CompareNode(HomeOf(partitions, id), id, machine);
  for (const auto& [id, keys] : books.applications()) {
    const Partition* partition = HomeOf(partitions, id);
    const Application* application =
        partition == nullptr ? nullptr : partition->FindApplication(id);
    Agree(application != nullptr, "the existence of application", id);
    size_t entries = 0;
    for (const auto& [name, key] : keys)
      entries += CompareKey(*partition, *application, name, key);
    Agree(entries == application->allocations.size(), "the keys of", id);
  }
  size_t waiting = books.waiting_replays().size();
  for (const auto& [id, deferred] : books.unanswered()) {
    const Partition* partition = HomeOf(partitions, id);
    Agree(partition != nullptr && partition->user_look_ups.Awaits(id),
          "the answer to application", id);
    waiting += deferred.size();
  }
  size_t things = 0;
  for (const Partition* partition : partitions) {
    things += partition->nodes.size() + partition->applications.size() +
              partition->user_look_ups.all().size();
    Agree(partition->shared.waiting_entries == waiting,
          "the entries that wait in", partition->qualified_name);
  }
  Agree(things == books.nodes().size() + books.applications().size() +
                      books.unanswered().size(),
        "the number of nodes and", "applications");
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

void SettleAndCompare(Stage& stage, Books& books,
                      absl::Span<const v1::Notice* const> notices,
                      SessionProgress progress,
                      const std::vector<const Partition*>& partitions,
                      bool same_limits) {
  books.Settle(
      notices, progress,
      [&](const std::string& id, const Books::Piece& piece, bool same_since) {
        stage.Count("check: a placement against its node");
        CheckNodeRoom(books, piece);
        const Partition* partition = HomeOf(partitions, id);
        const Application* application =
            partition == nullptr ? nullptr : partition->FindApplication(id);
        if (!same_limits || !same_since || application == nullptr) return;
        stage.Count("check: a placement against its quotas");
        CheckQuotas(*partition, books, *application, piece);
      });
  stage.Count("check: a shim's books against the scheduler's");
  CompareBooks(books, partitions);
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
        for (const AskToken& token :
             TokensOf(one->shape->terms.scope,
                      absl::StrCat(partition->qualified_name, "/", id, "/",
                                   one->key)))
          needed.emplace(token.pool,
                         absl::StrCat("ex:", token.project, ":", token.domain,
                                      ":berth-", token.name));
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
    if (site.traits.machines) {
      reference::Tally unread;
      const Allocation* ask =
          reference::FindFitting(*partition, site.stage.now(), unread);
      if (ask != nullptr) return absl::StrCat("a placement of ", ask->key);
      continue;
    }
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
