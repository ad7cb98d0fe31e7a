// The scheduler's own limits, at them and past them, on a virtual clock.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <optional>
#include <semaphore>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "core/config/reader.h"
#include "core/limits.h"
#include "rmproxy/group_resolver.h"
#include "scheduler/books/partition.h"
#include "tests/limits/memory.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class SchedulerLimitTest : public ::testing::Test {
 protected:
  SchedulerLimitTest() {
    cluster_.AddNode("node", "vcore=100");
    cluster_.AddApp("app");
    CapAt(300);
  }
  void CapAt(size_t mebibytes) {
    cap_.emplace(getpid(), mebibytes * limits::kMiB);
  }

  void ExpectAccepted(const std::function<void()>& send) {
    send();
    for (const std::string& line : cluster_.Take())
      EXPECT_FALSE(line.starts_with("rejected")) << line.substr(0, 300);
  }
  void ExpectRefused(const std::function<void()>& send, const char* limit) {
    const auto state = [&] {
      return std::tuple(cluster_.Books(), cluster_.partition().types.size(),
                        cluster_.partition().shapes.size());
    };
    const auto before = state();
    send();
    EXPECT_THAT(cluster_.Take(),
                ElementsAre(::testing::AllOf(::testing::StartsWith("rejected"),
                                             HasSubstr(limit))));
    EXPECT_TRUE(state() == before);
  }
  // The ids of the first and last of the ended applications, and their number.
  auto Ended() {
    const auto& records = cluster_.partition().ended.records();
    return std::tuple(records.front()->id, records.back()->id, records.size());
  }

  std::optional<ResourceCap> cap_;
  TestCluster cluster_{Queues(
      "{name: default}",
      {.partition = "placementrules: [{name: provided, create: true}]"})};
};

TEST_F(SchedulerLimitTest, EveryIdNameAndTagMayHave32KiB) {
  using Text = const std::string&;
  TestCluster& c = cluster_;
  int serial = 0;
  const auto fresh = [&] { return absl::StrCat("fresh-", ++serial); };
  const auto app = [&](const AppOptions& options) {
    c.Send(MakeApp(fresh(), "root.default", options));
  };
  const auto ask = [&](const AskOptions& options) {
    c.Ask("app", fresh(), "vcore=1", options);
  };
  const auto node = [&](const Tags& attributes) {
    c.Send(MakeNode(fresh(), "vcore=1", {.attributes = attributes}));
  };
  const std::vector<std::pair<const char*, std::function<void(Text)>>> fields =
      {{"node id", [&](Text x) { c.Send(MakeNode(x, "vcore=1")); }},
       {"attribute name", [&](Text x) { node({{x, "v"}}); }},
       {"attribute value", [&](Text x) { node({{"k", x}}); }},
       {"type of a node", [&](Text x) { c.Send(MakeNode(fresh(), x + "=1")); }},
       {"application id", [&](Text x) { c.Send(MakeApp(x)); }},
       {"user", [&](Text x) { app({.user = x}); }},
       {"group", [&](Text x) { app({.groups = {x}}); }},
       {"application's tag name", [&](Text x) { app({.tags = {{x, "v"}}}); }},
       {"application's tag value", [&](Text x) { app({.tags = {{"k", x}}}); }},
       {"key", [&](Text x) { c.Ask("app", x); }},
       {"application of an ask", [&](Text x) { c.Ask(x, fresh()); }},
       {"node of a replay", [&](Text x) { c.Replay("app", fresh(), x); }},
       {"allocation id",
        [&](Text x) {
          c.Replay("app", fresh(), "node", "vcore=1", {.id = x});
        }},
       {"task group", [&](Text x) { ask({.task_group = x}); }},
       {"ask's tag name", [&](Text x) { ask({.tags = {{x, "v"}}}); }},
       {"ask's tag value", [&](Text x) { ask({.tags = {{"k", x}}}); }},
       {"type of an ask", [&](Text x) { c.Ask("app", fresh(), x + "=1"); }}};
  const std::string at(32 * limits::kKiB, 'x');
  for (const auto& field : fields) {
    SCOPED_TRACE(field.first);
    ExpectAccepted([&] { field.second(at); });
    ExpectRefused([&] { field.second(at + "x"); }, "limit of 32 KiB");
  }

  const std::string queues = Queues("{name: default}");
  EXPECT_EQ(c.Register(at, queues), absl::OkStatus());
  EXPECT_THAT(c.Register(at + "x", queues).ToString(),
              HasSubstr("limit of 32 KiB"));
  EXPECT_THAT(c.context().Registrations(), SizeIs(2));
}

TEST_F(SchedulerLimitTest, PartitionHas256ResourceTypesUntilOneIsFreed) {
  // With vcore.
  std::string types = "t2=1";
  for (int i = 3; i <= 255; ++i) absl::StrAppend(&types, ",t", i, "=1");
  cluster_.AddNode("wide", types);
  ExpectAccepted([&] { cluster_.Send(MakeNode("last", "t256=1")); });

  ExpectRefused([&] { cluster_.Send(MakeNode("more", "t257=1")); },
                "limit of 256");
  ExpectRefused([&] { cluster_.ResizeNode("node", "t257=1"); }, "limit of 256");
  ExpectRefused([&] { cluster_.Ask("app", "more", "t257=1"); }, "limit of 256");
  ExpectRefused(
      [&] {
        cluster_.Send(MakeApp("more", "root.new",
                              {.queue_tags = {.max = Amounts("t257=1")}}));
      },
      "limit of 256");

  cluster_.ChangeNode("last", NodeAction::kDecommission);
  ExpectAccepted([&] { cluster_.Ask("app", "more", "t257=1"); });
}

TEST_F(SchedulerLimitTest, DynamicQueuesNest128Deep) {
  std::string path = "root";
  for (int depth = 2; depth <= 128; ++depth) path += ".q";
  ExpectRefused([&] { cluster_.Send(MakeApp("past", path + ".q")); }, "128");
  EXPECT_EQ(cluster_.Submit("at", path), path);
  cluster_.Ask("at", "task");
  EXPECT_THAT(cluster_.Take(), ElementsAre("placed at/task on node"));
}

TEST_F(SchedulerLimitTest, QueuesMayExpandTo16MiB) {
  // An alias counts as its text and two bytes, on top of the file itself.
  constexpr size_t kAliases = 512;
  const std::string value(32'000, 'v');
  std::string properties = "properties: {p: &v " + value;
  for (size_t i = 0; i < kAliases; ++i)
    absl::StrAppend(&properties, ", p", i, ": *v");
  std::string text = Queues("{name: big, " + properties + "}}") + "\n#";
  text.resize(16 * limits::kMiB - kAliases * (value.size() + 2), '#');

  EXPECT_THAT(ReadConfig(text).errors, IsEmpty());
  EXPECT_THAT(ReadConfig(text + "#").errors,
              ElementsAre(HasSubstr("limit of 16 MiB")));
}

TEST_F(SchedulerLimitTest, AskForAMillionIsKeptAsACountAndSharesItsTags) {
  CapAt(100);
  cluster_.AddNode("large", "vcore=4900");
  AskOptions options{.count = 1'000'001};
  for (int i = 10; i < 42; ++i)
    options.tags.emplace_back(absl::StrCat(i),
                              std::string(limits::kNameBytes, 't'));
  const auto ask = [&] { cluster_.Ask("app", "key", "vcore=1", options); };
  ExpectRefused(ask, "limit of 1000000");

  options.count = 1'000'000;
  ExpectAccepted(ask);
  EXPECT_EQ(cluster_.Usage(), "vcore=5000");
  EXPECT_EQ(cluster_.Pending(), "vcore=995000");
}

TEST_F(SchedulerLimitTest, AnRmMayHaveTwoMillionAsksAndAllocations) {
  // 100 of these are placed.
  ExpectAccepted(
      [&] { cluster_.Ask("app", "a", "vcore=1", {.count = 1'000'000}); });
  ExpectAccepted(
      [&] { cluster_.Ask("app", "b", "vcore=1", {.count = 1'000'000}); });
  ExpectRefused([&] { cluster_.Ask("app", "past"); }, "limit of 2000000");
  // An ask that is sent again replaces itself, and running work is still taken.
  ExpectAccepted(
      [&] { cluster_.Ask("app", "b", "vcore=1", {.count = 999'998}); });
  ExpectAccepted([&] { cluster_.Ask("app", "c", "vcore=1", {.count = 2}); });
  ExpectAccepted([&] { cluster_.Replay("app", "runs", "node"); });
}

TEST_F(SchedulerLimitTest, CopiesOfTheKeyOfACountedAskMayTake256MiB) {
  const std::string key(32 * limits::kKiB, 'k');
  ExpectRefused([&] { cluster_.Ask("app", key, "vcore=1", {.count = 8193}); },
                "limit of 256 MiB");
  ExpectAccepted([&] { cluster_.Ask("app", key, "vcore=1", {.count = 8192}); });
}

TEST_F(SchedulerLimitTest, AMillionReplaysMayWait) {
  CapAt(1200);
  const AllocationEntry replay = MakeReplay("app", "", "late");
  // With sanitizers, most are only counted, as if they were of other
  // partitions.
  const int elsewhere = kSanitized ? 950'000 : 0;
  cluster_.partition().shared.waiting_entries = elsewhere;
  for (int first = 0; first < 1'000'000 - elsewhere; first += 10'000) {
    AllocationUpdate update{.allocations = {10'000, replay}};
    int number = first;
    for (AllocationEntry& entry : update.allocations)
      entry.key = std::to_string(1'000'000 + number++);
    ExpectAccepted([&] { cluster_.Send(std::move(update)); });
  }
  ExpectRefused([&] { cluster_.Replay("app", "past", "late"); },
                "limit of 1000000");
  // What waits for the look-up of a user counts against the same limit.
  cluster_.Reload(Queues("{name: default}",
                         {.partition = "usergroupresolver: {type: os}"}));
  cluster_.Send(MakeApp("slow"));
  ExpectRefused([&] { cluster_.Ask("slow", "task"); }, "limit of 1000000");
  ExpectRefused([&] { cluster_.Release("slow", "task"); }, "limit of 1000000");
  // One that replaces another, or need not wait, takes no place.
  ExpectAccepted([&] { cluster_.Replay("app", "1000000", "later"); });
  ExpectAccepted([&] { cluster_.Replay("app", "direct", "node"); });

  cluster_.Release("app", "1000000");
  ExpectAccepted([&] { cluster_.Replay("app", "past", "late"); });
}

TEST_F(SchedulerLimitTest, The100001stEndedApplicationPushesOutTheFirst) {
  cluster_.Ask("app", "task");
  cluster_.Release("app", "task");
  cluster_.Advance(absl::Seconds(30));
  ApplicationUpdate rejected;
  for (int i = 2; i <= 100'000; ++i)
    rejected.added.push_back({.id = std::to_string(i)});
  cluster_.Send(std::move(rejected));
  EXPECT_EQ(Ended(), std::tuple("app", "100000", 100'000));

  cluster_.Send(NewApplication{.id = "100001"});
  EXPECT_EQ(Ended(), std::tuple("2", "100001", 100'000));
  EXPECT_THAT(cluster_.partition().ended.counts(),
              ElementsAre(std::pair(ApplicationState::kRejected, 100'000)));
}

TEST_F(SchedulerLimitTest, EndedApplicationsWithLongNamesAreFewer) {
  // 1 MiB each.
  const AppOptions options{
      .user = "", .groups = {32, std::string(limits::kNameBytes, 'g')}};
  for (int i = 1; i <= 1000; ++i)
    cluster_.Send(MakeApp(absl::StrCat(i), "root.default", options));
  EXPECT_EQ(Ended(), std::tuple("874", "1000", 127));
}

TEST_F(SchedulerLimitTest, EventsDoNotKeepEverySizeWithLongTypeNames) {
  // 1 MiB each.
  NamedResource size;
  for (char type = 'A'; type < 'A' + 32; ++type)
    size[std::string(limits::kNameBytes, type)] = 1;
  for (int i = 0; i < 600; ++i) {
    AllocationEntry ask = MakeAsk("app", "task");
    ask.size = std::make_shared<NamedResource>(size);
    ExpectAccepted([&] { cluster_.Send(std::move(ask)); });
    cluster_.Release("app", "task");
  }
  EXPECT_GT(cluster_.context().journal().events.lowest(), 0);
}

TEST_F(SchedulerLimitTest, AnswersAboutUnknownUsersAreNotAllKept) {
  CapAt(100);
  cluster_.Reload(Queues("{name: default}",
                         {.partition = "usergroupresolver: {type: os}"}));
  const auto user = [](int number) {
    return absl::StrCat(std::string(32'000, 'u'), number);
  };
  for (int i = 1000; i < 6000; ++i) {
    cluster_.Send(UserResolved{user(i), absl::NotFoundError("no such user")});
  }
  cluster_.Send(MakeApp("last", "root.default", {.user = user(5999)}));
  EXPECT_THAT(cluster_.TakeLookUps(), IsEmpty());
  cluster_.Send(MakeApp("first", "root.default", {.user = user(1000)}));
  EXPECT_THAT(cluster_.TakeLookUps(), SizeIs(1));
}

TEST(RmLimitTest, RefusesPastEachLimitUntilSomethingGoes) {
  TestCluster cluster(
      Queues("{name: default}",
             {.partition = "placementrules: [{name: provided, create: true}]"}),
      {.most = {.nodes = 1, .applications = 3, .allocations = 1, .queues = 2}});
  const auto refused = [&](const char* text) {
    EXPECT_THAT(cluster.Take(),
                ElementsAre(::testing::AllOf(::testing::StartsWith("rejected"),
                                             HasSubstr(text))));
  };
  cluster.AddNode("n", "vcore=4");
  cluster.Send(MakeNode("more", "vcore=4"));
  refused("has 1 nodes; 1 more would pass the limit of 1");

  cluster.AddApp("a");
  cluster.AddApp("b", "root.b");
  cluster.Send(MakeApp("c", "root.c"));
  refused("limit of 2 queues");
  cluster.AddApp("c");
  cluster.Send(MakeApp("d"));
  refused("has 3 applications");
  cluster.RemoveApp("b");
  cluster.AddApp("d", "root.d");

  cluster.Replay("a", "first", "n");
  cluster.Take();
  cluster.Replay("a", "second", "n");
  refused("has 1 allocations");
  cluster.ChangeNode("n", NodeAction::kDecommission);
  cluster.Take();
  cluster.AddNode("more", "vcore=4");
  cluster.Ask("c", "k");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed c/k on more"));
}

TEST(GroupResolverTest, AskersTakeTurnsAndEachMayHave32MiBWaiting) {
  const ResourceCap cap(getpid(), 100 * limits::kMiB);
  std::counting_semaphore<> started(0);
  std::counting_semaphore<> may_answer(0);
  std::atomic<int> refused = 0;
  absl::Notification calm_is_answered;
  const auto flooding = std::make_shared<int>();
  const auto calm = std::make_shared<int>();
  GroupResolver resolver([&](const std::string& user) {
    started.release();
    if (user != "calm") may_answer.acquire();
    return std::vector{user};
  });
  // Each counts as 32 KiB.
  const auto flood = [&](int count) {
    for (int i = 0; i < count; ++i) {
      resolver.Resolve(flooding, std::string(32 * limits::kKiB - 256, 'u'),
                       [&](const UserResolved& answer) {
                         if (absl::StrContains(answer.groups.status().message(),
                                               "limit of 32 MiB"))
                           ++refused;
                       });
    }
  };
  // These take all the threads.
  flood(4);
  for (int i = 0; i < 4; ++i) started.acquire();
  flood(1024);
  EXPECT_EQ(refused, 0);
  flood(1);
  EXPECT_EQ(refused, 1);

  resolver.Resolve(calm, "calm",
                   [&](const UserResolved&) { calm_is_answered.Notify(); });
  may_answer.release(2);
  calm_is_answered.WaitForNotification();
  may_answer.release(2000);
}

}  // namespace
}  // namespace berth::testing
