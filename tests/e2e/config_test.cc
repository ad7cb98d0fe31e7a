// An administrator changes the queues of a running server.
#include <csignal>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "admin/json/json.h"
#include "cli/http_client.h"
#include "tests/e2e/fixture.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

// As kTwoQueues, but root.a has a maximum.
std::string Capped(int cores) {
  return absl::StrFormat(R"(partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: a, resources: {max: {vcore: %d}}}
          - {name: b}
)",
                         cores);
}

// As Capped(1), but the second partition has two errors.
std::string HalfBroken() {
  return Capped(1) + R"(  - name: second
    queues:
      - {name: a, resources: {max: {memory: 1GB}}}
      - {name: b, maxaplications: 1}
)";
}

class ConfigTest : public EndToEndTest {
 protected:
  // `berth config`, on the test's server.
  Outcome Config(Words words) {
    words.insert(words.begin(), "config");
    words.insert(words.end(),
                 {"--server", server_.http, "--data-dir", Path("data")});
    return Berth(words);
  }

  void Apply(const std::string& text, const Words& more = {}) {
    Words words = {"apply", WriteFile("applied.yaml", text)};
    words.insert(words.end(), more.begin(), more.end());
    ASSERT_THAT(Config(words), Prints(0, HasSubstr("as revision")));
  }

  JsonView Put(const std::string& query, const std::string& text,
               const std::string& token_file = "data/admin.token") {
    auto reply =
        HttpClient({.server = server_.http, .token_file = Path(token_file)})
            .CallAsAdmin("PUT", "/berth/v1/config" + query, text);
    EXPECT_EQ(reply.status(), absl::OkStatus());
    return Keep(reply.ok() ? std::move(reply->body) : nullptr);
  }

  // In cores; 0 for none.
  int64_t CapOf(const std::string& rm = "rm") {
    const JsonView queue = GetQueue("root.a", "%5B" + rm + "%5Ddefault");
    EXPECT_EQ(queue["queuename"].Text(), "root.a");
    return queue["maxResource"]["vcore"].Number() / 1000;
  }

  size_t Revisions() { return Get("/berth/v1/config/history").List().size(); }

  // What the reader makes of a text.
  std::string MeaningOf(const std::string& text) {
    const Outcome checked =
        Berth({"config", "check", WriteFile("check.yaml", text), "-o", "json"});
    EXPECT_EQ(checked.status, 0) << checked;
    return JsonText(ParseJson(checked.out).value().at("partitions"));
  }
};

TEST_F(ConfigTest, PutRaisesAMaximumAndTheWaitingAskIsPlaced) {
  Serve();
  TestShim& shim = Registered("rm", Capped(1));
  shim.AddNode("node", 8);
  shim.AddApp("app");
  shim.SendAllocations(Ask("app", "task", 2));
  shim.Flush();

  const JsonView answer = Put("", Capped(2));
  EXPECT_EQ(answer["revision"].Number(), 1);
  ASSERT_EQ(answer["changes"].List().size(), 1);
  EXPECT_EQ(answer["changes"].List()[0]["queue"].Text(), "root.a");
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/task on node"));
  EXPECT_TRUE(Put("", Capped(2))["unchanged"].Flag());
  EXPECT_EQ(Revisions(), 1);
}

TEST_F(ConfigTest, PutThatIsRefusedOrDryChangesNothing) {
  Serve();
  Registered("rm", Capped(4));
  WriteFile("wrong.token", "not-the-token");
  EXPECT_EQ(Put("", Capped(1), "wrong.token")["status_code"].Number(), 401);
  EXPECT_EQ(Put("?dryrun=true", Capped(1))["status_code"].Number(), 400);
  EXPECT_EQ(Put("?dryRun=true", Capped(1))["changes"].List().size(), 1);
  const JsonView refusal = Put("", HalfBroken());
  EXPECT_EQ(refusal["status_code"].Number(), 400);
  EXPECT_EQ(refusal["errors"].List().size(), 2);

  EXPECT_EQ(CapOf(), 4);
  EXPECT_EQ(Revisions(), 0);
}

TEST_F(ConfigTest, ChangeThatOneResourceManagerCannotTakeReachesNone) {
  Serve();
  Apply(Capped(2));
  Registered("sound", Capped(9));
  Registered("unsound", "not: queues");

  EXPECT_THAT(Config({"rollback"}), Complains(1, HasSubstr("unsound")));
  EXPECT_EQ(CapOf("sound"), 2);
  EXPECT_EQ(Revisions(), 1);
}

TEST_F(ConfigTest, AdministratorsQueuesOutrankTheShimsUntilRolledBack) {
  Serve();
  TestShim& shim = Registered("rm", Capped(9));
  EXPECT_THAT(Config({"show"}), Prints(0, HasSubstr("the shim of RM")));
  Apply(Capped(2));
  Apply(Capped(3));
  ASSERT_EQ(shim.Register(Capped(8)), absl::OkStatus());
  EXPECT_EQ(CapOf(), 3);
  EXPECT_THAT(server_.process->ReadOutput(), HasSubstr("queues are ignored"));
  EXPECT_THAT(Config({"show"}),
              Prints(0, HasSubstr("administrator's revision 2")));

  EXPECT_THAT(Config({"rollback", "--dry-run"}),
              Prints(0, HasSubstr("Would roll back to revision 1")));
  EXPECT_EQ(CapOf(), 3);
  EXPECT_EQ(Config({"rollback"}).status, 0);
  EXPECT_EQ(CapOf(), 2);
  EXPECT_EQ(Config({"rollback"}).status, 0);
  EXPECT_EQ(CapOf(), 8);
  EXPECT_THAT(Config({"rollback"}),
              Complains(1, HasSubstr("nothing to roll back")));
  EXPECT_THAT(Config({"rollback", "7"}),
              Complains(1, HasSubstr("no revision 7")));
  EXPECT_EQ(Config({"rollback", "2"}).status, 0);
  EXPECT_EQ(CapOf(), 3);
}

TEST_F(ConfigTest, QueuesForOneResourceManagerLastUntilSomeComeForAll) {
  Serve();
  Registered("east", Capped(9));
  Registered("west", Capped(9));
  Apply(Capped(2), {"--rm", "west"});
  EXPECT_EQ(std::pair(CapOf("east"), CapOf("west")), std::pair(9L, 2L));
  Apply(Capped(3));
  EXPECT_EQ(std::pair(CapOf("east"), CapOf("west")), std::pair(3L, 3L));
  EXPECT_EQ(Config({"rollback"}).status, 0);
  EXPECT_EQ(std::pair(CapOf("east"), CapOf("west")), std::pair(9L, 2L));
}

TEST_F(ConfigTest, RevisionsSurviveKill9) {
  Serve();
  Apply(Capped(2));
  Apply(Capped(3));
  const Outcome history = Config({"history"});
  EXPECT_THAT(history, Prints(0, ContainsRegex("\n2 [^\n]* apply [^\n]*yes")));

  Serve();
  EXPECT_EQ(Config({"history"}).out, history.out);
  Registered();
  EXPECT_EQ(CapOf(), 3);
  EXPECT_EQ(Config({"rollback"}).status, 0);
  EXPECT_EQ(CapOf(), 2);
}

TEST_F(ConfigTest, SighupRereadsTheFileAndKeepsTheOldOneIfItIsBad) {
  Serve({.arguments = {"--queues", WriteFile("queues.yaml", Capped(2))}});
  Registered();
  EXPECT_EQ(CapOf(), 2);

  WriteFile("queues.yaml", Capped(3));
  Signal(SIGHUP);
  AwaitLog("revision 2 (SIGHUP)");
  EXPECT_EQ(CapOf(), 3);

  WriteFile("queues.yaml", HalfBroken());
  Signal(SIGHUP);
  AwaitLog("stay as they were");
  EXPECT_THAT(server_.process->ReadOutput(), HasSubstr("queues.yaml:11:"));
  EXPECT_EQ(CapOf(), 3);
}

TEST_F(ConfigTest, SighupWithoutAFileOnlyWarns) {
  Serve();
  Signal(SIGHUP);
  AwaitLog("no --queues file");
  EXPECT_EQ(Connect().Register(), absl::OkStatus());
}

TEST_F(ConfigTest, QueuesFileOutranksAnApplyAtStartOnlyIfItHasChanged) {
  const LocalServerOptions options = {
      .arguments = {"--queues", WriteFile("queues.yaml", Capped(2))}};
  Serve(options);
  Apply(Capped(3));
  Serve(options);
  Registered();
  EXPECT_EQ(CapOf(), 3);

  WriteFile("queues.yaml", Capped(4));
  Serve(options);
  Registered();
  EXPECT_EQ(CapOf(), 4);
}

TEST_F(ConfigTest, DiffSaysWhatWouldDrainAndWhoWouldBeOver) {
  Serve();
  TestShim& shim = Registered();
  shim.AddNode("node", 8);
  shim.AddApp("etl", "root.a");
  shim.AddApp("web", "root.b");
  shim.Place("etl", "task", 5);
  const std::string file = WriteFile("next.yaml", R"(
partitions:
  - queues:
      - name: root
        queues:
          - name: a
            resources: {max: {vcore: 3}}
            limits: [{users: [alice], maxresources: {vcore: 1}}]
          - name: c
)");
  EXPECT_THAT(
      Config({"diff", file}),
      Prints(0,
             AllOf(ContainsRegex("draining +root.b"),
                   ContainsRegex("added +root.c"),
                   HasSubstr("root.a: vcore 5, limit 3, over by 2"),
                   HasSubstr("alice in root.a: vcore 5, limit 1, over by 4"))));
  EXPECT_EQ(CapOf(), 0);
}

TEST_F(ConfigTest, WarnsOfWhatNobodyCanUseAndTheNodesCannotHonour) {
  Serve();
  Registered().AddNode("node", 8);
  const std::string file =
      WriteFile("next.yaml",
                "partitions: [{queues: [{name: a, resources: {guaranteed: "
                "{vcore: 9}, max: {vcore: 9, gpus: 1}}}]}]");
  EXPECT_THAT(
      Config({"diff", file, "-o", "json"}),
      Prints(
          0,
          AllOf(HasSubstr("nobody can submit to partition"),
                HasSubstr(
                    "root.a is guaranteed vcore 9, and the nodes have only 8"),
                HasSubstr(R"(no node has \"gpus\")"))));
}

TEST_F(ConfigTest, WhatShowPrintsLoadsAgainWithTheSameMeaning) {
  const std::string json =
      R"({"partitions": [{"queues": [{"name": "a", "maxapplications": 2}]}]})";
  std::string utf16 = "\xff\xfe";
  for (const char c : Capped(5)) utf16 += {c, '\0'};
  const std::string forms[] = {
      Capped(2),
      "\xef\xbb\xbf" + Capped(3),
      "%YAML 1.1\n---\n" + Capped(4),
      utf16,
      json,
      "kind: ConfigMap\ndata:\n  queues.yaml: |\n    " + json + "\n",
      "kind: ConfigMap\ndata:\n  queues.yaml: ''\n",
      ""};
  Serve();
  for (const std::string& text : forms) {
    SCOPED_TRACE(text);
    Apply(text);
    const Outcome shown = Config({"show"});
    ASSERT_EQ(shown.status, 0) << shown;
    EXPECT_EQ(MeaningOf(shown.out), MeaningOf(text));
  }
}

TEST_F(ConfigTest, ApplyListsEveryErrorOfABadFile) {
  Serve();
  EXPECT_THAT(
      Config({"apply", WriteFile("bad.yaml", HalfBroken())}),
      Complains(1, AllOf(HasSubstr("bad.yaml:11:"), HasSubstr("bad.yaml:12:"),
                         HasSubstr("the queues are unchanged"))));
}

TEST_F(ConfigTest, CommandSaysWhatItLacks) {
  Serve();
  const std::string file = WriteFile("queues.yaml", Capped(1));
  EXPECT_THAT(Berth({"config", "apply", file, "--server", server_.http,
                     "--data-dir", Path("elsewhere")}),
              Complains(1, HasSubstr("--token-file")));
  EXPECT_THAT(Berth({"config", "history", "--server", server_.grpc}),
              Complains(1, HasSubstr("--http address")));
  EXPECT_THAT(Config({"show"}), Complains(1, HasSubstr("no queues are in")));
  EXPECT_EQ(Config({"rollback", "last"}).status, 2);
}

TEST_F(ConfigTest, CheckNeedsNoServer) {
  EXPECT_THAT(Berth({"config", "check", WriteFile("good.yaml", Capped(1))}),
              Prints(0, HasSubstr("is valid: 1 partition, 3 queues")));
  EXPECT_THAT(
      Berth({"config", "check", WriteFile("bad.yaml", HalfBroken())}),
      AllOf(Prints(1, ""), Complains(1, AllOf(HasSubstr("bad.yaml:12:19: "),
                                              HasSubstr("has 2 errors")))));
  EXPECT_THAT(Berth({"config", "check", Path("absent.yaml")}),
              Complains(1, HasSubstr("No such file")));
}

TEST_F(ConfigTest, CheckSaysWhereAnApplicationWouldLand) {
  const std::string file = WriteFile("rules.yaml", R"(
partitions:
  - placementrules:
      - {name: tag, value: namespace, create: true, filter: {groups: [dev]}}
      - {name: provided}
    queues: [{name: root, submitacl: "*", queues: [{name: shared}]}]
)");
  EXPECT_THAT(Berth({"config", "check", file, "--group", "dev", "--tag",
                     "namespace=shop"}),
              Prints(0, HasSubstr("land in root.shop, a new dynamic queue")));
  EXPECT_THAT(Berth({"config", "check", file, "--queue", "shared", "--tag",
                     "namespace=shop"}),
              Prints(0, AllOf(HasSubstr("land in root.shared"),
                              HasSubstr("provided"))));
  EXPECT_THAT(Berth({"config", "check", file, "--user", "eve"}),
              Prints(1, HasSubstr("would be rejected")));
}

}  // namespace
}  // namespace berth
