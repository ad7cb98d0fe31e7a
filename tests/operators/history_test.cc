// `berth history` and `berth report`, against a real server.
#include <csignal>
#include <filesystem>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "tests/operators/operator_fixture.h"

namespace berth {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class HistoryTest : public OperatorTest {
 protected:
  double CoreSeconds() {
    double sum = 0;
    for (const JsonView queue : Get("/berth/v1/history/report").List())
      sum += queue["resource_seconds"]["vcore"].Real() / 1000;
    return sum;
  }
  void ServeFixture(int schema) {
    std::filesystem::create_directory(Path("data"));
    std::filesystem::copy_file(
        absl::StrCat("tests/store/fixtures/schema-", schema, ".db"),
        Path("data/berth.db"));
    Serve({.arguments = {"--settings", WriteFile("settings.yaml",
                                                 "history.retention: 5200w")}});
  }
  static void Remove(TestShim& shim, const std::string& id) {
    shim.SendApplications(
        absl::StrFormat("remove { applicationID: '%s' }", id));
  }
};

TEST_F(HistoryTest, ListsRemovedAndRejectedApplicationsAfterAKill) {
  Serve();
  TestShim& shim = Cluster();
  shim.Place("etl", "k", 2);
  shim.Place("site", "k", 1);
  Remove(shim, "etl");
  shim.Allocations(1);
  // Runs are numbered as they are first written, which a query sees to.
  CoreSeconds();
  shim.SendApplications(NewApp("astray", "root.nowhere"));
  Eventually("the rejection", [&] {
    return Column({"history"}, "state") ==
           Words{"removed", "running", "rejected"};
  });
  Serve();
  EXPECT_THAT(Column({"history"}, "state"),
              ElementsAre("removed", "unknown", "rejected"));
  const auto names = [&](const char* option, const char* value) {
    return Column({"history", option, value}, "applicationID");
  };
  EXPECT_THAT(names("--user", "bob"), ElementsAre("site"));
  EXPECT_THAT(names("--queue", "ROOT.a"), ElementsAre("etl"));
  EXPECT_THAT(names("--until", "2020-01-01"), IsEmpty());
  EXPECT_THAT(names("--since", "7d"), ::testing::SizeIs(3));
  EXPECT_THAT(names("-n", "1"), ElementsAre("astray"));
  EXPECT_THAT(Do({"history", "--app", "etl"}),
              Prints(0, AllOf(HasSubstr("ends as removed"),
                              HasSubstr("1 ask placed"))));
  EXPECT_THAT(Do({"history", "--since", "last week"}),
              Complains(2, HasSubstr("neither an age")));
  EXPECT_THAT(Get("/berth/v1/history?usr=bob")["message"].Text(),
              HasSubstr("usr"));
}

TEST_F(HistoryTest, ReportIsATableCsvOrJson) {
  Serve();
  TestShim& shim = Cluster();

  shim.Place("etl", "k", 2);
  shim.Place("site", "k", 1);
  const double first = CoreSeconds();
  Eventually("running work to count", [&] { return CoreSeconds() > first; });
  EXPECT_THAT(Column({"report", "--since", "7d", "--by", "user"}, "name"),
              ElementsAre("alice", "bob"));
  EXPECT_THAT(
      Do({"report", "-o", "csv"}),
      Prints(0,
             ::testing::MatchesRegex(
                 "queue,vcore-hours\nroot.a,0.0[0-9]+\nroot.b,0.0[0-9]+\n")));
  EXPECT_THAT(Do({"report", "--queue", "root.b"}),
              Prints(0, AllOf(HasSubstr("(total)"), Not(HasSubstr("root.a")))));
}

TEST_F(HistoryTest, TraceRunsInTheSimulator) {
  Serve();
  TestShim& shim = Cluster();
  shim.AddApp("=SUM(1,2)");
  for (const char* id : {"etl", "site", "=SUM(1,2)"}) shim.Place(id, "k", 2);
  shim.SendAllocations(Release("etl", "k"));
  shim.Allocations(1);
  const Outcome trace = Do({"history", "--trace"});
  EXPECT_THAT(trace, Complains(0, HasSubstr("2 running tasks")));
  EXPECT_THAT(trace.out, HasSubstr("\n\"'=SUM(1,2)\","));
  const Outcome run = Berth(
      {"simulate", "--jobs", WriteFile("trace.csv", trace.out), "--queues",
       WriteFile("q.yaml", kTwoQueues), "--nodes", "1:vcore=2", "-o", "json"});
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.out, AllOf(HasSubstr("root.a"), HasSubstr("root.b"),
                             HasSubstr("\"completed\": 3")));
}

TEST_F(HistoryTest, SettingsTurnItOffOrBoundIt) {
  const auto with = [&](const char* text) {
    return Words{"--settings", WriteFile("settings.yaml", text)};
  };
  Serve({.arguments = with("history.enabled: false")});
  EXPECT_THAT(Do({"report"}), Complains(1, HasSubstr("history.enabled")));
  Serve({.arguments = with("history: {retention: 1s}")});
  Remove(Cluster(), "etl");
  Eventually("etl to go", [&] {
    return Column({"history"}, "applicationID") == Words{"site"};
  });
  EXPECT_THAT(Berth({"serve", "--settings",
                     WriteFile("bad.yaml", "history.retention: 6m"),
                     "--data-dir", Path("other")}),
              Complains(1, HasSubstr("not months")));
}

TEST_F(HistoryTest, DatabaseOfSchemaTwoServesAndBeginsAHistory) {
  ServeFixture(2);
  EXPECT_THAT(Column({"get", "jobs"}, "id"),
              ::testing::IsSupersetOf({"admitted", "queued"}));
  EXPECT_EQ(Get("/berth/v1/config/history").List().size(), 3);
  Registered().SendApplications(NewApp("new"));
  Eventually("its run", [&] {
    return Column({"history"}, "applicationID") == Words{"new"};
  });
}

TEST_F(HistoryTest, DatabaseOfSchemaThreeOpensWhole) {
  ServeFixture(3);
  const JsonView guest = Get("/berth/v1/history?user=alice").List().at(0);
  EXPECT_EQ(guest["ended"].Number(), 1'798'769'951'905'000'000);
  EXPECT_EQ(guest["stateLog"].List().size(), 5);
  EXPECT_EQ(guest["preemptions"].List().at(0)["forKey"].Text(), "o1");
  // Of the ended run, and of the open one up to its life's end.
  EXPECT_NEAR(CoreSeconds(), 2.535 + 2.066, 1e-9);
  EXPECT_EQ(Get("/berth/v1/history/tasks").List().at(0)["meanSeconds"].Real(),
            0.511);
  EXPECT_THAT(Column({"get", "controls"}, "control"),
              ElementsAre("cordon", "priority"));
  EXPECT_THAT(Column({"audit"}, "reason"), ElementsAre("", "fan", ""));
  EXPECT_THAT(Column({"token", "list"}, "name"), ElementsAre("ann"));
}

// The shim knows of each start and end only that it lay between its request and
// the answer. Starts are at whole seconds, which is all that a replay can say.
TEST_F(HistoryTest, SeededRunWithKillsGivesTheShimsOwnSums) {
  struct Task {
    int cores;
    absl::Time asked;
    absl::Time placed;
  };
  std::map<std::string, Task> running;
  double least = 0;
  double most = 0;
  TestShim* shim = nullptr;
  const auto restart = [&] {
    Serve();
    shim = &Cluster();
    for (const auto& [key, task] : running) {
      std::string entry = Replay("etl", key, task.cores, "node");
      shim->SendAllocations(entry.insert(
          entry.find('{') + 1,
          absl::StrFormat(
              "allocationTags { key: 'berth.io/started' value: '%d' }",
              absl::ToUnixSeconds(task.asked))));
    }
    shim->Allocations(running.size());
  };
  const auto end_oldest = [&] {
    const auto entry = running.extract(running.begin());
    const auto& [cores, asked, placed] = entry.mapped();
    least += cores * absl::ToDoubleSeconds(absl::Now() - placed);
    shim->SendAllocations(Release("etl", entry.key()));
    shim->Allocations(1);
    most += cores * absl::ToDoubleSeconds(absl::Now() - asked);
  };
  std::mt19937 random(24);
  restart();
  for (int round = 0; round < 5; ++round) {
    const absl::Time second =
        absl::FromUnixSeconds(absl::ToUnixSeconds(absl::Now()) + 1);
    absl::SleepFor(second - absl::Now());
    for (int i = 0; i < 3; ++i) {
      const std::string key = absl::StrCat(round, i);
      const int cores = 1 + static_cast<int>(random() % 8);
      shim->Place("etl", key, cores);
      running[key] = {cores, second, absl::Now()};
    }
    absl::SleepFor(absl::Milliseconds(random() % 300));
    if (round % 2 == 1) {
      end_oldest();
      // No replay can make up for an end that was not written.
      CoreSeconds();
    }
    restart();
  }
  while (!running.empty()) end_oldest();
  Signal(SIGTERM);
  ASSERT_EQ(AwaitExit(), 0);
  Serve();
  // Stored times are whole milliseconds.
  EXPECT_THAT(CoreSeconds(),
              AllOf(::testing::Ge(least - 0.5), ::testing::Le(most + 0.5)));
  RecordProperty("sums", absl::StrCat(least, " ", CoreSeconds(), " ", most));
  EXPECT_THAT(Column({"history", "--app", "etl"}, "applicationID"),
              ElementsAre("etl"));
}

}  // namespace

}  // namespace berth
