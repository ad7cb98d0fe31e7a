#ifndef BERTH_SCHEDULER_BOOKS_TOKEN_REQUESTS_H_
#define BERTH_SCHEDULER_BOOKS_TOKEN_REQUESTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/books/gangs.h"
#include "scheduler/model/rm_shared.h"
#include "scheduler/model/token.h"

namespace berth {

// How many of a partition's asks with the same needs may ask for their tokens.
//
// Each request holds room and costs a call of the store, so a long backlog must
// not all try at once. A request spends a credit. A grant earns two, a freed
// token one, and each second restores a few; a refusal takes them all. A
// project and domain that has met its cap gets credits of its own, so that it
// holds up no other.
class PoolGate {
 public:
  static constexpr absl::Duration kRetryInterval = absl::Seconds(1);

  explicit PoolGate(int64_t quota);

  bool HasCredit(const TokenScope& scope) const;
  // The last refusal that concerns `scope`, unless a grant has followed.
  std::optional<TokenVerdict> RefusalOf(const TokenScope& scope) const;

  // Returns what NoteVerdict() needs. With `all`, for a request whose answer
  // will stand for the others too, no credit is left.
  int64_t Spend(const TokenScope& scope, bool all);
  // Returns whether there may be more credit than before.
  bool NoteVerdict(const TokenScope& scope, TokenVerdict verdict,
                   int64_t spent_at);
  void NoteFreed(int64_t count);

  // Restores credits if that is due. Returns whether it was.
  bool Refill(absl::Time now);
  absl::Time next_refill() const { return next_refill_; }

 private:
  struct Cap {
    // Beside one for each token that has ever been freed.
    int64_t credits = 0;
    std::optional<TokenVerdict> refusal;
    bool used = true;
  };

  const Cap* FindCap(const TokenScope& scope) const;
  Cap* FindCap(const TokenScope& scope);

  const int64_t most_;
  int64_t credits_;
  std::optional<TokenVerdict> refusal_;
  int64_t freed_ = 0;
  // By project and domain.
  std::map<std::pair<std::string, std::string>, Cap> caps_;
  absl::Time next_refill_ = absl::InfinitePast();
};

// A partition's dealings with token pools: the requests that are open, the
// tokens that it has, and the asks that wait for a pool. It places nothing.
//
// An ask gets all its tokens or none. It asks its pools one after another, by
// name, so that two asks cannot each keep what the other lacks. After a refusal
// it gives back what it has got.
class TokenRequests {
 public:
  // `partition` is the qualified name, with which each token's name starts.
  TokenRequests(const std::string& partition, const SchedulerOptions& options,
                RmShared& shared, Backlog& backlog, Gangs& gangs)
      : partition_(partition),
        options_(options),
        shared_(shared),
        backlog_(backlog),
        gangs_(gangs) {}

  // For any ask: whether it needs a token, and its pool has lately refused asks
  // like it.
  bool IsRefused(const Allocation& ask) const {
    return NeedsToken(ask) && RefusalOf(ask).has_value();
  }

  // These are for asks that need a token.

  // Whether it is worth holding room for a request now.
  bool MayRequest(const Allocation& ask) const;
  // What its pool last said against asks like it, unless it has granted since.
  std::optional<TokenVerdict> RefusalOf(const Allocation& ask) const;

  // Which of its needs that was about.
  const PoolNeed& RefusedNeed(const Allocation& ask) const;

  // For one that holds room, or a real ask that has a placeholder.
  void Request(Allocation& ask, absl::Time now);
  // Hides the ask until its pool may grant. Meanwhile that may be found out by
  // a request that holds no room, whose token is given back.
  void Wait(Allocation& ask, absl::Time now);
  // For a replay.
  void Restore(Allocation& allocation);

  // Gives back the token of any ask or allocation, or the one on its way.
  void Return(Allocation& allocation) {
    if (allocation.has_token || allocation.rare->token_request != 0)
      GiveBack(allocation);
  }

  // Before the partition goes: gives back the tokens that are still on their
  // way.
  void ReleaseAll();

  // Each returns the ask whose request has just ended, or null. It has a token
  // if it was granted one.
  Allocation* TakeAnswer(const TokenAnswer& answer);
  Allocation* TakeOverdue(absl::Time now);

  void NoteFreed(const TokensFreed& freed);
  // Resumes the asks whose pools have credit again.
  void Wake(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  bool has_requests() const { return !requests_.empty(); }

 private:
  // Of the asks that have the same needs.
  struct Line {
    explicit Line(int64_t quota) : gate(quota) {}

    bool has_waiters() const { return !waiters.empty() || has_delayed; }

    PoolGate gate;
    // The index of the need that was last refused.
    size_t refused = 0;
    int64_t open_requests = 0;
    SuspendedGroups waiters;
    // Whether real asks that have placeholders wait too.
    bool has_delayed = false;
    // Whether it has gained credit since its waiters last woke.
    bool has_news = false;
    absl::Time quiet_until = absl::InfinitePast();
  };
  struct Open {
    TokenScope scope;
    std::vector<AskToken> tokens;
    // How many of them have been asked for, and answered.
    size_t sent = 0;
    size_t answered = 0;
    // The first refusal, if any.
    TokenVerdict verdict = TokenVerdict::kGranted;
    // Null if it is no longer wanted.
    Allocation* ask = nullptr;
    int64_t spent_at = 0;
  };
  // Several placements of a counted ask share a token, and a key may come back
  // while its former request is open.
  struct Uses {
    int64_t count = 0;
    bool may_be_stored = false;
  };

  Line& LineOf(const Allocation& ask);
  std::vector<AskToken> TokensOf(const Allocation& ask) const;
  // Asks for the next pool's first token or, after the last of those, for all
  // others.
  void SendNext(uint64_t id, Open& open);
  uint64_t Send(const Allocation& ask, Allocation* wanted_by, absl::Time now);
  void GiveBack(Allocation& allocation);
  void EndUse(AskToken token);

  const std::string& partition_;
  const SchedulerOptions& options_;
  RmShared& shared_;
  Backlog& backlog_;
  Gangs& gangs_;
  std::map<std::vector<PoolNeed>, Line> lines_;
  absl::btree_map<uint64_t, Open> requests_;
  // Of the requests that are still wanted, by id.
  absl::btree_map<uint64_t, absl::Time> deadlines_;
  absl::btree_map<AskToken, Uses> tokens_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_TOKEN_REQUESTS_H_
