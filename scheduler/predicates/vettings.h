#ifndef BERTH_SCHEDULER_PREDICATES_VETTINGS_H_
#define BERTH_SCHEDULER_PREDICATES_VETTINGS_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/time/time.h"
#include "scheduler/applications/application.h"
#include "scheduler/predicates/findings.h"

namespace berth {

struct Partition;

// The search for nodes that the shim accepts, for one ask or one gang.
struct Vetting {
  Application* application = nullptr;
  // By key.
  absl::node_hash_map<std::string, Findings> members;
  // The proposal or question whose answer it needs before it may go on.
  uint64_t awaited = 0;
  // How many nodes the next question covers for each member.
  size_t batch = 1;
  // Since its last retry; and the last reason given.
  int64_t refusals = 0;
  std::string reason;
  // Whether it was ever refused, so that it asks before it proposes.
  bool wary = false;
  // Whether it has run out of nodes since its last retry, and ever.
  bool exhausted = false;
  bool was_exhausted = false;
};

inline bool IsGangMember(const Allocation& ask) {
  return ask.is_placeholder() && ask.application->gang->all_or_none();
}

// Whether the ask, or its gang, may have a Vetting.
inline bool IsVetted(const Allocation& ask) {
  return IsGangMember(ask) ? ask.application->gang->vetted : ask.vetted;
}

// A partition's vettings, and the timer that retries those which have run out
// of nodes. They are all retried at one moment, so that the order of the walk
// decides who gets a node that has changed its mind.
class Vettings {
 public:
  static constexpr absl::Duration kRetryInterval = absl::Seconds(1);

  explicit Vettings(Partition& partition) : partition_(partition) {}

  // Null if there is none.
  const Vetting* Find(const Allocation& ask) const;
  Vetting* Find(const Allocation& ask);
  const Findings* FindingsOf(const Allocation& ask) const {
    return all_.empty() ? nullptr : LookUp(ask);
  }

  // Made if need be, for a pending ask. That gives it a group of its own.
  Vetting& Open(Allocation& ask);
  // When an ask has been placed or has gone.
  void Close(const Allocation& ask) {
    if (!all_.empty()) CloseIfDone(ask);
  }
  void CloseAll(const Application& application);

  // Whether a pending ask cannot go on before an answer has come.
  bool AwaitsAnswer(const Allocation& ask) const;
  // Hides it until Resume().
  void Suspend(Allocation& ask);
  // Hides it until any answer comes.
  void Defer(AskGroup& group);
  // Has the walk look at a pending ask again.
  void Resume(Allocation& ask);
  void ResumeDeferred();

  // When a pending ask has found no node. Retries it later if it was refused.
  void NoteNoNode(const Allocation& ask, absl::Time now) {
    if (!all_.empty()) Rest(ask, now);
  }
  // A retry that is still being worked through puts off the next.
  void NoteAnswer(const Vetting& vetting, absl::Time now);

  void FireTimer(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const {
    return resting_.empty() ? absl::InfiniteFuture() : next_retry_;
  }

  size_t size() const { return all_.size(); }

 private:
  // The application's arrival, and the ask's key, which is empty for a gang.
  using Key = std::pair<uint64_t, std::string>;

  static Key KeyOf(const Allocation& ask);
  // Null if none of its asks is pending.
  static Allocation* PendingAskOf(const Key& key, const Vetting& vetting);
  const Findings* LookUp(const Allocation& ask) const;
  void CloseIfDone(const Allocation& ask);
  void Rest(const Allocation& ask, absl::Time now);

  Partition& partition_;
  std::map<Key, Vetting> all_;
  absl::btree_set<Key> resting_;
  absl::Time next_retry_ = absl::InfinitePast();
  Sideline suspended_;
  Sideline deferred_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREDICATES_VETTINGS_H_
