#ifndef BERTH_TESTS_QUOTA_RIG_H_
#define BERTH_TESTS_QUOTA_RIG_H_

#include <SQLiteCpp/SQLiteCpp.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "quota/watchdog.h"
#include "store/database.h"
#include "store/redis_store.h"
#include "store/sqlite_store.h"
#include "tests/quota/redis_server.h"

namespace berth {

// Any number of executors on the test's thread, with a clock that it moves.
class HandClock {
 public:
  absl::Time now() const { return now_; }
  Executor& NewExecutor() { return lanes_.emplace_back(*this); }

  void Run() {
    while (!tasks_.empty()) {
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      task();
    }
  }

  // Fires the timers on the way, in order.
  void Advance(absl::Duration duration) {
    const absl::Time end = now_ + duration;
    for (Run(); true; Run()) {
      Lane& lane = *std::ranges::min_element(lanes_, {}, &Lane::time);
      if (lane.time > end) break;
      now_ = std::max(now_, std::exchange(lane.time, absl::InfiniteFuture()));
      std::exchange(lane.task, nullptr)();
    }
    now_ = end;
  }

  // As the end of a process does.
  void CancelAll() {
    tasks_.clear();
    for (Lane& lane : lanes_) lane.time = absl::InfiniteFuture();
  }

  // The answer to a call that needs no time to pass.
  template <typename T>
  absl::StatusOr<T> Await(const std::function<void(Done<T>)>& call) {
    const auto result =
        std::make_shared<absl::StatusOr<T>>(absl::UnknownError("no answer"));
    call([result](absl::StatusOr<T> answer) { *result = std::move(answer); });
    Run();
    return *result;
  }

 private:
  struct Lane final : Executor {
    explicit Lane(HandClock& clock) : clock(clock) {}
    absl::Time Now() override { return clock.now_; }
    void Post(std::function<void()> posted) override {
      clock.tasks_.push_back(std::move(posted));
    }
    void SetTimer(absl::Time when, std::function<void()> what) override {
      time = when;
      task = std::move(what);
    }

    HandClock& clock;
    absl::Time time = absl::InfiniteFuture();
    std::function<void()> task;
  };

  absl::Time now_ = absl::FromUnixSeconds(1'700'000'000);
  std::deque<Lane> lanes_;
  std::deque<std::function<void()>> tasks_;
};

// A real database, and a hand-moved clock.
class QuotaTest : public testing::Test {
 protected:
  std::unique_ptr<SharedStore> NewSqliteStore() {
    return MakeSqliteStore(*database_, [this] { return clock_.now(); });
  }
  void Execute(const std::string& sql) {
    ASSERT_EQ(database_->Transact(
                  [&](SQLite::Database& sqlite) { sqlite.exec(sql); }),
              absl::OkStatus());
  }
  void SetWritable(bool writable) {
    Execute(writable ? "PRAGMA query_only = OFF" : "PRAGMA query_only = ON");
  }

  const std::unique_ptr<TemporaryDirectory> directory_ =
      TemporaryDirectory::Make().value();
  const std::unique_ptr<Database> database_ =
      Database::Open(directory_->path() / "berth.db").value();
  HandClock clock_;
  Watchdog watchdog_{clock_.NewExecutor(), absl::Seconds(2)};
};

// Runs on both stores.
class StoreSuite : public QuotaTest,
                   public testing::WithParamInterface<std::string> {
 protected:
  // Another way to the same data, as a second server has.
  std::unique_ptr<SharedStore> NewStore() {
    return redis_ != nullptr
               ? MakeRedisStore(redis_->options(), {.after_joining = {}})
               : NewSqliteStore();
  }

  const std::unique_ptr<RedisServer> redis_ =
      GetParam() == "redis" ? std::make_unique<RedisServer>() : nullptr;
  const std::unique_ptr<SharedStore> store_ = NewStore();
};

#define BERTH_ON_BOTH_STORES(suite)                                           \
  INSTANTIATE_TEST_SUITE_P(Stores, suite, testing::Values("sqlite", "redis"), \
                           [](const auto& store) { return store.param; })

// Matches a StatusOr.
MATCHER_P2(FailsWith, code, text, "") {
  *result_listener << arg.status();
  return arg.status().code() == code &&
         arg.status().message().find(text) != absl::string_view::npos;
}

}  // namespace berth

#endif  // BERTH_TESTS_QUOTA_RIG_H_
