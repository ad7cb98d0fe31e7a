#ifndef BERTH_STORE_POOL_COPY_H_
#define BERTH_STORE_POOL_COPY_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "store/shared_store.h"

namespace berth {

// What one server knows of one pool in Redis, to put back if Redis loses it.
//
// Each script that runs on a pool gets the next serial number. Every fact here
// has the serial as of which it was true, so that where servers disagree about
// a token, Redis can take the latest word.
class PoolCopy {
 public:
  struct Fact {
    std::string token;
    int64_t serial = 0;
    // What is left of its lease: infinite if it has none, zero if it has ended.
    absl::Duration left;
  };

  // Of the last script that was answered, or 0.
  int64_t serial() const { return serial_; }

  // A script has been answered at `now`, by a steady clock. Its calls follow.
  void NoteScript(int64_t serial, absl::Time now);
  // `redis_now` is the same moment by the clock of the result's leases.
  void NoteCall(const TokenCall& call, const TokenResult& result,
                absl::Time redis_now);

  // As of the last script. Of two facts about a token, the later comes last.
  std::vector<Fact> Facts() const;

 private:
  struct Known {
    int64_t serial = 0;
    absl::Time ends = absl::InfiniteFuture();
  };

  void NoteList(const TokenCall& call, const TokenResult& result,
                absl::Time redis_now);

  int64_t serial_ = 0;
  absl::Time now_;
  absl::flat_hash_map<std::string, Known> held_;
  // Oldest first. Another server may not have heard of these yet, and must not
  // bring them back.
  std::deque<std::pair<std::string, Known>> released_;
  size_t released_bytes_ = 0;
};

}  // namespace berth

#endif  // BERTH_STORE_POOL_COPY_H_
