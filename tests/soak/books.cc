#include "tests/soak/books.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "tests/soak/messages.h"
#include "tests/soak/stage.h"

namespace berth::soak {
namespace {

SessionProgress ProgressOf(const v1::Notice& notice) {
  return {notice.handled(), notice.answered()};
}

template <typename Set, typename Value>
bool EraseOne(Set& set, const Value& value) {
  const auto found = set.find(value);
  if (found == set.end()) return false;
  set.erase(found);
  return true;
}

}  // namespace

// What follows from a request comes before all else of its progress, so each
// group of notices is read after its request, with its verdicts known
// beforehand.
void Books::Settle(absl::Span<const v1::Notice* const> notices,
                   SessionProgress progress, const PlacementCheck& check) {
  check_ = &check;
  for (const v1::Request* request = nullptr;;) {
    const auto group = notices.first(
        std::ranges::find_if(notices,
                             [&](const v1::Notice* notice) {
                               return ProgressOf(*notice) != progress_;
                             }) -
        notices.begin());
    notices.remove_prefix(group.size());
    for (const v1::Notice* notice : group) NoteVerdicts(*notice);
    // A later request may be a reload, and an application's tags may set
    // limits.
    same_limits_ =
        progress_ == progress && verdicts_.accepted_applications.empty();
    if (request != nullptr) {
      Apply(*request);
      sent_.pop_front();
    }
    for (const v1::Notice* notice : group) Hear(*notice);
    EndGroup();
    if (progress_ == progress) break;

    Require(!sent_.empty(),
            "books: the scheduler has handled what was never sent");
    request = &sent_.front();
    if (!request->has_answers()) ++progress_.handled;
    for (const v1::Answer& answer : request->answers().answers())
      progress_.answered = answer.id();
  }
  Require(notices.empty(), "books: a notice is out of order");
}

void Books::NoteVerdicts(const v1::Notice& notice) {
  int origins = 0;
  const auto note_rejected = [&](const auto& entries) {
    for (const auto& entry : entries) {
      const v1::Origin& origin = notice.origins(origins++);
      verdicts_.rejected_entries.emplace(
          origin.request(),
          Name(entry.applicationid(), entry.allocationkey(), origin.id()));
    }
  };
  note_rejected(notice.allocations().rejected());
  note_rejected(notice.allocations().rejectedallocations());

  for (const auto& entry : notice.nodes().accepted())
    verdicts_.accepted_nodes.insert(entry.nodeid());
  for (const auto& entry : notice.nodes().rejected()) {
    if (absl::EndsWith(entry.reason(), " was removed")) {
      verdicts_.dropped_nodes.push_back(entry.nodeid());
    } else {
      verdicts_.rejected_nodes.insert(entry.nodeid());
    }
  }

  const si::v1::ApplicationResponse& applications = notice.applications();
  for (const auto& entry : applications.accepted())
    verdicts_.accepted_applications.insert(entry.applicationid());
  for (const auto& entry : applications.rejected())
    ++verdicts_.rejected_applications[entry.applicationid()];
  for (const auto& entry : applications.updated()) {
    if (entry.state() == "Completed" || entry.state() == "Failed")
      verdicts_.ended_applications.push_back(entry.applicationid());
  }
}

void Books::Hear(const v1::Notice& notice) {
  const si::v1::AllocationResponse& response = notice.allocations();
  for (const auto& entry : response.new_()) HearPlacement(entry, 0, 0);
  for (const auto& entry : response.released()) HearRelease(entry);
  for (const auto& entry : response.releasedasks()) {
    Answer(entry.applicationid());
    KeyOf(entry.applicationid(), entry.allocationkey()).pending = 0;
    Supersede(entry.applicationid(), entry.allocationkey());
  }
  uint32_t index = 0;
  for (const auto& member : notice.proposal().members())
    HearPlacement(member, notice.proposal().id(), index++);
}

Books::Key& Books::KeyOf(const std::string& application,
                         const std::string& key) {
  const auto keys = applications_.find(application);
  Require(keys != applications_.end() && keys->second.contains(key),
          "books: there is news of ", application, "/", key,
          ", which the shim has not");
  return keys->second.at(key);
}

void Books::HearPlacement(const si::v1::Allocation& placement,
                          uint64_t proposal, uint32_t index) {
  const std::string& application = placement.applicationid();
  Answer(application);
  if (proposal == 0 &&
      EraseOne(due_echoes_,
               Name(application, placement.allocationkey(), placement.uuid())))
    return;

  Key& key = KeyOf(application, placement.allocationkey());
  Require(key.pending-- > 0, "books: ", application, "/",
          placement.allocationkey(),
          " is placed more often than it was asked for");
  Require(nodes_.contains(placement.nodeid()) &&
              ReadAmounts(placement.resourceperalloc()) == key.size,
          "books: ", placement.allocationkey(),
          " is placed on no node, or at another size");
  key.pieces.push_back({.id = placement.uuid(),
                        .node = placement.nodeid(),
                        .size = key.size,
                        .proposal = proposal,
                        .index = index});
  // The room of a placeholder was found long ago, and that of an ask with a
  // token a moment ago.
  if (key.in_task_group && !key.placeholder) return;
  if (!key.needs_token || key.forcings == forcings_)
    (*check_)(application, key.pieces.back(), same_limits_ && !key.needs_token);
}

void Books::HearRelease(const si::v1::AllocationRelease& release) {
  const auto name =
      Name(release.applicationid(), release.allocationkey(), release.uuid());
  const auto& [application, key_name, id] = name;
  const bool is_recall = release.terminationtype() != si::v1::STOPPED_BY_RM;
  if (!is_recall && EraseOne(due_releases_, name)) return;
  if (!is_recall && EraseOne(lost_, name)) {
    const auto keys = applications_.find(application);
    if (keys != applications_.end()) keys->second[key_name].pending = 0;
    return;
  }
  Answer(application);
  if (!is_recall)
    return Require(EraseOne(due_releases_, name), "books: ", application, "/",
                   key_name, " is released without a cause");

  Key& key = KeyOf(application, key_name);
  const auto piece = std::ranges::find(key.pieces, id, &Piece::id);
  if (piece != key.pieces.end()) {
    Require(!piece->recalled(), "books: ", key_name, " is recalled twice");
    piece->recall = release.terminationtype();
    return;
  }
  Require(key.pending > 0 && !key.counted &&
              release.terminationtype() == si::v1::TIMEOUT,
          "books: ", key_name, " is recalled, and does not run");
  key.pending = 0;
}

void Books::EndGroup() {
  for (auto at = unanswered_.begin(); at != unanswered_.end();)
    Answer(std::string(at++->first));
  Require(verdicts_.accepted_applications.empty(),
          "books: an application is accepted twice");
  for (const auto* due : {&due_echoes_, &due_releases_}) {
    if (!due->empty())
      Fail("books: there is no answer about " + std::get<1>(*due->begin()));
  }

  if (!verdicts_.rejected_entries.empty()) {
    std::erase_if(waiting_,
                  [this](const Entry& entry) { return IsRejected(entry); });
    for (auto& [id, deferred] : unanswered_) {
      std::erase_if(deferred, [this](const auto& one) {
        return std::holds_alternative<Entry>(one) &&
               IsRejected(std::get<Entry>(one));
      });
    }
  }
  for (auto& [id, keys] : applications_)
    std::erase_if(keys, [](const auto& key) {
      return key.second.pending == 0 && key.second.pieces.empty();
    });
  for (const std::string& id : verdicts_.ended_applications) {
    const auto ended = applications_.extract(id);
    Require(!ended.empty() && ended.mapped().empty(), "books: application ", id,
            " has ended twice, or with work");
  }
  for (const std::string& id : verdicts_.dropped_nodes)
    Require(nodes_.erase(id) == 1, "books: node ", id, " is dropped twice");
  verdicts_ = {};
  lost_.clear();
}

}  // namespace berth::soak
