// Any reload equals a fresh load of the same file followed by a replay.

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/views/preview.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

constexpr uint32_t kSeeds = 60;

// The same on every platform, which the standard distributions are not. Roll
// once per statement: the order in which arguments are evaluated is not fixed.
class Dice {
 public:
  explicit Dice(uint32_t seed) : engine_(seed) {}

  int Between(int low, int high) {
    return low + static_cast<int>(engine_() % (high - low + 1));
  }
  bool OneIn(int n) { return Between(1, n) == 1; }
  std::string Pick(const Lines& from) { return from[engine_() % from.size()]; }

 private:
  std::mt19937 engine_;
};

struct Range {
  int low = 0;
  int high = 0;
};

// What a queue at one depth may set. The ranges narrow from root down, so that
// every combination passes the checks of docs/queues.md.
struct Level {
  Range max;
  int guaranteed = 0;
  Range applications;
  Range limit;
  int limit_applications = 0;
};

constexpr Level kLevels[] = {
    {.applications = {4, 8}, .limit = {5, 9}, .limit_applications = 3},
    {.max = {6, 10},
     .guaranteed = 3,
     .applications = {2, 4},
     .limit = {3, 5},
     .limit_applications = 2},
    {.max = {2, 6},
     .guaranteed = 1,
     .applications = {1, 2},
     .limit = {1, 2},
     .limit_applications = 1}};

// Writes files over the same few names, so that from one to the next queues
// come, go, and turn from leaves into parents.
//
// A dynamic queue keeps the template that it was made from, which no fresh load
// can know. So the parent root.dyn is in every file, with the same template.
class FileWriter {
 public:
  explicit FileWriter(Dice& dice) : dice_(dice) {}

  std::string Write() {
    limits_count_applications_ = dice_.OneIn(3);
    const std::string policy = dice_.Pick({"fair", "binpacking"});
    return absl::StrCat(
        "partitions: [{name: default, nodesortpolicy: {type: ", policy,
        "}, placementrules: [{name: provided, create: true}], queues: [",
        Queue("root", 0, /*counted=*/false), "]}]");
  }

 private:
  int Roll(Range range) { return dice_.Between(range.low, range.high); }

  std::string Resources(const Level& level) {
    Lines keys;
    if (dice_.OneIn(2)) {
      keys.push_back(absl::StrCat("max: {vcore: ", Roll(level.max), "}"));
    }
    if (dice_.OneIn(2)) {
      keys.push_back(
          absl::StrCat("guaranteed: {vcore: ", level.guaranteed, "}"));
    }
    return absl::StrCat("resources: {", absl::StrJoin(keys, ", "), "}");
  }

  std::string Limits(const Level& level) {
    const Lines choices[] = {
        {"users: [alice]", "users: [bob, '*']", "users: ['*']"},
        {"groups: [ops]", "groups: [dev, ops]", "groups: [ops, dev, '*']"}};
    Lines limits;
    for (const Lines& names : choices) {
      if (!dice_.OneIn(3)) continue;
      const std::string who = dice_.Pick(names);
      limits.push_back(absl::StrCat(
          "{", who, ", maxresources: {vcore: ", Roll(level.limit),
          "}, maxapplications: ",
          limits_count_applications_ ? level.limit_applications : 0, "}"));
    }
    return absl::StrCat("limits: [", absl::StrJoin(limits, ", "), "]");
  }

  // `counted` is whether its parent has maxapplications.
  std::string Queue(const std::string& name, int depth, bool counted) {
    const Level& level = kLevels[depth];
    Lines keys = {"name: " + name, Limits(level)};
    keys.push_back(depth == 0 ? "submitacl: '*'" : Resources(level));
    keys.push_back(absl::StrCat(
        "properties: {",
        dice_.Pick({"", "", "application.sort.policy: fair",
                    "application.sort.priority: disabled", "priority.offset: 1",
                    "priority.policy: fence"}),
        "}"));
    counted = counted || dice_.OneIn(5);
    if (counted) {
      keys.push_back(
          absl::StrCat("maxapplications: ", Roll(level.applications)));
    }
    const bool parent =
        depth == 0 || name == "dyn" || (depth == 1 && dice_.OneIn(2));
    if (parent) {
      if (name == "dyn" || dice_.OneIn(2)) {
        keys.push_back(absl::StrCat("childtemplate: {resources: {max: {vcore: ",
                                    name == "dyn" ? 3 : dice_.Between(1, 4),
                                    "}}}"));
      }
      Lines children;
      if (depth == 0) children.push_back(Queue("dyn", 1, counted));
      for (const char* child : {"a", "b", "c"}) {
        if (dice_.OneIn(4) == (name == "dyn")) {
          children.push_back(Queue(child, depth + 1, counted));
        }
      }
      keys.push_back(absl::StrCat("parent: true, queues: [",
                                  absl::StrJoin(children, ", "), "]"));
    }
    return absl::StrCat("{", absl::StrJoin(keys, ", "), "}");
  }

  Dice& dice_;
  bool limits_count_applications_ = false;
};

// The configured leaves, and the children that root.dyn may get.
Lines Targets(TestCluster& cluster) {
  Lines paths = {"root.dyn.a", "root.dyn.b"};
  for (const std::string& path : QueuePaths(cluster.partition())) {
    if (cluster.queue(path).leaf) paths.push_back(path);
  }
  return paths;
}

// Submits, asks and releases. The clock stands still, so no ask grows old
// enough to reserve a node. Ids start with `round`.
void Work(TestCluster& cluster, Dice& dice, const Lines& targets, int round) {
  for (int step = 0; step < 24; ++step) {
    const std::string name = absl::StrCat("r", round, "-", step);
    const Lines apps = ApplicationIds(cluster.partition());
    if (apps.empty() || dice.OneIn(4)) {
      const AppOptions options = {
          .user = dice.Pick({"alice", "bob", "eve"}),
          .groups = {dice.Pick({"ops", "red"}), dice.Pick({"dev", "blue"})}};
      cluster.Submit(name, dice.Pick(targets), options);
      continue;
    }
    const ApplicationView app = cluster.app(dice.Pick(apps));
    if (!app.allocations.empty() && dice.OneIn(3)) {
      cluster.Release(app.id, app.allocations.front().key);
    } else {
      const AskOptions options = {.priority = dice.Between(0, 2)};
      cluster.Ask(app.id, name,
                  dice.Pick({"vcore=1", "vcore=2", "vcore=1,memory=3Gi"}),
                  options);
    }
  }
}

// Ends what no replay can bring back: applications in a queue that the file no
// longer has as a leaf, and those that have run but hold nothing now.
void EndWhatCannotBeReplayed(TestCluster& cluster) {
  for (const std::string& id : ApplicationIds(cluster.partition())) {
    const ApplicationView app = cluster.app(id);
    const QueueView queue = cluster.queue(app.queue);
    if (queue.draining || !queue.leaf ||
        (app.first_running.has_value() && app.allocations.empty())) {
      cluster.RemoveApp(id);
    }
  }
}

void Recover(TestCluster& from, TestCluster& to) {
  const Lines nodes = NodeIds(from.partition());
  for (const std::string& id : nodes) {
    to.AddNode(id, FormatResource(from.node(id).capacity), {.drained = true});
  }
  for (const std::string& id : ApplicationIds(from.partition())) {
    const ApplicationView app = from.app(id);
    to.AddApp(id, app.queue,
              {.user = app.submitter.user,
               .groups = app.submitter.groups,
               .forced = true});
    for (const auto* list : {&app.allocations, &app.asks}) {
      for (const AllocationView& one : *list) {
        to.Send(AllocationEntry{.application = id,
                                .key = one.key,
                                .node = one.node,
                                .size = one.size,
                                .traits = one.traits});
      }
    }
  }
  for (const std::string& id : nodes) to.ChangeNode(id, NodeAction::kResume);
}

TEST(ReloadPropertyTest, AnyReloadEqualsAFreshLoadFollowedByAReplay) {
  uint32_t contended = 0;
  for (uint32_t seed = 1; seed <= kSeeds; ++seed) {
    Dice dice(seed);
    FileWriter writer(dice);
    std::string file = writer.Write();
    TestCluster reloaded(file);
    for (const char* id : {"n1", "n2", "n3"}) {
      reloaded.AddNode(id,
                       absl::StrCat("memory=8Gi,vcore=", dice.Between(2, 8)));
    }
    const int rounds = dice.Between(1, 3);
    for (int round = 0; round < rounds; ++round) {
      Work(reloaded, dice, Targets(reloaded), round);
      file = writer.Write();
      reloaded.Reload(file);
    }
    SCOPED_TRACE(absl::StrCat("seed ", seed, ", last file ", file));
    ASSERT_THAT(
        PreviewReload("rm", reloaded.context().Partitions(), *LoadConfig(file))
            .changes,
        IsEmpty());
    EndWhatCannotBeReplayed(reloaded);
    if (!reloaded.Usage().empty() && !reloaded.Pending().empty()) ++contended;

    TestCluster fresh(file);
    Recover(reloaded, fresh);
    ASSERT_EQ(fresh.Books(), reloaded.Books());

    // What the books do not show must be equal too: both go on alike.
    Lines targets = Targets(fresh);
    targets.insert(targets.end(), {"root.made", "root.a.made", "root.b.made"});
    for (TestCluster* cluster : {&fresh, &reloaded}) {
      cluster->Take();
      Dice same = dice;
      Work(*cluster, same, targets, rounds);
      cluster->AddNode("n4", "vcore=50,memory=50Gi");
    }
    ASSERT_EQ(fresh.TakeWithStates(), reloaded.TakeWithStates());
    ASSERT_EQ(fresh.Books(), reloaded.Books());
  }
  // Or the comparison would be of idle clusters.
  EXPECT_GT(contended, kSeeds / 2);
}

}  // namespace
}  // namespace berth::testing
