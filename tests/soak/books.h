#ifndef BERTH_TESTS_SOAK_BOOKS_H_
#define BERTH_TESTS_SOAK_BOOKS_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "rmproxy/outbox.h"
#include "si-proto/shim.pb.h"
#include "tests/soak/beliefs.h"

namespace berth::soak {

// A shim's exact books. They come only from what it has sent and been told,
// taken in the order in which the scheduler handled them, by the rules of
// docs/shims.md and docs/session.md. A notice that those rules do not allow
// ends the run.
class Books {
 public:
  // An allocation, or a member of a proposal.
  struct Piece {
    std::string id;
    std::string node;
    Amounts size = {};
    si::v1::TerminationType recall = si::v1::UNKNOWN_TERMINATION_TYPE;
    // The open proposal that it is in, or 0, and its place there.
    uint64_t proposal = 0;
    uint32_t index = 0;
    // While it is proposed: its ask has been withdrawn; it has been released by
    // key.
    bool unwanted = false;
    bool released = false;

    bool recalled() const { return recall != si::v1::UNKNOWN_TERMINATION_TYPE; }
  };

  struct Key {
    bool counted = false;
    bool placeholder = false;
    // Whether it may take the room of a placeholder, or room before it has a
    // token.
    bool in_task_group = false;
    bool needs_token = false;
    // How often room had been forced when it was last asked for.
    int64_t forcings = 0;
    int pending = 0;
    Amounts size = {};
    std::vector<Piece> pieces;
  };
  using Keys = std::map<std::string, Key>;

  // An ask, replay, resize or move.
  struct Entry {
    std::string application;
    std::string key;
    std::string id;
    std::string node;
    // With the count as `pending`.
    Key terms;
    bool echo = true;
    // Whether it says that the shim is stopping the work.
    bool stopping = false;
    uint64_t request = 0;
  };
  struct Release {
    std::string application;
    std::string key;
    std::string id;
    si::v1::TerminationType type = si::v1::STOPPED_BY_RM;
    bool pending_only = false;
    bool take_back = false;
  };
  using Deferred = std::vector<std::variant<Entry, Release>>;

  // Is shown each placement whose room the scheduler has just found, and
  // whether all limits are still as they were then.
  using PlacementCheck = std::function<void(
      const std::string& application, const Piece& piece, bool same_limits)>;

  // A request or answers, in the order in which they reach the scheduler.
  void NoteSent(v1::Request request) { sent_.push_back(std::move(request)); }
  // Takes in all up to `progress`. `notices` are all that have come since the
  // last call, in the order of their progress.
  void Settle(absl::Span<const v1::Notice* const> notices,
              SessionProgress progress, const PlacementCheck& check);

  const std::map<std::string, Machine>& nodes() const { return nodes_; }
  const std::map<std::string, Keys>& applications() const {
    return applications_;
  }
  // The applications that have had no answer, and what has come for them.
  const std::map<std::string, Deferred>& unanswered() const {
    return unanswered_;
  }
  const std::vector<Entry>& waiting_replays() const { return waiting_; }

 private:
  // Application, key and id.
  using Name = std::tuple<std::string, std::string, std::string>;

  // A proposed placement whose node has gone.
  struct Orphan {
    Name name;
    uint64_t proposal = 0;
    uint32_t index = 0;
    // Whether it counts as pending again.
    bool pending = false;
  };

  // The verdicts among the notices of one progress.
  struct Verdicts {
    std::set<std::pair<uint64_t, Name>> rejected_entries;
    std::set<std::string> accepted_nodes;
    std::set<std::string> rejected_nodes;
    std::set<std::string> accepted_applications;
    std::map<std::string, int> rejected_applications;
    std::vector<std::string> dropped_nodes;
    std::vector<std::string> ended_applications;
  };

  // books.cc: the order of things, and notices.
  void NoteVerdicts(const v1::Notice& notice);
  void Hear(const v1::Notice& notice);
  void HearPlacement(const si::v1::Allocation& placement, uint64_t proposal,
                     uint32_t index);
  void HearRelease(const si::v1::AllocationRelease& release);
  void EndGroup();
  Key& KeyOf(const std::string& application, const std::string& key);

  // books_requests.cc
  void Apply(const v1::Request& request);
  void Apply(const si::v1::NodeInfo& node);
  void Apply(const si::v1::ApplicationRequest& request);
  void Apply(const Entry& entry);
  void Apply(const Release& release);
  void Apply(const v1::Answer& answer);
  void Ask(const Entry& entry, Key& key);
  void Replay(const Entry& entry, Key& key);
  void Apply(const Release& release, const std::string& name, Key& key);
  void RemoveNode(const std::string& id);
  // Goes on with an application if its answer is among the verdicts.
  void Answer(const std::string& application);
  void CancelWaiting(const Entry& entry);
  // Its ask is no longer what the orphans of that key went back to.
  void Supersede(const std::string& application, const std::string& key);
  bool IsRejected(const Entry& entry) const;

  std::deque<v1::Request> sent_;
  SessionProgress progress_;

  std::map<std::string, Machine> nodes_;
  std::map<std::string, Keys> applications_;
  std::map<std::string, Deferred> unanswered_;
  // In order of arrival.
  std::vector<Entry> waiting_;
  std::vector<Orphan> orphans_;
  int64_t forcings_ = 0;

  // These are of the notices of one progress.
  Verdicts verdicts_;
  std::multiset<Name> due_echoes_;
  std::multiset<Name> due_releases_;
  // Orphans without an id that the shim has taken. Each is released, unless its
  // key is in use again.
  std::multiset<Name> lost_;
  const PlacementCheck* check_ = nullptr;
  bool same_limits_ = false;
};

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_BOOKS_H_
