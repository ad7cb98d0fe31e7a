#ifndef BERTH_SCHEDULER_BOOKS_RUN_HISTORY_H_
#define BERTH_SCHEDULER_BOOKS_RUN_HISTORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "core/resource.h"
#include "scheduler/model/application.h"

namespace berth {

// Remembers how long each user's work ran, to guess for work that comes without
// an estimate.
//
// Users and sizes are known only by 64-bit digests, so a record has a fixed
// size and keeps no name or resource type alive. The digests are the same in
// every process, and the worst that a collision does is a poor guess.
class RunHistory {
 public:
  // A record, of a user or of a user and a size, is kept until at least
  // `records` others have been written. There are never more than twice as
  // many.
  explicit RunHistory(size_t records) : records_(records) {}

  // For Application::user_key.
  static uint64_t KeyOf(const std::string& user);

  // The longer of the last two runs of the ask's user at `size`, else at any
  // size, else an hour. For the members of a gang, the size is the gang's.
  //
  // Runs are rounded up to three significant bits, which is by less than a
  // quarter, so that an application's asks have few different guesses.
  Seconds Guess(const Allocation& ask, const Resource& size) const;

  // The shim has released `allocation` of its own accord. That is a run, unless
  // it is an ask or a placeholder, is held or was asked to stop.
  void NoteRelease(const Allocation& allocation, absl::Time now);

  size_t size() const { return recent_.size() + older_.size(); }

 private:
  // Of the allocations of one application that ended together.
  struct Run {
    // The longest; 0 if there has been no run.
    Seconds length = 0;
    uint64_t application = 0;
    // When the first of them ended.
    absl::Time ended;
  };
  // The later is first.
  using LastTwo = std::array<Run, 2>;

  const LastTwo* Find(uint64_t key) const;
  void Add(uint64_t key, const Run& run, absl::Time started);

  size_t records_;
  // When the first is full it becomes the second, whose records are dropped.
  absl::flat_hash_map<uint64_t, LastTwo> recent_;
  absl::flat_hash_map<uint64_t, LastTwo> older_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_RUN_HISTORY_H_
