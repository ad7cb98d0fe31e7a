#include <google/protobuf/text_format.h>

#include <boost/algorithm/hex.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "quota/jobs/job_request.h"
#include "quota/usage/usage_reporter.h"
#include "tests/quota/rig.h"

namespace berth {
namespace {

using absl::StatusCode;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using Snapshot = UsageLedger::Snapshot;

class UsageTest : public StoreSuite {
 protected:
  // The settings must be final by the first call.
  UsageLedger& Ledger() {
    if (!ledger_.has_value())
      ledger_.emplace(settings_, *store_, clock_.NewExecutor(), watchdog_);
    return *ledger_;
  }

  // Of this moment, in which queue `q` has `used`, unless that is empty.
  api::ClusterUsageReport Make(const Quantities& capacity,
                               const Quantities& used,
                               const std::string& cluster = "c1") {
    api::ClusterUsageReport report;
    report.set_cluster_id(cluster);
    report.set_pool("p");
    *report.mutable_report_time() = ToTimestamp(clock_.now());
    api::NodeTypeUsageReport& nodes = *report.add_node_type_usage_reports();
    for (const auto& [name, text] : capacity)
      (*nodes.mutable_capacity())[name].set_string(text);
    if (used.empty()) return report;
    api::QueueReport& queue = *nodes.add_queues();
    queue.set_name("q");
    for (const auto& [name, text] : used)
      (*queue.mutable_resources())[name].set_string(text);
    return report;
  }
  absl::StatusOr<Snapshot> Send(const api::ClusterUsageReport& report) {
    return clock_.Await<Snapshot>(
        [&](const auto& done) { Ledger().Report(report, done); });
  }
  double PriorityAfter(const api::ClusterUsageReport& report) {
    return Send(report).value()->at(report.cluster_id())->priorities.at("q");
  }
  Snapshot Read() {
    return clock_
        .Await<Snapshot>([&](const auto& done) { Ledger().Read(done); })
        .value();
  }
  PoolUsage Pool() { return SumByPool(*Read(), settings_, clock_.now())["p"]; }
  ClusterRecord Stored(const std::string& cluster = "c1") {
    return store_->ReadClusters().value()[cluster];
  }
  void Plant(const std::string& cluster, const ClusterRecord& record) {
    ASSERT_TRUE(
        store_->ChangeClusters({{cluster, Stored(cluster), record}}).value());
  }
  void PlantPriority(const std::string& cluster, const std::string& priority) {
    Plant(cluster, {.report = Make({}, {}, cluster).SerializeAsString(),
                    .priorities = {{"q", priority}}});
  }

  const Quantities all_ = {{"cpu", "10"}, {"memory", "360Gi"}};
  UsageSettings settings_;
  std::optional<UsageLedger> ledger_;
};

TEST_P(UsageTest, PriorityRisesAndDecaysByHalfLives) {
  settings_.half_life = absl::Seconds(60);
  EXPECT_DOUBLE_EQ(PriorityAfter(Make(all_, all_)), 10);
  clock_.Advance(absl::Seconds(60));
  EXPECT_DOUBLE_EQ(PriorityAfter(Make(all_, all_)), 15);
  clock_.Advance(absl::Seconds(120));
  EXPECT_DOUBLE_EQ(PriorityAfter(Make(all_, {})), 3.75);
  clock_.Advance(absl::Hours(1));
  EXPECT_THAT(Send(Make(all_, {})).value()->at("c1")->priorities, IsEmpty());
}

TEST_P(UsageTest, PoolsWeightsOutrankTheGeneralOnes) {
  settings_ = {.half_life = absl::Seconds(60),
               .scarcity = {{"cpu", 9}},
               .pool_scarcity = {{"p", {{"cpu", 1}}}}};
  EXPECT_EQ(PriorityAfter(Make(all_, all_)), 5);
  clock_.Advance(absl::Seconds(60));
  EXPECT_EQ(PriorityAfter(Make(all_, all_)), 7.5);
  EXPECT_THAT(Stored().priorities, ElementsAre(Pair("q", "7.5")));
}

TEST_P(UsageTest, WeightsComeFromTheActiveClustersCapacity) {
  settings_.half_life = absl::Seconds(60);
  ASSERT_TRUE(Send(Make({{"cpu", "1000"}}, {}, "inactive")).ok());
  clock_.Advance(absl::Minutes(10));
  ASSERT_TRUE(Send(Make({{"cpu", "4"}, {"gpu", "5"}}, {}, "c2")).ok());
  const auto report =
      Make({{"cpu", "6"}, {"memory", "20Gi"}},
           {{"cpu", "5"}, {"memory", "2Gi"}, {"gpu", "1"}, {"unlisted", "9"}});
  EXPECT_DOUBLE_EQ(PriorityAfter(report), 8.0 / 2);
}

TEST_P(UsageTest, FirstReportCoversAMinute) {
  EXPECT_NEAR(PriorityAfter(Make({}, {{"cpu", "100"}})), 3.406367, 1e-6);
}

TEST_P(UsageTest, OutageIsBilledOnlyForActiveFor) {
  PlantPriority("c1", "4e1");
  clock_.Advance(absl::Hours(1));
  EXPECT_NEAR(PriorityAfter(Make({}, {{"cpu", "100"}})), 34.289322, 1e-6);
}

TEST_P(UsageTest, HistorySumsTheActiveClusters) {
  PlantPriority("c1", "1.5");
  clock_.Advance(absl::Minutes(5));
  PlantPriority("c2", "1");
  EXPECT_EQ(EffectivePriority(Pool().queues["q"].history, 2), 5);
  clock_.Advance(absl::Minutes(5));
  EXPECT_EQ(Pool().clusters, 1);
  EXPECT_EQ(Pool().queues["q"].history, 1);
  EXPECT_EQ(EffectivePriority(Pool().queues["unknown"].history, 1.5), 0.75);
}

TEST_P(UsageTest, StoresArmadasBytesWithUnknownFields) {
  const std::string bytes = boost::algorithm::unhex<std::string>(
      "0a02633112060880e2cfaa063201703a20120a0a0363707512030a013822120a0171120d"
      "0a0363707512060a043530306d");
  api::ClusterUsageReport report = Make({{"cpu", "8"}}, {{"cpu", "500m"}});
  ASSERT_EQ(report.SerializeAsString(), bytes);
  // Field 15, with the value 1.
  ASSERT_TRUE(report.ParseFromString(bytes + "\x78\x01"));
  ASSERT_TRUE(Send(report).ok());
  EXPECT_EQ(Stored().report, bytes + "\x78\x01");
  if (redis_ == nullptr) return;
  EXPECT_EQ(redis_->Call({"HGET", "Cluster:Report", "c1"}).text,
            Stored().report);
  EXPECT_EQ(redis_->Call({"HGET", "Cluster:Priority:c1", "q"}).text,
            Stored().priorities.at("q"));
}

TEST_P(UsageTest, TopLevelQueuesCountOnlyWithoutNodeTypes) {
  api::ClusterUsageReport report = Make({}, {{"cpu", "1"}});
  *report.add_node_type_usage_reports() = report.node_type_usage_reports(0);
  *report.add_queues() = report.node_type_usage_reports(0).queues(0);
  ASSERT_TRUE(Send(report).ok());
  EXPECT_EQ(Pool().queues["q"].current["cpu"], 2);
  report.clear_node_type_usage_reports();
  ASSERT_TRUE(Send(report).ok());
  EXPECT_EQ(Pool().queues["q"].current["cpu"], 1);
}

TEST_P(UsageTest, ReportFromBeforeTheClockWasSetBackBarsNoOther) {
  api::ClusterUsageReport ahead = Make({}, {});
  *ahead.mutable_report_time() = ToTimestamp(clock_.now() + absl::Hours(1));
  Plant("c1",
        {.report = ahead.SerializeAsString(), .priorities = {{"q", "8"}}});
  EXPECT_EQ(PriorityAfter(Make(all_, all_)), 8);
}

TEST_P(UsageTest, InvalidOrOlderReportChangesNothing) {
  api::ClusterUsageReport report = Make(all_, all_);
  ASSERT_TRUE(Send(report).ok());
  const ClusterRecord before = Stored();
  EXPECT_THAT(Send(Make(all_, all_, "")),
              FailsWith(StatusCode::kInvalidArgument, "cluster_id"));
  EXPECT_THAT(Send(Make(all_, {{"cpu", "-1"}})),
              FailsWith(StatusCode::kInvalidArgument, "negative"));
  EXPECT_THAT(
      Send(Make({{"memory", "1K"}}, {})),
      FailsWith(StatusCode::kInvalidArgument, "capacity of \"memory\""));
  const auto at = [&](int64_t seconds) {
    report.mutable_report_time()->set_seconds(seconds);
    return Send(report);
  };
  EXPECT_THAT(at(1'700'000'061),
              FailsWith(StatusCode::kInvalidArgument, "ahead"));
  EXPECT_THAT(at(-62135596800),
              FailsWith(StatusCode::kInvalidArgument, "required"));
  EXPECT_THAT(at(INT64_MIN),
              FailsWith(StatusCode::kInvalidArgument, "not a valid time"));
  EXPECT_THAT(at(1'699'999'999),
              FailsWith(StatusCode::kFailedPrecondition, "older"));
  EXPECT_EQ(Stored(), before);
}

TEST_P(UsageTest, LeasesLeavePrioritiesAloneAndForgettingRemovesAll) {
  const double priority = PriorityAfter(Make(all_, all_));
  api::ClusterLeasedReport leased;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
      R"(cluster_id: "c1" report_time {seconds: 1700000000}
         queues {name: "q" resources_leased {key: "cpu" value {string: "3"}}
                 resources_leased_by_priority {key: 2 value {resources {key: "cpu" value {string: "3"}}}}})",
      &leased));
  clock_.Advance(absl::Seconds(7));
  const Snapshot snapshot = clock_
                                .Await<Snapshot>([&](const auto& done) {
                                  Ledger().ReportLeases(leased, "p", done);
                                })
                                .value();
  const api::QueueClusterResourceUsage& usage =
      snapshot->at("c1")->queue_usage.value().resourcesbyqueue().at("q");
  EXPECT_EQ(usage.executorid(), "c1");
  EXPECT_EQ(usage.created().seconds(), 1'700'000'007);
  EXPECT_EQ(usage.resourcesbypriority().at(2).resources().at("cpu").string(),
            "3");
  EXPECT_EQ(Pool().queues["q"].leased["cpu"], 3);
  EXPECT_EQ(Pool().queues["q"].history, priority);
  if (redis_ != nullptr) {
    EXPECT_EQ(
        redis_->Call({"EXISTS", "Cluster:Leased", "Cluster:QueueResourceUsage"})
            .number,
        2);
  }

  const auto forget = [&] {
    return clock_.Await<Snapshot>(
        [&](const auto& done) { Ledger().Forget("c1", done); });
  };
  EXPECT_THAT(*forget().value(), IsEmpty());
  EXPECT_THAT(forget(), FailsWith(StatusCode::kNotFound, "no cluster"));
  EXPECT_EQ(redis_ == nullptr ? 0 : redis_->Call({"DBSIZE"}).number, 0);
}

TEST_P(UsageTest, CorruptValuesAreSkippedAndCountedOnce) {
  Plant("broken", {.report = "\xFF\xFF"});
  Plant("c1",
        {.report = Make({}, {}).SerializeAsString(),
         .priorities = {{"a", "NaN"}, {"b", "-1"}, {"c", "junk"}, {"d", "2"}}});
  EXPECT_THAT(Read()->at("c1")->priorities,
              ElementsAre(Pair("a", 0), Pair("b", 0), Pair("d", 2)));
  EXPECT_EQ(Pool().clusters, 1);
  EXPECT_EQ(watchdog_.errors(), 2);
  EXPECT_THAT(Send(Make({}, {}, "broken")).value()->at("broken")->faults,
              IsEmpty());
}

TEST_P(UsageTest, ChangeIsRefusedWholeIfAnotherServerWroteFirst) {
  Plant("c1", {.report = "first"});
  const auto other = NewStore();
  EXPECT_FALSE(other
                   ->ChangeClusters({{"c0", {}, {.report = "new"}},
                                     {"c1", {}, {.report = "second"}}})
                   .value());
  EXPECT_THAT(other->ReadClusters().value(),
              ElementsAre(Pair("c1", ClusterRecord{.report = "first"})));
}

TEST_P(UsageTest, ReporterSendsSamplesAndHandsBackTheOtherClustersUsage) {
  settings_ = {.half_life = absl::Seconds(60),
               .scarcity = {{"cpu", 1}},
               .partition_pools = {{"default", "p"}}};
  ASSERT_EQ(PriorityAfter(Make({}, {{"cpu", "8"}}, "far")), 4);
  UsageSample sample{.cluster = "[rm]default",
                     .partition = "default",
                     .capacity = {{"vcore", 4000}},
                     .queues = {{"q", {{"vcore", 1500}}}}};
  UsageHistory told;
  UsageReporter reporter(
      Ledger(),
      {.take_samples = [&](bool /*all*/) { return std::vector{sample}; },
       .set_history = [&](const std::string& /*cluster*/,
                          UsageHistory history) { told = std::move(history); }},
      clock_.NewExecutor());
  clock_.Run();
  EXPECT_FALSE(Read()->contains("[rm]default"));
  sample.orders_by_history = true;
  clock_.Advance(absl::Seconds(10));
  EXPECT_EQ(Read()->at("[rm]default")->current.capacity.at("cpu"), 4);
  // The history of both, and what the far one uses now.
  EXPECT_THAT(told.standings, ElementsAre(Pair("q", DoubleEq(4 + 0.75 + 8))));
  EXPECT_EQ(told.weights.at("vcore"), 0.001);

  if (redis_ == nullptr) return;
  redis_->Stop();
  clock_.Advance(absl::Minutes(9));
  EXPECT_THAT(told.standings, ElementsAre(Pair("q", DoubleEq(4 + 0.75 + 8))));
  clock_.Advance(absl::Minutes(2));
  EXPECT_THAT(told.standings, IsEmpty());
}

BERTH_ON_BOTH_STORES(UsageTest);

}  // namespace

}  // namespace berth
