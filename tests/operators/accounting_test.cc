// The scheduler and the history's tables together, on a hand-moved clock.
#include <random>

#include "absl/strings/str_cat.h"
#include "admin/history/run_queries.h"
#include "admin/history/run_writer.h"
#include "cli/json_view.h"
#include "core/config/duration.h"
#include "gtest/gtest.h"
#include "store/database.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

using Sums = std::map<std::string, double>;

class AccountingTest : public ::testing::Test {
 protected:
  AccountingTest() { Boot(kStart); }

  // A new process. What the last one has not written is lost.
  void Boot(absl::Time now) {
    Transact([&](SQLite::Database& sqlite) {
      first_life_ = RunWriter::FindFirstLife(sqlite);
    });
    cluster_.emplace(queues_);
    cluster().context().journal().keeps_runs = true;
    cluster().Advance(now - cluster().now());
    Register();
  }
  void Register() {
    ASSERT_EQ(cluster().Register("rm", queues_), absl::OkStatus());
    cluster().Take();
    cluster().AddNode("n1", "gpu=100");
  }
  void Transact(absl::FunctionRef<void(SQLite::Database&)> work) {
    ASSERT_EQ(database_->Transact(work), absl::OkStatus());
  }
  void Write(absl::Duration retention = absl::Hours(1000)) {
    for (bool more = true; more;) {
      const HistoryBatch batch =
          cluster().context().TakeHistory(3, cluster().now());
      more = batch.left > 0;
      Transact([&](SQLite::Database& sqlite) {
        RunWriter writer(sqlite, {first_life_});
        for (const RunUpdate& update : batch.updates) writer.Write(update);
        if (more) return;
        writer.Mark(batch.lives);
        writer.Tidy(batch.lives, cluster().now(), cluster().now() - retention,
                    100);
      });
    }
  }
  void Pass(int seconds) { cluster().Advance(absl::Seconds(seconds)); }
  void Replay(const std::string& app, const std::string& key, int gpus,
              absl::Time started) {
    AllocationEntry entry =
        MakeReplay(app, key, "n1", absl::StrCat("gpu=", gpus));
    entry.details =
        std::make_shared<AskDetails>(AskDetails{.started = started});
    cluster().Send(std::move(entry));
  }

  JsonView Query(absl::FunctionRef<JsonList(SQLite::Database&)> query) {
    Write();
    Transact([&](SQLite::Database& sqlite) {
      answer_ = ParseJson(query(sqlite).Text()).value();
    });
    return JsonView(answer_);
  }
  // In GPU-seconds.
  Sums Report(const RunFilter& filter = {}, Grouping by = Grouping::kQueue) {
    Sums sums;
    for (const JsonView sum : Query([&](SQLite::Database& sqlite) {
                                return SumUsage(sqlite, filter, by, {});
                              }).List())
      sums[sum["name"].Text()] = sum["resource_seconds"]["gpu"].Real();
    return sums;
  }
  std::vector<JsonView> Runs() {
    return Query([](SQLite::Database& sqlite) {
             return ListRuns(sqlite, {}, INT64_MAX, 100, {});
           })
        .List();
  }
  TestCluster& cluster() { return cluster_.value(); }

 private:
  const std::string queues_ =
      Queues("{name: a}, {name: b, resources: {guaranteed: {gpu: 50}}}");
  const std::unique_ptr<Database> database_ = Database::InMemory();
  std::optional<TestCluster> cluster_;
  int64_t first_life_ = 0;
  boost::json::value answer_;
};

TEST_F(AccountingTest, RunningWorkCountsAsItRunsAndWithinThePeriod) {
  cluster().AddApp("app", "root.a");
  cluster().Ask("app", "k", "gpu=8");
  Pass(100);
  EXPECT_EQ(Report(), (Sums{{"root.a", 800}}));
  cluster().Release("app", "k");
  Pass(100);
  EXPECT_EQ(Report({}, Grouping::kUser), (Sums{{"alice", 800}}));
  EXPECT_EQ(Report({.since = kStart + absl::Seconds(90)}),
            (Sums{{"root.a", 80}}));
  EXPECT_EQ(Report({.until = kStart + absl::Seconds(5)}),
            (Sums{{"root.a", 40}}));
  EXPECT_EQ(Runs().at(0)["state"].Text(), "completed");
}

TEST_F(AccountingTest, MovedApplicationIsChargedWhereItRan) {
  cluster().AddApp("app", "root.a");
  cluster().Ask("app", "k", "gpu=1");
  Pass(10);
  cluster().Set(ControlKind::kMove, "app", {.queue = "root.b"});
  Pass(20);
  EXPECT_EQ(Report(), (Sums{{"root.a", 10}, {"root.b", 20}}));
}

TEST_F(AccountingTest,
       RestartNeitherLosesNorDoublesWhetherOrNotTheShimKnowsTheStart) {
  cluster().AddApp("app", "root.a");
  cluster().AskMany("app", 2, "gpu=4");
  Pass(3);
  Write();
  Boot(kStart + absl::Seconds(8));
  cluster().AddApp("app", "root.a");
  Replay("app", "k1", 4, kStart);
  cluster().Replay("app", "k2", "n1", "gpu=4");
  Pass(2);
  cluster().RemoveApp("app");
  EXPECT_EQ(Report(), (Sums{{"root.a", 80}}));
  EXPECT_EQ(Runs().size(), 1);
}

TEST_F(AccountingTest, RunThatIsNotBroughtBackIsLostWhereItWasLastSeen) {
  cluster().AddApp("app", "root.a");
  cluster().Ask("app", "k", "gpu=2");
  Pass(10);
  Write();
  Boot(kStart + absl::Minutes(1));
  cluster().Advance(kTimeToReplay);
  EXPECT_EQ(Report(), (Sums{{"root.a", 20}}));
  EXPECT_EQ(Runs().at(0)["state"].Text(), "lost");
}

TEST_F(AccountingTest, VictimSaysForWhom) {
  const AskOptions willing = {
      .traits = {.allow_preempt_self = true, .allow_preempt_other = true}};
  cluster().AddApp("guest", "root.a");
  cluster().Ask("guest", "all", "gpu=100", willing);
  cluster().AddApp("owner", "root.b");
  cluster().Ask("owner", "own", "gpu=50", willing);
  Pass(60);
  cluster().Release("guest", "all", Termination::kPreempted);
  const std::vector<JsonView> runs = Runs();
  EXPECT_EQ(runs.at(0)["longestWaitSeconds"].Real(), 60);
  const JsonView victim = runs.at(1)["preemptions"].List().at(0);
  EXPECT_THAT((Lines{victim["allocationKey"].Text(), victim["cause"].Text(),
                     victim["forQueue"].Text(), victim["forApplication"].Text(),
                     victim["forKey"].Text()}),
              ElementsAre("all", "guarantee", "root.b", "owner", "own"));
}

TEST_F(AccountingTest, RetentionDeletesOnlyWhatEndedBeforeIt) {
  for (const char* id : {"old", "open"}) {
    cluster().AddApp(id, "root.a");
    cluster().Ask(id, "k", "gpu=1");
  }
  Pass(10);
  cluster().RemoveApp("old");
  Pass(100);
  Write(absl::Seconds(101));
  EXPECT_EQ(Report(), (Sums{{"root.a", 120}}));
  Write(absl::Seconds(99));
  EXPECT_EQ(Report(), (Sums{{"root.a", 110}}));
}

// A kill loses what was not written. So the ends of work are written first, and
// the replay must make up for all else.
TEST_F(AccountingTest, SeededKillsAndReplaysGiveTheShimsOwnSums) {
  struct Task {
    int application;
    int gpus;
    absl::Time started;
  };
  std::mt19937 random(7);
  const auto below = [&](int count) {
    return static_cast<int>(random() % static_cast<unsigned>(count));
  };
  const auto add_all = [&] {
    for (int i = 0; i < 4; ++i) {
      cluster().AddApp(absl::StrCat(i), i % 2 == 0 ? "root.a" : "root.b");
      // It keeps the application from completing.
      cluster().Ask(absl::StrCat(i), "never", "other=1");
    }
  };
  std::map<std::string, Task> running;
  Sums own;
  const auto end = [&](const std::string& key) {
    const Task task = running.extract(key).mapped();
    cluster().Release(absl::StrCat(task.application), key);
    own[task.application % 2 == 0 ? "root.a" : "root.b"] +=
        task.gpus * absl::ToDoubleSeconds(cluster().now() - task.started);
    Write();
  };
  add_all();
  for (int step = 0; step < 1500; ++step) {
    Pass(below(3) * below(200));
    const int roll = below(20);
    if (roll < 9 && running.size() < 20) {
      const Task task{below(4), 1 + below(3), cluster().now()};
      running[absl::StrCat(step)] = task;
      cluster().Ask(absl::StrCat(task.application), absl::StrCat(step),
                    absl::StrCat("gpu=", task.gpus));
    } else if (roll < 17 && !running.empty()) {
      end(std::string(
          std::next(running.begin(), below(static_cast<int>(running.size())))
              ->first));
    } else {
      roll == 19 ? Register()
                 : Boot(cluster().now() + absl::Seconds(below(100)));
      add_all();
      Pass(below(3));
      for (const auto& [key, task] : running)
        Replay(absl::StrCat(task.application), key, task.gpus, task.started);
    }
  }
  while (!running.empty()) end(std::string(running.begin()->first));
  EXPECT_EQ(Report(), own);
  EXPECT_EQ(Runs().size(), 4);
}

TEST(TimeOrAgeTest, ReadsAgesAndDatesAndNothingAmbiguous) {
  const absl::TimeZone zone = absl::FixedTimeZone(3600);
  const auto read = [&](const char* text) {
    return ParseTimeOrAge(text, kStart, zone);
  };
  EXPECT_EQ(read("1d12h"), kStart - absl::Hours(36));
  EXPECT_EQ(read("2w"), kStart - absl::Hours(336));
  EXPECT_EQ(read("1970-01-02"), absl::UnixEpoch() + absl::Hours(23));
  EXPECT_EQ(read("1970-01-01 03:00"), absl::UnixEpoch() + absl::Hours(2));
  EXPECT_EQ(read("1970-01-01T03:00:00Z"), absl::UnixEpoch() + absl::Hours(3));
  for (const char* text :
       {"", "7", "-1d", "d", "01/02/2027", "2027-02-30", "infinite-past"})
    EXPECT_EQ(read(text), std::nullopt) << text;
}

}  // namespace

}  // namespace berth::testing
