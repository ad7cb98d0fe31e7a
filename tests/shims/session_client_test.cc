#include <atomic>
#include <functional>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "tests/shims/session_fixture.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A shim with predicates, whose calls a test can step into.
class Vetting final : public ResourceManagerCallback {
 public:
  CallbackOffers offers() const override { return {.predicates = true}; }
  absl::Status Predicates(const si::v1::PredicatesArgs& args) override {
    Add({"may " + args.allocationkey()});
    return predicate(args);
  }
  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    Add(LinesOf(response));
    for (const auto& placement : response.new_()) on_placement(placement);
  }
  void UpdateApplication(const si::v1::ApplicationResponse&) override {}
  void UpdateNode(const si::v1::NodeResponse&) override {}

  Lines lines() {
    const std::lock_guard lock(mutex_);
    return lines_;
  }
  int Count(const std::string& start) {
    return static_cast<int>(std::ranges::count_if(
        lines(), [&](const auto& line) { return line.starts_with(start); }));
  }

  std::function<absl::Status(const si::v1::PredicatesArgs&)> predicate =
      [](const auto&) { return absl::OkStatus(); };
  std::function<void(const si::v1::Allocation&)> on_placement =
      [](const auto&) {};

 private:
  void Add(const Lines& more) {
    const std::lock_guard lock(mutex_);
    lines_.insert(lines_.end(), more.begin(), more.end());
  }

  std::mutex mutex_;
  Lines lines_;
};

class SessionClientTest : public SessionTest {
 protected:
  SessionClientTest() { Start(); }

  // With a node `n` and an application `app`. `shim` then only sends.
  void RegisterVetting(SessionClient& client, TestShim& shim, int cores = 4,
                       const std::string& application = NewApp("app")) {
    auto request =
        MakeRequest<si::v1::RegisterResourceManagerRequest>("rm", "");
    request.set_config(kTwoQueues);
    ASSERT_EQ(client.RegisterResourceManager(request, vetting_),
              absl::OkStatus());
    shim.SendNodes(NewNode("n", cores));
    shim.SendApplications(application);
  }

  static si::v1::UpdateConfigurationRequest WithQueue(const std::string& name) {
    auto request = MakeRequest<si::v1::UpdateConfigurationRequest>("rm", "");
    request.set_config(absl::StrCat(
        "partitions: [{name: default, queues: [{name: root, submitacl: '*', "
        "queues: [{name: a}, {name: '",
        name, "'}]}]}]"));
    return request;
  }

  bool BooksAre(const Books& books) const {
    const absl::StatusOr<Books> now = ReadBooks(server_.http);
    return now.ok() && *now == books;
  }

  std::shared_ptr<Vetting> vetting_ = std::make_shared<Vetting>();
};

TEST_F(SessionClientTest, BooksOfBothDialectsSurviveARestartUnseen) {
  SessionClient client(Options());
  TestShim shim(client);
  ASSERT_TRUE(shim.Register().ok());
  shim.AddNode("n", 4);
  shim.AddApp("app");
  shim.Place("app", "a", 1);
  shim.SendAllocations(absl::StrCat(
      "allocations { allocationKey: 'other' nodeID: 'n' allocationTags { key: "
      "'foreign' value: 'static' } resourcePerAlloc ",
      Cores(1), "}",
      "asks { applicationID: 'app' allocationKey: 'b' maxAllocations: 3 "
      "resourceAsk ",
      Cores(1), "}"));
  EXPECT_THAT(shim.Allocations(2),
              testing::Each(HasSubstr("new app/b on n as")));
  EXPECT_THAT(shim.Applications(2),
              ElementsAre("app is Accepted", "app is Running"));
  const Books before = CurrentBooks();

  Start();
  Eventually("the same books", [&] { return BooksAre(before); });
  Kill();
  shim.SendAllocations(Release("app", "a"));
  shim.SendApplications(NewApp("late"));
  Start();
  EXPECT_THAT(shim.Allocations(2), ElementsAre("released app/a STOPPED_BY_RM",
                                               HasSubstr("new app/b on n as")));
  EXPECT_THAT(shim.Applications(1), ElementsAre("accepted late"));
}

TEST_F(SessionClientTest, ApplicationThatRanOutOfWorkUnheardIsCompleting) {
  SessionClient client(Options());
  TestShim shim(client);
  ASSERT_TRUE(shim.Register().ok());
  shim.AddNode("n", 4);
  shim.AddApp("app");
  shim.Place("app", "a", 1);
  shim.Applications(2);
  Kill();
  shim.SendAllocations(Release("app", "a"));
  Start();
  EXPECT_THAT(shim.Applications(1), ElementsAre("app is Completing"));
}

TEST_F(SessionClientTest, ReplacementThatWasCutShortKeepsItsRoom) {
  const auto member = [](const std::string& key, const std::string& more) {
    return absl::StrCat("allocations { applicationID: 'gang' allocationKey: '",
                        key, "' taskGroupName: 'g' ", more,
                        " resourcePerAlloc ", Cores(1), "}");
  };
  SessionClient client(Options());
  TestShim shim(client);
  ASSERT_TRUE(shim.Register().ok());
  shim.AddNode("n", 1);
  shim.AddApp("rival");
  shim.AddApp("gang");
  shim.SendAllocations(member("p", "placeholder: true"));
  ASSERT_THAT(shim.Allocations(1), ElementsAre("new gang/p on n"));
  shim.SendAllocations(Ask("rival", "r", 1) + member("real", ""));
  ASSERT_THAT(shim.Allocations(1),
              ElementsAre("released gang/p PLACEHOLDER_REPLACED"));
  Kill();
  shim.SendAllocations(
      "releases { allocationsToRelease { applicationID: 'gang' allocationKey: "
      "'p' terminationType: PLACEHOLDER_REPLACED } }");
  Start();
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new gang/real on n"));
}

TEST_F(SessionClientTest, RoomOfAnApplicationThatAwaitsALookUpIsNotGivenAway) {
  SessionClient client(Options());
  TestShim shim(client);
  ASSERT_EQ(
      shim.Register("partitions: [{name: default, usergroupresolver: {type: "
                    "os}, queues: [{name: root, submitacl: '*', queues: "
                    "[{name: a}]}]}]"),
      absl::OkStatus());
  shim.AddNode("n", 1);
  shim.AddApp("slow", "root.a", "root");
  shim.Place("slow", "a", 1);
  // This one brings its groups, so it is accepted at once.
  shim.SendApplications(
      "new { applicationID: 'quick' queueName: 'root.a' ugi { "
      "user: 'bob' groups: 'staff' } }");
  shim.SendAllocations(Ask("quick", "b", 1));
  shim.Flush();
  const Books before = CurrentBooks();
  Start();
  Eventually("the same books", [&] { return BooksAre(before); });
  shim.SendAllocations(Release("slow", "a"));
  EXPECT_THAT(shim.Allocations(2),
              ElementsAre("released slow/a STOPPED_BY_RM", "new quick/b on n"));
}

TEST_F(SessionClientTest, LatestGoodConfigurationOutlivesItsServer) {
  SessionClient client(Options());
  TestShim shim(client);
  ASSERT_TRUE(shim.Register().ok());
  EXPECT_EQ(client.UpdateConfiguration(WithQueue("c")), absl::OkStatus());
  EXPECT_TRUE(
      absl::IsInvalidArgument(client.UpdateConfiguration(WithQueue("b a d"))));

  shim.AddNode("n", 1);
  Start();
  shim.AddApp("app", "root.c");
  shim.Place("app", "a", 1);
}

TEST_F(SessionClientTest,
       CallsGiveUpWhenNoServerAnswersAndAConfigurationStaysQueued) {
  SessionOptions options = Options();
  options.call_timeout = absl::Seconds(2);
  SessionClient client(options);
  TestShim shim(client);
  ASSERT_TRUE(shim.Register().ok());
  Kill();
  const absl::Status late = client.UpdateConfiguration(WithQueue("c"));
  EXPECT_TRUE(absl::IsUnavailable(late));
  EXPECT_THAT(late.ToString(), HasSubstr("stays queued"));
  const absl::Status status = TestShim(client, "other").Register();
  EXPECT_TRUE(absl::IsUnavailable(status));
  EXPECT_THAT(status.ToString(), HasSubstr(address_));
  Start();
  shim.AddApp("app", "root.c");
}

TEST_F(SessionClientTest, SecondShimWithOneRmIdStopsTheFirstForGood) {
  SessionClient first_client(Options());
  SessionClient second_client(Options());
  TestShim first(first_client);
  TestShim second(second_client);
  ASSERT_TRUE(first.Register().ok());
  first.AddNode("old", 1);
  ASSERT_TRUE(second.Register().ok());
  second.AddNode("new", 1);
  EXPECT_TRUE(absl::IsAborted(first.AwaitLoss()));
  EXPECT_TRUE(absl::IsFailedPrecondition(
      first_client.UpdateNode(MakeRequest<si::v1::NodeRequest>("rm", ""))));
  Start();
  second.AddApp("app");
  EXPECT_THAT(CurrentBooks().nodes, ElementsAre(testing::Key("new")));
}

TEST_F(SessionClientTest, RegisteringAgainStartsAfreshUnlessItFails) {
  SessionClient client(Options());
  TestShim shim(client);
  ASSERT_TRUE(shim.Register().ok());
  shim.AddNode("n", 1);
  EXPECT_TRUE(absl::IsInvalidArgument(shim.Register("partitions: 7")));
  shim.AddApp("app");
  shim.Place("app", "a", 1);
  ASSERT_TRUE(shim.Register().ok());
  shim.AddNode("m", 1);
  EXPECT_THAT(CurrentBooks().nodes, ElementsAre(testing::Key("m")));
}

TEST_F(SessionClientTest, BadInputIsRefusedAndSpoilsNothing) {
  SessionClient nowhere({});
  EXPECT_THAT(TestShim(nowhere).Register().ToString(), HasSubstr("addresses"));
  SessionClient client(Options());
  TestShim shim(client);
  auto request = MakeRequest<si::v1::NodeRequest>("rm", NewNode("n", 1));
  EXPECT_TRUE(absl::IsFailedPrecondition(client.UpdateNode(request)));
  EXPECT_TRUE(absl::IsInvalidArgument(TestShim(client, "").Register()));
  ASSERT_TRUE(shim.Register().ok());
  request.mutable_nodes(0)->set_nodeid("\xff");
  EXPECT_THAT(client.UpdateNode(request).ToString(), HasSubstr("UTF-8"));
  request.mutable_nodes(0)->set_nodeid(std::string(size_t{64} << 20, 'n'));
  EXPECT_THAT(client.UpdateNode(request).ToString(), HasSubstr("64 MiB"));
  shim.SendNodes(NewNode("n", -1) + NewNode("", 1));
  EXPECT_THAT(shim.Nodes(2), ElementsAre(HasSubstr("rejected n"),
                                         HasSubstr("node id is empty")));
  shim.AddNode("n", 1);
}

TEST_F(SessionClientTest, CallbackMaySendAndConfigure) {
  SessionClient client(Options());
  TestShim shim(client);
  vetting_->on_placement = [&](const si::v1::Allocation&) {
    if (vetting_->Count("new") > 1) return;
    EXPECT_EQ(client.UpdateConfiguration(WithQueue("c")), absl::OkStatus());
    EXPECT_TRUE(client
                    .TakeBack(MakeRequest<si::v1::AllocationRequest>(
                        "rm", Release("app", "a")))
                    .ok());
  };
  RegisterVetting(client, shim);
  shim.SendAllocations(Ask("app", "a", 1));
  Eventually("two placements", [&] { return vetting_->Count("new") == 2; });
  EXPECT_THAT(vetting_->lines(), ElementsAre("may a", "new app/a on n", "may a",
                                             "new app/a on n"));
}

class GangDeliveryTest : public SessionClientTest {
 protected:
  // Two placeholders, which Berth proposes for the node `n` at first.
  void AskForGang(SessionClient& client, TestShim& shim) {
    RegisterVetting(client, shim, 4,
                    "new { applicationID: 'app' queueName: 'root.a' ugi { "
                    "user: 'alice' } placeholderAsk " +
                        Cores(2) + "}");
    std::string members;
    for (const char* key : {"p", "q"}) {
      absl::StrAppend(&members, "allocations { applicationID: 'app' ",
                      "allocationKey: '", key,
                      "' placeholder: true taskGroupName: 'g' "
                      "resourcePerAlloc ",
                      Cores(1), "}");
    }
    shim.SendAllocations(members);
  }
};

TEST_F(GangDeliveryTest, MemberThatAnotherRulesOutGetsAnotherNode) {
  vetting_->predicate = [&](const si::v1::PredicatesArgs& args) {
    return args.nodeid() == "n" && vetting_->Count("new") > 0
               ? absl::FailedPreconditionError("anti-affinity")
               : absl::OkStatus();
  };
  SessionClient client(Options());
  TestShim shim(client);
  AskForGang(client, shim);
  Eventually("the second asking",
             [&] { return vetting_->Count("may q") >= 2; });
  shim.SendNodes(NewNode("m", 1));
  Eventually("both", [&] { return vetting_->Count("new") == 2; });
  EXPECT_EQ(vetting_->Count("new app/p on n"), 1);
  EXPECT_EQ(vetting_->Count("new app/q on m"), 1);
}

TEST_F(GangDeliveryTest, MemberCanBeTakenBackAsItIsDelivered) {
  SessionClient client(Options());
  TestShim shim(client);
  vetting_->on_placement = [&](const auto&) {
    if (vetting_->Count("new") > 1) return;
    EXPECT_TRUE(client
                    .TakeBack(MakeRequest<si::v1::AllocationRequest>(
                        "rm", Release("app", "p")))
                    .ok());
  };
  AskForGang(client, shim);
  Eventually("three placements", [&] { return vetting_->Count("new") == 3; });
  EXPECT_EQ(vetting_->Count("new app/p"), 2);
}

TEST_F(GangDeliveryTest, GangThatHasBegunIsFinishedThoughItsServerHasGone) {
  absl::Notification broken;
  vetting_->on_placement = [&](const auto&) { broken.WaitForNotification(); };
  SessionOptions options = Options();
  options.on_connection = [&](const auto&, const absl::Status& status) {
    if (!status.ok() && !broken.HasBeenNotified()) broken.Notify();
  };
  SessionClient client(options);
  TestShim shim(client);
  AskForGang(client, shim);
  Eventually("the first", [&] { return vetting_->Count("new") == 1; });
  Kill();
  Eventually("the second", [&] { return vetting_->Count("new") == 2; });
  Start();
  Eventually("the restore", [&] {
    const absl::StatusOr<Books> books = ReadBooks(server_.http);
    return books.ok() && books->allocations.size() == 2;
  });
  EXPECT_EQ(vetting_->Count("new"), 2);
}

TEST_F(SessionClientTest, CountedAskIsPlacedByProposals) {
  SessionClient client(Options());
  TestShim shim(client);
  RegisterVetting(client, shim);
  shim.SendAllocations(
      "asks { applicationID: 'app' allocationKey: 'a' "
      "maxAllocations: 3 resourceAsk " +
      Cores(1) + "}");
  Eventually("three placements", [&] { return vetting_->Count("new") == 3; });
  Start();
  Eventually("the restore", [&] {
    const absl::StatusOr<Books> books = ReadBooks(server_.http);
    return books.ok() && books->nodes.contains("n") &&
           books->nodes.at("n").facts.at("schedulable") == "yes";
  });
  EXPECT_EQ(CurrentBooks().nodes["n"].amounts["allocated.vcore"], 3000);
  EXPECT_EQ(vetting_->Count("new"), 3);
}

TEST_F(SessionClientTest, BlockedCallbackStopsNeitherSendingNorReconnecting) {
  absl::Notification go_on;
  std::atomic<int> sessions = 0;
  vetting_->predicate = [&](const auto&) {
    go_on.WaitForNotification();
    return absl::OkStatus();
  };
  SessionOptions options = Options();
  options.on_connection = [&](const auto&, const absl::Status& status) {
    sessions += status.ok();
  };
  SessionClient client(options);
  TestShim shim(client);
  RegisterVetting(client, shim);
  shim.SendAllocations(Ask("app", "a", 1) + Ask("app", "b", 1));
  Eventually("a predicate", [&] { return vetting_->Count("may") == 1; });
  shim.SendAllocations(Release("app", "b"));
  Start();
  Eventually("a second session", [&] { return sessions == 2; });
  go_on.Notify();
  Eventually("a placement", [&] { return vetting_->Count("new app/a") == 1; });
  // The yes counts at the second server, as it would have at the first.
  Eventually("its books",
             [&] { return CurrentBooks().allocations.size() == 1; });
  EXPECT_EQ(vetting_->Count("may a"), 1);
  EXPECT_EQ(vetting_->Count("new app/a"), 1);
}

TEST_F(SessionClientTest, StateOfManyPartsSurvives) {
  constexpr int kAsks = 20'000;
  SessionClient client(Options());
  TestShim shim(client);
  RegisterVetting(client, shim, kAsks);
  shim.SendAllocations(absl::StrCat(
      "asks { applicationID: 'app' allocationKey: 'a' maxAllocations: ",
      kAsks + 1, " resourceAsk ", Cores(1), "}"));

  Eventually("all placements", [&] { return vetting_->Count("new") == kAsks; });
  Start();
  shim.SendNodes(NewNode("m", 2));
  Eventually("the last",
             [&] { return vetting_->Count("new app/a on m") == 1; });
  EXPECT_EQ(vetting_->Count("new"), kAsks + 1);
}

TEST_F(SessionClientTest, CallbackThatFallsTooFarBehindLosesNothing) {
  constexpr int kAsks = 300;
  absl::Notification dropped;
  vetting_->on_placement = [&](const auto&) { dropped.WaitForNotification(); };
  SessionOptions options = Options();
  options.queue_bytes = 20'000;
  options.on_connection = [&](const auto&, const absl::Status& status) {
    if (absl::IsResourceExhausted(status) && !dropped.HasBeenNotified())
      dropped.Notify();
  };
  SessionClient client(options);
  TestShim shim(client);
  RegisterVetting(client, shim, kAsks);
  for (int i = 0; i < kAsks; ++i) {
    shim.SendAllocations(Ask("app", absl::StrCat(i), 1));
    absl::SleepFor(absl::Milliseconds(1));
  }
  Eventually("all placements", [&] {
    const absl::StatusOr<Books> books = ReadBooks(server_.http);
    return books.ok() && books->allocations.size() == kAsks &&
           vetting_->Count("new") >= kAsks;
  });
  EXPECT_EQ(vetting_->Count("new"), kAsks);
}

}  // namespace

}  // namespace berth
