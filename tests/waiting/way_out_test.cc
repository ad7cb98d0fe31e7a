// Each case reads a remedy as a user would, does what it says, and sees the ask
// start.

#include <gmock/gmock.h>

#include <regex>

#include "absl/strings/str_cat.h"
#include "core/config/duration.h"
#include "tests/waiting/job_cluster.h"

namespace berth::testing {
namespace {

using AskId = JobCluster::AskId;

// The groups of each match, from index 1 on.
std::vector<std::smatch> MatchesOf(const std::regex& pattern,
                                   const std::string& text) {
  return {std::sregex_iterator(text.begin(), text.end(), pattern), {}};
}

void MakeTheChanges(JobCluster& cluster, const Reason& reason) {
  static const std::regex owner(R"((queue|user \w+ in) root[\w.]*)");
  static const std::regex maximum(
      R"(raise (?:that maximum|the vcore maximum of (.*?)) by (\d+))");
  static const std::regex count(
      R"(raise maxapplications(?: of (.*?))? to (\d+))");
  static const std::regex nodes(R"(add (\d+) nodes? with ([\w=,]*\w))");
  const auto owner_in = [&](const std::smatch& match) {
    return match[1].matched ? match.str(1)
                            : MatchesOf(owner, reason.message).at(0).str();
  };
  Quotas quotas = cluster.quotas();
  for (const std::smatch& match : MatchesOf(maximum, reason.remedy))
    quotas.cores.at(owner_in(match)) += std::stoi(match[2]);
  for (const std::smatch& match : MatchesOf(count, reason.remedy))
    quotas.applications.at(owner_in(match)) = std::stoi(match[2]);
  if (quotas.Text() != cluster.quotas().Text()) cluster.Reload(quotas);
  for (const std::smatch& match : MatchesOf(nodes, reason.remedy)) {
    for (int i = std::stoi(match[1]); i > 0; --i) cluster.AddNode(match[2]);
  }
  cluster.Advance();
}

// Returns the new ask, if the remedy offers that way.
std::optional<AskId> SubmitAgainShorter(JobCluster& cluster, const AskId& ask) {
  static const std::regex tag(R"(berth.io/expected-duration=(\w+))");
  const std::string remedy = cluster.WaitOf(ask).reason.remedy;
  const std::vector<std::smatch> found = MatchesOf(tag, remedy);
  if (found.empty()) return std::nullopt;
  Job job = cluster.job(ask.first);
  cluster.Send(
      AllocationUpdate{.releases = {{.application = job.id,
                                     .key = job.gang ? "" : ask.second}}});
  job.id += "-again";
  job.duration = ParseGoDuration(found[0].str(1)).value();
  if (!job.gang) job.count = 1;
  cluster.Submit(job);
  cluster.Advance();
  return AskId(job.id, "k1");
}

// Calls `check` for some of each seed's waiting asks, on a cluster of its own.
template <typename Check>
void ForSomeWaits(uint64_t seeds, const char* remedy_has, const Check& check) {
  constexpr size_t kMost = 4;
  for (uint64_t seed = 1; seed <= SeedsToTry(seeds); ++seed) {
    JobCluster original;
    FillAtRandom(original, seed);
    std::vector<AskId> asks = original.Waiting();
    std::erase_if(asks, [&](const AskId& ask) {
      return original.WaitOf(ask).reason.remedy.find(remedy_has) ==
             std::string::npos;
    });
    for (size_t i = 0; i < asks.size(); i += asks.size() / kMost + 1) {
      JobCluster cluster;
      FillAtRandom(cluster, seed);
      const Reason reason = cluster.WaitOf(asks[i]).reason;
      SCOPED_TRACE(absl::StrCat("seed ", seed, ", ", asks[i].first, "/",
                                asks[i].second, ": ", reason.message, " => ",
                                reason.remedy));
      check(cluster, asks[i], reason);
    }
  }
}

TEST(WayOutPropertyTest, TheChangesThatAreNamedStartTheAskAtOnce) {
  int followed = 0;
  ForSomeWaits(
      60, "", [&](JobCluster& cluster, const AskId& ask, const Reason& reason) {
        MakeTheChanges(cluster, reason);
        EXPECT_EQ(cluster.StartOf(ask), cluster.now());
        ++followed;
      });
  RecordProperty("followed", followed);
  EXPECT_GT(followed, 150);
}

TEST(WayOutPropertyTest, TheDurationThatIsNamedStartsTheAskAtOnce) {
  int followed = 0;
  ForSomeWaits(300, "expected-duration",
               [&](JobCluster& cluster, const AskId& ask, const Reason&) {
                 const AskId again = SubmitAgainShorter(cluster, ask).value();
                 EXPECT_EQ(cluster.StartOf(again), cluster.now());
                 ++followed;
               });
  RecordProperty("followed", followed);
  EXPECT_GT(followed, 20);
}

// Five like jobs of 4 cores, a minute apart. The first runs.
class WayOutTest : public ::testing::Test {
 protected:
  void Start(Quotas quotas, const std::string& node) {
    cluster.Reload(std::move(quotas));
    cluster.AddNode(node);
    for (int i = 0; i < 5; ++i) {
      cluster.Submit({.id = absl::StrCat("job-", i), .size = "vcore=4"});
      cluster.Advance(absl::Minutes(1));
    }
  }
  std::string RemedyOf(const char* id) {
    return cluster.WaitOf({id, "k1"}).reason.remedy;
  }
  // The job behind it stays, so the advice asks for no more than is needed.
  void ExpectStartsOnlyUpToTheThird() {
    MakeTheChanges(cluster, cluster.WaitOf({"job-3", "k1"}).reason);
    EXPECT_THAT(cluster.Waiting(),
                ::testing::ElementsAre(AskId("job-4", "k1")));
  }

  JobCluster cluster;
};

TEST_F(WayOutTest, AMaximumIsRaisedForTheWorkAheadToo) {
  Start({.cores = {{"queue root.p.a", 4}}}, "vcore=99");
  EXPECT_EQ(RemedyOf("job-1"), "wait for its turn, or raise that maximum by 4");
  EXPECT_EQ(RemedyOf("job-3"),
            "wait for its turn, or raise that maximum by 12 (counting 2 asks "
            "that may go first)");
  ExpectStartsOnlyUpToTheThird();
}

TEST_F(WayOutTest, TheObstaclesBehindTheFirstAreCountedIn) {
  Start({.cores = {{"queue root.p", 10}, {"queue root.p.a", 4}},
         .applications = {{"user alice in root.p.a", 2}}},
        "vcore=8");
  EXPECT_EQ(RemedyOf("job-3"),
            "wait for its turn, or raise maxapplications of user alice in "
            "root.p.a to 4 and raise that maximum by 12 and raise the vcore "
            "maximum of queue root.p by 6 and add 2 nodes with vcore=4 "
            "(counting 2 asks that may go first)");
  ExpectStartsOnlyUpToTheThird();
}

TEST_F(WayOutTest, NodesAreAddedForTheWorkAheadToo) {
  Start({}, "vcore=4");
  EXPECT_THAT(RemedyOf("job-3"),
              ::testing::HasSubstr("add 3 nodes with vcore=4"));
  ExpectStartsOnlyUpToTheThird();
}

TEST_F(WayOutTest, AsManyApplicationsMustEndAsIsSaid) {
  Start({.applications = {{"queue root.p.a", 1}}}, "vcore=99");
  EXPECT_EQ(RemedyOf("job-4"),
            "wait for 4 applications to end, or raise maxapplications to 5 "
            "(counting 3 asks that may go first)");
  cluster.Advance(absl::Hours(9));
  EXPECT_EQ(cluster.StartOf({"job-4", "k1"}), kStart + 4 * absl::Hours(1));
}

TEST_F(WayOutTest, WorkThatNoNodeCouldHoldIsNotCounted) {
  cluster.Submit({.id = "huge", .size = "vcore=100"});
  Start({.cores = {{"queue root.p.a", 4}}}, "vcore=99");
  EXPECT_THAT(RemedyOf("job-2"), ::testing::HasSubstr("that maximum by 8 "));
}

TEST_F(WayOutTest, TooMuchWorkAheadIsNotCountedButSaid) {
  Start({}, "vcore=4");
  cluster.Submit({.id = "many", .count = 5001});
  cluster.Submit({.id = "last"});
  cluster.Advance();
  EXPECT_THAT(RemedyOf("last"), ::testing::EndsWith("too much to count"));
  EXPECT_THAT(RemedyOf("job-2"), ::testing::HasSubstr("add 2 nodes"));
}

}  // namespace
}  // namespace berth::testing
