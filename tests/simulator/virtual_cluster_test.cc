#include "simulator/virtual_cluster.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/config/reader.h"
#include "simulator/context_engine.h"
#include "simulator/job_entries.h"
#include "simulator/waiting_room.h"
#include "tests/simulator/testing.h"

namespace berth::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr double kNever = -1;

// Rows of name, submit, duration, vcore, queue, count, gang and priority.
Played PlayRows(const std::string& nodes, absl::string_view rows,
                absl::string_view queues = "") {
  return Play(
      absl::StrCat("name,submit,duration,vcore,queue,count,gang,priority\n",
                   rows),
      {.nodes = nodes,
       .queues = queues.empty() ? "" : QueuesUnderRoot(queues)});
}

constexpr char kThreeToOne[] =
    "{name: a, resources: {guaranteed: {vcore: 3}}},"
    "{name: b, resources: {guaranteed: {vcore: 1}, max: {vcore: 2}}}";
constexpr char kOwnerAndGuest[] =
    "{name: owner, resources: {guaranteed: {vcore: 4}}}, {name: guest}";

TEST(VirtualClusterTest, JobsWaitInTurnForTheOneSlot) {
  // a runs 0-10, b 10-15, c 15-16.5; d comes to an empty node.
  EXPECT_THAT(
      PlayRows("1:vcore=1", "a,0,10,1\nb,2,5,1\nc,3.5,1.5,1\nd,20,1,1\n")
          .Waits(),
      ElementsAre(0, 8, 11.5, 0));
}

TEST(VirtualClusterTest, UnsortedJobsArriveByTimeAndThenAsListed) {
  EXPECT_THAT(PlayRows("1:vcore=1", "z,5,10,1\ny,5,10,1\nx,0,10,1\n").Waits(),
              ElementsAre(5, 15, 0));
}

TEST(VirtualClusterTest, RoomFreedAtAnInstantServesAnArrivalAtThatInstant) {
  EXPECT_THAT(PlayRows("1:vcore=1", "a,0,10,1\nb,10,0,1\nc,10,5,1\n").Waits(),
              ElementsAre(0, 0, 0));
}

TEST(VirtualClusterTest, HigherPriorityGoesFirst) {
  EXPECT_THAT(
      PlayRows("1:vcore=1", "a,0,10,1\nb,1,10,1\nc,2,10,1,,,,5\n").Waits(),
      ElementsAre(0, 19, 8));
}

TEST(VirtualClusterTest, JobGoesToANodeThatItsSelectorMatches) {
  const Played played = Play(
      "name,submit,duration,gpu,selector\na,0,7,2,model=T4\nb,0,7,2,model=T4\n",
      {.nodes = "examples/traces/nodes.csv"});
  EXPECT_THAT(played.Waits(), ElementsAre(0, 7));
  EXPECT_EQ(played.log.outcomes[1].node, "gpu-small");
}

TEST(VirtualClusterTest, GuaranteesSplitAContendedNode) {
  // Guarantees of 3 and 1 give b one of the four cores, though it asked first.
  EXPECT_THAT(
      PlayRows(
          "1:vcore=4",
          "b1,0,10,1,b\nb2,0,10,1,b\na1,0,10,1,a\na2,0,10,1,a\na3,0,10,1,a\n",
          kThreeToOne)
          .Waits(),
      ElementsAre(0, 10, 0, 0, 0));
}

TEST(VirtualClusterTest, UnschedulableJobsHaveReasonsAndBlockNobody) {
  const Played played =
      PlayRows("1:vcore=4",
               "huge,0,1,5,a\nover,0,1,3,b\nlost,0,1,1,c\nempty,0,1,0,a\nwide,"
               "0,1,1,a,5,y\ncapped,0,1,1,b,3,y\nfine,9,1,4,a\n",
               kThreeToOne);
  EXPECT_THAT(played.Waits(),
              ElementsAre(kNever, kNever, kNever, kNever, kNever, kNever, 0));
  EXPECT_THAT(played.Reason(0), HasSubstr("vcore=5"));
  EXPECT_THAT(played.Reason(1), HasSubstr("root.b"));
  EXPECT_THAT(played.Reason(2), HasSubstr("root.c does not exist"));
  EXPECT_THAT(played.Reason(3), HasSubstr("positive"));
  EXPECT_THAT(played.Reason(4), HasSubstr("vcore"));
  EXPECT_THAT(played.Reason(5), HasSubstr("the gang needs vcore 3"));
  EXPECT_EQ(played.summary.queues.at("root.b").unschedulable, 2);
  EXPECT_EQ(played.summary.queues.at("").unschedulable, 1);
}

TEST(VirtualClusterTest, LooseTasksRunAsEachFindsRoom) {
  // Five tasks on two cores start at 0, 0, 10, 10 and 20.
  const Played played = PlayRows("1:vcore=2", "a,0,10,1,,5\n");
  EXPECT_THAT(played.Waits(), ElementsAre(20));
  EXPECT_THAT(played.Ends(), ElementsAre(30));
  EXPECT_EQ(played.summary.all.usage.at(kVcore).used.ToString(), "50000");
}

TEST(VirtualClusterTest, RoomIsKeptIdleFromAReservationUntilItsHolderStarts) {
  // b reserves at 17, when it is 2 s old, and keeps 2 of 4 cores until 60. The
  // run ends at 100.
  const Played played = PlayRows("1:vcore=4", "a,0,60,2\nb,15,40,4\n");
  EXPECT_DOUBLE_EQ(played.summary.all.usage.at(kVcore).kept_idle,
                   2.0 * 43 / (4 * 100));
}

TEST(GangRunTest, GangStartsOnlyWhenAllOfItFits) {
  // One of its two nodes is free for a week, far past the usual timeout.
  const Played played =
      PlayRows("2:vcore=4", "long,0,604800,4\ngang,10,100,4,,2,y\n");
  EXPECT_THAT(played.Waits(), ElementsAre(0, 604790));
  EXPECT_THAT(played.Ends(), ElementsAre(604800, 604900));
}

TEST(GangRunTest, GangThatIsTooLargeTimesOutAsOnAServer) {
  const Played played = PlayRows("2:vcore=3", "gang,0,100,2,,3,y\n");
  EXPECT_THAT(played.Waits(), ElementsAre(kNever));
  EXPECT_THAT(played.Reason(0), HasSubstr("gang of vcore=6 timed out"));
}

TEST(GangRunTest, TwoGangsThatDoNotFitTogetherTakeTurns) {
  // 20 and 12 GPUs, of 24. The small job fits beside the rest of the first.
  const Played played = Play(
      "job_id,submission_time,duration,num_gpu\na,0,5000,20\nsmall,1,10,4\nb,5,"
      "50,12\n",
      {.nodes = "3:nvidia.com/gpu=8"});
  EXPECT_THAT(played.Ends(), ElementsAre(5000, 11, 5050));
  EXPECT_EQ(played.summary.all.usage.at(kGpu).used.ToString(), "100640");
}

TEST(PreemptionRunTest, VictimStartsAgainAndItsWorkIsLost) {
  // The owner comes at 100 and preempts after the delay of 30. It runs 130-180,
  // and the guest again 180-1180.
  const Played played = PlayRows(
      "1:vcore=4", "g,0,1000,4,guest\no,100,50,4,owner\n", kOwnerAndGuest);
  EXPECT_THAT(played.Waits(), ElementsAre(50, 30));
  EXPECT_THAT(played.Ends(), ElementsAre(1180, 180));
  const Figures& guest = played.summary.queues.at("root.guest");
  EXPECT_EQ(guest.preemptions, 1);
  EXPECT_EQ(guest.lost_time, absl::Seconds(130));
  EXPECT_EQ(guest.usage.at(kVcore).lost.ToString(), "520000");
  EXPECT_EQ(guest.usage.at(kVcore).used.ToString(), "4000000");
  // It had work for its guarantee for 80 seconds, and got it for 50.
  const GuaranteeKept& kept =
      played.summary.queues.at("root.owner").guarantees.at(kVcore);
  EXPECT_EQ(kept.met, 50.0 / 80);
  EXPECT_EQ(kept.share, 1);
}

TEST(PreemptionRunTest, LosingOneMemberStopsAllOfAGang) {
  // At 130 one node goes to the owner, and the other is of no use until 180.
  const Played played = PlayRows(
      "2:vcore=4", "g,0,1000,4,guest,2,y\no,100,50,4,owner\n", kOwnerAndGuest);
  EXPECT_THAT(played.Ends(), ElementsAre(1180, 180));
  EXPECT_EQ(played.summary.all.preemptions, 1);
  EXPECT_EQ(played.summary.all.usage.at(kVcore).lost.ToString(), "1040000");
}

TEST(PreemptionRunTest, GangPreemptsOnlyTheLooseTasksThatItNeeds) {
  // Four of six tasks go at 130, and run again 180-1180.
  const Played played =
      PlayRows("3:vcore=2", "g,0,1000,1,guest,6\no,100,50,2,owner,2,y\n",
               kOwnerAndGuest);
  EXPECT_THAT(played.Ends(), ElementsAre(1180, 180));
  EXPECT_EQ(played.summary.all.preemptions, 4);
  EXPECT_EQ(played.summary.all.preempted_jobs, 1);
  EXPECT_EQ(played.summary.all.lost_time, absl::Seconds(4 * 130));
}

TEST(PreemptionRunTest, VictimKeepsItsPlaceBehindWhoeverHasReservedMeanwhile) {
  const Played played =
      PlayRows("1:vcore=4",
               "g,0,1000,2,guest,2,y\nholder,10,5,4,guest\nlater,20,5,4,"
               "guest\no,100,50,4,owner\n",
               kOwnerAndGuest);
  EXPECT_THAT(played.Ends(), ElementsAre(1185, 185, 1190, 180));
}

TEST(PlacementRunTest, AclsSeeTheGroupsOfTheTrace) {
  const Played played = Play(
      "name,submit,duration,vcore,queue,user,groups\na,0,1,1,q,u1,ops "
      "staff\nb,0,1,1,q,u2,ops\n",
      {.queues = "partitions: [{name: gpu, queues: [{name: root, queues: "
                 "[{name: q, submitacl: ' staff'}]}]}]"});
  EXPECT_THAT(played.Waits(), ElementsAre(0, kNever));
  EXPECT_THAT(played.Reason(1), HasSubstr("no ACL"));
}

TEST(PlacementRunTest, MadeQueuesFindTheirLeafOrAreNoted) {
  const Played played =
      Play("name,submit,duration,vcore,team\na,0,1,1,Vision\nb,0,1,1,audio\n",
           {.queues = QueuesUnderRoot(
                "{name: default}, {name: ml, queues: [{name: vision}]}"),
            .queue_by = "team"});
  EXPECT_THAT(played.log.queues,
              ElementsAre("", "root.ml.vision", "root.default"));
  EXPECT_EQ(played.summary.queues.at("root.ml").completed, 1);
  EXPECT_THAT(played.notes,
              Contains(HasSubstr("such as \"audio\", and go to root.default")));
}

TEST(VirtualClusterTest, RefusesRepeatedNodes) {
  const SimulatedNode node{.name = "n", .capacity = {{kVcore, 1}}};
  const auto engine = MakeContextEngine(ReadConfig("").config).value();
  EXPECT_THAT(RunVirtualCluster(*engine, {node, node}, {}).status().ToString(),
              HasSubstr("node \"n\" is refused"));
}

std::vector<Job> JobsOf(absl::string_view rows) {
  Notes notes;
  return ScenarioOf(absl::StrCat("name,submit,duration,cpu,count,gang,expected_"
                                 "duration,time_limit\n",
                                 rows),
                    {}, notes)
      .value()
      .trace.jobs;
}

TEST(JobEntriesTest, PlaceholdersAndMembersCarryTheEstimateAndTheLimit) {
  const std::vector<Job> jobs = JobsOf(
      "gang,0,1,1,2,y,90m,7200.5\nlone,0,1,1,1,n,60,\nplain,0,1,1,1,n,,\n");
  const JobEntries entries(jobs, "p");
  std::vector<AllocationEntry> asks;
  entries.AppendMembers(0, 0, asks);
  for (const uint32_t job : {0, 1, 2}) entries.AppendAsks(job, 1, 0, asks);
  ASSERT_EQ(asks.size(), 4);
  const Tags both = {{"berth.io/expected-duration", "5400s"},
                     {"berth.io/time-limit", "2h0.5s"}};
  EXPECT_EQ(asks[0].details->tags, both);
  EXPECT_TRUE(asks[1].traits.placeholder);
  EXPECT_EQ(asks[1].details->tags, both);
  EXPECT_THAT(asks[2].details->tags,
              ElementsAre(Pair("berth.io/expected-duration", "60s")));
  EXPECT_EQ(asks[3].details, nullptr);
}

TEST(WaitingRoomTest, JobsAreAlikeOnlyIfTheirEstimatesAndLimitsAre) {
  const std::vector<Job> jobs = JobsOf(
      "a,0,1,1,1,n,1h,\nb,0,1,1,1,n,1h,\nc,0,1,1,1,n,1h,\n"
      "shorter,0,1,1,1,n,1m,\nlimited,0,1,1,1,n,1h,1m\n");
  WaitingRoom room(jobs, {{.capacity = {{kVcore, 1000}}}}, /*crowd=*/0);
  std::vector<bool> admitted;
  for (const uint32_t job : {0, 1, 2, 3, 4})
    admitted.push_back(room.Arrive(job));
  EXPECT_THAT(admitted, ElementsAre(true, true, false, true, true));
}

// Has a timer that repeats for ever. From `places_from` on, it places the one
// ask when that fires, or preempts it if it is placed.
class TickingEngine final : public Engine {
 public:
  static constexpr absl::Duration kTick = absl::Minutes(1);

  explicit TickingEngine(absl::Duration places_from)
      : places_from_(places_from) {}

  void Apply(Input event, absl::Time /*now*/, Output& /*out*/) override {
    auto* update = std::get_if<AllocationUpdate>(&event);
    if (update != nullptr && !update->allocations.empty())
      application_ = update->allocations.front().application;
  }
  void Schedule(absl::Time now, Output& out) override {
    if (now < next_tick_) return;
    next_tick_ += kTick;
    if (now < absl::UnixEpoch() + places_from_) return;
    placed_ = !placed_;
    if (placed_) {
      out.replies.emplace_back(Placed{.application = application_});
    } else {
      out.replies.emplace_back(Released{
          .application = application_, .termination = Termination::kPreempted});
    }
  }
  std::optional<absl::Time> NextDeadline() const override { return next_tick_; }
  NamedResource KeptIdle() const override { return {{kVcore, 1}}; }

 private:
  absl::Duration places_from_;
  absl::Time next_tick_ = absl::UnixEpoch() + kTick;
  std::string application_;
  bool placed_ = false;
};

SimulationLog RunTicking(absl::Duration places_from, int duration) {
  TickingEngine engine(places_from);
  Notes notes;
  const Scenario scenario =
      ScenarioOf(
          absl::StrCat("name,submit,duration,cpu\na,30,", duration, ",1\n"), {},
          notes)
          .value();
  return RunVirtualCluster(engine, {}, scenario.trace.jobs).value();
}

TEST(VirtualClusterTest, SchedulesAtTheEnginesDeadlines) {
  EXPECT_EQ(RunTicking(3 * TickingEngine::kTick, 1).outcomes[0].wait,
            absl::Seconds(150));
}

TEST(VirtualClusterTest, IdleRoomCountsOnlyWithinTheMakespan) {
  // From the arrival at 30 to the end at 181.
  EXPECT_THAT(RunTicking(3 * TickingEngine::kTick, 1).kept_idle,
              ElementsAre(Pair(kVcore, 151)));
  EXPECT_THAT(RunTicking(absl::InfiniteDuration(), 1).kept_idle, ElementsAre());
}

TEST(VirtualClusterTest, EndsThoughATimerRepeatsForEver) {
  EXPECT_THAT(RunTicking(absl::InfiniteDuration(), 1).reasons,
              ElementsAre("it was never placed"));
}

TEST(VirtualClusterTest, EndsThoughAJobIsPreemptedForEver) {
  EXPECT_THAT(RunTicking(absl::ZeroDuration(), 90).reasons,
              ElementsAre(HasSubstr("preempted 100 times")));
}

}  // namespace
}  // namespace berth::testing
