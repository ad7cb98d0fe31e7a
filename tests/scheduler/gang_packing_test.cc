// Gangs whose members differ, against a search that tries every assignment.

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "scheduler/views/explain.h"
#include "tests/histories/dice.h"
#include "tests/histories/seeds.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

// Cores, memory and GPUs.
using Triple = std::array<int, 3>;

std::string Text(const Triple& size) {
  return absl::StrFormat("vcore=%d,memory=%d,gpu=%d", size[0], size[1],
                         size[2]);
}
void AddTo(Triple& sum, const Triple& size, int times = 1) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += times * size[i];
}

struct PlainNode {
  Triple capacity = {};
  Triple used = {};
  int zone = 0;
};
struct PlainMember {
  Triple size = {};
  std::optional<int> zone;
  std::optional<int> node;
};

struct Puzzle {
  std::vector<PlainNode> nodes;
  std::vector<PlainMember> members;
  bool binpacking = false;

  bool Fits(bool when_empty) const {
    std::vector<Triple> room;
    for (const PlainNode& node : nodes)
      AddTo(room.emplace_back(node.capacity), node.used, when_empty ? 0 : -1);
    return FitsFrom(0, room);
  }

  bool FitsFrom(size_t next, std::vector<Triple>& room) const {
    if (next == members.size()) return true;
    const PlainMember& member = members[next];
    for (int i = 0; i < std::ssize(nodes); ++i) {
      if (!Suits(member, i)) continue;
      AddTo(room[i], member.size, -1);
      if (std::ranges::min(room[i]) >= 0 && FitsFrom(next + 1, room))
        return true;
      AddTo(room[i], member.size);
    }
    return false;
  }

  bool Suits(const PlainMember& member, int node) const {
    return member.node.value_or(node) == node &&
           member.zone.value_or(nodes[node].zone) == nodes[node].zone;
  }

  void SetUp(TestCluster& cluster) const {
    cluster.Reload(Queues(
        "{name: default}",
        {.partition = absl::StrCat("nodesortpolicy: {type: ",
                                   binpacking ? "binpacking" : "fair", "}")}));
    cluster.AddApp("filler");
    for (size_t i = 0; i < nodes.size(); ++i) {
      const std::string id = absl::StrCat("n", i);
      cluster.AddNode(id, Text(nodes[i].capacity),
                      {.attributes = {{"zone", absl::StrCat(nodes[i].zone)}}});
      if (nodes[i].used != Triple())
        cluster.Replay("filler", id, id, Text(nodes[i].used));
    }
    Triple total = {};
    for (const PlainMember& member : members) AddTo(total, member.size);
    cluster.AddApp("job", "root.default",
                   {.gang = {.placeholder_ask = Amounts(Text(total))}});
    cluster.Take();
    for (size_t i = 0; i < members.size(); ++i) {
      AskOptions options{.task_group = "w", .traits = {.placeholder = true}};
      if (const auto zone = members[i].zone)
        options.tags.emplace_back(kNodeSelectorTag,
                                  absl::StrCat("zone=", *zone));
      if (const auto node = members[i].node)
        options.tags.emplace_back(kRequiredNodeTag, absl::StrCat("n", *node));
      cluster.Ask("job", absl::StrCat(i), Text(members[i].size), options);
    }
  }
};

// The nodes are cut to fit one assignment, and then disturbed a little. That
// makes most puzzles tight.
Puzzle RandomPuzzle(Dice& dice) {
  Puzzle puzzle{.nodes = std::vector<PlainNode>(2 + dice.Below(4)),
                .binpacking = dice.OneIn(2)};
  const int count = static_cast<int>(puzzle.nodes.size());
  for (PlainNode& node : puzzle.nodes) node.zone = dice.Below(2);
  std::vector<Triple> sizes(2 + dice.Below(4));
  for (Triple& size : sizes)
    size = {1 + dice.Below(5), dice.Below(4), dice.OneIn(3) ? 1 : 0};
  for (int left = 3 + dice.Below(6); left > 0; --left) {
    const int node = dice.Below(count);
    PlainMember& member = puzzle.members.emplace_back();
    member.size = dice.AnyOf(sizes);
    if (dice.OneIn(5)) member.zone = puzzle.nodes[node].zone;
    if (dice.OneIn(10)) member.node = node;
    AddTo(puzzle.nodes[node].capacity, member.size);
  }
  for (PlainNode& node : puzzle.nodes) {
    if (dice.OneIn(3)) {
      node.used = {1 + dice.Below(2), dice.Below(2), 0};
      AddTo(node.capacity, node.used);
      node.used[0] += dice.OneIn(2) ? 1 : 0;
    }
    node.capacity[0] = std::max(node.capacity[0] + dice.Below(4) - 1, 1);
    node.used[0] = std::min(node.used[0], node.capacity[0]);
  }
  return puzzle;
}

std::string WaitCode(TestCluster& cluster) {
  return Explain(cluster.partition(), "job", "", cluster.now())
      .value()
      .waits.at(0)
      .reason.code;
}

void ExpectPlacedValidly(const Puzzle& puzzle, TestCluster& cluster) {
  std::vector<PlainNode> nodes = puzzle.nodes;
  size_t count = 0;
  for (const Reply& reply : cluster.TakeReplies()) {
    const auto* placed = std::get_if<Placed>(&reply);
    if (placed == nullptr) continue;
    const PlainMember& member = puzzle.members.at(std::stoi(placed->key));
    const int node = std::stoi(placed->node.substr(1));
    EXPECT_TRUE(puzzle.Suits(member, node));
    AddTo(nodes[node].used, member.size);
    ++count;
  }
  EXPECT_EQ(count, puzzle.members.size());
  for (PlainNode& node : nodes) {
    AddTo(node.capacity, node.used, -1);
    EXPECT_GE(std::ranges::min(node.capacity), 0);
  }
}

// Returns which of the three outcomes it was.
const char* CheckPuzzle(const Puzzle& puzzle) {
  TestCluster cluster;
  puzzle.SetUp(cluster);
  if (puzzle.Fits(/*when_empty=*/false)) {
    ExpectPlacedValidly(puzzle, cluster);
    return "fits now";
  }
  cluster.Advance(absl::Seconds(2));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  if (!puzzle.Fits(/*when_empty=*/true)) {
    EXPECT_THAT(cluster.app("job").reservations, IsEmpty());
    EXPECT_THAT(WaitCode(cluster),
                ::testing::AnyOf("gang_too_large", "required_node_unsuitable"));
    return "too large";
  }
  EXPECT_EQ(cluster.app("job").reservations.size(), puzzle.members.size());
  EXPECT_EQ(WaitCode(cluster), "gang_no_room");
  cluster.RemoveApp("filler");
  cluster.Advance(absl::Seconds(1));
  Puzzle emptied = puzzle;
  for (PlainNode& node : emptied.nodes) node.used = {};
  ExpectPlacedValidly(emptied, cluster);
  return "fits later";
}

TEST(GangPackingTest, NoPlacementIsMissedNowOrOnEmptyNodesOrForAReservation) {
  std::map<std::string, int64_t> tally;
  ForEachSeed([&](uint64_t seed, int& round) {
    Dice dice(seed);
    for (; round < 40; ++round) {
      SCOPED_TRACE(round);
      ++tally[CheckPuzzle(RandomPuzzle(dice))];
    }
  });
  for (const char* kind : {"fits now", "fits later", "too large"})
    ExpectReached(kind, tally[kind]);
}

Puzzle OfCores(const std::vector<int>& nodes, const std::vector<int>& members) {
  Puzzle puzzle;
  for (const int cores : nodes) puzzle.nodes.push_back({.capacity = {cores}});
  for (const int cores : members) puzzle.members.push_back({.size = {cores}});
  return puzzle;
}

TEST(GangPackingTest, ALeaderThatComesFirstLeavesTheWorkersTheirRoom) {
  for (const bool binpacking : {false, true}) {
    Puzzle puzzle = OfCores({2, 4, 3}, {1, 2, 2, 2, 2});
    puzzle.binpacking = binpacking;
    TestCluster cluster;
    puzzle.SetUp(cluster);
    EXPECT_THAT(cluster.Take(), Contains("placed job/0 on n2"));
  }
}

// Each node of 7 must take 3 + 2 + 2, where the hardest first would put 3 + 3.
TEST(GangPackingTest, HundredsOfMembersOfTwoShapesAreWithinTheBound) {
  std::vector<int> members(100, 3);
  members.resize(300, 2);
  Puzzle puzzle = OfCores(std::vector(100, 7), members);
  puzzle.binpacking = true;
  TestCluster cluster;
  puzzle.SetUp(cluster);
  ExpectPlacedValidly(puzzle, cluster);
}

// Even sizes leave a core of each odd node idle, so 10 × 100 are too few for
// 2 + 4 + … + 62 + 12 = 1,004. No sum shows it, and trying all would not end.
TEST(GangPackingTest, TheSearchGivesUpAtItsBound) {
  std::vector<int> members = {12};
  for (int cores = 2; cores <= 62; cores += 2) members.push_back(cores);
  TestCluster cluster;
  OfCores(std::vector(10, 101), members).SetUp(cluster);
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

// Cheapest first, the leader would take the free half of the only large node.
TEST(GangPackingTest, PreemptingTakesTheHardestMemberFirst) {
  TestCluster cluster(Queues(
      "{name: default}, {name: a, resources: {guaranteed: {vcore: 5}}}"));
  cluster.AddNode("large", "vcore=4");
  cluster.AddNode("small", "vcore=1");
  cluster.AddApp("hog");
  cluster.Replay("hog", "l", "large", "vcore=2");
  cluster.Replay("hog", "s", "small", "vcore=1");
  cluster.AddApp("job", "root.a",
                 {.gang = {.placeholder_ask = Amounts("vcore=5")}});
  cluster.Take();
  const AskOptions member = {
      .age = absl::Minutes(1),
      .task_group = "w",
      .traits = {.placeholder = true, .allow_preempt_other = true}};
  cluster.Ask("job", "leader", "vcore=1", member);
  cluster.Ask("job", "worker", "vcore=4", member);
  EXPECT_THAT(cluster.Take(),
              ::testing::UnorderedElementsAre("released hog/l (preempted)",
                                              "released hog/s (preempted)"));
}

}  // namespace
}  // namespace berth::testing
