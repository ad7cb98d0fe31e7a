// The controls, by command, against a real server.
#include "tests/operators/operator_fixture.h"

namespace berth {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST_F(OperatorTest, CordonPauseAndHoldOutliveAKillAndShowInExplain) {
  Serve();
  Cluster();
  Must({"cordon", "node", "--reason", "bad fan"});
  Must({"pause", "root.a"});
  EXPECT_THAT(Do({"hold", "etl"}), Prints(0, HasSubstr("Done: hold")));
  EXPECT_THAT(Do({"hold", "etl"}), Prints(0, HasSubstr("Nothing has changed")));
  Serve();
  TestShim& shim = Cluster();
  shim.SendAllocations(Ask("etl", "k", 1));
  shim.Flush();
  EXPECT_THAT(Do({"get", "controls"}), Prints(0, HasSubstr("bad fan")));
  for (const auto& [text, command] : std::vector<std::pair<std::string, Words>>{
           {"held by admin.token", {"release", "etl"}},
           {"paused by admin.token", {"resume", "root.a"}},
           {"cordoned by admin.token: bad fan", {"uncordon", "node"}}}) {
    EXPECT_THAT(Do({"explain", "etl"}), Prints(0, HasSubstr(text)));
    EXPECT_THAT(GetQueue("root")["allocatedResource"].Members(), IsEmpty());
    Must(command);
  }
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new etl/k on node"));
  Serve();
  EXPECT_THAT(Get("/berth/v1/controls").List(), IsEmpty());
}

TEST_F(OperatorTest, MovePriorityAndCancelOutliveAKillAndTheReplay) {
  Serve();
  TestShim& first = Cluster();
  first.Place("etl", "k", 2);
  first.Place("site", "k", 1);
  Must({"move", "etl", "root.b"});
  Must({"priority", "etl", "-5"});
  Must({"cancel", "site"});
  EXPECT_THAT(first.Allocations(1), ElementsAre("released site/k TIMEOUT"));
  Serve();
  TestShim& shim = Cluster();
  shim.SendAllocations(Replay("etl", "k", 2, "node") +
                       Replay("site", "k", 1, "node"));
  EXPECT_THAT(shim.Allocations(3),
              ::testing::Contains("released site/k TIMEOUT"));
  EXPECT_EQ(GetQueue("root.b")["allocatedResource"]["vcore"].Number(), 3000);
  EXPECT_THAT(
      Do({"explain", "etl"}),
      Prints(0, AllOf(HasSubstr("priority -5"), HasSubstr("moved to root.b"))));
  Must({"priority", "etl", "own"});
  shim.SendApplications("remove { applicationID: 'site' }");
  Eventually("site to end", [&] {
    return Column({"history", "--app", "site"}, "state") == Words{"cancelled"};
  });
  Serve();
  EXPECT_THAT(Column({"get", "controls"}, "control"), ElementsAre("move"));
}

TEST_F(OperatorTest, BadControlChangesNothingAndSaysWhy) {
  Serve();
  Cluster();
  EXPECT_THAT(Do({"cordon", "nod"}), Complains(1, HasSubstr("no node")));
  EXPECT_THAT(Do({"priority", "etl", "high"}),
              Complains(1, HasSubstr("whole number")));
  EXPECT_THAT(Do({"move", "etl", "root"}), Complains(1, HasSubstr("parent")));
  const auto post = [&](const std::string& token_file,
                        const std::string& query) {
    return HttpClient({.server = server_.http, .token_file = token_file})
        .CallAsAdmin("POST", "/berth/v1/applications/etl/cancel" + query)
        ->status;
  };
  EXPECT_EQ(post(WriteFile("wrong", "wrong"), ""), 401);
  EXPECT_EQ(post(Path("data/client.token"), ""), 403);
  EXPECT_EQ(post(Path("data/admin.token"), "?partiton=other"), 400);
  EXPECT_THAT(Get("/berth/v1/controls").List(), IsEmpty());
  EXPECT_THAT(Column({"audit"}, "change"), IsEmpty());
}

}  // namespace

}  // namespace berth
