#include <algorithm>
#include <utility>

#include "tests/soak/books.h"
#include "tests/soak/messages.h"
#include "tests/soak/stage.h"

namespace berth::soak {
namespace {

using Entry = Books::Entry;
using Key = Books::Key;
using Piece = Books::Piece;
using Release = Books::Release;

template <typename Wire, typename Tags>
Entry EntryOf(const Wire& wire, const Tags& tags, const si::v1::Resource& size,
              uint64_t request) {
  return {.application = wire.applicationid(),
          .key = wire.allocationkey(),
          .terms = {.placeholder = wire.placeholder(),
                    .in_task_group = !wire.taskgroupname().empty(),
                    .needs_token = tags.contains("berth.io/pool"),
                    .pending = 1,
                    .size = ReadAmounts(size)},
          .request = request};
}

Entry EntryOf(const si::v1::Allocation& wire, uint64_t request) {
  Entry entry =
      EntryOf(wire, wire.allocationtags(), wire.resourceperalloc(), request);
  entry.id = wire.uuid();
  entry.node = wire.nodeid();
  entry.terms.counted = !entry.id.empty();
  entry.stopping = wire.allocationtags().contains("berth.io/stopping");
  return entry;
}

Entry EntryOf(const si::v1::AllocationAsk& wire, uint64_t request) {
  Entry entry = EntryOf(wire, wire.tags(), wire.resourceask(), request);
  entry.terms.counted = true;
  entry.terms.pending = wire.maxallocations();
  return entry;
}

Release ReleaseIn(const si::v1::AllocationRelease& wire, bool take_back) {
  return {.application = wire.applicationid(),
          .key = wire.allocationkey(),
          .id = wire.uuid(),
          .type = wire.terminationtype(),
          .take_back = take_back};
}

// Whether the release is of that work.
bool Names(const Release& release, const std::string& key,
           const std::string& id) {
  return release.id.empty() ? release.key.empty() || release.key == key
                            : release.id == id;
}

// Returns whether it is pending again. It is not if it is being stopped for
// good, or its ask has been withdrawn or waits with another size.
bool PutBack(const Piece& piece, Key& key) {
  if (piece.unwanted ||
      (piece.recalled() && piece.recall != si::v1::PREEMPTED_BY_SCHEDULER) ||
      (key.pending > 0 && key.size != piece.size))
    return false;
  key.size = piece.size;
  ++key.pending;
  return true;
}

// A replay is dropped if its work is released, and its name used again, before
// the application is answered.
bool IsOutlived(const Books::Deferred& deferred, size_t index) {
  const auto* replay = std::get_if<Entry>(&deferred[index]);
  if (replay == nullptr || replay->node.empty()) return false;
  const auto same = [&](const auto& other) {
    return other.id == replay->id &&
           (!other.id.empty() || other.key == replay->key);
  };
  bool released = false;
  for (const auto& later : absl::MakeConstSpan(deferred).subspan(index + 1)) {
    if (const auto* release = std::get_if<Release>(&later)) {
      released |=
          !release->pending_only &&
          (same(*release) || (release->key.empty() && release->id.empty()));
    } else if (released && same(std::get<Entry>(later))) {
      return true;
    }
  }
  return false;
}

// The work that `deferred` would leave on `node`.
std::vector<Release> ReleasesOfWorkOn(const std::string& node,
                                      const Books::Deferred& deferred) {
  std::vector<Release> there;
  for (const auto& one : deferred) {
    const auto* entry = std::get_if<Entry>(&one);
    if (entry != nullptr ? entry->node.empty()
                         : std::get<Release>(one).pending_only)
      continue;
    const auto [key, id] = std::visit(
        [](const auto& any) { return std::pair(any.key, any.id); }, one);
    std::erase_if(there, [&](const Release& work) {
      return id.empty() ? key.empty() || (work.id.empty() && work.key == key)
                        : work.id == id;
    });
    if (entry != nullptr && entry->node == node)
      there.push_back(
          {.application = entry->application, .key = key, .id = id});
  }
  return there;
}

}  // namespace

void Books::Apply(const v1::Request& request) {
  for (const auto& node : request.nodes().nodes()) Apply(node);
  Apply(request.applications());
  const si::v1::AllocationRequest& update = request.allocations();
  for (const auto& entry : update.allocations())
    Apply(EntryOf(entry, progress_.handled));
  for (const auto& entry : update.asks())
    Apply(EntryOf(entry, progress_.handled));
  for (const auto& entry : update.releases().allocationaskstorelease())
    Apply(Release{.application = entry.applicationid(),
                  .key = entry.allocationkey(),
                  .pending_only = true});
  for (const auto& entry : update.releases().allocationstorelease())
    Apply(ReleaseIn(entry, /*take_back=*/false));
  for (const auto& entry : request.take_back().allocations())
    Apply(ReleaseIn(entry, /*take_back=*/true));
  for (const v1::Answer& answer : request.answers().answers()) Apply(answer);
}

void Books::Apply(const si::v1::NodeInfo& node) {
  using si::v1::NodeInfo;
  const std::string& id = node.nodeid();
  if (verdicts_.rejected_nodes.contains(id)) return;
  if (node.action() == NodeInfo::DECOMISSION) return RemoveNode(id);

  Machine& machine = nodes_[id];
  const bool is_new = !std::exchange(machine.live, true);
  Require(is_new == verdicts_.accepted_nodes.contains(id), "books: node ", id,
          " has the wrong answer");
  if (node.action() != NodeInfo::UPDATE)
    machine.drained = node.action() == NodeInfo::CREATE_DRAIN ||
                      node.action() == NodeInfo::DRAIN_NODE;
  if (!node.has_schedulableresource()) return;
  ++forcings_;
  machine.capacity = ReadAmounts(node.schedulableresource());
  machine.occupied = ReadAmounts(node.occupiedresource());
  if (!is_new) return;

  for (const Entry& entry : std::vector(waiting_)) {
    if (entry.node == id && (entry.application.empty() ||
                             applications_.contains(entry.application)))
      Apply(entry);
  }
  for (const auto& existing : node.existingallocations()) {
    Entry entry = EntryOf(existing, progress_.handled);
    entry.echo = false;
    Apply(entry);
  }
}

void Books::RemoveNode(const std::string& id) {
  if (nodes_.erase(id) == 0) return;
  for (auto& [application, keys] : applications_) {
    for (auto& [name, key] : keys) {
      for (const Piece& piece : std::exchange(key.pieces, {})) {
        if (piece.node != id) {
          key.pieces.push_back(piece);
        } else if (piece.proposal == 0) {
          due_releases_.emplace(application, name, piece.id);
        } else {
          orphans_.push_back({{application, name, piece.id},
                              piece.proposal,
                              piece.index,
                              PutBack(piece, key)});
        }
      }
    }
  }
  for (auto& [application, deferred] : unanswered_) {
    for (Release& release : ReleasesOfWorkOn(id, deferred))
      deferred.emplace_back(std::move(release));
    std::erase_if(deferred, [&](const auto& one) {
      return std::holds_alternative<Entry>(one) &&
             std::get<Entry>(one).node == id;
    });
  }
}

void Books::Apply(const si::v1::ApplicationRequest& request) {
  for (const auto& added : request.new_()) {
    const std::string& id = added.applicationid();
    if (applications_.contains(id) || unanswered_.contains(id)) {
      Require(verdicts_.rejected_applications[id]-- > 0, "books: application ",
              id, " is taken twice");
      continue;
    }
    Deferred& deferred = unanswered_[id];
    std::erase_if(waiting_, [&](const Entry& entry) {
      if (entry.application == id) deferred.emplace_back(entry);
      return entry.application == id;
    });
  }
  for (const auto& removed : request.remove()) {
    const std::string& id = removed.applicationid();
    Answer(id);
    const auto gone = applications_.extract(id);
    if (gone.empty()) continue;
    for (const auto& [name, key] : gone.mapped()) {
      Supersede(id, name);
      for (const Piece& piece : key.pieces)
        due_releases_.emplace(id, name, piece.id);
    }
  }
}

void Books::Answer(const std::string& application) {
  if (!unanswered_.contains(application)) return;
  if (verdicts_.accepted_applications.erase(application) > 0) {
    applications_[application];
  } else if (verdicts_.rejected_applications[application] == 0) {
    return;
  }
  // The name may live in what is extracted.
  const auto answered = unanswered_.extract(application);
  const Deferred& deferred = answered.mapped();
  for (size_t i = 0; i < deferred.size(); ++i) {
    if (!IsOutlived(deferred, i))
      std::visit([&](const auto& one) { Apply(one); }, deferred[i]);
  }
}

bool Books::IsRejected(const Entry& entry) const {
  return !verdicts_.rejected_entries.empty() &&
         verdicts_.rejected_entries.contains(
             {entry.request, {entry.application, entry.key, entry.id}});
}

void Books::CancelWaiting(const Entry& entry) {
  std::erase_if(waiting_, [&](const Entry& one) {
    return one.application == entry.application && one.key == entry.key &&
           one.id == entry.id;
  });
}

void Books::Supersede(const std::string& application, const std::string& key) {
  for (Orphan& orphan : orphans_)
    orphan.pending &= std::get<0>(orphan.name) != application ||
                      std::get<1>(orphan.name) != key;
}

void Books::Apply(const Entry& entry) {
  if (const auto found = unanswered_.find(entry.application);
      found != unanswered_.end()) {
    found->second.emplace_back(entry);
    return;
  }
  const auto keys = applications_.find(entry.application);
  const bool foreign = entry.application.empty();
  if (!entry.node.empty() && (!nodes_.contains(entry.node) ||
                              (!foreign && keys == applications_.end()))) {
    CancelWaiting(entry);
    return waiting_.push_back(entry);
  }
  if (IsRejected(entry)) return;
  CancelWaiting(entry);
  if (foreign) {
    ++forcings_;
    nodes_.at(entry.node).foreign[entry.key] = entry.terms.size;
    return;
  }
  Require(keys != applications_.end(), "books: ", entry.key,
          " is taken without its application");
  Key& key = keys->second[entry.key];
  // A key that is in use keeps its terms.
  if (key.pending == 0 && key.pieces.empty()) {
    key = entry.terms;
    key.pending = 0;
    key.forcings = forcings_;
  }
  entry.node.empty() ? Ask(entry, key) : Replay(entry, key);
}

void Books::Ask(const Entry& entry, Key& key) {
  if (!key.counted && !key.pieces.empty()) {
    ++forcings_;
    key.pieces.front().size = entry.terms.size;
    key.pieces.front().unwanted = false;
    return;
  }
  for (Piece& piece : key.pieces) piece.unwanted = piece.proposal != 0;
  Supersede(entry.application, entry.key);
  key.pending = entry.terms.pending;
  key.size = entry.terms.size;
}

void Books::Replay(const Entry& entry, Key& key) {
  ++forcings_;
  auto piece = std::ranges::find(key.pieces, entry.id, &Piece::id);
  if (piece == key.pieces.end())
    piece = key.pieces.insert(piece, {.id = entry.id});
  if (entry.echo && (piece->node != entry.node || piece->proposal != 0))
    due_echoes_.emplace(entry.application, entry.key, entry.id);
  *piece = {.id = entry.id,
            .node = entry.node,
            .size = entry.terms.size,
            .recall = piece->recall};
  if (entry.stopping && !key.placeholder && !piece->recalled())
    piece->recall = si::v1::PREEMPTED_BY_SCHEDULER;
  if (!key.counted) key.pending = 0;
}

void Books::Apply(const Release& release) {
  if (const auto found = unanswered_.find(release.application);
      found != unanswered_.end()) {
    found->second.emplace_back(release);
    return;
  }
  if (!release.pending_only && !release.take_back) {
    std::erase_if(waiting_, [&](const Entry& entry) {
      return entry.application == release.application &&
             Names(release, entry.key, entry.id);
    });
  }
  if (release.application.empty()) {
    for (auto& [id, machine] : nodes_) machine.foreign.erase(release.key);
  } else if (const auto keys = applications_.find(release.application);
             keys != applications_.end()) {
    for (auto& [name, key] : keys->second) {
      if (release.key.empty() || release.key == name) Apply(release, name, key);
    }
  }
}

void Books::Apply(const Release& release, const std::string& name, Key& key) {
  const bool times_out = release.type == si::v1::TIMEOUT;
  if (!release.take_back && release.id.empty() && !times_out &&
      (!key.counted || release.pending_only)) {
    key.pending = 0;
    Supersede(release.application, name);
  }
  // Returns whether it goes.
  std::erase_if(key.pieces, [&](Piece& piece) {
    if (!Names(release, name, piece.id)) return false;
    if (release.take_back) {
      CancelWaiting(
          {.application = release.application, .key = name, .id = piece.id});
      PutBack(piece, key);
      return true;
    }
    if (release.pending_only) {
      piece.unwanted = piece.proposal != 0;
      return false;
    }
    if (piece.proposal != 0 && !piece.recalled()) {
      // Until the shim takes it, it is part of a counted ask, which a release
      // by key leaves alone.
      const bool is_remainder =
          key.counted && release.id.empty() && !piece.unwanted;
      piece.released |= is_remainder && key.placeholder && !times_out;
      if (is_remainder || times_out) return false;
    } else if (times_out || release.type == si::v1::PREEMPTED_BY_SCHEDULER ||
               (release.type == si::v1::PLACEHOLDER_REPLACED &&
                piece.recall == release.type)) {
      return true;
    }
    due_releases_.emplace(release.application, name, piece.id);
    return true;
  });
}

void Books::Apply(const v1::Answer& answer) {
  const auto taken = [&](uint32_t index) {
    return answer.refusals().empty() ||
           (answer.partly_delivered() &&
            std::ranges::count(answer.refusals(), index, &v1::Refusal::index) ==
                0);
  };
  for (auto& [application, keys] : applications_) {
    for (auto& [name, key] : keys) {
      std::erase_if(key.pieces, [&](Piece& piece) {
        if (piece.proposal != answer.id()) return false;
        if (!taken(piece.index)) {
          PutBack(piece, key);
          return true;
        }
        if (piece.released) due_releases_.emplace(application, name, piece.id);
        piece.proposal = 0;
        piece.unwanted = false;
        return piece.released;
      });
    }
  }
  std::erase_if(orphans_, [&](const Orphan& orphan) {
    if (orphan.proposal != answer.id()) return false;
    if (!taken(orphan.index)) return true;
    const auto& [application, name, id] = orphan.name;
    (id.empty() ? lost_ : due_releases_).insert(orphan.name);
    if (!id.empty() && orphan.pending) --KeyOf(application, name).pending;
    return true;
  });
}

}  // namespace berth::soak
