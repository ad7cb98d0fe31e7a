// fixtures/schema-N.db was written by `berth serve` when its schema was N.
// These files never change, and every later Berth must read all that is in
// them. That of schema 3 is read through the routes, in tests/operators/.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <memory>

#include "absl/strings/str_cat.h"
#include "cli/demo/local_server.h"
#include "si-proto/usage.pb.h"
#include "store/admission_records.h"
#include "store/config_revisions.h"
#include "store/sqlite_store.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

std::filesystem::path FixtureOf(size_t version) {
  return absl::StrCat("tests/store/fixtures/schema-", version, ".db");
}

TEST(ReleasedDatabasesTest, TheCurrentSchemaHasAFixture) {
  EXPECT_TRUE(std::filesystem::exists(FixtureOf(Migrations().size())));
}

class SecondSchemaTest : public testing::Test {
 protected:
  SecondSchemaTest() {
    const std::filesystem::path copy = directory_->path() / "berth.db";
    std::filesystem::copy_file(FixtureOf(2), copy);
    database_ = Database::Open(copy).value();
    store_ = MakeSqliteStore(*database_, [] { return After(0); });
  }

  // Since the file was begun.
  static absl::Time After(int64_t milliseconds) {
    return absl::FromUnixMillis(1'798'211'026'000 + milliseconds);
  }

  const std::unique_ptr<TemporaryDirectory> directory_ =
      TemporaryDirectory::Make().value();
  std::unique_ptr<Database> database_;
  std::unique_ptr<SharedStore> store_;
};

TEST_F(SecondSchemaTest, KeepsItsRevisions) {
  using testing::StartsWith;
  EXPECT_THAT(
      LoadRevisions(*database_).value(),
      ElementsAre(FieldsAre(1, After(277), "--queues", "", "first.yaml",
                            StartsWith("394D6AEA"), std::nullopt),
                  FieldsAre(2, After(2235), "apply", "east", "east.yaml",
                            StartsWith("C1E4D3EC"), std::nullopt),
                  FieldsAre(3, After(2264), "rollback", "east", "", "", 1)));
  EXPECT_EQ(LoadRevisionText(*database_, 2).value(),
            "partitions: [{name: default, queues: [{name: root, submitacl: "
            "\"*\", queues: [{name: b}]}]}]\n");
}

TEST_F(SecondSchemaTest, KeepsItsJobsAndQuotas) {
  const JobSpec spec{.name_space = "ml",
                     .tenant = "vision",
                     .priority = 7,
                     .partition = "default",
                     .request = {{"cpu", 3000}}};
  const AdmissionRecords records = LoadAdmissionRecords(*database_).value();
  EXPECT_THAT(
      records.jobs,
      ElementsAre(
          JobRecord{"done", spec, JobState::kSucceeded, 1, 1, After(2370),
                    After(2370), std::nullopt, After(2394)},
          JobRecord{"admitted", spec, JobState::kAdmitted, 2, 2, After(2418),
                    After(2418), After(62'418)},
          JobRecord{"queued", spec, JobState::kQueued, 3, 0, After(2443)}));
  EXPECT_THAT(records.quotas,
              ElementsAre(QuotaRecord{"ml",
                                      "compute",
                                      {{"cpu", 10'000}, {"memory", 1 << 30}},
                                      {{"cpu", 5000}}}));
}

TEST_F(SecondSchemaTest, KeepsItsTokensWithTheirLeases) {
  const auto listed =
      store_->Apply({{.kind = TokenCall::Kind::kList,
                      .key = "redisresourcemanager:berth:hive"}});
  EXPECT_THAT(listed.at(0).value().tokens,
              ElementsAre(FieldsAre("ex:ads:prod:run-kept", std::nullopt),
                          FieldsAre("ex:ads:prod:run-leased", After(602'317))));
}

TEST_F(SecondSchemaTest, KeepsItsUsageHistory) {
  const ClusterRecord east = store_->ReadClusters().value().at("east");
  EXPECT_THAT(east.priorities,
              ElementsAre(testing::Pair("root.ads", "0.340636710751544")));
  api::ClusterUsageReport report;
  api::ClusterLeasedReport leased;
  api::ClusterResourceUsageReport usage;
  ASSERT_TRUE(report.ParseFromString(east.report) &&
              leased.ParseFromString(east.leased) &&
              usage.ParseFromString(east.queue_usage));
  EXPECT_EQ(report.queues().at(0).resources().at("cpu").string(), "10");
  EXPECT_EQ(leased.queues().at(0).resources_leased().at("cpu").string(), "4");
  EXPECT_EQ(usage.resourcesbyqueue().at("root.ads").executorid(), "east");
}

}  // namespace

}  // namespace berth
