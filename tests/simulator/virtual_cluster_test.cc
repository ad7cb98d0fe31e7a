#include "simulator/virtual_cluster.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/config/reader.h"
#include "simulator/context_engine.h"

namespace berth {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kNever = -1;

constexpr char kTwoTeams[] = R"(
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: a, resources: {guaranteed: {vcore: 3}}}
          - {name: b, resources: {guaranteed: {vcore: 1}, max: {vcore: 2}}}
)";

SimulatedNode NodeOf(const std::string& name, absl::string_view capacity) {
  return {.name = name, .capacity = ParseResource(capacity).value()};
}

Job JobOf(const std::string& name, double arrival, double duration,
          absl::string_view size, const std::string& queue = "default") {
  return {.name = name,
          .arrival = absl::Seconds(arrival),
          .duration = absl::Seconds(duration),
          .size = ParseResource(size).value(),
          .queue = queue};
}

std::unique_ptr<Engine> RealEngine(absl::string_view queues = "") {
  return MakeContextEngine(ReadConfig(queues).config).value();
}

std::vector<JobOutcome> Outcomes(const std::vector<SimulatedNode>& nodes,
                                 const std::vector<Job>& jobs,
                                 absl::string_view queues = "") {
  return RunVirtualCluster(*RealEngine(queues), nodes, jobs).value();
}

std::vector<double> WaitsOf(const std::vector<JobOutcome>& outcomes) {
  std::vector<double> waits;
  waits.reserve(outcomes.size());
  for (const JobOutcome& outcome : outcomes) {
    waits.push_back(outcome.wait ? absl::ToDoubleSeconds(*outcome.wait)
                                 : kNever);
  }
  return waits;
}

TEST(VirtualClusterTest, JobsWaitInTurnForTheOneSlot) {
  // a runs 0-10, b 10-15, c 15-16.5; d comes to an empty node.
  const auto outcomes =
      Outcomes({NodeOf("n", "vcore=1")},
               {JobOf("a", 0, 10, "vcore=1"), JobOf("b", 2, 5, "vcore=1"),
                JobOf("c", 3.5, 1.5, "vcore=1"), JobOf("d", 20, 1, "vcore=1")});
  EXPECT_THAT(WaitsOf(outcomes), ElementsAre(0, 8, 11.5, 0));
}

TEST(VirtualClusterTest, UnsortedJobsArriveByTimeAndThenAsListed) {
  const auto outcomes =
      Outcomes({NodeOf("n", "vcore=1")},
               {JobOf("z", 5, 10, "vcore=1"), JobOf("y", 5, 10, "vcore=1"),
                JobOf("x", 0, 10, "vcore=1")});
  EXPECT_THAT(WaitsOf(outcomes), ElementsAre(5, 15, 0));
}

TEST(VirtualClusterTest, RoomFreedAtAnInstantServesAnArrivalAtThatInstant) {
  const auto outcomes =
      Outcomes({NodeOf("n", "vcore=1")},
               {JobOf("a", 0, 10, "vcore=1"), JobOf("b", 10, 0, "vcore=1"),
                JobOf("c", 10, 5, "vcore=1")});
  EXPECT_THAT(WaitsOf(outcomes), ElementsAre(0, 0, 0));
}

TEST(VirtualClusterTest, JobGoesToTheNodeThatHasItsType) {
  const auto outcomes =
      Outcomes({NodeOf("plain", "vcore=8"),
                NodeOf("special", "vcore=8,nvidia.com/gpu=1")},
               {JobOf("a", 0, 7, "vcore=1,nvidia.com/gpu=1"),
                JobOf("b", 0, 7, "vcore=1,nvidia.com/gpu=1")});
  EXPECT_THAT(WaitsOf(outcomes), ElementsAre(0, 7));
  EXPECT_EQ(outcomes[1].node, "special");
}

TEST(VirtualClusterTest, GuaranteesSplitAContendedNode) {
  // Guarantees of 3 and 1 give b one of the four cores, though it asked first.
  const auto outcomes = Outcomes(
      {NodeOf("n", "vcore=4")},
      {JobOf("b1", 0, 10, "vcore=1", "b"), JobOf("b2", 0, 10, "vcore=1", "b"),
       JobOf("a1", 0, 10, "vcore=1", "a"), JobOf("a2", 0, 10, "vcore=1", "a"),
       JobOf("a3", 0, 10, "vcore=1", "a")},
      kTwoTeams);
  EXPECT_THAT(WaitsOf(outcomes), ElementsAre(0, 10, 0, 0, 0));
}

TEST(VirtualClusterTest, UnschedulableJobsHaveReasonsAndBlockNobody) {
  const auto outcomes = Outcomes(
      {NodeOf("n", "vcore=4")},
      {JobOf("huge", 0, 1, "vcore=5", "a"), JobOf("over", 0, 1, "vcore=3", "b"),
       JobOf("lost", 0, 1, "vcore=1", "c"), JobOf("empty", 0, 1, "", "a"),
       JobOf("fine", 9, 1, "vcore=4", "a")},
      kTwoTeams);
  EXPECT_THAT(WaitsOf(outcomes),
              ElementsAre(kNever, kNever, kNever, kNever, 0));
  EXPECT_THAT(outcomes[0].reason, HasSubstr("vcore=5"));
  EXPECT_THAT(outcomes[1].reason, HasSubstr("root.b"));
  EXPECT_THAT(outcomes[2].reason, HasSubstr("root.c does not exist"));
  EXPECT_THAT(outcomes[3].reason, HasSubstr("positive"));
}

TEST(VirtualClusterTest, UsesTheFirstPartitionIfNoneIsCalledDefault) {
  const auto outcomes =
      Outcomes({NodeOf("n", "vcore=1")}, {JobOf("a", 0, 1, "vcore=1")},
               "partitions: [{name: gpu, queues: [{name: root, submitacl: '*', "
               "queues: [{name: default}]}]}]");
  EXPECT_THAT(WaitsOf(outcomes), ElementsAre(0));
}

TEST(VirtualClusterTest, RefusesRepeatedNames) {
  const SimulatedNode node = NodeOf("n", "vcore=1");
  const Job job = JobOf("a", 0, 1, "vcore=1");
  EXPECT_EQ(
      RunVirtualCluster(*RealEngine(), {node}, {job, job}).status().message(),
      "two jobs are called \"a\"");
  EXPECT_THAT(
      RunVirtualCluster(*RealEngine(), {node, node}, {job}).status().ToString(),
      HasSubstr("node \"n\" is refused"));
}

// Has a timer that repeats for ever, and places the one ask only when that
// fires at `places_at`.
class TickingEngine final : public Engine {
 public:
  static constexpr absl::Duration kTick = absl::Minutes(1);

  explicit TickingEngine(absl::Duration places_at) : places_at_(places_at) {}

  void Apply(RmEvent event, absl::Time /*now*/, Output& /*out*/) override {
    if (auto* update = std::get_if<AllocationUpdate>(&event)) {
      ask_ = std::move(update->allocations.front());
    }
  }
  void Schedule(absl::Time now, Output& out) override {
    if (now == absl::UnixEpoch() + places_at_) {
      out.replies.emplace_back(Placed{.application = ask_.application});
    }
    if (now >= next_tick_) next_tick_ += kTick;
  }
  std::optional<absl::Time> NextDeadline() const override { return next_tick_; }

  const AllocationEntry& ask() const { return ask_; }

 private:
  absl::Duration places_at_;
  absl::Time next_tick_ = absl::UnixEpoch() + kTick;
  AllocationEntry ask_;
};

TEST(VirtualClusterTest, SchedulesAtTheEnginesDeadlines) {
  TickingEngine engine(3 * TickingEngine::kTick);
  const auto outcomes =
      RunVirtualCluster(engine, {}, {JobOf("a", 30, 1, "vcore=1")}).value();
  EXPECT_THAT(WaitsOf(outcomes), ElementsAre(150));
}

TEST(VirtualClusterTest, EndsThoughATimerRepeatsForEver) {
  TickingEngine engine(absl::InfiniteDuration());
  const auto outcomes =
      RunVirtualCluster(engine, {}, {JobOf("a", 0, 1, "vcore=1")}).value();
  EXPECT_THAT(WaitsOf(outcomes), ElementsAre(kNever));
}

TEST(VirtualClusterTest, AskCarriesTheSelectorAndMayNotPreempt) {
  Job job = JobOf("a", 0, 1, "vcore=1");
  job.node_selector = "model in (T4)";
  TickingEngine engine(absl::ZeroDuration());
  ASSERT_TRUE(RunVirtualCluster(engine, {}, {job}).ok());
  EXPECT_EQ(engine.ask().details->tags,
            (Tags{{"berth.io/node-selector", "model in (T4)"}}));
  EXPECT_FALSE(engine.ask().traits.allow_preempt_other);
}

}  // namespace
}  // namespace berth
