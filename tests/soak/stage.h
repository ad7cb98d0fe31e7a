#ifndef BERTH_TESTS_SOAK_STAGE_H_
#define BERTH_TESTS_SOAK_STAGE_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "rmproxy/executor.h"
#include "tests/histories/dice.h"
#include "tests/soak/tally.h"

namespace berth::soak {

struct RunOptions {
  uint64_t seed = 1;
  // Prints each event and message.
  bool trace = false;
  // Aborts before the event of this number, for a debugger.
  int64_t abort_at = -1;
};

// Prints what was found, and ends the process with kCheckFailed.
inline constexpr int kCheckFailed = 3;
[[noreturn]] void Fail(const std::string& finding);

template <typename... Words>
void Require(bool holds, const Words&... finding) {
  if (!holds) Fail(absl::StrCat(finding...));
}

class Thread;

// The clock, the dice and the threads of one run.
class Stage : public testing::Dice {
 public:
  Stage(const RunOptions& options, Tally& tally)
      : Dice(options.seed), options_(options), tally_(tally) {}

  absl::Time now() const { return now_; }
  // Below `most`, in whole microseconds.
  absl::Duration Within(absl::Duration most);

  // Runs one event: the next task of a random thread among those that have one
  // due. If none has, the clock first jumps to when one does.
  void Step();

  // Whether faults may begin.
  bool stormy() const { return stormy_; }
  void Calm();

  Tally& tally() { return tally_; }
  void Count(Counter counter) {
    ++tally_.counts[counter.index()];
    if (tracing() && !counter.name().starts_with("check"))
      Trace(std::string(counter.name()));
  }
  bool tracing() const { return options_.trace; }
  void Trace(const std::string& line) const;

 private:
  friend class Thread;

  const RunOptions options_;
  Tally& tally_;
  absl::Time now_ = absl::FromUnixSeconds(1'700'000'000);
  bool stormy_ = true;
  std::vector<Thread*> threads_;
  std::vector<Thread*> due_;
};

// Stands for a thread, or for one direction of a stream. Its tasks run in the
// order posted. It must not be destroyed by one of them.
class Thread final : public Executor {
 public:
  Thread(Stage& stage, Counter kind);
  Thread(const Thread&) = delete;
  ~Thread() override;

  // Each reading moves the clock on by the pace, so that time slices end.
  absl::Time Now() override { return stage_.now_ += pace_; }
  void Post(std::function<void()> task) override {
    PostAfter(absl::ZeroDuration(), std::move(task));
  }
  void SetTimer(absl::Time time, std::function<void()> task) override;

  void PostAfter(absl::Duration delay, std::function<void()> task);
  void set_pace(absl::Duration pace) { pace_ = pace; }
  // Runs after each of its tasks, as part of the same event.
  void set_check(std::function<void()> check) { check_ = std::move(check); }

  // It runs nothing for that long, or until the stage is calm.
  void Stall(absl::Duration duration);
  // Drops its tasks, its timer and its stall.
  void Clear();

  size_t waiting() const { return tasks_.size(); }
  bool idle() const {
    return tasks_.empty() && ready_ > stage_.now_ &&
           stalled_until_ <= stage_.now_;
  }

 private:
  friend class Stage;

  struct Task {
    absl::Time due = absl::InfiniteFuture();
    std::function<void()> run;
  };

  void Review();
  void RunOne();

  Stage& stage_;
  const Counter kind_;
  absl::Duration pace_;
  std::function<void()> check_;
  std::deque<Task> tasks_;
  Task timer_;
  absl::Time stalled_until_ = absl::InfinitePast();
  // When it can next run.
  absl::Time ready_ = absl::InfiniteFuture();
};

// A swarm test's choice among actions. Each seed leaves out a random half of
// the optional ones, and weighs the rest anew.
template <typename Actor>
class Repertoire {
 public:
  enum Need { kOptional, kAlways };
  struct Action {
    void (Actor::*run)();
    int weight = 1;
    Need need = kOptional;
  };

  Repertoire(Stage& stage, std::initializer_list<Action> actions)
      : stage_(stage) {
    for (const Action& action : actions) {
      if (action.need == kOptional && stage.OneIn(2)) continue;
      lots_.insert(lots_.end(), action.weight * (1 + stage.Below(3)),
                   action.run);
    }
  }

  void Perform(Actor& actor) {
    if (!lots_.empty()) (actor.*stage_.AnyOf(lots_))();
  }

 private:
  Stage& stage_;
  std::vector<void (Actor::*)()> lots_;
};

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_STAGE_H_
