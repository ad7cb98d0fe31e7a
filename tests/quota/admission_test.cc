#include <array>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "quota/jobs/job_admission.h"
#include "quota/jobs/job_request.h"
#include "tests/quota/rig.h"

namespace berth {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

// The namespace has hard cpu 10, of which 5 are used. Root has 100 cpu, and
// root.team, with the leaves a and b, at most 10.
class AdmissionTest : public QuotaTest {
 protected:
  AdmissionTest() {
    Restart();
    SetUsed("5");
  }

  void Restart() {
    clock_.CancelAll();
    admission_.emplace(
        settings_, *database_, LoadAdmissionRecords(*database_).value(),
        [this](const RoomQuery& query) { return ReadRoom(query); },
        clock_.NewExecutor(), watchdog_);
    clock_.Run();
  }

  ClusterRoom ReadRoom(const RoomQuery& query) {
    if (!query.on_change.expired()) alarm_ = query.on_change;
    const NamedResource allocated = {{"cpu", placed_ * 1000}};
    ClusterRoom room;
    for (const InPartition& queue : query.queues) {
      room.paths[queue] = absl::NotFoundError("no leaf");
      if (!queue.second.starts_with("root.team.")) continue;
      room.paths[queue] =
          ClusterRoom::Path{"[rm]default",
                            {{queue.second},
                             {"root.team", {{"cpu", 10'000}}, allocated},
                             {"root", {{"cpu", 100'000}}, allocated}}};
    }
    if (query.applications.contains({"default", "app"}))
      room.allocated[{"default", "app"}] = allocated;
    return room;
  }
  // The cores of the application `app`.
  void SetPlaced(int64_t cores) {
    placed_ = cores;
    if (const auto alarm = std::exchange(alarm_, {}).lock()) (*alarm)();
    clock_.Advance(absl::Seconds(1));
  }

  template <typename... Parameters, typename... Arguments>
  absl::StatusOr<AdmissionView> Call(
      void (JobAdmission::*method)(Parameters...), Arguments... arguments) {
    return clock_.Await<AdmissionView>(
        [&](const auto& done) { ((*admission_).*method)(arguments..., done); });
  }
  void SetQuota(const Quantities& hard, const Quantities& used,
                const std::string& name = "q") {
    ASSERT_TRUE(Call(&JobAdmission::PutQuota,
                     QuotaRecord{"ns", name, ParseAmounts(hard).value(),
                                 ParseAmounts(used).value()})
                    .ok());
  }
  void SetUsed(const std::string& cores) {
    SetQuota({{"cpu", "10"}}, {{"cpu", cores}});
  }
  absl::StatusOr<AdmissionView> Put(const std::string& id,
                                    const PodGroup& group, JobSpec spec = {}) {
    if (spec.name_space.empty()) spec.name_space = "ns";
    spec.request = SumRequests({group}).value();
    return Call(&JobAdmission::PutJob, id, spec);
  }
  bool Admits(const std::string& id, const PodGroup& group,
              const JobSpec& spec = {}) {
    return Put(id, group, spec).value().jobs.at(0).job.state ==
           JobState::kAdmitted;
  }
  static PodGroup Cpus(int count) {
    return {.count = count, .requests = {{"cpu", "1"}}};
  }
  JobView Get(const std::string& id) {
    return Call(&JobAdmission::GetJob, id, absl::ZeroDuration())
        .value()
        .jobs.at(0);
  }
  absl::StatusOr<AdmissionView> Set(const std::string& id, JobState state) {
    return Call(&JobAdmission::SetJobState, id, state);
  }
  // In the order of their admission.
  std::vector<std::string> Admitted() {
    std::vector<std::string> ids;
    const AdmissionView view =
        Call(&JobAdmission::ListJobs, std::nullopt).value();
    for (const JobView& each : view.jobs) {
      if (each.job.turn > 0) ids.push_back(each.job.id);
    }
    return ids;
  }

  AdmissionSettings settings_;
  int64_t placed_ = 0;
  std::weak_ptr<const std::function<void()>> alarm_;
  std::optional<JobAdmission> admission_;
};

TEST_F(AdmissionTest, UnlistedResourceIsUnlimited) {
  EXPECT_FALSE(Admits("large", Cpus(6)));
  EXPECT_TRUE(
      Admits("gpu", {.requests = {{"cpu", "1"}, {"nvidia.com/gpu", "1"}}}));
  EXPECT_THAT(Get("large").obstacles.lacking,
              ElementsAre(testing::FieldsAre(
                  JobLimit{JobLimit::Kind::kQuota, "ns", "q", "cpu"}, 6000,
                  10'000, 4000, false)));
}

TEST_F(AdmissionTest, ExactFitPasses) { EXPECT_TRUE(Admits("j", Cpus(5))); }

TEST_F(AdmissionTest, SecondJobWaitsUntilTheChargeEnds) {
  ASSERT_TRUE(Admits("first", Cpus(3)));
  ASSERT_FALSE(Admits("second", Cpus(3)));
  clock_.Advance(absl::Seconds(59));
  EXPECT_EQ(admission_->Tallies()["ns"].pending, 1);
  clock_.Advance(absl::Seconds(1));
  const TenantTally tally = admission_->Tallies()["ns"];
  EXPECT_EQ(tally.pending, 0);
  EXPECT_EQ(tally.charges_expired, 1);
  EXPECT_EQ(tally.waits.sum, 60);
  EXPECT_EQ(Get("first").job.state, JobState::kAdmitted);
}

TEST_F(AdmissionTest, SecondJobStillWaitsIfUsageShowsTheFirst) {
  ASSERT_TRUE(Admits("first", Cpus(3)));
  ASSERT_FALSE(Admits("second", Cpus(3)));
  SetUsed("8");
  ASSERT_TRUE(Set("first", JobState::kRunning).ok());
  EXPECT_EQ(Get("second").obstacles.lacking.at(0).available, 2000);
}

TEST_F(AdmissionTest, FractionsOfACoreAddUpExactly) {
  EXPECT_TRUE(Admits("j", {.count = 8, .requests = {{"cpu", "500m"}}}));
  EXPECT_EQ(Get("j").job.spec.request.at("cpu"), 4000);
}

TEST_F(AdmissionTest, SpotPodsAreNotCounted) {
  EXPECT_TRUE(Admits("j", {.count = 7, .spot = 2, .requests = {{"cpu", "1"}}}));
  EXPECT_THAT(SumRequests({{.count = 1, .spot = 2, .requests = {{"cpu", "1"}}}})
                  .value(),
              IsEmpty());
}

TEST_F(AdmissionTest, HighestPriorityThatFitsGoesFirst) {
  SetUsed("10");
  ASSERT_FALSE(Admits("9", Cpus(6), {.priority = 9}));
  ASSERT_FALSE(Admits("5", Cpus(4), {.priority = 5}));
  ASSERT_FALSE(Admits("7", Cpus(4), {.priority = 7}));
  SetUsed("5");
  EXPECT_THAT(Admitted(), ElementsAre("7"));
}

TEST_F(AdmissionTest, QueueChargeShrinksByWhatTheApplicationHas) {
  ASSERT_TRUE(Admits(
      "first", Cpus(8),
      {.name_space = "free", .queue = "root.team.a", .application = "app"}));
  ASSERT_FALSE(Admits("second", Cpus(8),
                      {.name_space = "free", .queue = "Root.Team.B"}));
  SetPlaced(8);
  EXPECT_EQ(Get("second").obstacles.lacking.at(0).available, 2000);
  ASSERT_TRUE(Set("first", JobState::kRunning).ok());
  SetPlaced(3);
  EXPECT_EQ(admission_->Tallies()["free"].pending, 1);
  SetPlaced(2);
  EXPECT_EQ(admission_->Tallies()["free"].pending, 0);
}

TEST_F(AdmissionTest, QueueMustBeALeafAndRootLacksUnlistedResources) {
  EXPECT_THAT(Put("j", Cpus(1), {.queue = "root.team"}),
              FailsWith(StatusCode::kNotFound, "no leaf"));
  EXPECT_FALSE(
      Admits("j", {.requests = {{"gpu", "1"}}}, {.queue = "root.team.a"}));
  EXPECT_EQ(Get("j").obstacles.lacking.at(0).limit.name, "root");
}

TEST_F(AdmissionTest, ChargeEndsOnRunningFinishingOrDeletion) {
  for (const char* id : {"a", "b", "c", "d"})
    ASSERT_TRUE(Put(id, Cpus(5)).ok());
  ASSERT_TRUE(Set("a", JobState::kRunning).ok());
  EXPECT_THAT(Admitted(), ElementsAre("a", "b"));
  ASSERT_TRUE(Set("b", JobState::kFailed).ok());
  EXPECT_THAT(Admitted(), ElementsAre("a", "b", "c"));
  ASSERT_TRUE(Call(&JobAdmission::DeleteJob, "c").ok());
  EXPECT_THAT(Admitted(), ElementsAre("a", "b", "d"));
  clock_.Advance(absl::Hours(1));
  EXPECT_THAT(Admitted(), ElementsAre("a", "d"));
}

TEST_F(AdmissionTest, EveryQuotaCountsAndAnOverdrawnOneStopsAll) {
  SetQuota({{"requests.nvidia.com/gpu", "1"}}, {}, "gpus");
  EXPECT_FALSE(Admits("two", {.requests = {{"nvidia.com/gpu", "2"}}}));
  SetQuota({{"pods", "1"}}, {{"pods", "2"}}, "pods");
  EXPECT_FALSE(Admits("cpu", Cpus(1)));
  EXPECT_TRUE(Get("cpu").obstacles.lacking.at(0).overdrawn);
  ASSERT_TRUE(
      Call(&JobAdmission::DeleteQuota, JobBook::QuotaKey("ns", "pods")).ok());
  EXPECT_THAT(Admitted(), ElementsAre("cpu"));
}

TEST_F(AdmissionTest, TenantsTakeTurnsOnOneNamespaceAndResumeAfterTheLast) {
  SetUsed("10");
  for (const std::string id : {"z1", "z2", "z3", "a1", "a2", "m1"})
    ASSERT_FALSE(Admits(id, Cpus(1), {.tenant = id.substr(0, 1)}));
  SetUsed("8");
  EXPECT_THAT(Admitted(), ElementsAre("z1", "a1"));
  Restart();
  SetUsed("5");
  EXPECT_THAT(Admitted(), ElementsAre("z1", "a1", "m1", "z2", "a2"));
}

TEST_F(AdmissionTest, StarvingJobHoldsBackOnlyLesserJobsThatWantWhatItLacks) {
  ASSERT_FALSE(Admits("large", Cpus(8)));
  ASSERT_TRUE(Admits("early", Cpus(1)));
  clock_.Advance(absl::Minutes(5));
  EXPECT_FALSE(Admits("later", Cpus(1), {.tenant = "other"}));
  EXPECT_EQ(Get("later").obstacles.held_back_by, "large");
  EXPECT_TRUE(Admits("urgent", Cpus(1), {.priority = 1}));
  EXPECT_TRUE(Admits("memory", {.requests = {{"memory", "1Gi"}}}));
  EXPECT_TRUE(Admits("elsewhere", Cpus(1), {.name_space = "free"}));
  SetUsed("0");
  EXPECT_EQ(Get("large").job.state, JobState::kAdmitted);
  EXPECT_EQ(Get("later").job.state, JobState::kAdmitted);
}

// A listing works each job's obstacles out afresh, whereas a round looks only
// at those that it has woken.
TEST_F(AdmissionTest, NoSeededChangeLeavesAJobQueuedWithoutAnObstacle) {
  std::mt19937 random(1);
  const auto below = [&](int count) {
    return static_cast<int>(random() % static_cast<unsigned>(count));
  };
  int held_back = 0;
  for (int step = 0; step < 1500; ++step) {
    const std::string id = absl::StrCat(below(25));
    if (const int roll = below(10); roll < 4) {
      Put(id, Cpus(1 + below(3) * below(6)),
          {.name_space = below(2) == 0 ? "ns" : "free",
           .priority = below(2),
           .queue = std::array{"", "root.team.a", "root.team.b"}[below(3)]})
          .IgnoreError();
    } else if (roll < 7) {
      Call(&JobAdmission::DeleteJob, id).IgnoreError();
    } else if (roll == 7) {
      SetQuota({{"cpu", absl::StrCat(6 + below(5))}},
               {{"cpu", absl::StrCat(below(9))}});
    } else if (roll == 8) {
      SetPlaced(below(11));
    } else {
      clock_.Advance(absl::Seconds(below(400)));
    }
    const AdmissionView view =
        Call(&JobAdmission::ListJobs, std::nullopt).value();
    for (const auto& [job, obstacles] : view.jobs) {
      ASSERT_NE(job.state == JobState::kQueued, obstacles.empty())
          << job.id << " in step " << step;
      held_back += obstacles.held_back_by.empty() ? 0 : 1;
    }
  }
  EXPECT_GT(held_back, 0);
}

TEST_F(AdmissionTest, JobThatCanNeverFitHoldsBackNobody) {
  ASSERT_FALSE(Admits("hopeless", Cpus(11)));
  clock_.Advance(absl::Minutes(5));
  EXPECT_TRUE(Admits("small", Cpus(1)));
}

TEST_F(AdmissionTest, StarvationRuleCanBeTurnedOff) {
  settings_.starvation_after = absl::ZeroDuration();
  Restart();
  ASSERT_FALSE(Admits("large", Cpus(8)));
  clock_.Advance(absl::Hours(1));
  EXPECT_TRUE(Admits("small", Cpus(1)));
}

TEST_F(AdmissionTest, OnlyAQueuedJobCanChangeAndItKeepsItsArrival) {
  ASSERT_FALSE(Admits("j", Cpus(6)));
  const absl::Time arrived = clock_.now();
  clock_.Advance(absl::Seconds(5));
  EXPECT_THAT(Set("j", JobState::kRunning),
              FailsWith(StatusCode::kFailedPrecondition, "is QUEUED"));
  EXPECT_TRUE(Admits("j", Cpus(5), {.tenant = "moved"}));
  EXPECT_EQ(Get("j").job.arrived, arrived);
  EXPECT_THAT(Call(&JobAdmission::ListJobs, "ns")->jobs, IsEmpty());
  EXPECT_TRUE(Admits("j", Cpus(5), {.tenant = "moved"}));
  EXPECT_THAT(Put("j", Cpus(4)),
              FailsWith(StatusCode::kFailedPrecondition, "is ADMITTED"));
  EXPECT_TRUE(Set("j", JobState::kSucceeded).ok());
  EXPECT_TRUE(Set("j", JobState::kSucceeded).ok());
  EXPECT_THAT(Set("j", JobState::kFailed),
              FailsWith(StatusCode::kFailedPrecondition, "is SUCCEEDED"));
}

TEST_F(AdmissionTest, ChargeAndItsDeadlineSurviveARestart) {
  ASSERT_TRUE(Admits("first", Cpus(3)));
  ASSERT_FALSE(Admits("second", Cpus(3)));
  clock_.Advance(absl::Seconds(40));
  Restart();
  clock_.Advance(absl::Seconds(19));
  EXPECT_THAT(Admitted(), ElementsAre("first"));
  clock_.Advance(absl::Seconds(1));
  EXPECT_THAT(Admitted(), ElementsAre("first", "second"));
}

TEST_F(AdmissionTest, JobsThatWereStoredWithoutPodsCanBePutAgain) {
  const JobSpec stored = {.name_space = "ns", .request = {{"cpu", 3000}}};
  for (const char* id : {"first", "second"})
    ASSERT_TRUE(Call(&JobAdmission::PutJob, id, stored).ok());
  Restart();
  EXPECT_TRUE(Admits("first", Cpus(3)));
  EXPECT_FALSE(Admits("second", Cpus(3)));
  SetQuota({{"pods", "2"}, {"limits.cpu", "5"}}, {});
  const std::vector<JobDemand> lacking = Get("second").obstacles.lacking;
  ASSERT_EQ(lacking.size(), 2);
  EXPECT_EQ(lacking[0].available, 2000);
  EXPECT_EQ(lacking[1].requested, 3);
}

TEST_F(AdmissionTest, WaitEndsOnAdmissionDeletionOrItsDeadline) {
  std::vector<std::string> answers;
  for (const auto& [id, seconds] : {std::pair("a", 10), {"a", 30}, {"b", 30}}) {
    ASSERT_FALSE(Admits(id, Cpus(6)));
    admission_->GetJob(
        id, absl::Seconds(seconds),
        [&](const absl::StatusOr<AdmissionView>& view) {
          answers.emplace_back(
              view.ok() ? JobStateName(view->jobs.at(0).job.state) : "gone");
        });
  }
  clock_.Advance(absl::Seconds(9));
  EXPECT_THAT(answers, IsEmpty());
  clock_.Advance(absl::Seconds(1));
  ASSERT_TRUE(Call(&JobAdmission::DeleteJob, "b").ok());
  SetUsed("0");
  EXPECT_THAT(answers, ElementsAre("QUEUED", "gone", "ADMITTED"));
}

TEST_F(AdmissionTest, FailedCommitAdmitsNothingAndIsMadeGoodLater) {
  ASSERT_TRUE(Admits("first", Cpus(3)));
  ASSERT_FALSE(Admits("second", Cpus(3)));
  SetWritable(false);
  EXPECT_THAT(Put("lost", Cpus(2)),
              FailsWith(StatusCode::kUnavailable, "the database"));
  clock_.Advance(absl::Seconds(70));
  EXPECT_THAT(Admitted(), ElementsAre("first"));
  SetWritable(true);
  clock_.Advance(absl::Seconds(1));
  EXPECT_EQ(admission_->Tallies()["ns"].pending, 0);
  EXPECT_THAT(Admitted(), ElementsAre("first", "second"));
}

TEST(JobRequestTest, RefusesNegativesAndOverflowAndRoundsUpEachPod) {
  EXPECT_THAT(SumRequests({{.count = -1}}),
              FailsWith(StatusCode::kInvalidArgument, "negative"));
  const PodGroup huge = {.count = 2, .requests = {{"memory", "3Ei"}}};
  EXPECT_THAT(SumRequests({huge, huge}),
              FailsWith(StatusCode::kInvalidArgument, "too large"));
  EXPECT_EQ(SumRequests(
                {{.count = 4, .requests = {{"gpu", "0.5"}, {"vcore", "1000"}}}})
                .value(),
            (NamedResource{{"cpu", 4000}, {"gpu", 4}, {"pods", 4}}));
}

TEST(JobRequestTest, ALimitAndARequestStandInForEachOther) {
  EXPECT_EQ(
      SumRequests({{.count = 2, .requests = {{"cpu", "1"}, {"memory", "5"}}},
                   {.limits = {{"cpu", "3"}}}})
          .value(),
      (NamedResource{
          {"cpu", 5000}, {"limits.cpu", 5000}, {"memory", 10}, {"pods", 3}}));
}

}  // namespace

}  // namespace berth
