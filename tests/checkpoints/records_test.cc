
#include <boost/algorithm/hex.hpp>
#include <fstream>
#include <iostream>
#include <random>
#include <set>

#include "absl/strings/escaping.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "rmproxy/wire/session_reader.h"
#include "tests/checkpoints/recording_cluster.h"
#include "tests/histories/seeds.h"

namespace berth::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

// Lines of an id and its bytes in hexadecimal. No file there is ever changed.
constexpr char kFirstRelease[] = "tests/checkpoints/fixtures/records-1.txt";

std::string SceneQueues(const std::string& more = "") {
  return Queues(
      "{name: a, resources: {guaranteed: {vcore: 2}}, limits: [{users: ['*'], "
      "maxresources: {vcore: 9}}]}, {name: b}, "
      "{name: teams, parent: true, childtemplate: {maxapplications: 3}}" +
          more,
      {.partition = "usergroupresolver: {type: os}, placementrules: [{name: "
                    "provided, create: true}]"});
}

// Has each kind of record.
class RecordsTest : public ::testing::Test {
 protected:
  static RecordingCluster Empty() {
    return RecordingCluster(SceneQueues(), {}, {.predicates = true});
  }

  static Records WriteScene() {
    RecordingCluster cluster = Empty();
    cluster.Reload(SceneQueues(", {name: old}"));
    const auto agree = [&] {
      const auto progress = [&] {
        return cluster.context().PredicateProgressOf("rm");
      };
      for (auto calls = progress(); calls.answered < calls.asked;
           calls = progress())
        cluster.Send(
            ShimAnswers{{{.id = calls.answered + 1, .last_victims = {0}}}});
    };
    constexpr AskTraits kPreempting = {.allow_preempt_self = true,
                                       .allow_preempt_other = true};
    cluster.AddNode("n1", "vcore=2", {.attributes = {{"zone", "east"}}});
    cluster.AddApp("other", "root.b", {.groups = {"dev"}});
    cluster.AddApp("owner", "root.a", {.groups = {"dev"}});
    cluster.Replay("other", "victim", "n1", "vcore=2", {.traits = kPreempting});
    cluster.Ask("owner", "urgent", "vcore=2",
                {.age = absl::Minutes(1), .traits = kPreempting});
    agree();

    cluster.AddNode("n2", "memory=4", {.occupied = "memory=1"});
    cluster.Send(MakeForeign("daemon", "n2", "memory=1"));
    cluster.AddApp(
        "gang", "root.old",
        {.groups = {"dev"}, .gang = {.placeholder_ask = Amounts("memory=1")}});
    cluster.Ask("gang", "p", "memory=1",
                {.task_group = "w", .traits = {.placeholder = true}});
    cluster.Ask("gang", "real", "memory=1",
                {.tags = {{kTimeLimitTag, "1h"}}, .task_group = "w"});
    agree();
    cluster.Reload(SceneQueues());

    cluster.AddApp(
        "team", "root.teams.x",
        {.groups = {"dev"}, .queue_tags = {.max = Amounts("gpu=2")}});
    for (const char* node : {"n3", "n4"}) cluster.AddNode(node, "gpu=1");
    cluster.Ask("team", "counted", "gpu=1", {.count = 3});
    cluster.ChangeNode("n4", NodeAction::kDecommission);
    cluster.Replay("other", "early", "late-node", "vcore=1");
    cluster.Send(MakeApp("slow", "root.b", {.user = "bob"}));
    cluster.Ask("slow", "deferred", "disk=1");
    return cluster.Commit();
  }

  static Records ReadFixture(const char* path) {
    Records records;
    std::ifstream file(path);
    std::string hex;
    for (uint64_t id = 0; file >> id >> hex;)
      records[id] = boost::algorithm::unhex(hex);
    return records;
  }

  // Gives it the checksum that a server would.
  static void Seal(uint64_t id, std::string& bytes) {
    bytes.resize(bytes.size() - 4);
    const uint32_t sum = ChecksumOfRecord(id, bytes);
    for (int shift = 0; shift < 32; shift += 8)
      bytes.push_back(static_cast<char>(sum >> shift));
  }

  // What was there before stays, and can be scheduled.
  void ExpectRefusal(const Records& records, const std::string& cause) {
    const absl::Status status = cluster_.TryRestore(records);
    EXPECT_TRUE(absl::IsDataLoss(status)) << status;
    EXPECT_THAT(std::string(status.message()), HasSubstr(cause));
    EXPECT_EQ(cluster_.Books(), untouched_);
    EXPECT_THAT(cluster_.TakeLookUps(), ElementsAre());
  }

  void ExpectSceneToGoOn(const Records& records) {
    ASSERT_EQ(cluster_.TryRestore(records), absl::OkStatus());
    EXPECT_EQ(cluster_.Usage(), "gpu=1,memory=1,vcore=2");
    EXPECT_EQ(cluster_.Pending(), "gpu=2,vcore=2");
    EXPECT_EQ(cluster_.Free("n2"), "memory=1");
    EXPECT_TRUE(cluster_.queue("root.old").draining);
    EXPECT_EQ(cluster_.queue("root.teams.x").settings.max, Amounts("gpu=2"));
    EXPECT_EQ(cluster_.queue("root.teams.x").settings.max_applications, 3);
    EXPECT_THAT(cluster_.TakeLookUps(), ElementsAre("bob"));

    const uint64_t answered =
        cluster_.context().PredicateProgressOf("rm").answered;
    cluster_.Send(ShimAnswers{{{.id = answered + 1}, {.id = answered + 2}}});
    cluster_.Release("gang", "p", Termination::kPlaceholderReplaced);
    cluster_.Release("other", "victim", Termination::kPreempted);
    cluster_.AddNode("late-node", "vcore=1");
    cluster_.Send(UserResolved{"bob", std::vector<std::string>{"dev"}});
    EXPECT_THAT(cluster_.Take(),
                IsSupersetOf<::testing::Matcher<std::string>>(
                    {HasSubstr("released team/counted"),
                     "placed gang/real on n2", "propose owner/urgent on n1",
                     "placed other/early on late-node", "accepted app slow"}));
    EXPECT_EQ(cluster_.Pending("root.b"), "disk=1");
  }

  RecordingCluster cluster_ = Empty();
  const Lines untouched_ = cluster_.Books();
  const Records scene_ = WriteScene();
};

TEST_F(RecordsTest, SceneHasEachKindOfRecordAndGoesOn) {
  std::set<char> kinds;
  for (const auto& [id, bytes] : scene_) kinds.insert(bytes[1]);
  EXPECT_EQ(kinds.size(), std::variant_size_v<RecordRef>);
  ExpectSceneToGoOn(scene_);
}

TEST_F(RecordsTest, ThoseOfTheFirstReleaseAreRestored) {
  ExpectSceneToGoOn(ReadFixture(kFirstRelease));
}

// After a change of the format: --gtest_also_run_disabled_tests, and add what
// it prints as a new fixture.
TEST_F(RecordsTest, DISABLED_PrintFixture) {
  for (const auto& [id, bytes] : scene_)
    std::cerr << id << " " << absl::BytesToHexString(bytes) << "\n";
  EXPECT_FALSE(scene_.empty());
}

TEST_F(RecordsTest, DamagedOnesAreRefusedAndChangeNothing) {
  for (const auto& [id, bytes] : scene_) {
    SCOPED_TRACE(id);
    Records damaged = scene_;
    damaged[id][id % bytes.size()] ^= 1;
    ExpectRefusal(damaged, "checksum");
    damaged[id] = bytes.substr(0, 3);
    ExpectRefusal(damaged, "cut short");
    damaged.erase(id);
    ExpectRefusal(damaged, "records, and their commit had");
    damaged[id + 1000] = bytes;
    ExpectRefusal(damaged, "checksum");
  }
}

TEST_F(RecordsTest, LaterVersionKindOrFieldIsRefusedAsSuch) {
  for (const size_t place : {0, 1, 3}) {
    Records later = scene_;
    auto& [id, bytes] = *later.rbegin();
    bytes[place] = 100;
    Seal(id, bytes);
    ExpectRefusal(later, "later release");
  }
}

// Whatever is taken must leave books that balance, and that can be scheduled
// and emptied.
TEST_F(RecordsTest, ForgedOnesAreRefusedOrHarmless) {
  std::mt19937 random(FromEnvironment("BERTH_FIRST_SEED", 1));
  int refused = 0;
  const int tries = 30 * static_cast<int>(Seeds());
  for (int i = 0; i < tries; ++i) {
    SCOPED_TRACE(i);
    Records forged = scene_;
    for (int left = 1 + i % 2; left > 0; --left) {
      auto& [id, bytes] = *std::next(
          forged.begin(), static_cast<int>(random() % forged.size()));
      char& byte = bytes[random() % (bytes.size() - 4)];
      byte = static_cast<char>(random() % 4 == 0 ? random()
                                                 : byte ^ (1 + random() % 3));
      Seal(id, bytes);
    }
    RecordingCluster cluster = Empty();
    if (const absl::Status status = cluster.TryRestore(forged); !status.ok()) {
      ASSERT_TRUE(absl::IsDataLoss(status)) << status;
      ++refused;
      continue;
    }
    const PredicateProgress calls = cluster.context().PredicateProgressOf("rm");
    for (uint64_t id = calls.answered + 1;
         id <= std::min(calls.asked, calls.answered + 3); ++id)
      cluster.Send(ShimAnswers{{{.id = id}}});
    cluster.FailOver(absl::Hours(1));
    for (const char* node : {"n1", "n2", "n3"})
      cluster.ChangeNode(node, NodeAction::kDecommission);
    for (const char* id : {"other", "owner", "gang", "team"})
      cluster.RemoveApp(id);
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, tries);
}

TEST_F(RecordsTest, RestoreMustComeFirstAndMatchItsCommit) {
  const auto read = [](bool checkpoints, std::vector<v1::Request> requests) {
    v1::Open open;
    open.set_checkpoints(checkpoints);
    SessionReader reader(open);
    absl::Status status;
    for (v1::Request& request : requests)
      status.Update(reader.Read(request, kStart).status());
    return status.code();
  };
  v1::Request nodes;
  nodes.mutable_nodes();
  v1::Request restore;
  restore.mutable_restore()->set_last(true);
  EXPECT_EQ(read(true, {restore, nodes}), absl::StatusCode::kOk);
  EXPECT_EQ(read(true, {nodes}), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(read(true, {restore, restore}), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(read(false, {restore}), absl::StatusCode::kInvalidArgument);
  restore.mutable_restore()->set_handled(7);
  EXPECT_EQ(read(true, {restore}), absl::StatusCode::kDataLoss);
}

}  // namespace
}  // namespace berth::testing
